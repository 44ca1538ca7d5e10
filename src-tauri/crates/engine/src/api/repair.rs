//! A person's decisions on dead letters. Each request is carried out whole, or not at all.

use super::{known_destination, unknown_id};
use crate::error::Reported;
use crate::state::{Core, Lane};
use crate::store::Commit;
use crate::store::items::{self, Fate, debts, notices, review};
use crate::store::queue::{self, Job, Stage, events, lanes, moves};
use crate::upkeep::audit::NO_JOBS;
use crate::view::{ItemState, RetryTarget};
use crate::{Engine, Error, FaultKind, ids};

/// What a retry of a whole destination sends again. Doubts go only when named.
const RETRIED: [Stage; 4] = [Stage::Blocking, Stage::Refused, Stage::Retrying, Stage::Aside];

impl Engine {
    /// Returns the ids of the dead letters that go again.
    pub fn retry(&self, target: &RetryTarget) -> Result<Vec<String>, Error> {
        self.shared.change(|core| {
            core.reopen_stores();
            let mut names = core.queue.read(lanes::in_use)?;
            let jobs = match target {
                RetryTarget::Jobs { ids } => {
                    let jobs = ids.iter().map(|id| dead_letter(core, id)).collect::<Result<Vec<_>, _>>()?;
                    return release(core, &jobs, &[]);
                }
                RetryTarget::Destination { name } => {
                    if !names.contains(name) {
                        known_destination(core, name)?;
                    }
                    names = vec![name.clone()];
                    dead_letters(core, &names)?
                }
                RetryTarget::All => {
                    names.extend(
                        core.plan
                            .destinations
                            .keys()
                            .filter(|name| !names.contains(name))
                            .cloned()
                            .collect::<Vec<_>>(),
                    );
                    dead_letters(core, &names)?
                }
            };
            release(core, &jobs, &names)
        })
    }

    /// Tries at once everything that may work now, after a person has changed something outside.
    pub fn recheck(&self) {
        self.shared.change(|core| {
            core.reopen_stores();
            core.panics.clear();
            core.sources.by_name.values_mut().for_each(|source| source.fetch_soon());
            core.hasten_jobs(|fault| fault.kind != FaultKind::Busy);
            let mut blocking =
                core.queue.read(|db| moves::everywhere(db, Stage::Blocking)).reported().unwrap_or_default();
            blocking.retain(|job| job.fault.as_ref().is_some_and(|fault| fault.kind == FaultKind::SignIn));
            release(core, &blocking, &[]).reported();
        });
    }

    /// The person has seen a message in doubt arrive. If it is one part of several, the rest now go.
    pub fn arrived(&self, id: &str) -> Result<(), Error> {
        self.shared.change(|core| {
            let (job, now) = (dead_letter(core, id)?, core.now());
            if job.stage != Stage::InDoubt {
                return Err(Error::Refused(format!("{id} is not in doubt")));
            }
            if job.via_recipe().is_some() {
                return Err(Error::Refused(format!(
                    "{id} is a step whose output was lost, so resend or dismiss it"
                )));
            }
            core.queue.write(Commit::Synced, |db| {
                let text = events::text(db, job.seq)?.and_then(|(text, _)| text).unwrap_or_default();
                let has_more = job.part + 1 < core.plan.parts(&job.destination, &text);
                let deliver = if has_more { moves::deliver_part } else { moves::deliver };
                deliver(db, &job, "confirmed by you", now)
            })?;
            decided(core, &[job]);
            Ok(())
        })
    }

    /// Closes jobs that were not sent, items that wait for a decision, and notices.
    pub fn dismiss(&self, ids: &[String]) -> Result<(), Error> {
        self.shared.change(|core| {
            core.reopen_stores();
            let (mut jobs, mut items, mut remarks, now) = (Vec::new(), Vec::new(), Vec::new(), core.now());
            for id in ids {
                match (ids::seq_of_notice(id), ids::item_of_job(id)) {
                    (Some(seq), _) if core.items.read(|db| notices::exists(db, seq))? => remarks.push(seq),
                    (_, Some(_)) => jobs.extend(unsent(core, id)?),
                    _ => items.push(closing(core, id)?),
                }
            }
            if !items.is_empty() || !remarks.is_empty() {
                core.items.write(Commit::Synced, |db| {
                    for (uid, seq, fate) in &items {
                        if let Some(fate) = fate {
                            debts::settle(db, uid, *seq, fate, now)?;
                        }
                        review::dismiss(db, *seq)?;
                    }
                    remarks.iter().try_for_each(|seq| notices::dismiss(db, *seq))
                })?;
                core.log_items_to_review();
            }
            if !jobs.is_empty() {
                core.queue.write(Commit::Synced, |db| {
                    jobs.iter().try_for_each(|job| moves::close(db, job, Stage::Dismissed, None, now))
                })?;
                decided(core, &jobs);
            }
            Ok(())
        })
    }
}

fn find(core: &mut Core, id: &str) -> Result<Job, Error> {
    core.queue.read(|db| queue::find_job(db, id))?.ok_or_else(|| unknown_id(id))
}

fn dead_letter(core: &mut Core, id: &str) -> Result<Job, Error> {
    match find(core, id)? {
        job if job.stage.is_dead_letter() => Ok(job),
        job if job.stage == Stage::Delivered => Err(Error::Refused(format!("{id} was already delivered"))),
        _ => Err(Error::Refused(format!("{id} is not a dead letter"))),
    }
}

fn dead_letters(core: &mut Core, names: &[String]) -> Result<Vec<Job>, Error> {
    core.queue.read(|db| {
        let piles = names.iter().flat_map(|name| RETRIED.map(|stage| lanes::jobs(db, name, stage, -1)));
        Ok(piles.collect::<Result<Vec<_>, _>>()?.concat())
    })
}

/// `destinations` also get the go-ahead after a restore, and lose any wait.
fn release(core: &mut Core, jobs: &[Job], destinations: &[String]) -> Result<Vec<String>, Error> {
    let now = core.now();
    core.queue.write(Commit::Synced, |db| {
        jobs.iter().try_for_each(|job| moves::release(db, job, now))?;
        if !destinations.is_empty() {
            lanes::stop_holding_newcomers(db, core.plan.destinations.keys(), now)?;
        }
        destinations.iter().try_for_each(|name| lanes::release(db, name))
    })?;
    for name in destinations.iter().chain(jobs.iter().map(|job| &job.destination)) {
        if let Some(lane) = core.lanes.get_mut(name) {
            lane.end_rest();
        }
    }
    Ok(jobs.iter().map(|job| job.id.clone()).collect())
}

/// Jobs of any destination may have waited for the one that was closed.
fn decided(core: &mut Core, jobs: &[Job]) {
    core.remember_queue();
    for job in jobs.iter().filter(|job| job.stage == Stage::InDoubt) {
        core.lanes.entry(job.destination.clone()).and_modify(Lane::end_rest);
    }
    core.lanes.values_mut().for_each(|lane| lane.task.wake());
}

/// `None` for a job that is closed already.
fn unsent(core: &mut Core, id: &str) -> Result<Option<Job>, Error> {
    let job = find(core, id)?;
    match job.stage {
        Stage::Dismissed | Stage::Dropped => Ok(None),
        Stage::Delivered => Err(Error::Refused(format!("{id} was already delivered"))),
        Stage::Sending => Err(Error::Refused(format!("{id} is being sent just now"))),
        Stage::Carried => Err(Error::Refused(format!("{id} is part of a digest, so dismiss that"))),
        _ => Ok(Some(job)),
    }
}

/// An item's source and row, and its new fate if it needs one.
fn closing(core: &mut Core, id: &str) -> Result<(String, i64, Option<Fate>), Error> {
    let stored = core.items.read(|db| items::find(db, id))?.ok_or_else(|| unknown_id(id))?;
    let is_drained = core.sources.of(&stored.item.source).is_some_and(|source| source.plan.enabled);
    let has_jobs = || core.queue.read(|db| events::has_jobs(db, id));
    let fate = match stored.fate.state {
        ItemState::Dropped | ItemState::Unaccounted => None,
        ItemState::Baseline if stored.fate.needs_review => None,
        ItemState::Held if stored.fate.needs_review || !is_drained => Some(match has_jobs()? {
            true => Fate::plain(ItemState::Queued),
            false => Fate::plain(ItemState::Unmatched).because("you dismissed it while it was held"),
        }),
        ItemState::Queued if !has_jobs()? => Some(Fate::plain(ItemState::Unaccounted).because(NO_JOBS)),
        ItemState::Queued => return Err(Error::Refused(format!("{id} is queued, so dismiss its jobs"))),
        _ => return Err(Error::Refused(format!("{id} waits for no decision"))),
    };
    Ok((stored.item.source, stored.seq, fate))
}
