//! Follows the engine on the hub's own thread, so that an idle tick wakes no other.

use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until, timeout};
use waybill_engine::view::Status;
use waybill_engine::{ChangeTracker, Changed, Engine};

/// A busy engine is looked at no more often than this.
const PACE: Duration = Duration::from_millis(200);

pub async fn status<T: PartialEq>(engine: Engine, latest: watch::Sender<Status>, view: fn(&Status) -> T) {
    let mut wakeups = engine.changes();
    while !latest.is_closed() {
        let status = engine.status();
        latest.send_if_modified(|known| view(&std::mem::replace(known, status)) != view(known));
        if wait_for_next_look(&engine, &mut wakeups).await.is_err() {
            return;
        }
    }
}

pub async fn changes(engine: Engine, mut tracker: ChangeTracker, watcher: mpsc::Sender<Changed>) {
    let mut wakeups = engine.changes();
    // While the watcher has not taken the last notice, further changes add up in the tracker.
    while let Ok(room) = watcher.reserve().await {
        let changed = tracker.take();
        if changed.any() {
            room.send(changed);
        }
        if wait_for_next_look(&engine, &mut wakeups).await.is_err() {
            return;
        }
    }
}

/// Returns when something may have changed, but no sooner than [`PACE`] from now.
pub async fn wait_for_next_look(
    engine: &Engine,
    wakeups: &mut watch::Receiver<()>,
) -> Result<(), watch::error::RecvError> {
    let earliest = Instant::now() + PACE;
    wakeups.changed().await?;
    // After a lone poll or tick both waits are already over, so no timer wakes the thread again.
    if timeout(PACE, engine.settled()).await.is_ok() {
        sleep_until(earliest).await;
    }
    wakeups.mark_unchanged();
    Ok(())
}
