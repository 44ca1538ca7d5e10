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

/// For each outcome, what follows from it if it is a step's answer. This renders templates, so it is done before
/// the transaction begins.
pub(super) fn follow_answers(
    db: &Connection,
    plan: &Plan,
    all: &[Ended],
) -> SqlResult<Vec<Option<AfterStep>>> {
    let follow = |Ended { attempt, item, outcome, .. }: &Ended| match outcome {
        Outcome::Delivered(Receipt { output, .. })
            if attempt.job.role == JobRole::Step && attempt.is_last_part =>
        {
            let (step, answer) =
                (queue::reread_unfinished(db, &attempt.job)?, output.clone().unwrap_or_default());
            step.map(|step| step::what_follows(db, plan, &step, item, answer)).transpose()
        }
        _ => Ok(None),
    };
    all.iter().map(follow).collect()
}

pub(super) fn record_outcome(
    db: &Connection,
    ended: &Ended,
    after_step: Option<AfterStep>,
    effects: &mut Effects,
) -> SqlResult<()> {
    let Ended { attempt, outcome, at, .. } = ended;
    // While it was on its way it may have been renamed, or the queue replaced.
    let Some(destination) = queue::destination_if_unfinished(db, &attempt.job)? else { return Ok(()) };
    let renamed =
        (destination != attempt.job.destination).then(|| Job { destination, ..attempt.job.clone() });
    effects.to_wake.extend(renamed.iter().map(|job| job.destination.clone()));
    let job = renamed.as_ref().unwrap_or(&attempt.job);
    match outcome {
        Outcome::Delivered(receipt) => record_delivery(db, ended, job, receipt, after_step, effects),
        Outcome::Later(fault) if attempt.job.stage == Stage::Aside => {
            postpone(db, job, Stage::Aside, fault, *at)
        }
        Outcome::Later(fault) => postpone(db, job, Stage::Retrying, fault, *at),
        Outcome::InDoubt(fault) => postpone(db, job, Stage::InDoubt, fault, *at),
        Outcome::Refused(_, why) if why.declines_reply() => record_declined(db, job, why, *at, effects),
        Outcome::Refused(Scope::Message, fault) => moves::fail(db, job, Stage::Refused, fault, None, *at),
        Outcome::Refused(Scope::Destination, fault) => {
            moves::fail(db, job, Stage::Blocking, fault, None, *at)
        }
    }
}

fn record_delivery(
    db: &Connection,
    Ended { attempt, at, .. }: &Ended,
    job: &Job,
    receipt: &Receipt,
    after_step: Option<AfterStep>,
    effects: &mut Effects,
) -> SqlResult<()> {
    if attempt.is_probe {
        moves::step_aside(db, job)?;
    }
    if !attempt.is_last_part {
        return moves::deliver_part(db, job, &receipt.proof, *at);
    }
    // The jobs that it left the file for ran at the same time and left it too, so this one goes again to move it.
    if attempt.is_copy && !queue::shares_file(db, job)? {
        return moves::requeue(db, job, *at);
    }
    match after_step {
        Some(after_step) => step::record(db, job, after_step, &receipt.proof, *at, effects)?,
        None => moves::deliver(db, job, &receipt.proof, *at)?,
    }
    wake_others_of_item(db, job, effects)
}

pub(super) fn record_declined(
    db: &Connection,
    job: &Job,
    why: &Fault,
    now: Time,
    effects: &mut Effects,
) -> SqlResult<()> {
    moves::set_recipient(db, job, None)?;
    moves::close(db, job, Stage::Dropped, Some(why), now)?;
    wake_others_of_item(db, job, effects)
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
