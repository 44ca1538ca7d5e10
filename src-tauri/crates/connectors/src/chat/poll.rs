//! What the sources that wait with a long poll have in common.

use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio::time::Instant;
use waybill_engine::Fault;

/// The long poll brings messages at once, so this is only a backstop.
pub const EVERY: Duration = Duration::from_secs(60);

/// How long the service is asked to hold a long poll. Proxies often cut one at 30 s.
pub const HOLD: Duration = Duration::from_secs(25);

/// A page of messages, each of which may be 64 kB.
pub const PAGE_LIMIT: usize = 32 << 20;

/// Waits for a long poll. One that fails or comes back empty at once must not become a busy loop.
pub async fn wait(has_news: impl Future<Output = Result<bool, Fault>>) {
    let start = Instant::now();
    let shortest = match has_news.await {
        Ok(true) => Duration::from_millis(100),
        Ok(false) => Duration::from_secs(1),
        Err(_) => Duration::from_secs(5),
    };
    tokio::time::sleep_until(start + shortest).await;
}

/// `None` too for a cursor that another type of source left under the same name.
pub fn read_cursor<C: DeserializeOwned>(cursor: Option<&str>) -> Option<C> {
    serde_json::from_str(cursor?).ok()
}
