//! Takes items through the drainer again.

use std::sync::Arc;

use super::{unknown_id, unknown_source};
use crate::plan::SourcePlan;
use crate::state::Core;
use crate::store::items::{self, Fate, Stored, debts, saving};
use crate::store::queue::{self, Job, Stage, events};
use crate::store::{Commit, lineage};
use crate::view::{DropReason, ItemState};
use crate::{Content, Engine, Error, guard};

impl Engine {
    /// One item that cannot be replayed does not stop the others. The error is the first one's.
    pub async fn replay(&self, ids: &[String]) -> Result<(), Error> {
        self.shared.change(Core::revive);
        let mut result = Ok(());
        for id in ids {
            result = result.and(self.replay_one(id).await);
        }
        result
    }

    /// Replays what the allowlist dropped of these senders, oldest first, and returns the items' ids.
    pub async fn replay_allowed(&self, source: &str, senders: &[String]) -> Result<Vec<String>, Error> {
        let ids: Vec<String> = {
            let mut core = self.shared.look();
            let wanted =
                core.plan.sources.get(source).ok_or_else(|| unknown_source(source))?.allowlist.of(senders);
            let uid = core.sources.uid_of(source).map(str::to_owned).ok_or_else(|| core.items.error())?;
            let mut dropped = match core.queue.is_readable() {
                true => core.queue.read(|db| queue::history::not_allowed(db, &uid))?,
                false => Vec::new(),
            };
            dropped.extend(core.items.read(|db| items::history::not_allowed(db, &uid))?);
            dropped
                .into_iter()
                .filter(|(_, sender)| wanted.allows(sender.as_deref()))
                .map(|(id, _)| id)
                .collect()
        };
        self.replay(&ids).await.map(|()| ids)
    }

    async fn replay_one(&self, id: &str) -> Result<(), Error> {
        let (stored, source) = replayable(&mut self.shared.look(), id)?;
        let refused = |why: String| Error::Refused(format!("{id} cannot be replayed: {why}"));
        let is_unreadable = stored.fate.reason == Some(DropReason::Unreadable);
        let is_partial = is_unreadable || stored.fate.is_without_text(&source.profile);
        let mut loaded = None;
        if is_partial || !stored.has_content {
            let content = guard::source(source.connector.load(&stored.reference)).await;
            let content = content.map_err(|fault| refused(fault.to_string()))?;
            loaded =
                Some(content.ok_or_else(|| match stored.fate.detail.as_ref().filter(|_| is_unreadable) {
                    Some(cause) => refused(cause.clone()),
                    None => refused(format!(
                        "its content is not stored, and {} cannot give it again",
                        source.name
                    )),
                })?);
        }
        let sender = loaded.as_ref().unwrap_or(&stored.item.content).sender.as_deref();
        if !source.allowlist.allows(sender) {
            return Err(refused(format!("{} is not allowed", sender.unwrap_or("an item with no sender"))));
        }
        self.shared.change(|core| owe(core, id, loaded.as_ref()))
    }
}

fn replayable(core: &mut Core, id: &str) -> Result<(Stored, Arc<SourcePlan>), Error> {
    let stored = core.items.read(|db| items::find(db, id))?.ok_or_else(|| unknown_id(id))?;
    let source = core
        .sources
        .of(&stored.item.source)
        .map(|source| source.plan.clone())
        .filter(|source| source.enabled);
    let source =
        source.ok_or_else(|| Error::Refused(format!("the source of {id} is disabled or was removed")))?;
    if stored.fate.state == ItemState::Queued {
        let jobs = core.queue.read(|db| queue::jobs_of_item(db, id))?;
        if !jobs.is_empty() && jobs.iter().all(|job| job.stage != Stage::Dropped) {
            return Err(Error::Refused(format!(
                "{id} was queued already; `waybill retry` sends a dead letter again"
            )));
        }
        let mut dropped = jobs.iter().filter(|job| job.stage == Stage::Dropped);
        let needs_output =
            |job: &Job| job.via_recipe().is_none() && job.recipe.is_some() && !job.is_for_digest();
        if !jobs.is_empty() && dropped.all(needs_output) && core.queue.read(|db| events::is_pruned(db, id))? {
            return Err(Error::Refused(format!(
                "{id} cannot be replayed: the output of its step is no longer stored"
            )));
        }
    }
    Ok((stored, source))
}

fn owe(core: &mut Core, id: &str, content: Option<&Content>) -> Result<(), Error> {
    // Looked up again, as the store may have changed while the source was asked.
    let ((stored, source), now) = (replayable(core, id)?, core.now());
    // The stored row of a source that was moved keeps the old place, by which a restart knows of the move.
    let row = core
        .sources
        .of(&stored.item.source)
        .filter(|source| !source.has_moved)
        .and_then(|source| source.row.clone());
    core.items.write(Commit::Synced, |db| {
        row.map(|row| saving::put_source(db, &row)).transpose()?;
        content.map(|content| saving::replace_content(db, stored.seq, content)).transpose()?;
        items::set_fate(db, stored.seq, &Fate::plain(ItemState::Held), now)?;
        debts::add(db, &stored.item.source, stored.seq, true, now)?;
        lineage::advance(db)
    })?;
    core.sources.by_name.entry(source.name.clone()).and_modify(|source| source.drain_soon());
    Ok(())
}
