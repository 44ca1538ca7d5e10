//! The last checks before a job is sent, and its claim on disk.

use std::sync::Arc;
use std::time::Duration;

use rusqlite::Connection;

use super::picker::{JobPicker, Pick};
use super::recipient::{self, Finding};
use super::senders::{self, Permission};
use super::{Effects, Next, message};
use crate::clock::{MINUTE, Time};
use crate::holds::{Hold, Reason, Unstored};
use crate::plan::DestinationPlan;
use crate::rules::Rendered;
use crate::state::{Attempt, Core, Sources};
use crate::store::SqlResult;
use crate::store::queue::destinations::{self, DestinationRow};
use crate::store::queue::events::{self, Event};
use crate::store::queue::{self, Job, Stage, digests, messages, moves};
use crate::view::v2::JobRole;
use crate::{Delivery, Fault, Item, Message, Origin};

/// Quiet hours are looked at again this often, since the computer's time zone may change.
const QUIET_RECHECK: Duration = MINUTE.saturating_mul(15);

const SETTINGS_CHANGED: &str = "The destination's settings changed after you approved this, so it may go to somebody else. Approve it again.";

const GRANT_CHANGED: &str = "The agent's grant changed after it sent this, so it waits for your approval.";

/// All that an attempt needs.
pub(super) struct Claim {
    pub attempt: Attempt,
    pub destination: Arc<DestinationPlan>,
    pub delivery: Delivery,
    /// With blanks in place of its files.
    pub message: Message,
    /// The positions of the message's files among the item's attachments.
    pub files: Vec<usize>,
    /// The item is a digest whose items must still be read.
    pub lacks_items: bool,
}

/// Claims the jobs of one destination.
pub(super) struct Claimer {
    plan: Arc<crate::Plan>,
    destination: Arc<DestinationPlan>,
    unstored: Unstored,
    may_probe: bool,
    /// How many attempts may start.
    room: usize,
    now: Time,
}

/// What came of one look at the line.
enum Looked {
    Claimed(Box<Claim>),
    Then(Next),
}

impl Claimer {
    /// The error is what the task does instead, when it is clear without the queue that nothing may be claimed.
    pub fn new(core: &Core, name: &str) -> Result<Self, Next> {
        let destination =
            core.plan.destinations.get(name).filter(|known| known.enabled && !core.activity.is_stopping());
        let (destination, state) =
            destination.zip(core.destinations.get(name)).ok_or(Next::Idle(Duration::MAX))?;
        if let Some(wait) = core.loops.wait_of(name, core.now()) {
            return Err(Next::Pace(wait));
        }
        match state.room(destination.parallel) {
            0 => Err(Next::AwaitAttempts),
            room => Ok(Self {
                plan: core.plan.clone(),
                destination: destination.clone(),
                unstored: Unstored {
                    paused: core.activity.paused_since(),
                    after_doubts: state.after_doubts(),
                },
                may_probe: state.may_probe(),
                room,
                now: core.now(),
            }),
        }
    }

    /// Claims jobs until there is no room or none is ready.
    pub fn claim_next(&self, db: &Connection, sources: &Sources, effects: &mut Effects) -> SqlResult<Next> {
        while effects.claims.len() < self.room {
            let claim = match self.look(db, sources, effects)? {
                Looked::Claimed(claim) => *claim,
                Looked::Then(next) => return Ok(next),
            };
            let is_trial = claim.attempt.is_trial();
            effects.claims.push(claim);
            if is_trial {
                break;
            }
        }
        Ok(Next::AwaitAttempts)
    }

    fn look(&self, db: &Connection, sources: &Sources, effects: &mut Effects) -> SqlResult<Looked> {
        let (name, now) = (self.destination.name.as_str(), self.now);
        let row = destinations::get(db, name)?;
        let hold = Hold::of_destination(Some(&self.destination), &row, self.unstored, now);
        let digest_due = self.digest_due(db, &row, hold)?;
        if digest_due <= now {
            return Ok(Looked::Then(Next::CloseDigest));
        }
        let idle = |until: Time| Ok(Looked::Then(Next::Idle(until.min(digest_due).since(now))));
        match hold {
            Some(Hold { reason: Reason::Quiet, until, .. }) if row.unfinished() > 0 => {
                return idle(until.min(now + QUIET_RECHECK));
            }
            Some(hold) => return idle(hold.until),
            None => {}
        }
        // After a rename, the task of the old name may still be sending.
        if row.count(&[Stage::Sending]) >= self.destination.parallel as u64 {
            return idle(Time::NEVER);
        }
        let resends = self.destination.resends();
        let (job, is_probe) =
            match (JobPicker { name, row: &row, resends, may_probe: self.may_probe, now }).pick(db)? {
                Pick::Job(job) => (job, false),
                Pick::Probe(job) => (job, true),
                Pick::NoneUntil(until) => return idle(until),
            };
        let pace = self.destination.connector.rest();
        if !pace.is_zero() {
            return Ok(Looked::Then(Next::Pace(pace)));
        }
        let event = events::get(db, job.event)?;
        if let Some(damage) = job.damage.as_ref().or(event.damage.as_ref()) {
            return self.refuse(db, job.clone(), Job::unreadable(damage), effects);
        }
        match senders::check(db, sources, &job, &event, now, effects)? {
            Permission::Allowed => self.check_message(db, sources, job, event, is_probe, effects),
            Permission::Refused => Ok(Looked::Then(Next::LookAgain)),
            Permission::Unknown => idle(Time::NEVER),
        }
    }

    /// A digest is made on time even if its message must then wait, except during a pause.
    fn digest_due(&self, db: &Connection, row: &DestinationRow, hold: Option<Hold>) -> SqlResult<Time> {
        if !row.has(Stage::Gathered) || hold.is_some_and(|hold| hold.reason == Reason::Paused) {
            return Ok(Time::NEVER);
        }
        let first = destinations::first_due(db, &self.destination.name, Stage::Gathered)?;
        Ok(first.and_then(|entry| entry.due).unwrap_or(Time::NEVER))
    }

    /// Claims the job if it has a message that may be sent.
    fn check_message(
        &self,
        db: &Connection,
        sources: &Sources,
        job: Job,
        event: Event,
        is_probe: bool,
        effects: &mut Effects,
    ) -> SqlResult<Looked> {
        let source = senders::source_of(sources, &event).map(Arc::as_ref);
        let today = recipient::today(&self.destination, source, &job, &event.item);
        if recipient::check(db, &job, today, self.now, effects)? == Finding::JobChanged {
            return Ok(Looked::Then(Next::LookAgain));
        }
        let stored = messages::get(db, &job)?.unwrap_or_default();
        if let Some(damage) = &stored.damage {
            return self.refuse(db, job, Job::unreadable(damage), effects);
        }
        if job.role == JobRole::Step && stored.answer.is_some() {
            return Ok(Looked::Then(Next::FinishStep(Box::new(job))));
        }
        let Some(message) = stored.message.filter(|_| !job.needs_message) else {
            return Ok(Looked::Then(Next::MakeMessage(Box::new(job))));
        };
        // Checked at the claim itself, so that no way back into the line can get past an approval.
        if job.lacks_approval() {
            moves::requeue(db, &job, self.now)?;
            return Ok(Looked::Then(Next::LookAgain));
        }
        if job.approved.is_none()
            && job.agent().is_some_and(|agent| !self.plan.lets_send_unasked(agent, &job.destination))
        {
            moves::requeue(db, &Job { needs_approval: true, ..job.clone() }, self.now)?;
            moves::set_note(db, &job, GRANT_CHANGED)?;
            return Ok(Looked::Then(Next::LookAgain));
        }
        if job.approved.is_some()
            && job.approved_for.is_some()
            && job.approved_for != self.destination.fingerprint
        {
            moves::withdraw_approval(db, &job, SETTINGS_CHANGED, self.now)?;
            return Ok(Looked::Then(Next::LookAgain));
        }
        let answers = messages::answers_before(db, &job)?;
        if let Some(fault) = message::why_not_sendable(&self.destination, &job, &message, &answers) {
            return self.refuse(db, job, fault, effects);
        }
        moves::claim(db, &job, self.now)?;
        let is_file = source.is_some_and(|source| source.profile.reads.is_some());
        let is_copy = is_file && queue::shares_file(db, &job)?;
        let mut claim = self.claim(sources, job, event, message, is_probe);
        (claim.attempt.is_copy, claim.message.answers) = (is_copy, answers);
        Ok(Looked::Claimed(Box::new(claim)))
    }

    fn refuse(&self, db: &Connection, job: Job, fault: Fault, effects: &mut Effects) -> SqlResult<Looked> {
        moves::refuse_unsent(db, &job, &fault, self.now)?;
        effects.refusals.push((job, fault));
        Ok(Looked::Then(Next::LookAgain))
    }

    fn claim(&self, sources: &Sources, job: Job, event: Event, message: Rendered, is_probe: bool) -> Claim {
        let files = message.files.clone();
        let (message, mut parts) = self.destination.split(message);
        // The destination's settings may have changed since the earlier parts went.
        let (part, count) = (job.part.min(parts.len() - 1), parts.len());
        let (lacks_items, source) = (digests::lacks_items(&event), senders::source_of(sources, &event));
        let delivery = Delivery {
            id: job.id.clone(),
            rule: job.rule.clone().filter(|_| !job.is_direct()),
            text: parts.swap_remove(part),
            part,
            item: Item {
                source: source.map_or(event.item.source, |source| source.name.clone()),
                ..event.item
            },
            origin: source.map(|source| Origin { source: source.connector.clone(), item: event.reference }),
            repeat: job.repeat,
            progress: job.progress.clone(),
        };
        Claim {
            attempt: Attempt { job, is_last_part: part + 1 == count, is_probe, is_copy: false },
            destination: self.destination.clone(),
            delivery,
            message,
            files,
            lacks_items,
        }
    }
}
