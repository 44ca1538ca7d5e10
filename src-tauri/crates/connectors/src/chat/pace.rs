use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// A token bucket: a burst goes at once, and after it one message in each interval.
pub struct Pace {
    burst: u32,
    interval: Duration,
    /// When the bucket is full again.
    full: Mutex<Instant>,
}

impl Pace {
    pub fn new(burst: u32, interval: Duration) -> Self {
        Self { burst, interval, full: Mutex::new(Instant::now()) }
    }

    /// Asks for a wait only when it is told to [`hold`](Self::hold).
    pub fn unlimited() -> Self {
        Self::new(1, Duration::ZERO)
    }

    pub fn wait(&self) -> Duration {
        self.full.lock().saturating_duration_since(Instant::now()).saturating_sub(self.slack())
    }

    pub fn spend(&self) {
        let mut full = self.full.lock();
        *full = Instant::now().max(*full) + self.interval;
    }

    pub fn hold(&self, wait: Duration) {
        *self.full.lock() = Instant::now() + wait + self.slack();
    }

    fn slack(&self) -> Duration {
        self.interval * self.burst.saturating_sub(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    async fn seconds_to_send(pace: &Pace, count: usize) -> u64 {
        let start = Instant::now();
        for _ in 0..count {
            tokio::time::sleep(pace.wait()).await;
            pace.spend();
        }
        start.elapsed().as_secs()
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_is_free_and_idle_time_earns_no_more_than_one() {
        let pace = Pace::new(3, SECOND);
        assert_eq!(seconds_to_send(&pace, 3).await, 0);
        assert_eq!(seconds_to_send(&pace, 4).await, 4);
        tokio::time::sleep(SECOND * 1000).await;
        assert_eq!(seconds_to_send(&pace, 5).await, 2);
    }

    #[tokio::test(start_paused = true)]
    async fn a_hold_applies_once() {
        let pace = Pace::unlimited();
        pace.hold(SECOND * 7);
        assert_eq!(seconds_to_send(&pace, 100).await, 7);
    }
}
