//! Politeness, shared by all the feeds of a host: one request at a time, and one wait for all.

use std::collections::BTreeMap;
use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use reqwest::{RequestBuilder, StatusCode};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};
use url::Url;
use waybill_engine::{Fault, FaultKind};

use crate::http::{self, Reply};

const LARGEST_FEED: usize = 20 * 1024 * 1024;
/// A request that takes longer lets the next one start, so that a hanging feed holds up no other.
const TURN: Duration = Duration::from_millis(500);

static HOSTS: Mutex<BTreeMap<String, Arc<Host>>> = Mutex::new(BTreeMap::new());
/// Well below the 256 open files that macOS allows a program.
static CONNECTIONS: Semaphore = Semaphore::const_new(100);

#[derive(Default)]
struct Host {
    turn: tokio::sync::Mutex<()>,
    rest: Mutex<Range<Timestamp>>,
}

/// The engine's wall clock, carried through a fetch that may have queued for a while.
#[derive(Clone, Copy)]
pub struct Clock(Timestamp, Instant);

impl Clock {
    pub fn starting_at(now: Timestamp) -> Self {
        Self(now, Instant::now())
    }

    fn after(self, wait: Duration) -> Timestamp {
        self.0.checked_add(self.1.elapsed() + wait).unwrap_or(Timestamp::MAX)
    }
}

pub async fn send(url: &Url, request: RequestBuilder, clock: Clock) -> Result<Reply, Fault> {
    let host = HOSTS.lock().entry(url.origin().ascii_serialization()).or_default().clone();
    let turn = host.turn.lock().await;
    let (rest, now) = (host.rest.lock().clone(), clock.after(Duration::ZERO));
    if rest.contains(&now) {
        return Err(resting(url, now.duration_until(rest.end).unsigned_abs()));
    }
    let _connection = CONNECTIONS.acquire().await;
    let mut exchange = pin!(http::fetch(request, LARGEST_FEED));
    let reply = match timeout(TURN, &mut exchange).await {
        Ok(reply) => reply?,
        Err(_) => {
            drop(turn);
            exchange.await?
        }
    };
    match (reply.status, reply.retry_after()) {
        (StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE, Some(wait)) => {
            // From a little before now, as other fetches carry their own copy of the clock. A clock that
            // is set further back ends the rest, and does not stretch it.
            *host.rest.lock() = now.checked_sub(TURN).unwrap_or(now)..clock.after(wait);
            Err(reply.explain(resting(url, wait)))
        }
        _ => Ok(reply),
    }
}

fn resting(url: &Url, wait: Duration) -> Fault {
    let cause = format!("{} asks Waybill to wait", url.host_str().unwrap_or_default());
    Fault::new(FaultKind::Busy, cause, "Waybill tries again when the wait is over.").with_wait(Some(wait))
}
