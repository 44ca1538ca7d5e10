//! Keeps the search index up with the items, a few milliseconds at a time.

use std::time::Duration;

use super::in_slices;
use crate::Error;
use crate::clock::DAY;
use crate::error::Reported;
use crate::state::Shared;
use crate::store::Commit;
use crate::store::items::search_index;

/// Lets a burst of items be saved and sent before it is indexed.
const DELAY: Duration = Duration::from_secs(3);
/// A search reads fewer items quickly enough without the index, so they are left for the hourly pass.
const WORTH_INDEXING: usize = 200;

pub(super) async fn run(shared: &Shared) {
    let written = shared.look().items.synced_writes();
    loop {
        written.notified().await;
        tokio::time::sleep(DELAY).await;
        index(shared, WORTH_INDEXING).await.reported();
    }
}

/// Indexes every item, and takes out what pruned items have left in the index.
///
/// That means writing the whole index anew, so it is done once a day, or once in a shorter `retention`.
pub(super) async fn complete_and_clean(shared: &Shared) -> Result<(), Error> {
    index(shared, 1).await?;
    let (epoch, deletions) = {
        let core = shared.look();
        let (deletions, last_rewrite) = core.items.read(search_index::deletions)?;
        let (now, period) = (core.now(), core.plan.retention.min(DAY));
        if deletions == 0 || last_rewrite.is_some_and(|last| last <= now && now < last + period) {
            return Ok(());
        }
        (core.epoch(), deletions)
    };
    // SQLite would take a rewrite that a restart has cut short for this one, and keep the later deletions.
    merge(shared).await?;
    shared.change(|core| core.items.write(Commit::Unsynced, search_index::begin_rewrite))?;
    merge(shared).await?;
    shared.change(|core| {
        let now = core.now();
        match core.epoch() == epoch {
            true => core.items.write(Commit::Unsynced, |db| search_index::end_rewrite(db, deletions, now)),
            false => Ok(()),
        }
    })
}

/// Goes on until fewer than `least` items wait.
async fn index(shared: &Shared, least: usize) -> Result<(), Error> {
    let has_work = || shared.look().items.read(|db| search_index::has_unindexed(db, least));
    while has_work()? {
        shared.change(|core| core.items.write(Commit::Unsynced, search_index::index_slice))?;
        super::pause().await;
        merge(shared).await?;
    }
    Ok(())
}

async fn merge(shared: &Shared) -> Result<(), Error> {
    in_slices(shared, |core| core.items.write(Commit::Unsynced, search_index::merge_slice)).await
}
