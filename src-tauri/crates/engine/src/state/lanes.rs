//! What is remembered of a destination besides its jobs.

use std::time::Duration;

use super::Wakeup;
use crate::Outcome;
use crate::clock::{MINUTE, Time};
use crate::store::queue::Job;

#[derive(Default)]
pub(crate) struct Lane {
    pub task: Wakeup,
    /// The claimed job, until its outcome is known.
    pub in_flight: Option<String>,
    /// Written before anything else is claimed.
    pub unwritten: Option<Ended>,
    pub last_attempt: Option<Time>,
    /// Doubts in a row, and the rest that keeps them from spreading over the whole line.
    pub doubts: u32,
    pub rest: Option<Wait>,
    /// The next job is ready, but the destination's rate limit is not.
    pub pace: Option<Wait>,
    /// The first job keeps failing, so the next may show whether the destination is at fault.
    pub may_probe: bool,
}

/// A time in which a destination is sent nothing.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Wait {
    pub from: Time,
    pub until: Time,
}

impl Wait {
    pub fn new(from: Time, length: Duration) -> Self {
        Self { from, until: from + length }
    }

    /// One that began in the future says nothing, as the clock was set back since.
    pub fn holds_at(&self, now: Time) -> bool {
        now < self.until && self.from <= now + MINUTE
    }
}

impl Lane {
    /// A person has decided on a dead letter, so the destination gets a fresh start.
    pub fn end_rest(&mut self) {
        (self.doubts, self.rest) = (0, None);
        self.task.wake();
    }

    pub fn owns(&self, job: &Job) -> bool {
        self.in_flight.as_ref().or(self.unwritten.as_ref().map(|ended| &ended.job.id)) == Some(&job.id)
    }
}

/// An attempt and its outcome.
pub(crate) struct Ended {
    /// As it was before the claim.
    pub job: Job,
    pub is_last_part: bool,
    /// It overtook a job that keeps failing.
    pub is_probe: bool,
    /// It left the item's file in place for another job.
    pub is_copy: bool,
    pub outcome: Outcome,
    pub at: Time,
}
