//! Short forms of cached statements, and how the engine's enums and JSON are stored.

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::view::{AttemptOutcome, DropReason, ItemState};

pub(crate) type Result<T> = rusqlite::Result<T>;

pub(crate) trait Sql {
    /// Returns how many rows changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize>;
    fn one<T>(&self, sql: &str, params: impl Params, read: impl FnOnce(&Row) -> Result<T>) -> Result<T>;
    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>>;

    fn maybe<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.one(sql, params, read).optional()
    }

    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        self.one(sql, params, |row| row.get(0))
    }

    fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.all(sql, params, |row| row.get(0))
    }
}

impl Sql for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.prepare_cached(sql)?.execute(params)
    }

    fn one<T>(&self, sql: &str, params: impl Params, read: impl FnOnce(&Row) -> Result<T>) -> Result<T> {
        self.prepare_cached(sql)?.query_row(params, read)
    }

    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        self.prepare_cached(sql)?.query_map(params, read)?.collect()
    }
}

pub(crate) struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> Result<ToSqlOutput<'_>> {
        let text = serde_json::to_string(&self.0);
        text.map(ToSqlOutput::from).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_slice(value.as_bytes()?).map(Self).map_err(FromSqlError::other)
    }
}

/// Reads the columns of a row, and remembers the first that could not be decoded.
///
/// An error would mark the whole store as damaged, although only this row is.
pub(crate) struct Columns<'a> {
    row: &'a Row<'a>,
    pub damage: Option<String>,
}

impl<'a> Columns<'a> {
    pub fn of(row: &'a Row<'a>) -> Self {
        Self { row, damage: None }
    }

    pub fn get<T: FromSql + Default>(&mut self, index: usize) -> T {
        self.get_or(index, T::default())
    }

    pub fn get_or<T: FromSql>(&mut self, index: usize, otherwise: T) -> T {
        self.row.get(index).unwrap_or_else(|_| {
            self.note_damage(index);
            otherwise
        })
    }

    /// The decoder's own error may quote the stored text, so only the column is named.
    pub fn note_damage(&mut self, index: usize) {
        let column = self.row.as_ref().column_name(index).unwrap_or_default();
        self.damage.get_or_insert_with(|| format!("its column \"{column}\" cannot be decoded"));
    }
}

/// The stored words are part of the format, so they are spelled out and not derived from names.
macro_rules! stored_as_text {
    ($type:ty { $($variant:ident = $text:literal),* $(,)? }) => {
        impl rusqlite::ToSql for $type {
            fn to_sql(&self) -> rusqlite::Result<rusqlite::types::ToSqlOutput<'_>> {
                Ok(match self { $(Self::$variant => $text),* }.into())
            }
        }

        impl rusqlite::types::FromSql for $type {
            fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
                match value.as_str()? {
                    $($text => Ok(Self::$variant),)*
                    _ => Err(rusqlite::types::FromSqlError::InvalidType),
                }
            }
        }
    };
}
pub(super) use stored_as_text;

stored_as_text!(ItemState {
    Baseline = "baseline",
    Held = "held",
    Dropped = "dropped",
    Unmatched = "unmatched",
    Queued = "queued",
    Unaccounted = "unaccounted",
});
stored_as_text!(DropReason { NotAllowed = "not_allowed", Gone = "gone", Overflow = "overflow", Unreadable = "unreadable" });
stored_as_text!(AttemptOutcome { Delivered = "delivered", Later = "later", Refused = "refused", InDoubt = "in_doubt" });
