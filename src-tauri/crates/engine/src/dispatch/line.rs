//! Whose turn it is at a destination.

use rusqlite::Connection;

use crate::clock::{MINUTE, Time};
use crate::store::SqlResult;
use crate::store::queue::lanes::{self, LaneRow};
use crate::store::queue::{Job, Stage};

pub(super) enum Pick {
    Job(Job),
    /// A job that overtakes one that keeps failing.
    Probe(Job),
    NoneUntil(Time),
}

pub(super) struct Line<'a> {
    pub name: &'a str,
    pub lane: &'a LaneRow,
    pub resends: bool,
    pub may_probe: bool,
    pub now: Time,
}

impl Line<'_> {
    pub fn pick(&self, db: &Connection) -> SqlResult<Pick> {
        if self.lane.is_blocked(self.resends) {
            return Ok(Pick::NoneUntil(Time::NEVER));
        }
        if let Some(wait) = self.lane.rest.filter(|wait| wait.holds_at(self.now)) {
            return Ok(Pick::NoneUntil(wait.until));
        }
        let mut candidates = Vec::new();
        if self.lane.has(Stage::Waiting) {
            candidates.extend(lanes::first_ready(db, self.name)?);
        }
        if self.lane.has(Stage::Retrying)
            && let Some(head) = lanes::first(db, self.name, Stage::Retrying)?
        {
            if self.due(&head) > self.now {
                return Ok(match candidates.pop() {
                    Some(job) if job.seq < head.seq => Pick::Job(job),
                    Some(job) if self.may_probe => Pick::Probe(job),
                    _ => Pick::NoneUntil(self.due(&head)),
                });
            }
            candidates.push(head);
        }
        for (stage, goes_again) in [(Stage::Aside, true), (Stage::InDoubt, self.resends)] {
            if goes_again && self.lane.has(stage) {
                candidates.extend(lanes::first_due(db, self.name, stage)?);
            }
        }
        let soonest = candidates.iter().map(|job| self.due(job)).min().unwrap_or(Time::NEVER);
        let oldest_due =
            candidates.into_iter().filter(|job| self.due(job) <= self.now).min_by_key(|job| job.seq);
        Ok(oldest_due.map_or(Pick::NoneUntil(soonest), Pick::Job))
    }

    fn due(&self, job: &Job) -> Time {
        job.due.filter(|_| !self.is_future(job.updated)).unwrap_or(self.now)
    }

    /// The clock was set back since, so waits that began then say nothing.
    fn is_future(&self, time: Time) -> bool {
        time > self.now + MINUTE
    }
}
