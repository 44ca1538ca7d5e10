//! From an attempt's outcome to the job's next stage.

use rusqlite::Connection;

use super::Effects;
use super::step::{self, AfterStep};
use crate::clock::{Time, backoff, named_wait};
use crate::state::Ended;
use crate::store::SqlResult;
use crate::store::queue::{self, Job, Stage, destinations, moves};
use crate::view::v2::JobRole;
use crate::{Fault, Handling, Outcome, Plan, Receipt, Scope};

/// An outcome that is ready to be written.
pub(super) struct Prepared<'a> {
    ended: &'a Ended,
    /// As it is stored now. It may have been renamed while it was on its way.
    job: Job,
    /// For a step that has answered.
    after_step: Option<AfterStep>,
}

/// Works out the jobs that follow from each step's answer, before the transaction begins. It leaves out a job
/// that is no longer stored, as the queue was replaced while it was on its way.
pub(super) fn prepare<'a>(db: &Connection, plan: &Plan, all: &'a [Ended]) -> SqlResult<Vec<Prepared<'a>>> {
    let mut prepared = Vec::new();
    for ended in all {
        let Some(job) = queue::reread_unfinished(db, &ended.attempt.job)? else { continue };
        let after_step = match &ended.outcome {
            Outcome::Delivered(receipt) if job.role == JobRole::Step && ended.attempt.is_last_part => Some(
                step::what_follows(db, plan, &job, &ended.item, receipt.output.clone().unwrap_or_default())?,
            ),
            _ => None,
        };
        prepared.push(Prepared { ended, job, after_step });
    }
    Ok(prepared)
}

pub(super) fn record_outcomes(db: &Connection, all: Vec<Prepared>, effects: &mut Effects) -> SqlResult<()> {
    all.into_iter().try_for_each(|prepared| record_outcome(db, prepared, effects))
}

fn record_outcome(db: &Connection, prepared: Prepared, effects: &mut Effects) -> SqlResult<()> {
    let (Ended { attempt, outcome, at, .. }, job) = (prepared.ended, &prepared.job);
    effects.to_wake.insert(job.destination.clone());
    match outcome {
        Outcome::Delivered(receipt) => record_delivery(db, prepared, receipt, effects),
        Outcome::Later(fault) if attempt.job.stage == Stage::Aside => {
            postpone(db, job, Stage::Aside, fault, *at)
        }
        Outcome::Later(fault) => postpone(db, job, Stage::Retrying, fault, *at),
        Outcome::InDoubt(fault) => postpone(db, job, Stage::InDoubt, fault, *at),
        Outcome::Refused(Scope::Message, fault) => moves::fail(db, job, Stage::Refused, fault, None, *at),
        Outcome::Refused(Scope::Destination, fault) => {
            moves::fail(db, job, Stage::Blocking, fault, None, *at)
        }
    }
}

fn record_delivery(
    db: &Connection,
    prepared: Prepared,
    receipt: &Receipt,
    effects: &mut Effects,
) -> SqlResult<()> {
    let Prepared { ended: Ended { attempt, at, .. }, job, after_step } = prepared;
    if attempt.is_probe {
        moves::step_aside(db, &job)?;
    }
    if !attempt.is_last_part {
        return moves::deliver_part(db, &job, &receipt.proof, *at);
    }
    // The jobs that it left the file for ran at the same time and left it too, so this one goes again to move it.
    if attempt.is_copy && !queue::shares_file(db, &job)? {
        return moves::requeue(db, &job, *at);
    }
    match after_step {
        Some(after_step) => step::record(db, &job, after_step, &receipt.proof, *at, effects)?,
        None => moves::deliver(db, &job, &receipt.proof, *at)?,
    }
    wake_others_of_item(db, &job, effects)
}

fn postpone(db: &Connection, job: &Job, stage: Stage, fault: &Fault, now: Time) -> SqlResult<()> {
    let due = now + fault.wait.map_or_else(|| backoff(job.failures + 1), named_wait);
    if fault.wait.is_some() {
        destinations::begin_service_wait(db, &job.destination, now, due)?;
    }
    moves::fail(db, job, stage, fault, Some(due), now)
}

/// Other jobs may follow from one that has ended, or may have waited for its mail or file.
pub(super) fn wake_others_of_item(db: &Connection, ended: &Job, effects: &mut Effects) -> SqlResult<()> {
    if ended.handling != Handling::None || ended.role == JobRole::Step {
        effects.to_wake.extend(queue::jobs_of_event(db, ended.event)?.into_iter().map(|job| job.destination));
    }
    Ok(())
}
