//! Every way in which a job changes its stage.

use rusqlite::{Connection, params};

use super::{Job, Stage, digests, history, select};
use crate::Fault;
use crate::clock::Time;
use crate::store::sql::{Json, Result, Sql};
use crate::view::AttemptOutcome;
use crate::view::v2::JobRole;

/// Where a job begins, and where it returns to when it is retried or released.
pub(super) fn first_stage(role: JobRole, awaits_approval: bool) -> Stage {
    match role {
        JobRole::DigestEntry => Stage::Gathered,
        _ if awaits_approval => Stage::AwaitingApproval,
        _ => Stage::Waiting,
    }
}

pub(crate) fn claim(db: &Connection, job: &Job, now: Time) -> Result<()> {
    db.run(
        "UPDATE jobs SET stage = 'sending', updated = ?, due = NULL, attempts = attempts + 1 WHERE seq = ?",
        params![now, job.seq],
    )
    .map(drop)
}

pub(crate) fn deliver(db: &Connection, job: &Job, receipt: &str, now: Time) -> Result<()> {
    db.run(
        "UPDATE jobs SET stage = 'delivered', updated = ?1, finished = ?1, receipt = ?2, due = NULL, fault = NULL,
             failing = NULL, progress = NULL WHERE seq = ?3",
        params![now, receipt, job.seq],
    )?;
    digests::finish_entries(db, job, now)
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

/// Refuses a job that cannot be handed to its destination. It counts as an attempt, like any refusal.
pub(crate) fn refuse_unsent(db: &Connection, job: &Job, fault: &Fault, now: Time) -> Result<()> {
    claim(db, job, now)?;
    fail(db, job, Stage::Refused, fault, None, now)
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
        "UPDATE jobs SET stage = ?1, updated = ?2, finished = ?2, due = NULL, digest = NULL, fault = coalesce(?3, fault),
             closed_from = stage WHERE seq = ?4",
        params![stage, now, why.map(Json), job.seq],
    )?;
    digests::finish_entries(db, job, now)
}

/// Puts a job back in line at its old place, or on hold if it lacks its approval. A digest entry is due at
/// once, unless the caller postpones it.
pub(crate) fn requeue(db: &Connection, job: &Job, now: Time) -> Result<()> {
    let stage = first_stage(job.role, job.lacks_approval() && !job.needs_message);
    db.run(
        "UPDATE jobs SET stage = ?1, updated = ?2, finished = NULL, due = iif(?1 = 'gathered', ?2, NULL), failures = 0,
             failing = NULL, fault = NULL, digest = NULL, needs_approval = ?3, approved = ?4, needs_message = ?5,
             branch = ?6, approved_for = ?7, note = NULL
         WHERE seq = ?8",
        params![stage, now, job.needs_approval, job.approved, job.needs_message, job.branch, job.approved_for, job.seq],
    )
    .map(drop)
}

/// Holds an approved job for approval again. `why` is for its history.
pub(crate) fn withdraw_approval(db: &Connection, job: &Job, why: &str, now: Time) -> Result<()> {
    requeue(db, &Job { needs_approval: true, approved: None, ..job.clone() }, now)?;
    set_note(db, job, why)
}

/// A person's retry of a dead letter or of a closed job. A refused message is made afresh if it may be.
pub(crate) fn retry(db: &Connection, job: &Job, now: Time) -> Result<()> {
    if job.was_confirmed() {
        db.run("UPDATE jobs SET receipt = NULL WHERE seq = ?", [job.seq])?;
    }
    if job.stage.is_finished() {
        digests::reopen_entries(db, job, now)?;
    }
    let was_refused = match job.stage {
        Stage::Refused | Stage::Blocking => true,
        Stage::Dismissed => job.fault.is_some(),
        _ => false,
    };
    let needs_message = job.needs_message || (was_refused && job.may_be_made_again());
    requeue(db, &Job { needs_message, ..job.clone() }, now)
}

/// False for a job that was closed before format 3.
pub(crate) fn knows_last_stage(db: &Connection, job: &Job) -> Result<bool> {
    db.value("SELECT closed_from IS NOT NULL FROM jobs WHERE seq = ?", [job.seq])
}

/// Gives a dismissed or confirmed job the stage that it had. A confirmed one has lost its fault, which its last
/// attempt still words.
pub(crate) fn undo_closing(db: &Connection, job: &Job, now: Time) -> Result<()> {
    if job.was_confirmed() {
        // The words may quote the message, so they must be a detail, which alerts and the log leave out.
        let detail = history::attempts(db, job)?.pop().map(|attempt| attempt.reply);
        let fault = Fault { detail, ..Fault::passing("A message may not have arrived") };
        let sql = "UPDATE jobs SET closed_from = 'in_doubt', receipt = NULL, fault = ? WHERE seq = ?";
        db.run(sql, params![Json(&fault), job.seq])?;
    }
    digests::reopen_entries(db, job, now)?;
    db.run(
        "UPDATE jobs SET stage = closed_from, closed_from = NULL, updated = ?1, finished = NULL,
             due = iif(closed_from IN ('gathered', 'retrying', 'aside', 'in_doubt'), ?1, NULL) WHERE seq = ?2",
        params![now, job.seq],
    )
    .map(drop)
}

pub(crate) fn set_recipient(db: &Connection, job: &Job, recipient: Option<&str>) -> Result<()> {
    db.run("UPDATE jobs SET recipient = ? WHERE seq = ?", params![recipient, job.seq]).map(drop)
}

pub(crate) fn set_note(db: &Connection, job: &Job, note: &str) -> Result<()> {
    db.run("UPDATE jobs SET note = ? WHERE seq = ?", params![note, job.seq]).map(drop)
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

pub(crate) fn set_due(db: &Connection, job: &Job, due: Time) -> Result<()> {
    db.run("UPDATE jobs SET due = ? WHERE seq = ?", params![due, job.seq]).map(drop)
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
