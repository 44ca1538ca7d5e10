//! Removes the traces that pruned text leaves in the search index and in unused parts of pages.
//!
//! That means rewriting the index and reading both files, so it is done once a day, or once in a shorter
//! `retention`, and only if something was pruned.

use super::{indexing, pause};
use crate::clock::DAY;
use crate::store::items::retention;
use crate::store::{Commit, leftovers};
use crate::view::StoreName;
use crate::{Engine, Error};

const PAGES_PER_WRITE: usize = 100;

pub(super) async fn run_if_due(engine: &Engine) -> Result<(), Error> {
    let (epoch, removals) = {
        let core = engine.shared.look();
        let (removals, last) = core.items.read(retention::last_cleaning)?;
        let (now, period) = (core.now(), core.plan.retention.min(DAY));
        if removals == 0 || last.is_some_and(|last| last.was_within(period, now)) {
            return Ok(());
        }
        (core.epoch(), removals)
    };
    indexing::index_all(&engine.shared).await?;
    indexing::rewrite(&engine.shared).await?;
    let is_whole = wipe(engine, StoreName::Items).await? & wipe(engine, StoreName::Queue).await?;
    engine.shared.change(|core| {
        // What is not counted as cleaned makes the next cleaning due.
        let cleaned = if is_whole && core.epoch() == epoch { removals } else { 0 };
        let now = core.now();
        core.items.write(Commit::Unsynced, |db| retention::note_cleaning(db, cleaned, now))
    })
}

/// False if a page was in use meanwhile, and still has its leftovers.
async fn wipe(engine: &Engine, name: StoreName) -> Result<bool, Error> {
    let pages = engine.in_background(move |history| history.read(name, leftovers::find)).await?;
    let mut is_whole = true;
    for pages in pages.chunks(PAGES_PER_WRITE) {
        // Synced, since the item store's note of the cleaning must not outlast what it did to the queue.
        is_whole &= engine
            .shared
            .change(|core| core.store_mut(name).write(Commit::Synced, |db| leftovers::wipe(db, pages)))?;
        pause().await;
    }
    Ok(is_whole)
}
