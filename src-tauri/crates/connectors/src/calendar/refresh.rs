//! Keeps a calendar's copy fresh without making a reminder wait for a slow server.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::task::JoinHandle;
use waybill_engine::{Batch, Fault, FaultKind, Standing, Warning, timeout};

use super::origin::{Origin, Refreshed};
use crate::download::Validators;

/// How long a reminder waits to learn whether its event has just been moved.
const PATIENCE: Duration = Duration::from_secs(3);
/// Reminders that follow each other sooner share one download.
const SHORTEST_PAUSE: Duration = Duration::from_secs(30);
const SOONEST_RETRY: Duration = Duration::from_secs(5);
const LATEST_RETRY: Duration = Duration::from_secs(5 * 60);

pub struct Refresher {
    pub origin: Arc<Origin>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// A read that a reminder could not wait for.
    unfinished: Option<JoinHandle<Result<Refreshed, Fault>>>,
    /// Why the last read failed, and when the first of the failures came.
    failure: Option<(Fault, Timestamp)>,
    last_reminder: Option<Timestamp>,
}

impl Refresher {
    pub fn new(origin: Origin) -> Self {
        Self { origin: Arc::new(origin), state: Mutex::default() }
    }

    /// `from_copy` is what the last copy has for now. It stands if the calendar is unchanged, slow or out of
    /// reach, and then says so.
    pub async fn refresh(
        &self,
        from_copy: &mut Batch,
        last: Option<Validators>,
        horizon: i64,
        now: Timestamp,
    ) -> Refreshed {
        if let Some(wait) = self.time_to_wait(from_copy, now) {
            let origin = self.origin.clone();
            let begin = || tokio::spawn(async move { origin.read(last.as_ref(), horizon, now).await });
            let mut reading = self.state.lock().unfinished.take().unwrap_or_else(begin);
            let result = timeout(wait, &mut reading).await;
            let mut state = self.state.lock();
            match result.map(|joined| joined.unwrap_or_else(|panic| Err(stopped(panic)))) {
                Err(_) => (state.unfinished, from_copy.next_check) = (Some(reading), Some(now)),
                Ok(Err(fault)) => {
                    state.failure = Some((fault, state.failure.take().map_or(now, |(_, since)| since)))
                }
                Ok(Ok(refreshed)) => {
                    state.failure = None;
                    return refreshed;
                }
            }
        }
        if let Some((fault, since)) = self.state.lock().failure.clone() {
            let pause = since.duration_until(now).unsigned_abs().clamp(SOONEST_RETRY, LATEST_RETRY);
            // A rejected password is not tried more often than `every`.
            let retry = now
                .checked_add(fault.wait.unwrap_or(pause))
                .ok()
                .filter(|_| fault.kind != FaultKind::Credentials);
            from_copy.next_check = from_copy.next_check.into_iter().chain(retry).min();
            let consequence = "reminders come from the last copy of the calendar, which is stale".to_owned();
            from_copy.warnings.push(Warning { fault, consequence });
        }
        None
    }

    /// `None` if the calendar was downloaded for another reminder just now.
    fn time_to_wait(&self, from_copy: &Batch, now: Timestamp) -> Option<Duration> {
        if matches!(*self.origin, Origin::File { .. }) {
            return Some(LATEST_RETRY);
        }
        if !from_copy.offers.iter().any(|offer| offer.standing == Standing::New) {
            return Some(
                now.duration_until(from_copy.next_check.unwrap_or(now).max(now)).unsigned_abs() + PATIENCE,
            );
        }
        let mut state = self.state.lock();
        if state.last_reminder.is_some_and(|last| last.duration_until(now).unsigned_abs() < SHORTEST_PAUSE) {
            return None;
        }
        state.last_reminder = Some(now);
        Some(PATIENCE)
    }
}

pub fn stopped(panic: tokio::task::JoinError) -> Fault {
    Fault::passing("Reading the calendar stopped unexpectedly").with_detail(panic)
}
