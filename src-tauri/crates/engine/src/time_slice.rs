//! Long work on the engine's thread stops often, so that it delays no other source or destination.

use std::time::{Duration, Instant};

/// A message passes through the thread some twenty times on its way, and may wait this long each time.
const LENGTH: Duration = Duration::from_micros(500);

pub(crate) struct TimeSlice(Instant);

impl TimeSlice {
    pub fn begin() -> Self {
        Self(Instant::now())
    }

    /// Lets the other tasks run if this slice is used up, and begins the next.
    pub async fn yield_if_over(&mut self) {
        if self.0.elapsed() >= LENGTH {
            tokio::task::yield_now().await;
            *self = Self::begin();
        }
    }
}
