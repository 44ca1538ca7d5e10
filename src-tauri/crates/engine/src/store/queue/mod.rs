//! The statements of `queue.db`: events, their jobs, and the attempts at those.

pub(crate) mod destinations;
pub(crate) mod digests;
pub(crate) mod events;
pub(crate) mod history;
mod job;
pub(crate) mod messages;
pub(crate) mod moves;
pub(crate) mod names;
mod new_job;
pub(crate) mod retention;
mod rule_copy;
pub(crate) mod rules;
mod stage;

use job::select;
pub(crate) use job::{CONFIRMED, Job};
pub(crate) use new_job::NewJob;
use rusqlite::Connection;
use rusqlite_migration::M;
pub(crate) use stage::Stage;

use super::file::Format;
use super::sql::{Result, Sql};
use crate::Handling;

pub(super) const FORMAT: Format = Format {
    application_id: 0x5742_7131,
    // Each send is a commit that changes a few bytes in four or five pages, and writes those whole.
    page_size: 1024,
    migrations: &[
        M::up(include_str!("schema-1.sql")),
        M::up(include_str!("schema-2.sql")),
        M::up(include_str!("schema-3.sql")),
    ],
};

pub(crate) fn jobs_of_event(db: &Connection, event: i64) -> Result<Vec<Job>> {
    select(db, "WHERE event = ? ORDER BY seq", [event])
}

pub(crate) fn job_at(db: &Connection, row: i64) -> Result<Option<Job>> {
    Ok(select(db, "WHERE seq = ?", [row])?.pop())
}

pub(crate) fn jobs_of_item(db: &Connection, item: &str) -> Result<Vec<Job>> {
    events::row_of(db, item)?.map_or(Ok(Vec::new()), |event| jobs_of_event(db, event))
}

pub(crate) fn find_job(db: &Connection, id: &str) -> Result<Option<Job>> {
    let Some(item) = crate::ids::item_of_job(id) else { return Ok(None) };
    match jobs_of_item(db, &item)?.into_iter().find(|job| job.id == id) {
        Some(job) => Ok(Some(job)),
        // A job whose event is lost is refused, and must still be found so that it can be dismissed.
        None => Ok(moves::everywhere(db, Stage::Refused)?.into_iter().find(|job| job.id == id)),
    }
}

/// The job as it is stored now. `None` if it has ended, or if the queue was replaced meanwhile.
pub(crate) fn reread_unfinished(db: &Connection, job: &Job) -> Result<Option<Job>> {
    let rest = "WHERE seq = ? AND id = ? AND finished IS NULL";
    Ok(select(db, rest, rusqlite::params![job.seq, job.id])?.pop())
}

/// A quicker [`reread_unfinished`], for a caller that needs to know only where the job goes now.
pub(crate) fn destination_if_unfinished(db: &Connection, job: &Job) -> Result<Option<String>> {
    let sql = "SELECT destination FROM jobs WHERE seq = ? AND id = ? AND finished IS NULL";
    db.maybe(sql, rusqlite::params![job.seq, job.id], |row| row.get(0))
}

/// Whether this job and another unfinished one both save the same item's file.
pub(crate) fn shares_file(db: &Connection, job: &Job) -> Result<bool> {
    let saves = |job: &Job| job.handling == Handling::Saves;
    let is_other = |other: &Job| other.seq != job.seq && saves(other) && !other.stage.is_finished();
    Ok(saves(job) && jobs_of_event(db, job.event)?.iter().any(is_other))
}
