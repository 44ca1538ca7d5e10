//! From an attempt's outcome to the job's next stage.

use rusqlite::Connection;

use crate::clock::{Time, backoff, named_wait};
use crate::state::Ended;
use crate::store::SqlResult;
use crate::store::queue::events::{self, NewJob};
use crate::store::queue::{self, Job, Stage, lanes, moves};
use crate::{Fault, Handling, Outcome, Plan, Receipt, RuleSpec, Scope};

/// Adds to `freed` the destinations that have new work by it.
pub(super) fn write(db: &Connection, plan: &Plan, ended: &Ended, freed: &mut Vec<String>) -> SqlResult<()> {
    let Ended { job, at, .. } = ended;
    if !moves::is_claimed(db, job)? {
        return Ok(());
    }
    match &ended.outcome {
        Outcome::Delivered(receipt) => {
            if ended.is_probe {
                moves::step_aside(db, job)?;
            }
            if !ended.is_last_part {
                return moves::deliver_part(db, job, &receipt.proof, *at);
            }
            // The jobs that it left the file for ran at the same time and left it too, so this one moves it.
            if ended.is_copy && !queue::shares_file(db, job)? {
                return moves::release(db, job, *at);
            }
            if let Some(recipe) = job.via_recipe() {
                follow_up(db, plan, job, recipe, receipt, *at)?;
            }
            moves::deliver(db, job, &receipt.proof, *at)?;
            note_siblings(db, job, freed)
        }
        Outcome::Later(fault) => postpone(
            db,
            job,
            if job.stage == Stage::Aside { Stage::Aside } else { Stage::Retrying },
            fault,
            *at,
        ),
        Outcome::InDoubt(fault) => postpone(db, job, Stage::InDoubt, fault, *at),
        Outcome::Refused(Scope::Message, fault) => moves::fail(db, job, Stage::Refused, fault, None, *at),
        Outcome::Refused(Scope::Destination, fault) => {
            moves::fail(db, job, Stage::Blocking, fault, None, *at)
        }
    }
}

fn postpone(db: &Connection, job: &Job, stage: Stage, fault: &Fault, now: Time) -> SqlResult<()> {
    let due = now + fault.wait.map_or_else(|| backoff(job.failures + 1), named_wait);
    if fault.wait.is_some() {
        lanes::rest(db, &job.destination, now, due)?;
    }
    moves::fail(db, job, stage, fault, Some(due), now)
}

/// Committed with the step's delivery, so that no retry runs the step again.
fn follow_up(
    db: &Connection,
    plan: &Plan,
    step: &Job,
    recipe: &RuleSpec,
    receipt: &Receipt,
    now: Time,
) -> SqlResult<()> {
    let item = events::get(db, step.event)?.item;
    let result = Some(receipt.output.as_deref().unwrap_or_default());
    let rule = plan.successor(recipe);
    let mut destinations: Vec<&String> = rule.as_ref().map_or(recipe, |rule| &rule.spec).to.iter().collect();
    // As without a step, folders with different patterns sort the item between them.
    let saves = |name: &str| plan.handling(name) == Handling::Saves;
    let takes = |name: &str| plan.destinations.get(name).is_some_and(|known| known.connector.takes(&item));
    if destinations.iter().any(|name| saves(name) && takes(name)) {
        destinations.retain(|name| !saves(name) || takes(name));
    }
    for destination in destinations {
        let job = NewJob {
            rule: step.rule.as_deref(),
            destination,
            text: rule.as_ref().ok().and_then(|rule| rule.message(&item, result).ok()),
            result,
            turn: if step.is_for_digest() { Handling::None } else { plan.handling(destination) },
            recipe: Some(recipe),
            gather_until: None,
        };
        events::add_job(db, step.event, &item.id, &job, now)?;
    }
    Ok(())
}

pub(super) fn note_siblings(db: &Connection, ended: &Job, freed: &mut Vec<String>) -> SqlResult<()> {
    if ended.turn > 0 || ended.recipe.is_some() {
        freed.extend(queue::jobs_of_event(db, ended.event)?.into_iter().map(|job| job.destination));
    }
    Ok(())
}
