//! Closes what was not sent: jobs, items that wait for a decision, and notices.

use super::decisions::{after_decision, find_item, find_job};
use super::{known_destination, unknown_rule};
use crate::state::Core;
use crate::store::Commit;
use crate::store::items::{Fate, debts, notices, review};
use crate::store::queue::{Job, Stage, events, history, moves};
use crate::upkeep::audit::NO_JOBS;
use crate::view::v2::{DismissTarget, ItemState};
use crate::{Engine, Error, ids};

pub(super) const DISMISSED_WHILE_HELD: &str = "you dismissed it while it was held";

impl Engine {
    /// Takes the ids of jobs, items, notices, and feeds to put aside. It closes all of them or none.
    pub fn dismiss(&self, ids: &[String]) -> Result<(), Error> {
        self.shared.change(|core| {
            core.reopen_stores();
            let (mut jobs, mut items, mut remarks, now) = (Vec::new(), Vec::new(), Vec::new(), core.now());
            let mut feeds = Vec::new();
            for id in ids {
                if let Some(names) = core.sources_to_put_aside(id)? {
                    feeds.extend(names);
                    continue;
                }
                match (ids::seq_of_notice(id), ids::item_of_job(id)) {
                    (Some(seq), _) if core.items.read(|db| notices::exists(db, seq))? => remarks.push(seq),
                    (_, Some(_)) => jobs.extend(unsent(core, id)?),
                    _ => items.push(closing(core, id)?),
                }
            }
            if !feeds.is_empty() {
                core.put_aside(&feeds)?;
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
            close(core, &jobs)
        })
    }

    /// Closes every unsent job of a rule or a destination, except one that is being sent just now. Returns their ids.
    pub fn dismiss_jobs(
        &self,
        DismissTarget { rule, destination }: &DismissTarget,
    ) -> Result<Vec<String>, Error> {
        if rule.is_none() && destination.is_none() {
            return Err(Error::Refused("name a rule or a destination".to_owned()));
        }
        self.shared.change(|core| {
            core.reopen_stores();
            let mut jobs =
                core.queue.read(|db| history::unfinished(db, rule.as_deref(), destination.as_deref()))?;
            if jobs.is_empty() {
                destination.iter().try_for_each(|name| known_destination(core, name))?;
                if let Some(name) = rule.as_ref().filter(|name| !core.plan.has_rule_or_agent(name)) {
                    return Err(unknown_rule(name));
                }
            }
            // A carried entry ends with its digest.
            jobs.retain(|job| !matches!(job.stage, Stage::Sending | Stage::Carried));
            close(core, &jobs).map(|()| jobs.into_iter().map(|job| job.id).collect())
        })
    }
}

fn close(core: &mut Core, jobs: &[Job]) -> Result<(), Error> {
    if !jobs.is_empty() {
        let now = core.now();
        let close_all =
            |db: &_| jobs.iter().try_for_each(|job| moves::close(db, job, Stage::Dismissed, None, now));
        core.queue.write(Commit::Synced, close_all)?;
        after_decision(core, jobs);
    }
    Ok(())
}

/// `None` for a job that is closed already.
fn unsent(core: &Core, id: &str) -> Result<Option<Job>, Error> {
    let job = find_job(core, id)?;
    match job.stage {
        Stage::Dismissed | Stage::Dropped => Ok(None),
        Stage::Delivered => Err(Error::Refused(format!("{id} was already delivered"))),
        Stage::Sending => Err(Error::Refused(format!("{id} is being sent just now"))),
        Stage::Carried => Err(Error::Refused(format!("{id} is part of a digest, so dismiss that"))),
        _ => Ok(Some(job)),
    }
}

/// An item's source and row, and its new fate if it needs one.
fn closing(core: &Core, id: &str) -> Result<(String, i64, Option<Fate>), Error> {
    let stored = find_item(core, id)?;
    let is_drained = core.sources.of(&stored.item.source).is_some_and(|source| source.plan.enabled);
    let has_jobs = || core.queue.read(|db| events::has_jobs(db, id));
    let fate = match stored.fate.state {
        ItemState::Dropped | ItemState::Unaccounted => None,
        ItemState::Baseline if stored.fate.needs_review => None,
        ItemState::Held if stored.fate.needs_review || !is_drained => Some(match has_jobs()? {
            true => Fate::plain(ItemState::Queued),
            false => Fate::plain(ItemState::Unmatched).because(DISMISSED_WHILE_HELD),
        }),
        ItemState::Queued if !has_jobs()? => Some(Fate::plain(ItemState::Unaccounted).because(NO_JOBS)),
        ItemState::Queued => return Err(Error::Refused(format!("{id} is queued, so dismiss its jobs"))),
        _ => return Err(Error::Refused(format!("{id} waits for no decision"))),
    };
    Ok((stored.item.source, stored.seq, fate))
}
