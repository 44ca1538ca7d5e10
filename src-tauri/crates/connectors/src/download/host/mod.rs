//! Whose request goes when. A host gets one at a time and one wait for all its sources, and those that hang
//! hold up no other.

mod queue;

use std::collections::BTreeMap;
use std::ops::Range;
use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use reqwest::{RequestBuilder, StatusCode};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout};
use url::Url;
use waybill_engine::{Fault, FaultKind};

use crate::http::{self, Reply};
use queue::{Queue, Record};

pub const LARGEST_DOWNLOAD: usize = 20 * 1024 * 1024;
/// A request that takes longer lets its host's next one start.
const HEAD_START: Duration = Duration::from_millis(500);
/// A request that takes longer is slow.
const QUICK: Duration = Duration::from_secs(1);
/// Bounds the memory that downloads take together.
const MOST_QUICK: usize = 100;

static HOSTS: Mutex<BTreeMap<String, Arc<Host>>> = Mutex::new(BTreeMap::new());
/// How the last request went, by the source's configured address.
static RECORDS: Mutex<BTreeMap<Url, Record>> = Mutex::new(BTreeMap::new());

/// Requests start on these, and leave them once they are slow, so one is always free soon.
static QUICK_CONNECTIONS: LazyLock<Queue> =
    LazyLock::new(|| Queue::new(http::socket_share().min(MOST_QUICK)));
static SLOW_CONNECTIONS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(http::socket_share()));

struct Host {
    queue: Queue,
    /// The time for which the host asked to be left alone.
    named_wait: Mutex<Range<Timestamp>>,
}

impl Host {
    fn of(url: &Url) -> Arc<Self> {
        let new = || Arc::new(Self { queue: Queue::new(1), named_wait: Mutex::default() });
        HOSTS.lock().entry(url.origin().ascii_serialization()).or_insert_with(new).clone()
    }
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

/// One fetch of a source, which redirects may take to several hosts.
pub struct Visit {
    address: Url,
    /// As it was before the first request, since a quick redirect may lead to a host that hangs.
    record: Record,
    clock: Clock,
}

impl Visit {
    pub fn new(address: &Url, clock: Clock) -> Self {
        Self {
            address: address.clone(),
            record: RECORDS.lock().get(address).copied().unwrap_or(Record::Unknown),
            clock,
        }
    }

    pub async fn send(&self, url: &Url, request: RequestBuilder) -> Result<Reply, Fault> {
        let host = Host::of(url);
        if self.record != Record::Hung
            && let Some(request) = request.try_clone()
        {
            let permit = self.wait_for_host(&host, url).await?;
            let connection = QUICK_CONNECTIONS.wait(self.record).await;
            if let Some(result) =
                leave_when_slow(connection, self.exchange(&host, permit, url, request)).await
            {
                return result;
            }
        }
        let _connection = SLOW_CONNECTIONS.acquire().await;
        self.exchange(&host, self.wait_for_host(&host, url).await?, url, request).await
    }

    async fn wait_for_host<'a>(
        &self,
        host: &'a Host,
        url: &Url,
    ) -> Result<Option<SemaphorePermit<'a>>, Fault> {
        let permit = host.queue.wait(self.record).await;
        let (wait, now) = (host.named_wait.lock().clone(), self.clock.after(Duration::ZERO));
        if wait.contains(&now) {
            return Err(asked_to_wait(url, now.duration_until(wait.end).unsigned_abs()));
        }
        Ok(permit)
    }

    async fn exchange(
        &self,
        host: &Host,
        permit: Option<SemaphorePermit<'_>>,
        url: &Url,
        request: RequestBuilder,
    ) -> Result<Reply, Fault> {
        let (began, now) = (Instant::now(), self.clock.after(Duration::ZERO));
        let mut exchange = pin!(http::fetch(request, LARGEST_DOWNLOAD));
        let result = match timeout(HEAD_START, &mut exchange).await {
            Ok(result) => result,
            Err(_) => {
                drop(permit);
                exchange.await
            }
        };
        let record = if result.is_err() && began.elapsed() > QUICK { Record::Hung } else { Record::Answered };
        RECORDS.lock().insert(self.address.clone(), record);

        let reply = result?;
        match (reply.status, reply.retry_after()) {
            (StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE, Some(wait)) => {
                // From a little before now, as other fetches carry their own copy of the clock. A clock that
                // is set further back ends the wait, and does not stretch it.
                *host.named_wait.lock() = now.checked_sub(HEAD_START).unwrap_or(now)..self.clock.after(wait);
                // Without the page, which may repeat a cookie.
                Err(Reply { body: Vec::new(), ..reply }.explain(asked_to_wait(url, wait)))
            }
            _ => Ok(reply),
        }
    }
}

/// Moves a slow request over to the slow connections. `None` when it had to be broken off, because those
/// are all taken and so are the quick ones.
async fn leave_when_slow<T>(
    quick: Option<SemaphorePermit<'_>>,
    exchange: impl Future<Output = T>,
) -> Option<T> {
    let mut exchange = pin!(exchange);
    loop {
        if let Ok(result) = timeout(QUICK, &mut exchange).await {
            return Some(result);
        }
        if let Ok(_slow) = SLOW_CONNECTIONS.try_acquire() {
            drop(quick);
            return Some(exchange.await);
        }
        if QUICK_CONNECTIONS.is_full() {
            return None;
        }
    }
}

fn asked_to_wait(url: &Url, wait: Duration) -> Fault {
    let cause = format!("{} asks Waybill to wait", url.host_str().unwrap_or_default());
    Fault::new(FaultKind::Busy, cause, "Waybill tries again when the wait is over.").with_wait(Some(wait))
}
