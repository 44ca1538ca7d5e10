//! Wall time is injected. Waiting uses Tokio's monotonic clock, which tests can pause.

use std::ops::{Add, Sub};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::types::{FromSql, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use serde::{Deserialize, Serialize};

pub(crate) const MINUTE: Duration = Duration::from_secs(60);
pub(crate) const HOUR: Duration = Duration::from_secs(3600);
pub(crate) const DAY: Duration = Duration::from_secs(86_400);

pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
}

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }
}

/// Milliseconds since 1970, as stored. Its arithmetic saturates, since waits come from outside.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Time(i64);

impl Time {
    pub const NEVER: Self = Self(i64::MAX);

    /// Zero if `earlier` is not.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    /// Whether it was less than `period` ago. One in the future was not, as the clock was set back since.
    pub fn was_within(self, period: Duration, now: Self) -> bool {
        self <= now && now < self + period
    }

    pub fn stamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or(Timestamp::MAX)
    }
}

impl From<Timestamp> for Time {
    fn from(stamp: Timestamp) -> Self {
        Self(stamp.as_millisecond())
    }
}

fn millis(duration: Duration) -> i64 {
    duration.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(millis(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(millis(duration)))
    }
}

impl ToSql for Time {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        self.0.to_sql()
    }
}

impl FromSql for Time {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        i64::column_result(value).map(Self)
    }
}

/// A service may ask for any wait, but one of nothing would spin and one of years would never end.
pub(crate) fn named_wait(asked: Duration) -> Duration {
    asked.clamp(Duration::from_secs(1), 7 * DAY)
}

/// The wait after so many failures in a row, with jitter.
pub(crate) fn backoff(failures: u32) -> Duration {
    const SECONDS: [u64; 5] = [5, 30, 120, 600, 1800];
    let wait = SECONDS
        .get(failures.saturating_sub(1) as usize)
        .map_or(HOUR, |seconds| Duration::from_secs(*seconds));
    wait.mul_f64(0.9 + 0.2 * fastrand::f64())
}
