//! Forgets the content of what is finished. Keys, states and receipts stay.

use super::{cleaning, in_slices, indexing};
use crate::error::Reported;
use crate::state::Core;
use crate::store::items::{self, notices};
use crate::store::{Commit, queue, shrink};
use crate::view::{ItemState, StoreName};
use crate::{Engine, Error};

/// One transaction looks at no more rows, and overwrites little more content, than this.
const SLICE_ROWS: usize = 200;
const SLICE_BYTES: usize = 512 << 10;

pub(crate) async fn run(engine: &Engine) {
    let is_possible = {
        let core = engine.shared.look();
        core.both_up() && core.is_configured()
    };
    if is_possible {
        prune(engine).await.reported();
    }
}

async fn prune(engine: &Engine) -> Result<(), Error> {
    let shared = &engine.shared;
    // The queue first: a queued item is finished when its event was pruned.
    let mut after = 0;
    in_slices(shared, |core| prune_events(core, &mut after)).await?;
    let mut after = 0;
    in_slices(shared, |core| prune_items(core, &mut after)).await?;
    shared.change(prune_records)?;
    indexing::index_all(shared).await?;
    cleaning::run_if_due(engine).await?;
    for name in [StoreName::Queue, StoreName::Items] {
        in_slices(shared, |core| core.store_mut(name).write(Commit::Unsynced, shrink)).await?;
        // The log holds earlier copies of the pages that were overwritten.
        shared.change(|core| core.store_mut(name).checkpoint())?;
    }
    Ok(())
}

/// `after` is the last row that was looked at. True if later rows may be old enough too.
fn prune_events(core: &mut Core, after: &mut i64) -> Result<bool, Error> {
    let cutoff = core.now() - core.plan.retention;
    core.queue.write(Commit::Synced, |db| {
        let (kept, mut bytes) = (queue::retention::kept(db, *after, SLICE_ROWS)?, 0);
        for event in &kept {
            if bytes >= SLICE_BYTES {
                return Ok(true);
            }
            if event.finished.is_some_and(|at| at < cutoff) {
                queue::retention::prune(db, event.seq)?;
                bytes += event.bytes;
            }
            *after = event.seq;
        }
        Ok(kept.len() == SLICE_ROWS && kept.iter().any(|event| event.received < cutoff))
    })
}

/// The same for the item store.
fn prune_items(core: &mut Core, after: &mut i64) -> Result<bool, Error> {
    let cutoff = core.now() - core.plan.retention;
    let kept = core.items.read(|db| items::retention::kept(db, *after, SLICE_ROWS))?;
    let mut has_more = kept.len() == SLICE_ROWS && kept.iter().any(|item| item.received < cutoff);
    let (mut finished, mut bytes) = (Vec::new(), 0);
    for item in &kept {
        if bytes >= SLICE_BYTES {
            has_more = true;
            break;
        }
        let is_finished = match item.state {
            _ if item.received >= cutoff || item.needs_review => false,
            ItemState::Held => false,
            ItemState::Queued => core.queue.read(|db| queue::retention::is_pruned(db, &item.id))?,
            _ => true,
        };
        if is_finished {
            finished.push(item.seq);
            bytes += item.bytes;
        }
        *after = item.seq;
    }
    core.items.write(Commit::Unsynced, |db| {
        finished.iter().try_for_each(|seq| items::retention::prune(db, *seq))
    })?;
    Ok(has_more)
}

/// What belongs to no one item.
fn prune_records(core: &mut Core) -> Result<(), Error> {
    let cutoff = core.now() - core.plan.retention;
    core.queue.write(Commit::Unsynced, |db| queue::rules::prune(db, cutoff))?;
    core.items.write(Commit::Unsynced, |db| notices::prune(db, cutoff))
}
