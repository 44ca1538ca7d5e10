//! Which of a destination's jobs goes next.

use rusqlite::Connection;

use crate::clock::{MINUTE, Time};
use crate::store::SqlResult;
use crate::store::queue::destinations::{self, DestinationRow};
use crate::store::queue::{Job, Stage};

pub(super) enum Pick {
    Job(Job),
    /// A job that overtakes one that keeps failing.
    Probe(Job),
    NoneUntil(Time),
}

pub(super) struct JobPicker<'a> {
    pub name: &'a str,
    pub row: &'a DestinationRow,
    pub resends: bool,
    pub may_probe: bool,
    pub now: Time,
}

impl JobPicker<'_> {
    /// The oldest job that is due. One that is `Retrying` keeps the later ones back.
    pub fn pick(&self, db: &Connection) -> SqlResult<Pick> {
        let mut candidates = Vec::new();
        if self.row.has(Stage::Waiting) {
            candidates.extend(destinations::first_ready(db, self.name)?);
        }
        if self.row.has(Stage::Retrying)
            && let Some(failing) = destinations::first(db, self.name, Stage::Retrying)?
        {
            if self.due(&failing) > self.now {
                return Ok(match candidates.pop() {
                    Some(job) if job.seq < failing.seq => Pick::Job(job),
                    Some(job) if self.may_probe => Pick::Probe(job),
                    _ => Pick::NoneUntil(self.due(&failing)),
                });
            }
            candidates.push(failing);
        }
        for (stage, goes_again) in [(Stage::Aside, true), (Stage::InDoubt, self.resends)] {
            if goes_again && self.row.has(stage) {
                candidates.extend(destinations::first_due(db, self.name, stage)?);
            }
        }
        let soonest = candidates.iter().map(|job| self.due(job)).min().unwrap_or(Time::NEVER);
        let oldest_due =
            candidates.into_iter().filter(|job| self.due(job) <= self.now).min_by_key(|job| job.seq);
        Ok(oldest_due.map_or(Pick::NoneUntil(soonest), Pick::Job))
    }

    /// A wait that began in the future says nothing, as the clock was set back since.
    fn due(&self, job: &Job) -> Time {
        job.due.filter(|_| job.updated <= self.now + MINUTE).unwrap_or(self.now)
    }
}
