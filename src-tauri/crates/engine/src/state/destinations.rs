//! What is remembered of each destination besides its stored jobs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;

use super::Wakeup;
use crate::clock::{Time, backoff};
use crate::holds::Wait;
use crate::store::queue::{Job, Stage};
use crate::{FaultKind, Item, Outcome};

/// After this many failures in a row, the next job is tried, to tell a bad message from a bad destination.
const FAILURES_BEFORE_PROBE: u32 = 3;
/// After this many doubts in a row the destination waits, so that they do not spread over its whole line.
const DOUBTS_BEFORE_WAIT: u32 = 3;

/// A destination stays here after it was removed or renamed, since an attempt may still be on its way.
#[derive(Default)]
pub(crate) struct Destinations(BTreeMap<String, DestinationState>);

#[derive(Default)]
pub(crate) struct DestinationState {
    wakeup: Wakeup,
    /// The claimed jobs whose outcome is not known yet, by id.
    in_flight: BTreeMap<String, InFlight>,
    /// Written before anything else is claimed.
    unwritten: Vec<Ended>,
    last_attempt: Option<Time>,
    doubts_in_a_row: u32,
    after_doubts: Option<Wait>,
    /// The next job is ready, but the destination's rate limit is not.
    pace: Option<Wait>,
    /// The first job keeps failing, so the next may show whether the destination is at fault.
    may_probe: bool,
}

struct InFlight {
    began: Time,
    /// Attempts that ran at the same time and all ended in doubt count as one.
    doubts_before: u32,
    is_trial: bool,
}

/// A claimed job, and what its outcome will mean.
#[derive(Clone)]
pub(crate) struct Attempt {
    /// As it was before the claim.
    pub job: Job,
    pub is_last_part: bool,
    /// It overtakes a job that keeps failing.
    pub is_probe: bool,
    /// It leaves the item's file in place for another job.
    pub is_copy: bool,
}

impl Attempt {
    /// It shows whether a failing destination works again, so no other attempt starts beside it.
    pub fn is_trial(&self) -> bool {
        self.is_probe || self.job.stage == Stage::Retrying
    }
}

pub(crate) struct Ended {
    pub attempt: Attempt,
    /// The jobs that follow from a step's answer are made from it.
    pub item: Item,
    pub outcome: Outcome,
    pub at: Time,
}

impl Destinations {
    pub fn add(&mut self, name: &str) {
        self.0.entry(name.to_owned()).or_default();
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn get(&self, name: &str) -> Option<&DestinationState> {
        self.0.get(name)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut DestinationState> {
        self.0.get_mut(name)
    }

    pub fn wake(&mut self, name: &str) {
        if let Some(state) = self.0.get_mut(name) {
            state.wakeup.wake();
        }
    }

    pub fn wake_all(&mut self) {
        self.0.values_mut().for_each(|state| state.wakeup.wake());
    }

    /// A person has decided on a dead letter, so the destination gets a fresh start.
    pub fn forget_doubts(&mut self, name: &str) {
        if let Some(state) = self.0.get_mut(name) {
            (state.doubts_in_a_row, state.after_doubts) = (0, None);
            state.wakeup.wake();
        }
    }

    /// Something has changed outside, so each destination may try again. One more doubt begins a new wait.
    pub fn end_waits_after_doubts(&mut self) {
        self.0.values_mut().for_each(|state| state.after_doubts = None);
        self.wake_all();
    }

    pub fn are_idle(&self) -> bool {
        !self.0.values().any(DestinationState::is_busy)
    }

    pub fn are_sending(&self) -> bool {
        self.0.values().any(|state| !state.in_flight.is_empty())
    }

    /// Whether some task will still write this claimed job's outcome. After a rename, that is the old name's.
    pub fn will_record(&self, job: &Job) -> bool {
        self.0.values().any(|state| {
            state.in_flight.contains_key(&job.id)
                || state.unwritten.iter().any(|ended| ended.attempt.job.id == job.id)
        })
    }

    /// Its task was stopped, or has panicked, with whatever it was sending.
    pub fn abandon_attempts(&mut self, name: &str) {
        if let Some(state) = self.0.get_mut(name) {
            state.in_flight.clear();
            state.wakeup.is_busy = false;
        }
    }
}

impl DestinationState {
    pub fn notify(&self) -> Arc<Notify> {
        self.wakeup.notify.clone()
    }

    pub fn is_busy(&self) -> bool {
        self.wakeup.is_busy
    }

    pub fn last_attempt(&self) -> Option<Time> {
        self.last_attempt
    }

    pub fn after_doubts(&self) -> Option<Wait> {
        self.after_doubts
    }

    pub fn pace(&self) -> Option<Wait> {
        self.pace
    }

    pub fn may_probe(&self) -> bool {
        self.may_probe
    }

    pub fn unwritten(&self) -> &[Ended] {
        &self.unwritten
    }

    /// How many more attempts may start beside those that are on their way.
    pub fn room(&self, parallel: usize) -> usize {
        match self.in_flight.values().any(|attempt| attempt.is_trial) {
            true => 0,
            false => parallel.saturating_sub(self.in_flight.len()),
        }
    }

    pub fn outcomes_written(&mut self) {
        self.unwritten.clear();
    }

    pub fn begin_attempt(&mut self, attempt: &Attempt, now: Time) {
        let in_flight =
            InFlight { began: now, doubts_before: self.doubts_in_a_row, is_trial: attempt.is_trial() };
        self.in_flight.insert(attempt.job.id.clone(), in_flight);
        self.may_probe = false;
    }

    /// Keeps the outcome until it is written, and returns when the attempt began.
    pub fn end_attempt(&mut self, ended: Ended) -> Option<Time> {
        let (job, now) = (&ended.attempt.job, ended.at);
        let in_flight = self.in_flight.remove(&job.id)?;
        if !matches!(ended.outcome, Outcome::InDoubt(_)) {
            self.doubts_in_a_row = 0;
        } else if self.doubts_in_a_row <= in_flight.doubts_before {
            self.doubts_in_a_row = self.doubts_in_a_row.saturating_add(1);
            if let Some(extra) = self.doubts_in_a_row.checked_sub(DOUBTS_BEFORE_WAIT) {
                self.after_doubts = Some(Wait::new(now, backoff(extra + 1)));
            }
        }
        let may_be_own_fault = matches!(
            &ended.outcome, Outcome::Later(fault) if fault.kind == FaultKind::Passing && fault.wait.is_none()
        );
        self.may_probe =
            may_be_own_fault && job.stage == Stage::Retrying && job.failures + 1 >= FAILURES_BEFORE_PROBE;
        self.last_attempt = Some(now);
        self.unwritten.push(ended);
        Some(in_flight.began)
    }

    /// Its task has more to do at once, or waits for its attempts.
    pub fn set_working(&mut self) {
        (self.wakeup.is_busy, self.pace) = (true, None);
    }

    /// Its task waits for the destination's rate limit.
    pub fn set_paced(&mut self, wait: Duration, now: Time) {
        let from = self.pace.map_or(now, |pace| pace.from.min(now));
        (self.wakeup.is_busy, self.pace) = (true, Some(Wait { from, until: now + wait }));
    }

    /// Its task found no job to claim.
    pub fn set_idle(&mut self) {
        (self.wakeup.is_busy, self.pace, self.may_probe) = (!self.in_flight.is_empty(), None, false);
    }
}
