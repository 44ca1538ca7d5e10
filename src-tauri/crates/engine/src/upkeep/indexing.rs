//! Keeps the search index up with the items, a few milliseconds at a time.

use std::time::Duration;

use super::in_slices;
use crate::Error;
use crate::error::Reported;
use crate::state::Shared;
use crate::store::Commit;
use crate::store::items::search_index;

/// Lets a burst of items be saved and sent before it is indexed.
const DELAY: Duration = Duration::from_secs(3);
/// While messages are being sent it waits again, but not for ever, since a search reads what is not indexed.
const MOST_DELAYS: u32 = 5;
/// A search reads fewer items quickly enough without the index, so they are left for the hourly pass.
const WORTH_INDEXING: usize = 200;

pub(super) async fn run(shared: &Shared) {
    let written = shared.look().items.synced_writes();
    loop {
        written.notified().await;
        for _ in 0..MOST_DELAYS {
            tokio::time::sleep(DELAY).await;
            if shared.look().destinations.are_idle() {
                break;
            }
        }
        index(shared, WORTH_INDEXING).await.reported();
    }
}

/// Also takes the entries of pruned items out of the index.
pub(super) async fn index_all(shared: &Shared) -> Result<(), Error> {
    index(shared, 1).await
}

/// Writes the whole index anew, without the entries that were taken out.
pub(super) async fn rewrite(shared: &Shared) -> Result<(), Error> {
    // SQLite would take a rewrite that a restart has cut short for this one, and keep the later deletions.
    merge(shared).await?;
    shared.change(|core| core.items.write(Commit::Unsynced, search_index::begin_rewrite))?;
    merge(shared).await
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
