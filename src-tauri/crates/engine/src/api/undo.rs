//! Takes back a dismissal, or a person's confirmation that a message arrived.

use super::decisions::{after_decision, find_item, jobs_for, schedule_entries};
use super::dismiss::DISMISSED_WHILE_HELD;
use crate::state::Core;
use crate::store::Commit;
use crate::store::items::{self, Fate, Stored, debts};
use crate::store::queue::{Job, Stage, messages, moves};
use crate::view::v2::ItemState;
use crate::{Engine, Error, ids};

impl Engine {
    /// Puts jobs and items back where they were before [`Self::dismiss`] or [`Self::arrived`]. Unlike a retry, it
    /// sends nothing that was waiting for a person.
    pub fn undo(&self, ids: &[String]) -> Result<(), Error> {
        self.shared.change(|core| {
            core.reopen_stores();
            let (jobs, items): (Vec<_>, Vec<_>) =
                ids.iter().cloned().partition(|id| ids::item_of_job(id).is_some());
            let jobs = jobs_for(core, &jobs, check_was_closed)?;
            jobs.iter().try_for_each(|job| check_is_recorded(core, job))?;
            let items = items.iter().map(|id| dismissed_item(core, id)).collect::<Result<Vec<_>, _>>()?;
            reopen_items(core, &items)?;
            reopen_jobs(core, &jobs)
        })
    }
}

fn check_was_closed(job: &Job) -> Result<(), String> {
    match job.stage == Stage::Dismissed || job.was_confirmed() {
        true => Ok(()),
        false => Err("has moved on since, so there is nothing to undo".to_owned()),
    }
}

fn check_is_recorded(core: &Core, job: &Job) -> Result<(), Error> {
    let read = |db: &_| {
        Ok(messages::is_stored(db, job)? && (job.was_confirmed() || moves::knows_last_stage(db, job)?))
    };
    match core.queue.read(read)? {
        true => Ok(()),
        false => Err(Error::Refused(format!("{} was closed too long ago to undo that", job.id))),
    }
}

fn dismissed_item(core: &Core, id: &str) -> Result<Stored, Error> {
    let stored = find_item(core, id)?;
    let was_held = stored.has_content && stored.fate.detail.as_deref() == Some(DISMISSED_WHILE_HELD);
    match stored.fate.state {
        ItemState::Dropped | ItemState::Unaccounted | ItemState::Baseline => Ok(stored),
        ItemState::Unmatched if was_held => Ok(stored),
        _ => Err(Error::Refused(format!("{id} has moved on since, so there is nothing to undo"))),
    }
}

fn reopen_items(core: &mut Core, dismissed: &[Stored]) -> Result<(), Error> {
    if dismissed.is_empty() {
        return Ok(());
    }
    let now = core.now();
    core.items.write(Commit::Synced, |db| {
        dismissed.iter().try_for_each(|Stored { seq, item, fate, .. }| match fate.state {
            ItemState::Unmatched => items::set_fate(db, *seq, &Fate::plain(ItemState::Held), now)
                .and_then(|()| debts::add(db, &item.source, *seq, false, now)),
            _ => items::set_fate(db, *seq, &Fate { needs_review: true, ..fate.clone() }, now),
        })
    })?;
    for Stored { item, .. } in dismissed {
        let name = core.sources.name_of(&item.source).to_owned();
        core.sources.drain_soon(&name);
    }
    core.log_items_to_review();
    Ok(())
}

fn reopen_jobs(core: &mut Core, jobs: &[Job]) -> Result<(), Error> {
    if jobs.is_empty() {
        return Ok(());
    }
    let now = core.now();
    core.queue.write(Commit::Synced, |db| {
        jobs.iter().try_for_each(|job| moves::undo_closing(db, job, now))?;
        schedule_entries(db, &core.plan, jobs, now)
    })?;
    after_decision(core, jobs);
    Ok(())
}
