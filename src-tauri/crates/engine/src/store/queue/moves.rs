//! Every way in which a job changes its stage.

use rusqlite::{Connection, params};

use super::{Job, Stage, digests, select};
use crate::Fault;
use crate::clock::Time;
use crate::store::sql::{Json, Result, Sql};
use crate::view::AttemptOutcome;

pub(crate) fn claim(db: &Connection, job: &Job, now: Time) -> Result<()> {
    db.run(
        "UPDATE jobs SET stage = 'sending', updated = ?, due = NULL, attempts = attempts + 1 WHERE seq = ?",
        params![now, job.seq],
    )
    .map(drop)
}

/// False when the queue was replaced while the job was on its way.
pub(crate) fn is_claimed(db: &Connection, job: &Job) -> Result<bool> {
    db.value(
        "SELECT EXISTS (SELECT 1 FROM jobs WHERE seq = ? AND id = ? AND finished IS NULL)",
        params![job.seq, job.id],
    )
}

pub(crate) fn deliver(db: &Connection, job: &Job, receipt: &str, now: Time) -> Result<()> {
    db.run(
        "UPDATE jobs SET stage = 'delivered', updated = ?1, finished = ?1, receipt = ?2, due = NULL, fault = NULL,
             failing = NULL, progress = NULL WHERE seq = ?3",
        params![now, receipt, job.seq],
    )?;
    digests::finish_members(db, job, now)
}

/// The attempt goes on with the next part.
pub(crate) fn deliver_part(db: &Connection, job: &Job, receipt: &str, now: Time) -> Result<()> {
    db.run(
        "UPDATE jobs SET stage = 'waiting', updated = ?, due = NULL, part = part + 1, attempts = attempts - 1,
             failures = 0, failing = NULL, fault = NULL, progress = NULL, repeat = 0 WHERE seq = ?",
        params![now, job.seq],
    )?;
    record(db, job, AttemptOutcome::Delivered, receipt, now)
}

/// Makes the job a dead letter.
pub(crate) fn fail(
    db: &Connection,
    job: &Job,
    stage: Stage,
    fault: &Fault,
    due: Option<Time>,
    now: Time,
) -> Result<()> {
    // A rate limit says nothing about the message, so it does not lengthen the next wait.
    let counts = fault.wait.is_none();
    db.run(
        "UPDATE jobs SET stage = ?1, updated = ?2, due = ?3, fault = ?4, failures = failures + ?5,
             failing = min(coalesce(failing, ?2), ?2), progress = coalesce(?6, progress), repeat = repeat OR ?7
         WHERE seq = ?8",
        params![stage, now, due, Json(fault), counts, fault.progress, stage == Stage::InDoubt, job.seq],
    )?;
    let outcome = match stage {
        Stage::InDoubt => AttemptOutcome::InDoubt,
        Stage::Refused | Stage::Blocking => AttemptOutcome::Refused,
        _ => AttemptOutcome::Later,
    };
    record(db, job, outcome, &fault.to_string(), now)
}

fn record(db: &Connection, job: &Job, outcome: AttemptOutcome, reply: &str, now: Time) -> Result<()> {
    db.run(
        "INSERT INTO attempts (job, at, outcome, reply) VALUES (?, ?, ?, ?)",
        params![job.seq, now, outcome, reply],
    )
    .map(drop)
}

/// Ends a job unsent. A dismissed dead letter keeps its fault.
pub(crate) fn close(db: &Connection, job: &Job, stage: Stage, why: Option<&Fault>, now: Time) -> Result<()> {
    db.run(
        "UPDATE jobs SET stage = ?1, updated = ?2, finished = ?2, due = NULL, carrier = NULL, fault = coalesce(?3, fault)
         WHERE seq = ?4",
        params![stage, now, why.map(Json), job.seq],
    )?;
    digests::finish_members(db, job, now)
}

/// Puts a dead letter back in line, at its old place.
pub(crate) fn release(db: &Connection, job: &Job, now: Time) -> Result<()> {
    db.run(
        "UPDATE jobs SET stage = 'waiting', updated = ?, due = NULL, failures = 0, failing = NULL, fault = NULL WHERE seq = ?",
        params![now, job.seq],
    )
    .map(drop)
}

/// Reopens the jobs of a replayed item that the allowlist had dropped. One that was gathered goes at once.
/// Returns their destinations, which may include those that follow a step.
pub(crate) fn revive(db: &Connection, event: i64, now: Time) -> Result<Vec<String>> {
    db.column(
        "UPDATE jobs SET stage = iif(recipe ->> 'digest' IS NULL, 'waiting', 'gathered'), updated = ?1, finished = NULL,
             due = iif(recipe ->> 'digest' IS NULL, NULL, ?1), failures = 0, failing = NULL, fault = NULL
         WHERE event = ?2 AND +stage = 'dropped' AND EXISTS (SELECT 1 FROM texts WHERE job = seq)
         RETURNING destination",
        params![now, event],
    )
}

/// The jobs that failed before this one passed stop holding up the line.
pub(crate) fn step_aside(db: &Connection, passed: &Job) -> Result<()> {
    db.run(
        "UPDATE jobs INDEXED BY jobs_open SET stage = 'aside'
         WHERE destination = ? AND stage = 'retrying' AND finished IS NULL AND seq < ?",
        params![passed.destination, passed.seq],
    )
    .map(drop)
}

pub(crate) fn hasten(db: &Connection, job: &Job, now: Time) -> Result<()> {
    db.run("UPDATE jobs SET due = ? WHERE seq = ?", params![now, job.seq]).map(drop)
}

/// The unfinished jobs of every destination in one stage.
pub(crate) fn everywhere(db: &Connection, stage: Stage) -> Result<Vec<Job>> {
    select(
        db,
        "INDEXED BY jobs_open WHERE destination IN (SELECT destination FROM tallies WHERE stage = ?1)
         AND stage = ?1 AND finished IS NULL ORDER BY seq",
        [stage],
    )
}
