//! What follows from a step's answer. Both are committed together, so that a step is paid for once.

use rusqlite::Connection;

use super::{Effects, message, record};
use crate::clock::Time;
use crate::next_jobs::{JobMaker, NextJobs, begins_with, rule_for, sort_between_folders};
use crate::rules::Subject;
use crate::state::{Shared, log};
use crate::store::queue::{self, Job, Stage, messages, moves};
use crate::store::{Commit, SqlResult};
use crate::{Answer, Error, Fault, Item, Plan};

const NO_BRANCH: &str = "None of the rule's branches holds for this answer, so nothing was sent. \
                         A retry asks the branches again.";

pub(super) struct AfterStep {
    answer: String,
    /// An error if a branch's condition failed.
    next: Result<NextJobs, String>,
}

/// Renders the next jobs' messages, so it runs outside the write transaction.
pub(super) fn what_follows(
    db: &Connection,
    plan: &Plan,
    step: &Job,
    item: &Item,
    answer: String,
) -> SqlResult<AfterStep> {
    let mut answers = messages::answers_before(db, step)?;
    answers.push(Answer { step: step.destination.clone(), text: answer.clone() });
    let mut next = rule_for(plan, step, |rule| begins_with(rule, &answers)).and_then(|rule| {
        JobMaker { plan, rule: &rule, subject: &Subject::after(item, &answers) }.after_step(answers.len())
    });
    if let Ok(NextJobs::Jobs(jobs)) = &mut next {
        sort_between_folders(plan, item, jobs);
    }
    Ok(AfterStep { answer, next })
}

/// If a condition failed, the step is refused but keeps its answer, and [`finish`] goes on from there.
pub(super) fn record(
    db: &Connection,
    step: &Job,
    AfterStep { answer, next }: AfterStep,
    receipt: &str,
    now: Time,
    effects: &mut Effects,
) -> SqlResult<()> {
    messages::put_answer(db, step, &answer, receipt)?;
    match next {
        Ok(NextJobs::Jobs(jobs)) => {
            let existing = queue::jobs_of_event(db, step.event)?;
            jobs.iter().try_for_each(|job| job.put(db, step.event, &existing, now))?;
        }
        Ok(NextJobs::NoBranch) => moves::set_note(db, step, NO_BRANCH)?,
        Err(error) => {
            let remedy = "Fix the `when` of the rule's branches, then retry. The step does not run again.";
            let fault = Fault::setup("The rule could not choose a branch for a step's answer", remedy);
            let fault = fault.with_detail(error);
            moves::fail(db, step, Stage::Refused, &fault, None, now)?;
            effects.refusals.push((step.clone(), fault));
            return Ok(());
        }
    }
    moves::deliver(db, step, receipt, now)
}

/// Goes on from a stored answer, without running the step again.
pub(super) async fn finish(shared: &Shared, step: &Job) -> Result<(), Error> {
    let item = message::item_of(shared, step).await?;
    shared.change(|core| {
        let (now, mut effects) = (core.now(), Effects::default());
        let found = core.queue.read(|db| {
            let Some(step) = queue::reread_unfinished(db, step)? else { return Ok(None) };
            let Some(answer) = messages::get(db, &step)?.and_then(|stored| stored.answer) else {
                return Ok(None);
            };
            Ok(Some((what_follows(db, &core.plan, &step, &item, answer)?, step)))
        })?;
        let Some((after_step, step)) = found else { return Ok(()) };
        core.queue.write(Commit::Synced, |db| {
            record(db, &step, after_step, step.receipt.as_deref().unwrap_or_default(), now, &mut effects)?;
            record::wake_others_of_item(db, &step, &mut effects)
        })?;
        effects.refusals.iter().for_each(|(job, fault)| log::refusal(job, fault));
        effects.to_wake.iter().for_each(|name| core.destinations.wake(name));
        Ok(())
    })
}
