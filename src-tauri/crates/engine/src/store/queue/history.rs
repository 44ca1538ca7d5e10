//! Reading jobs back.

use rusqlite::{Connection, params};

use super::{Job, Stage, select};
use crate::clock::Time;
use crate::store::sql::{Result, Sql};
use crate::view::Attempt;

/// A page of jobs, newest first.
#[derive(Clone, Copy)]
pub(crate) struct Page<'a> {
    pub destination: Option<&'a str>,
    pub before: i64,
    /// Negative for all.
    pub limit: i64,
}

/// Unfinished stages need a destination.
pub(crate) fn page(db: &Connection, stage: Option<Stage>, page: Page) -> Result<Vec<Job>> {
    let which = match stage {
        None => "NOT INDEXED WHERE ?1 IS NULL",
        Some(Stage::Delivered) => "NOT INDEXED WHERE stage = ?1",
        Some(Stage::Dismissed | Stage::Dropped) => {
            "INDEXED BY jobs_closed_unsent WHERE (stage = 'dropped' OR stage = 'dismissed') AND stage = ?1"
        }
        Some(_) => "INDEXED BY jobs_open WHERE destination = ?2 AND stage = ?1 AND finished IS NULL",
    };
    let rest =
        format!("{which} AND (?2 IS NULL OR destination = ?2) AND seq < ?3 ORDER BY seq DESC LIMIT ?4");
    select(db, &rest, params![stage, page.destination, page.before, page.limit])
}

pub(crate) fn attempts(db: &Connection, job: i64) -> Result<Vec<Attempt>> {
    db.all("SELECT at, outcome, reply FROM attempts WHERE job = ? ORDER BY rowid", [job], |row| {
        Ok(Attempt { at: row.get::<_, Time>(0)?.stamp(), outcome: row.get(1)?, reply: row.get(2)? })
    })
}

/// Destination, stage and count of the jobs whose rows are in `after + 1..=after + rows`.
pub(crate) fn count(db: &Connection, after: i64, rows: i64) -> Result<Vec<(String, Stage, u64)>> {
    db.all(
        "SELECT destination, stage, count(*) FROM jobs NOT INDEXED WHERE seq > ?1 AND seq <= ?1 + ?2 GROUP BY 1, 2",
        [after, rows],
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
    )
}

pub(crate) fn last_row(db: &Connection) -> Result<i64> {
    db.value("SELECT coalesce(max(seq), 0) FROM jobs", [])
}

pub(crate) fn activity_since(db: &Connection, since: Time) -> Result<Vec<(Time, Stage, u64)>> {
    db.all("SELECT slot * 900000, stage, count FROM activity WHERE slot >= ? / 900000", [since], |row| {
        Ok((row.get(0)?, row.get(1)?, row.get(2)?))
    })
}

/// Who sent the items of a source's unfinished jobs, and how many jobs each has.
pub(crate) fn unfinished_senders(db: &Connection, source: &str) -> Result<Vec<(Option<String>, u64)>> {
    db.all(
        "SELECT e.sender, count(*) FROM jobs j INDEXED BY jobs_open CROSS JOIN events e ON e.seq = j.event
         WHERE j.finished IS NULL AND e.source = ? GROUP BY 1",
        [source],
        |row| Ok((row.get(0)?, row.get(1)?)),
    )
}

/// The id and sender of each item of a source that has a job which the allowlist dropped.
pub(crate) fn not_allowed(db: &Connection, source: &str) -> Result<Vec<(String, Option<String>)>> {
    db.all(
        "SELECT DISTINCT e.item, e.sender FROM jobs j INDEXED BY jobs_closed_unsent CROSS JOIN events e ON e.seq = j.event
         WHERE (j.stage = 'dropped' OR j.stage = 'dismissed') AND j.stage = 'dropped' AND e.source = ?",
        [source],
        |row| Ok((row.get(0)?, row.get(1)?)),
    )
}
