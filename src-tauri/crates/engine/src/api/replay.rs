//! Takes items through the drainer again.

use std::sync::Arc;

use tokio::task::yield_now;

use super::decisions::find_item;
use super::unknown_source;
use crate::intake::routing;
use crate::plan::SourcePlan;
use crate::state::Core;
use crate::store::Commit;
use crate::store::items::{self, Fate, Stored, debts, saving, sources};
use crate::store::queue::{self, Job, Stage};
use crate::view::v2::{DropReason, ItemState, JobRole};
use crate::{Content, Engine, Error, guard};

const ITEMS_PER_COMMIT: usize = 100;

impl Engine {
    /// One item that cannot be replayed does not stop the others. The error is the first one's.
    pub async fn replay(&self, ids: &[String]) -> Result<(), Error> {
        self.shared.change(Core::reopen_stores);
        let mut result = Ok(());
        for chunk in ids.chunks(ITEMS_PER_COMMIT) {
            yield_now().await;
            let mut ready = Vec::new();
            for id in chunk {
                let found = replayable(&self.shared.look(), id);
                let content = match found {
                    Ok((stored, source)) => self.content_for_replay(&stored, &source).await,
                    Err(error) => Err(error),
                };
                result = result.and(content.map(|content| ready.push((&**id, content))));
            }
            result = result.and(self.shared.change(|core| owe(core, &ready)));
        }
        result
    }

    /// Replays what the allowlist dropped of these senders, oldest first, and returns the items' ids.
    pub async fn replay_allowed(&self, source: &str, senders: &[String]) -> Result<Vec<String>, Error> {
        let ids: Vec<String> = {
            let core = self.shared.look();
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

    /// Checks that the item has its content and an allowed sender. `None` if what is stored of it will do.
    pub(super) async fn content_for_replay(
        &self,
        stored: &Stored,
        source: &SourcePlan,
    ) -> Result<Option<Content>, Error> {
        let id = &stored.item.id;
        let refused = |why: String| Error::Refused(format!("{id} cannot be replayed: {why}"));
        if crate::control::is_command(stored) {
            return Err(refused("it is a command from the chat, and rules never see those".to_owned()));
        }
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
        Ok(loaded)
    }
}

pub(super) fn source_of(core: &Core, Stored { item, .. }: &Stored) -> Result<Arc<SourcePlan>, Error> {
    let source =
        core.sources.of(&item.source).map(|source| source.plan.clone()).filter(|source| source.enabled);
    source.ok_or_else(|| Error::Refused(format!("the source of {} is disabled or was removed", item.id)))
}

fn replayable(core: &Core, id: &str) -> Result<(Stored, Arc<SourcePlan>), Error> {
    let stored = find_item(core, id)?;
    let source = source_of(core, &stored)?;
    if stored.direct.is_some() && source.connector.allowed_destinations().is_some() {
        let named = core.queue.read(|db| routing::named_destination(db, &core.plan, &stored))?;
        if let Some(name) = named.filter(|name| !source.may_name(name)) {
            return Err(Error::Refused(format!(
                "{id} cannot be replayed: it names \"{name}\", so first add that to the `to` of {}",
                source.name
            )));
        }
    }
    if stored.fate.state == ItemState::Queued {
        let jobs = core.queue.read(|db| queue::jobs_of_item(db, id))?;
        if !jobs.is_empty() && jobs.iter().all(|job| job.stage != Stage::Dropped) {
            return Err(Error::Refused(format!(
                "{id} was queued already; `waybill retry` sends a failed message again, and \
                 `waybill replay --rule` offers the item to another rule"
            )));
        }
        let mut dropped = jobs.iter().filter(|job| job.stage == Stage::Dropped);
        let needs_output = |job: &Job| match (job.role, &job.rule_copy) {
            (JobRole::DigestEntry, _) | (_, None) => false,
            (_, Some(rule)) => rule.via.first() != Some(&job.destination),
        };
        if !jobs.is_empty()
            && dropped.all(needs_output)
            && core.queue.read(|db| queue::retention::is_pruned(db, id))?
        {
            return Err(Error::Refused(format!(
                "{id} cannot be replayed: the output of its step is no longer stored"
            )));
        }
    }
    Ok((stored, source))
}

/// Gives each item a debt, and the content that was read again for it.
fn owe(core: &mut Core, items: &[(&str, Option<Content>)]) -> Result<(), Error> {
    let (mut owing, mut result, now) = (Vec::new(), Ok(()), core.now());
    for (id, content) in items {
        // Looked up again, as the store may have changed while the source was asked.
        result =
            result.and(replayable(core, id).map(|(stored, source)| owing.push((stored, source, content))));
    }
    if owing.is_empty() {
        return result;
    }
    core.items.write(Commit::Synced, |db| {
        for (stored, _, content) in &owing {
            // The stored row of a source that was moved keeps the old place, by which a restart knows of the move.
            let source = core.sources.of(&stored.item.source).filter(|source| !source.has_moved());
            source.and_then(|source| source.row()).map(|row| sources::put(db, row)).transpose()?;
            content.as_ref().map(|content| saving::replace_content(db, stored.seq, content)).transpose()?;
            items::set_fate(db, stored.seq, &Fate::plain(ItemState::Held), now)?;
            debts::add(db, &stored.item.source, stored.seq, true, now)?;
        }
        Ok(())
    })?;
    for (_, source, _) in owing {
        core.sources.drain_soon(&source.name);
    }
    result
}
