//! Removes the copies that no job can need any more.

use std::time::Duration;

use super::faults;
use crate::error::Reported;
use crate::state::{Core, Shared};
use crate::store::items;
use crate::store::queue::events;
use crate::view::ItemState;
use crate::{Error, Fault};

/// The least time between two passes, since the engine may change thousands of times a second.
const PAUSE: Duration = Duration::from_secs(2);
/// Lengthens the pause for each item that has copies, so that the passes take a small share of the time.
const PAUSE_PER_ITEM: Duration = Duration::from_millis(5);

/// Makes a pass after each change, which includes the end of a job, retention and a person's "Check again".
pub(crate) async fn run(shared: &Shared) {
    let mut changes = shared.changes();
    loop {
        remove_unneeded(shared).await;
        let count = u32::try_from(shared.files.usage.lock().count()).unwrap_or(u32::MAX);
        let earliest = tokio::time::Instant::now() + PAUSE + PAUSE_PER_ITEM * count;
        if changes.changed().await.is_err() {
            return;
        }
        // After a lone tick the pause is already over, so no timer wakes an idle hub again.
        tokio::time::sleep_until(earliest).await;
    }
}

/// One pass. A failure is a health reason until a pass succeeds.
pub(crate) async fn remove_unneeded(shared: &Shared) {
    let fault = try_to_remove(shared).await.err().map(faults::not_removed);
    let has_changed = shared.look().faults.file_removal().map(|(fault, _)| fault) != fault.as_ref();
    if has_changed {
        shared.change(|core| core.faults.set_file_removal(fault, core.now()));
    }
}

/// A folder that cannot be removed does not keep the others.
async fn try_to_remove(shared: &Shared) -> Result<(), Fault> {
    let files = &shared.files;
    files.measure_once().await?;
    let (items, mut result) = (files.usage.lock().items(), Ok(()));
    for item in items {
        tokio::task::yield_now().await;
        // `send` holds the lock from its first copy until the item is saved.
        let Some(locked) = files.try_lock(&item) else { continue };
        // A store that cannot be read is a health reason of its own, and the copies stay.
        let is_needed = is_needed(&shared.look(), &item).reported().unwrap_or(true);
        if !is_needed {
            result = result.and(locked.remove().await);
        }
    }
    result
}

fn is_needed(core: &Core, item: &str) -> Result<bool, Error> {
    if !core.both_up() || core.queue.read(|db| events::needs_files(db, item))? {
        return Ok(true);
    }
    // With no item and no job, the copies are what a `send` left that was cut short.
    let Some(stored) = core.items.read(|db| items::find(db, item))? else { return Ok(false) };
    let has_had_jobs =
        stored.fate.state == ItemState::Queued && core.queue.read(|db| events::has_jobs(db, item))?;
    // An item that is held, dropped or unaccounted for may still get jobs, until retention prunes it.
    Ok(stored.has_content && !has_had_jobs)
}
