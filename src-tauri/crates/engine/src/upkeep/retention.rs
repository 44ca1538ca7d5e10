//! Forgets the content of what is finished. Keys, states and receipts stay.

use super::CHUNK;
use super::audit::in_chunks;
use crate::error::Reported;
use crate::state::{Core, Shared};
use crate::store::items::{notices, review};
use crate::store::queue::events;
use crate::store::{Commit, shrink};
use crate::view::{ItemState, StoreName};
use crate::{Engine, Error};

pub(crate) async fn run(engine: &Engine) {
    let shared = &engine.shared;
    let is_possible = {
        let core = shared.look();
        core.both_up() && core.is_configured()
    };
    if is_possible {
        prune(shared).await.reported();
    }
}

async fn prune(shared: &Shared) -> Result<(), Error> {
    // The queue first: a queued item is finished when its event was pruned.
    in_chunks(shared, prune_events).await?;
    in_chunks(shared, prune_items).await?;
    for name in [StoreName::Queue, StoreName::Items] {
        in_chunks(shared, |core, _| Ok(core.store_mut(name).write(Commit::Unsynced, shrink)?.then_some(0)))
            .await?;
    }
    Ok(())
}

fn prune_events(core: &mut Core, after: i64) -> Result<Option<i64>, Error> {
    let cutoff = core.now() - core.plan.retention;
    core.queue.write(Commit::Synced, |db| {
        let found = events::with_content(db, after, CHUNK)?;
        for (seq, ..) in found.iter().filter(|(_, _, finished)| finished.is_some_and(|at| at < cutoff)) {
            events::prune(db, *seq)?;
        }
        let has_old = found.iter().any(|(_, received, _)| *received < cutoff);
        Ok(found.last().filter(|_| has_old).map(|(seq, ..)| *seq))
    })
}

fn prune_items(core: &mut Core, after: i64) -> Result<Option<i64>, Error> {
    let cutoff = core.now() - core.plan.retention;
    let found = core.items.read(|db| review::entries_with_content(db, after, CHUNK))?;
    let mut finished = Vec::new();
    for entry in found.iter().filter(|entry| entry.received < cutoff && !entry.needs_review) {
        let is_finished = match entry.state {
            ItemState::Held => false,
            ItemState::Queued => core.queue.read(|db| events::is_pruned(db, &entry.id))?,
            _ => true,
        };
        finished.extend(is_finished.then_some(entry.seq));
    }
    core.items.write(Commit::Unsynced, |db| {
        finished.iter().try_for_each(|seq| review::prune(db, *seq))?;
        notices::prune(db, cutoff)
    })?;
    let has_old = found.iter().any(|entry| entry.received < cutoff);
    Ok(found.last().filter(|_| has_old).map(|entry| entry.seq))
}
