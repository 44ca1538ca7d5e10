//! The last checks before a job is sent, and its claim on disk.

use std::sync::Arc;
use std::time::Duration;

use rusqlite::Connection;

use super::line::{Line, Pick};
use super::settle::note_siblings;
use super::text;
use crate::clock::Time;
use crate::plan::DestinationPlan;
use crate::state::{SourceState, Sources, Wait};
use crate::store::SqlResult;
use crate::store::queue::events::{self, Event};
use crate::store::queue::{self, Job, Stage, digests, lanes, moves};
use crate::{Delivery, Fault, Item, Origin, Plan};

pub(crate) enum Next {
    Send(Box<Claim>),
    /// A job ended without being sent.
    Again,
    /// A job was refused before it was sent.
    Refused(Box<(Job, Fault)>),
    /// A digest is due.
    Digest,
    /// A job is ready, but the destination's rate limit is not.
    Pace(Duration),
    Idle(Duration),
}

pub(crate) struct Claim {
    pub job: Job,
    pub destination: Arc<DestinationPlan>,
    pub delivery: Delivery,
    pub is_last_part: bool,
    pub is_probe: bool,
    /// Another job still needs the item's file.
    pub is_copy: bool,
    pub at: Time,
}

/// What deciding on one destination's jobs needs.
pub(super) struct Desk<'a> {
    pub plan: &'a Plan,
    pub sources: &'a Sources,
    pub destination: &'a Arc<DestinationPlan>,
    pub now: Time,
    pub rest: Option<Wait>,
    pub may_probe: bool,
}

impl Desk<'_> {
    /// Adds to `freed` the destinations whose jobs may have waited for one that ended here.
    pub fn next(&self, db: &Connection, freed: &mut Vec<String>) -> SqlResult<Next> {
        let (name, now) = (self.destination.name.as_str(), self.now);
        let lane = lanes::get(db, name)?;
        let gathered =
            if lane.has(Stage::Gathered) { lanes::first_due(db, name, Stage::Gathered)? } else { None };
        let digest_due = gathered.and_then(|job| job.due).unwrap_or(Time::NEVER);
        if digest_due <= now {
            return Ok(Next::Digest);
        }
        let idle = |until: Time| Ok(Next::Idle(until.min(digest_due).since(now)));
        if let Some(rest) = self.rest.filter(|rest| rest.holds_at(now)) {
            return idle(rest.until);
        }
        let line =
            Line { name, lane: &lane, resends: self.destination.resends(), may_probe: self.may_probe, now };
        let (job, is_probe) = match line.pick(db)? {
            Pick::Job(job) => (job, false),
            Pick::Probe(job) => (job, true),
            Pick::NoneUntil(until) => return idle(until),
        };
        let pace = self.destination.connector.rest();
        if !pace.is_zero() {
            return Ok(Next::Pace(pace));
        }
        let event = events::get(db, job.event)?;
        match self.vet(db, &job, &event, freed)? {
            Some(true) => self.claim(db, job, event, is_probe),
            Some(false) => Ok(Next::Again),
            None => idle(Time::NEVER),
        }
    }

    /// Drops the job if a sender has left the allowlist. `None` while that cannot be told.
    fn vet(
        &self,
        db: &Connection,
        job: &Job,
        event: &Event,
        freed: &mut Vec<String>,
    ) -> SqlResult<Option<bool>> {
        if event.uid.is_some() {
            let is_allowed = self.allows(event);
            if is_allowed == Some(false) {
                self.drop_job(db, job)?;
                note_siblings(db, job, freed)?;
            }
            return Ok(is_allowed);
        }
        let mut strangers = Vec::new();
        for member in digests::members(db, job.event)? {
            match self.allows(&events::get(db, member.event)?) {
                Some(true) => {}
                Some(false) => strangers.push(member),
                None => return Ok(None),
            }
        }
        if !strangers.is_empty() {
            strangers.iter().try_for_each(|member| self.drop_job(db, member))?;
            digests::dissolve(db, job.event, self.now)?;
            for carrier in queue::jobs_of_event(db, job.event)? {
                // One that is on its way will record its own outcome.
                if !carrier.stage.is_finished() && carrier.stage != Stage::Sending {
                    self.drop_job(db, &carrier)?;
                }
                freed.push(carrier.destination);
            }
        }
        Ok(Some(strangers.is_empty()))
    }

    /// `None` while the item store is down and the source may have been renamed.
    pub fn allows(&self, event: &Event) -> Option<bool> {
        match self.source(event) {
            Some(source) => Some(source.plan.allowlist.allows(event.item.content.sender.as_deref())),
            // Removing a source stops its reading, and takes back nothing that it had queued.
            None => self.sources.is_bound().then_some(true),
        }
    }

    fn source(&self, event: &Event) -> Option<&SourceState> {
        let by_name = || self.sources.by_name.get(&event.item.source).filter(|_| !self.sources.is_bound());
        self.sources.of(event.uid.as_ref()?).or_else(by_name)
    }

    pub fn drop_job(&self, db: &Connection, job: &Job) -> SqlResult<()> {
        let why =
            Fault::setup("The sender is no longer allowed", "Allow the sender again, then replay the item.");
        moves::close(db, job, Stage::Dropped, Some(&why), self.now)
    }

    fn claim(&self, db: &Connection, job: Job, event: Event, is_probe: bool) -> SqlResult<Next> {
        moves::claim(db, &job, self.now)?;
        let text = match text::to_send(db, self.plan, self.destination, &job, &event.item)? {
            Ok(text) => text,
            Err(fault) => {
                moves::fail(db, &job, Stage::Refused, &fault, None, self.now)?;
                return Ok(Next::Refused(Box::new((job, fault))));
            }
        };
        let mut parts = self.destination.connector.split(&text);
        // The destination's settings may have changed since the earlier parts went.
        let part = job.part.min(parts.len().saturating_sub(1));
        let is_last_part = part + 1 >= parts.len();
        let source = self.source(&event).map(|source| &source.plan);
        let is_file = source.is_some_and(|source| source.profile.reads.is_some());
        let is_copy = is_file && queue::shares_file(db, &job)?;
        let delivery = Delivery {
            id: job.id.clone(),
            rule: job.rule.clone(),
            text: if parts.is_empty() { text } else { parts.swap_remove(part) },
            part,
            item: Item {
                source: source.map_or(event.item.source, |source| source.name.clone()),
                ..event.item
            },
            origin: source.map(|source| Origin { source: source.connector.clone(), item: event.reference }),
            repeat: job.repeat,
            progress: job.progress.clone(),
        };
        Ok(Next::Send(Box::new(Claim {
            job,
            destination: self.destination.clone(),
            delivery,
            is_last_part,
            is_probe,
            is_copy,
            at: self.now,
        })))
    }
}
