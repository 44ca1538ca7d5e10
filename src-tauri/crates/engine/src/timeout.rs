//! A time limit that counts only the time in which the process ran.

use std::pin::pin;
use std::time::Duration;

use tokio::time::Instant;

/// A limit is waited out in this many parts, so that a stop shows as a part that ends late.
const PARTS: u32 = 8;
/// A timer that fires later than this was held up by more than the scheduler.
const LATE: Duration = Duration::from_millis(250);
/// On a machine that is always late, work that hangs must still end.
const MOST_PARTS_REPEATED: u32 = 4 * PARTS;

/// The work had not ended within its limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the time limit has passed")]
pub struct TimedOut;

/// Like Tokio's `timeout`, but a stop of the process (SIGSTOP, sleep, a stalled thread) does not use up
/// the limit, so an answer that came meanwhile is still read. A stop may go unnoticed only if it is
/// shorter than an eighth of the limit plus a quarter of a second.
pub async fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> Result<T, TimedOut> {
    let mut work = pin!(work);
    let (mut left, mut repeated) = (limit, 0);
    loop {
        let part = left.min((limit / PARTS).max(Duration::from_millis(1)));
        let began = Instant::now();
        if let Ok(result) = tokio::time::timeout(part, &mut work).await {
            return Ok(result);
        }
        let taken = began.elapsed();
        if taken.saturating_sub(part) > LATE && repeated < MOST_PARTS_REPEATED {
            repeated += 1;
        } else if taken < left {
            left -= taken;
        } else {
            return Err(TimedOut);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use tokio::task::yield_now;
    use tokio::time::{advance, sleep};

    use super::*;

    const LIMIT: Duration = Duration::from_secs(8);

    #[tokio::test(start_paused = true)]
    async fn work_that_hangs_ends_at_the_limit() {
        for limit in [Duration::ZERO, Duration::from_millis(3), LIMIT] {
            let began = Instant::now();
            assert_eq!(timeout(limit, pending::<()>()).await, Err(TimedOut));
            assert_eq!(began.elapsed(), limit);
        }
        assert_eq!(timeout(Duration::MAX, sleep(LIMIT)).await, Ok(()));
    }

    #[tokio::test(start_paused = true)]
    async fn an_answer_that_came_during_a_stop_is_read() {
        for before_stop in [Duration::from_millis(200), LIMIT - Duration::from_millis(200)] {
            let (answer, answered) = tokio::sync::oneshot::channel();
            let waiting = tokio::spawn(timeout(LIMIT, answered));
            sleep(before_stop).await;
            advance(10 * LIMIT).await;
            // The task that reads the connection runs only after the timer has fired.
            sleep(Duration::from_millis(100)).await;
            answer.send(200).unwrap();
            assert_eq!(waiting.await.unwrap(), Ok(Ok(200)));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn work_that_hangs_ends_although_every_timer_is_late() {
        let waiting = tokio::spawn(timeout(LIMIT, pending::<()>()));
        for _ in 0..=MOST_PARTS_REPEATED + PARTS {
            yield_now().await;
            advance(LIMIT).await;
        }
        assert!(waiting.is_finished());
    }
}
