//! Reading jobs back.

use std::ops::Range;

use rusqlite::{Connection, params};

use super::{Job, Stage, destinations, select};
use crate::clock::Time;
use crate::connector::DECLINED;
use crate::store::sql::{Result, Sql};
use crate::view::{Attempt, AttemptOutcome};

/// SQLite sorts rows to group them, and this many fit into a little memory.
const ROWS_PER_SORT: usize = 10_000;

/// A page of jobs, newest first.
#[derive(Clone, Copy)]
pub(crate) struct Page<'a> {
    pub destination: Option<&'a str>,
    pub rule: Option<&'a str>,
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
        Some(Stage::Unreadable) => {
            let mut jobs = destinations::jobs(db, page.destination.unwrap_or_default(), Stage::Unreadable)?;
            jobs.retain(|job| job.seq < page.before && page.rule.is_none_or(|rule| job.is_of(rule)));
            return Ok(jobs);
        }
        Some(_) => "INDEXED BY jobs_open WHERE destination = ?2 AND stage = ?1 AND finished IS NULL",
    };
    let rest = format!(
        "{which} AND (?2 IS NULL OR destination = ?2) AND (?3 IS NULL OR rule = ?3) AND seq < ?4
         ORDER BY seq DESC LIMIT ?5"
    );
    select(db, &rest, params![stage, page.destination, page.rule, page.before, page.limit])
}

/// An attempt that cannot be decoded is listed as a doubt, since nobody can tell how it ended.
pub(crate) fn attempts(db: &Connection, job: &Job) -> Result<Vec<Attempt>> {
    let read = |row: &rusqlite::Row| -> Result<Attempt> {
        Ok(Attempt { at: row.get::<_, Time>(0)?.stamp(), outcome: row.get(1)?, reply: row.get(2)? })
    };
    let damaged = |_| Attempt {
        at: job.updated.stamp(),
        outcome: AttemptOutcome::InDoubt,
        reply: "The record of this attempt is damaged, so its time and outcome are not known".to_owned(),
    };
    let sql = "SELECT at, outcome, reply FROM attempts WHERE job = ? ORDER BY rowid";
    db.all(sql, [job.seq], |row| Ok(read(row).unwrap_or_else(damaged)))
}

/// All jobs, in groups whose members have the same rule and state: one of each group, and its size.
/// Several groups may be alike.
pub(crate) fn groups(db: &Connection) -> Result<Vec<(Job, u64)>> {
    let sql = "SELECT min(seq), count(*) FROM jobs NOT INDEXED WHERE seq > ?1 AND seq <= ?1 + ?2
               GROUP BY rule, destination, stage, finished IS NULL, iif(stage = 'carried', digest, NULL)";
    let mut groups = Vec::new();
    for after in (0..db.value("SELECT coalesce(max(seq), 0) FROM jobs", [])?).step_by(ROWS_PER_SORT) {
        for (seq, count) in
            db.all(sql, [after, ROWS_PER_SORT], |row| Ok((row.get::<_, i64>(0)?, row.get(1)?)))?
        {
            groups.extend(select(db, "WHERE seq = ?", [seq])?.pop().map(|job| (job, count)));
        }
    }
    Ok(groups)
}

/// Jobs of one rule and one destination that are held for the same reason.
pub(crate) struct HeldJobs {
    pub rule: String,
    pub stage: Stage,
    pub destination: String,
    pub count: u64,
    pub since: Time,
}

pub(crate) fn held(db: &Connection) -> Result<Vec<HeldJobs>> {
    db.all(
        "SELECT rule, stage, destination, count(*), min(updated) FROM jobs INDEXED BY jobs_held
         WHERE stage = 'awaiting_approval' OR stage = 'over_limit' GROUP BY 1, 2, 3",
        [],
        |row| {
            Ok(HeldJobs {
                rule: row.get(0).unwrap_or_default(),
                stage: row.get(1)?,
                destination: row.get(2).unwrap_or_default(),
                count: row.get(3)?,
                since: row.get(4)?,
            })
        },
    )
}

/// Oldest first. The rule and the stage are those of a [`HeldJobs`].
pub(crate) fn oldest_held(db: &Connection, rule: &str, stage: Stage, limit: u64) -> Result<Vec<Job>> {
    let rest = "WHERE seq IN (
                    SELECT seq FROM jobs INDEXED BY jobs_held
                    WHERE (stage = 'awaiting_approval' OR stage = 'over_limit') AND stage = ?
                    AND rule IS nullif(?, '') ORDER BY seq LIMIT ?
                ) ORDER BY seq";
    select(db, rest, params![stage, rule, limit])
}

/// Oldest first.
pub(crate) fn held_by_rule(db: &Connection, rule: &str) -> Result<Vec<Job>> {
    let rest = "INDEXED BY jobs_held WHERE (stage = 'awaiting_approval' OR stage = 'over_limit') AND rule = ? ORDER BY seq";
    select(db, rest, [rule])
}

/// Oldest first.
pub(crate) fn unfinished(db: &Connection, rule: Option<&str>, destination: Option<&str>) -> Result<Vec<Job>> {
    let rest = "INDEXED BY jobs_open WHERE finished IS NULL AND (?1 IS NULL OR rule = ?1)
                AND (?2 IS NULL OR destination = ?2) ORDER BY seq";
    select(db, rest, [rule, destination])
}

/// How many jobs came to their present stage in each quarter of an hour, which adds up to days in every time zone.
/// Of delivered jobs only messages count, since a step's answer and a digest's entry reach nobody.
pub(crate) fn stages_by_time(db: &Connection, span: &Range<Time>) -> Result<Vec<(Time, Stage, u64)>> {
    let sql = "SELECT updated / 900000 * 900000, stage, count(*) FROM jobs NOT INDEXED
               WHERE seq > ?1 AND seq <= ?1 + ?2 AND updated >= ?3 AND updated < ?4
               AND (finished IS NULL OR stage = 'dropped' OR (stage = 'delivered' AND role = 'message')) GROUP BY 1, 2";
    let mut counts = Vec::new();
    for after in (0..db.value("SELECT coalesce(max(seq), 0) FROM jobs", [])?).step_by(ROWS_PER_SORT) {
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, Stage::read(row, 1), row.get(2)?));
        counts.extend(db.all(sql, params![after, ROWS_PER_SORT, span.start, span.end], read)?);
    }
    Ok(counts)
}

/// Who sent the items of a source's unfinished jobs, and how many jobs each has.
pub(crate) fn unfinished_senders(db: &Connection, source: &str) -> Result<Vec<(Option<String>, u64)>> {
    db.all(
        "SELECT e.sender, count(*) FROM jobs j INDEXED BY jobs_open CROSS JOIN events e ON e.seq = j.event
         WHERE j.finished IS NULL AND e.source = ? GROUP BY 1",
        [source],
        |row| Ok((row.get(0).unwrap_or_default(), row.get(1).unwrap_or_default())),
    )
}

/// The id and sender of each item of a source that has a job which the allowlist dropped.
pub(crate) fn not_allowed(db: &Connection, source: &str) -> Result<Vec<(String, Option<String>)>> {
    db.all(
        "SELECT DISTINCT e.item, e.sender FROM jobs j INDEXED BY jobs_closed_unsent CROSS JOIN events e ON e.seq = j.event
         WHERE (j.stage = 'dropped' OR j.stage = 'dismissed') AND j.stage = 'dropped' AND e.source = ?
         AND instr(j.fault, ?) = 0",
        [source, DECLINED],
        |row| Ok((row.get(0).unwrap_or_default(), row.get(1).unwrap_or_default())),
    )
}
