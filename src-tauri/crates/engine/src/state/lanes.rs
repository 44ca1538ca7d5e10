//! What is remembered of a destination besides its jobs.

use super::Bell;
use crate::Outcome;
use crate::clock::Time;
use crate::store::queue::Job;

#[derive(Default)]
pub(crate) struct Lane {
    pub task: Bell,
    /// The claimed job, until its outcome is known.
    pub in_flight: Option<String>,
    /// Written before anything else is claimed.
    pub unwritten: Option<Ended>,
    pub last_attempt: Option<Time>,
    /// Doubts in a row, and the rest that keeps them from spreading over the whole line.
    pub doubts: u32,
    pub rest_until: Time,
    /// The first job keeps failing, so the next may show whether the destination is at fault.
    pub may_probe: bool,
}

impl Lane {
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
