//! Releases the jobs that a rule or an agent's grant holds for a person.

use super::decisions::{after_decision, jobs_for, schedule_entries};
use super::unknown_rule;
use super::viewer::Viewer;
use crate::dispatch::is_blank;
use crate::state::Core;
use crate::store::Commit;
use crate::store::queue::{self, Job, Stage, history, messages, moves};
use crate::view::v2::{ApproveTarget, JobRole, JobView};
use crate::{Engine, Error};

impl Engine {
    /// Returns what it released, as it is afterwards. A message that a `limit` held and that also needs approval
    /// is held for that next, unless its text is given here, or all of an agent's messages are released.
    pub fn approve(&self, target: &ApproveTarget) -> Result<Vec<JobView>, Error> {
        self.shared.change(|core| {
            core.reopen_stores();
            let (jobs, text) = match target {
                ApproveTarget::Jobs { ids, text } => (jobs_for(core, ids, check_is_held)?, text.as_deref()),
                ApproveTarget::Rule { name } => (held_by_rule(core, name)?, None),
            };
            if let Some(text) = text {
                jobs.iter().try_for_each(|job| check_new_text(core, job, text))?;
            }
            let is_whole_agent =
                matches!(target, ApproveTarget::Rule { name } if crate::agent_of_rule(name).is_some());
            let (now, plan) = (core.now(), core.plan.clone());
            let released = core.queue.write(Commit::Synced, |db| {
                for job in &jobs {
                    if let Some(text) = text {
                        messages::replace_text(db, job, text)?;
                    }
                    let is_approved =
                        job.stage == Stage::AwaitingApproval || text.is_some() || is_whole_agent;
                    let approved = is_approved.then_some(now);
                    let approved_for = approved.and(plan.fingerprint(&job.destination));
                    moves::requeue(db, &Job { approved, approved_for, ..job.clone() }, now)?;
                }
                schedule_entries(db, &plan, &jobs, now)?;
                let (mut viewer, mut released) = (Viewer::new(db, &plan, now), Vec::new());
                for job in &jobs {
                    released
                        .extend(queue::reread_unfinished(db, job)?.map(|job| viewer.view(job)).transpose()?);
                }
                Ok(released)
            })?;
            after_decision(core, &jobs);
            Ok(released)
        })
    }
}

fn check_is_held(job: &Job) -> Result<(), String> {
    Err(match job.stage {
        stage if stage.is_held() => return Ok(()),
        Stage::Delivered => "was already delivered",
        Stage::Dismissed => "was dismissed; `waybill retry` takes that back",
        _ if job.was_declined() => "is a reply that Waybill does not send; `waybill why` gives the reason",
        Stage::Dropped => "was dropped, as its sender is not allowed",
        _ if job.approved.is_some() => "was already approved",
        _ => "is held neither for approval nor by a limit",
    }
    .to_owned())
}

fn held_by_rule(core: &Core, name: &str) -> Result<Vec<Job>, Error> {
    match core.queue.read(|db| history::held_by_rule(db, name))? {
        held if held.is_empty() && !core.plan.has_rule_or_agent(name) => Err(unknown_rule(name)),
        held => Ok(held),
    }
}

fn check_new_text(core: &Core, job: &Job, text: &str) -> Result<(), Error> {
    let why = match job.role {
        JobRole::Step => "is a step, so it has no message to edit yet",
        JobRole::DigestEntry => "goes into a digest, so it has no message to edit yet",
        JobRole::Message if is_blank(text) && !has_files(core, job)? => "cannot be sent with an empty text",
        JobRole::Message => return Ok(()),
    };
    Err(Error::Refused(format!("{} {why}", job.id)))
}

fn has_files(core: &Core, job: &Job) -> Result<bool, Error> {
    let stored = core.queue.read(|db| messages::get(db, job))?;
    Ok(stored.and_then(|stored| stored.message).is_some_and(|message| !message.files.is_empty()))
}
