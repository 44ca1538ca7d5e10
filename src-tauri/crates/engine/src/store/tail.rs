//! The statements of a follower's snapshot. None reads more than the rows that are new or can still change.

use rusqlite::Connection;

use super::queue::Stage;
use super::sql::{Columns, Result, Sql};
use crate::clock::Time;
use crate::view::{ItemState, StoreName};

/// The last item or job that was made before `time`, or 0.
pub(crate) fn last_row_before(db: &Connection, store: StoreName, time: Time) -> Result<i64> {
    let sql = match store {
        StoreName::Items => "SELECT seq FROM items NOT INDEXED WHERE received < ? ORDER BY seq DESC LIMIT 1",
        StoreName::Queue => "SELECT seq FROM jobs NOT INDEXED WHERE created < ? ORDER BY seq DESC LIMIT 1",
    };
    Ok(db.maybe(sql, [time], |row| row.get(0))?.unwrap_or(0))
}

/// The row and state of each item that is held or waits for a decision, and whether it waits for one.
pub(crate) fn open_items(db: &Connection) -> Result<Vec<(i64, ItemState, bool)>> {
    db.all(
        "SELECT item, 'held', 0 FROM debts WHERE failure IS NULL
         UNION ALL SELECT seq, state, 1 FROM items INDEXED BY items_to_review WHERE review IS NOT NULL",
        [],
        |row| Ok((row.get(0)?, Columns::of(row).get_or(1, ItemState::Unaccounted), row.get(2)?)),
    )
}

pub(crate) struct OpenJob {
    pub row: i64,
    pub destination: String,
    pub stage: Stage,
    pub attempts: u32,
}

/// Those that were closed unsent too, since a person can take that back.
pub(crate) fn undelivered_jobs(db: &Connection) -> Result<Vec<OpenJob>> {
    db.all(
        "SELECT seq, destination, stage, attempts FROM jobs INDEXED BY jobs_open WHERE finished IS NULL
         UNION ALL SELECT seq, destination, stage, attempts FROM jobs INDEXED BY jobs_closed_unsent
         WHERE stage = 'dropped' OR stage = 'dismissed'",
        [],
        |row| {
            let mut columns = Columns::of(row);
            let (destination, attempts) = (columns.get(1), columns.get(3));
            Ok(OpenJob { row: row.get(0)?, destination, stage: Stage::read(row, 2), attempts })
        },
    )
}

pub(crate) fn last_event(db: &Connection) -> Result<i64> {
    db.value("SELECT coalesce(max(seq), 0) FROM events", [])
}
