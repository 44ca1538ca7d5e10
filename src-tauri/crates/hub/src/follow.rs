//! Follows the status on the hub's own thread, so that an idle tick wakes no other.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};
use waybill_engine::Engine;
use waybill_engine::view::Status;

/// A busy engine is looked at no more often than this.
const PACE: Duration = Duration::from_millis(200);

pub async fn status<T: PartialEq>(engine: Engine, latest: watch::Sender<Status>, view: fn(&Status) -> T) {
    let mut changes = engine.changes();
    while !latest.is_closed() {
        let (status, looked) = (engine.status(), Instant::now());
        latest.send_if_modified(|known| view(&std::mem::replace(known, status)) != view(known));
        if changes.changed().await.is_err() {
            return;
        }
        // Neither wait sets off a timer after a lone poll or tick.
        if timeout(PACE, engine.settled()).await.is_ok() {
            sleep_until(looked + PACE).await;
        }
        changes.mark_unchanged();
    }
}
