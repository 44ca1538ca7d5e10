//! Where a store comes from, and what it remembers of the other.

use rusqlite::{Connection, params};

use super::sql::{Result, Sql};

/// How far a store has come. Only generations that are on disk are told to the other store.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mark {
    pub id: String,
    pub generation: i64,
}

pub(crate) fn own(db: &Connection) -> Result<Mark> {
    db.one("SELECT id, generation FROM lineage", [], |row| {
        Ok(Mark { id: row.get(0)?, generation: row.get(1)? })
    })
}

pub(crate) fn remembered(db: &Connection) -> Result<Option<Mark>> {
    db.maybe("SELECT other_id, other_generation FROM lineage WHERE other_id IS NOT NULL", [], |row| {
        Ok(Mark { id: row.get(0)?, generation: row.get(1)? })
    })
}

/// Only for synced transactions, since a power cut must not take back what the other store was told.
pub(super) fn advance(db: &Connection) -> Result<()> {
    db.run("UPDATE lineage SET generation = generation + 1", []).map(drop)
}

pub(crate) fn remember(db: &Connection, other: &Mark) -> Result<()> {
    db.run("UPDATE lineage SET other_id = ?, other_generation = ?", params![other.id, other.generation])
        .map(drop)
}

/// Whether the file was made by `waybill backup`, and has not been taken into use since.
pub(crate) fn is_backup(db: &Connection) -> Result<bool> {
    let has_sign = "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'from_backup')";
    Ok(is_fresh_copy(db)? || db.value(has_sign, [])?)
}

/// SQLite counts a file's changes of schema, and starts the count at 1 in the copy that its backup makes.
/// A store that was built by its migrations has had many more.
fn is_fresh_copy(db: &Connection) -> Result<bool> {
    Ok(db.value::<i64>("PRAGMA schema_version", [])? == 1)
}

/// A migration raises that count, so a backup first gets a view whose name says what it is.
/// The view and the new count are one commit, so a crash leaves one sign or the other.
pub(super) fn keep_sign_of_backup(db: &Connection) -> Result<()> {
    if is_fresh_copy(db)? { db.execute_batch("CREATE VIEW from_backup AS SELECT 1") } else { Ok(()) }
}

/// Removes both signs, so that a restore is noticed only once.
pub(crate) fn take_into_use(db: &Connection) -> Result<()> {
    keep_sign_of_backup(db)?;
    db.execute_batch("DROP VIEW IF EXISTS from_backup")
}
