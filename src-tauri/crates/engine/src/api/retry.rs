//! Sends dead letters and closed jobs again.

use std::collections::BTreeSet;

use super::decisions::{after_decision, find_job, jobs_for, schedule_entries};
use super::known_destination;
use crate::error::Reported;
use crate::state::Core;
use crate::store::Commit;
use crate::store::queue::{CONFIRMED, Job, Stage, destinations, messages, moves};
use crate::view::v2::{JobRole, RetryTarget};
use crate::{Engine, Error, FaultKind};

/// What a retry of a whole destination sends again. A job that may have arrived goes only when it is named.
pub(crate) const RETRIED: [Stage; 4] = [Stage::Blocking, Stage::Refused, Stage::Retrying, Stage::Aside];

impl Engine {
    /// Returns the ids of the jobs that go again. Named jobs may also be dismissed, closed by
    /// [`Self::arrived`], or steps whose answer no branch took.
    pub fn retry(&self, target: &RetryTarget) -> Result<Vec<String>, Error> {
        self.shared.change(|core| {
            core.reopen_stores();
            core.away.retry_now();
            let mut names: BTreeSet<String> = core.queue.read(destinations::in_use)?.into_iter().collect();
            match target {
                RetryTarget::Jobs { ids } => {
                    let jobs = jobs_for(core, ids, check_is_retryable)?;
                    jobs.iter().try_for_each(|job| check_is_stored(core, job))?;
                    return release(core, &jobs, &BTreeSet::new());
                }
                RetryTarget::Destination { name } => {
                    if !names.contains(name) {
                        known_destination(core, name)?;
                    }
                    names = [name.clone()].into();
                }
                RetryTarget::All => names.extend(core.plan.destinations.keys().cloned()),
            }
            let jobs = core.queue.read(|db| {
                let lists =
                    names.iter().flat_map(|name| RETRIED.map(|stage| destinations::jobs(db, name, stage)));
                Ok(lists.collect::<Result<Vec<_>, _>>()?.concat())
            })?;
            release(core, &jobs, &names)
        })
    }

    /// Tries at once everything that may work now, after a person has changed something outside.
    pub fn recheck(&self) {
        self.shared.change(|core| {
            core.reopen_stores();
            core.faults.forget_panics();
            core.sources.fetch_soon(|_| true);
            // An early fetch does not drain, so items that a source's trouble holds would stay held.
            core.sources.drain_all_soon();
            core.retry_jobs_now(|fault| fault.kind != FaultKind::Busy);
            let mut blocking =
                core.queue.read(|db| moves::everywhere(db, Stage::Blocking)).reported().unwrap_or_default();
            blocking.retain(|job| job.fault.as_ref().is_some_and(|fault| fault.kind == FaultKind::SignIn));
            release(core, &blocking, &BTreeSet::new()).reported();
        });
    }

    /// The person has seen a message in doubt arrive. If it is one part of several, the rest now go.
    pub fn arrived(&self, id: &str) -> Result<(), Error> {
        self.shared.change(|core| {
            let (job, now) = (find_job(core, id)?, core.now());
            let objection = match job.stage {
                Stage::Delivered => Some("was already delivered"),
                Stage::Carried => Some("is part of a digest, so decide on that"),
                Stage::InDoubt if job.role == JobRole::Step => {
                    Some("is a step whose output was lost, so resend or dismiss it")
                }
                Stage::InDoubt => None,
                _ => Some("is not in doubt"),
            };
            if let Some(why) = objection {
                return Err(Error::Refused(format!("{id} {why}")));
            }
            core.queue.write(Commit::Synced, |db| {
                let message = messages::get(db, &job)?.and_then(|stored| stored.message);
                match job.part + 1 < core.plan.parts(&job.destination, message.as_ref()) {
                    true => moves::deliver_part(db, &job, CONFIRMED, now),
                    false => moves::deliver(db, &job, CONFIRMED, now),
                }
            })?;
            after_decision(core, &[job]);
            Ok(())
        })
    }
}

fn check_is_retryable(job: &Job) -> Result<(), String> {
    Err(match job.stage {
        stage if stage.is_dead_letter() || stage == Stage::Dismissed || job.was_confirmed() => return Ok(()),
        _ if job.found_no_branch() => return Ok(()),
        Stage::Delivered => "was already delivered",
        _ if job.was_declined() => "is a reply that Waybill does not send; `waybill why` gives the reason",
        Stage::Dropped => "was dropped, as its sender was not allowed; allow the sender and replay its item",
        stage if stage.is_held() => "is on hold; `waybill approve` releases it",
        _ => "has not failed",
    }
    .to_owned())
}

fn check_is_stored(core: &Core, job: &Job) -> Result<(), Error> {
    match !job.stage.is_finished() || core.queue.read(|db| messages::is_stored(db, job))? {
        true => Ok(()),
        false => {
            Err(Error::Refused(format!("{} is past `retention`, so its message is no longer stored", job.id)))
        }
    }
}

/// The `whole` destinations also get the go-ahead after a restore, and lose any wait.
fn release(core: &mut Core, jobs: &[Job], whole: &BTreeSet<String>) -> Result<Vec<String>, Error> {
    let now = core.now();
    core.queue.write(Commit::Synced, |db| {
        for job in jobs {
            // The person has probably just fixed the destination's settings, and wants it sent with those.
            let approved_for = job.approved.and(core.plan.fingerprint(&job.destination));
            moves::retry(db, &Job { approved_for, ..job.clone() }, now)?;
        }
        schedule_entries(db, &core.plan, jobs, now)?;
        if !whole.is_empty() {
            destinations::stop_holding_newcomers(db, core.plan.destinations.keys(), now)?;
        }
        whole.iter().try_for_each(|name| destinations::release(db, name))
    })?;
    for name in whole.iter().chain(jobs.iter().map(|job| &job.destination)) {
        core.destinations.forget_doubts(name);
    }
    core.destinations.wake_all();
    Ok(jobs.iter().map(|job| job.id.clone()).collect())
}
