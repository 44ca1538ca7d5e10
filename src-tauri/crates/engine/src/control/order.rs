//! What one command does.
//!
//! A command's effect and its record are in different files, so a crash can fall between them. A command that is
//! left over therefore touches only the jobs that have not moved since it was saved.

use super::{Command, command_of};
use crate::clock::{HOUR, Time};
use crate::plan::SourcePlan;
use crate::store::items::Stored;
use crate::store::queue::{self, Job, history, moves};
use crate::view::v2::{ApproveTarget, JobHold, RetryTarget};
use crate::wording::{count, span};
use crate::{Engine, Error, api};

pub(super) const INTERRUPTED: &str = "Waybill was interrupted during this command, and does nothing twice.";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Arrival {
    JustSaved,
    /// From before a crash or a failure of the item store, so it may have had its effect.
    LeftOver,
}

/// One command that is being carried out.
pub(super) struct Order<'a> {
    pub engine: &'a Engine,
    pub source: &'a SourcePlan,
    pub stored: &'a Stored,
    pub arrival: Arrival,
    pub now: Time,
}

impl Order<'_> {
    /// What came of it, in sentences.
    pub fn result(&self) -> String {
        match (self.objection(), self.arrival) {
            (Some(why), Arrival::JustSaved) => format!("Not obeyed: {why}."),
            (Some(why), Arrival::LeftOver) => {
                format!("{INTERRUPTED} If it had no effect then, it has none now: {why}.")
            }
            (None, _) => self.carry_out().unwrap_or_else(|error| match error {
                Error::Store { .. } => format!("Not done: {error}. Write it again when that is fixed."),
                _ => format!("Not done: {error}."),
            }),
        }
    }

    fn objection(&self) -> Option<String> {
        let (item, sender) = (&self.stored.item, self.stored.sender());
        let age = self.now.since(item.content.time.unwrap_or(item.received).into());
        if !self.source.connector.control().is_some_and(|control| control.lists(sender)) {
            Some("its sender is no longer in `control`".to_owned())
        } else if self.source.allowlist.denies(sender) {
            Some("its sender is on the source's `deny` list".to_owned())
        } else {
            (age > HOUR).then(|| {
                format!(
                    "it was written {} ago, which is more than an hour. Write it again if you still want it",
                    span(age)
                )
            })
        }
    }

    fn carry_out(&self) -> Result<String, Error> {
        let command = command_of(self.stored).unwrap_or(Command::Malformed);
        if let Command::Retry(id) | Command::Approve(id) | Command::Dismiss(id) = &command
            && let Some(job) = self.moved_job(id)?
        {
            let state = serde_json::json!(job.stage.state());
            return Ok(format!("{INTERRUPTED} The state of {id} is now {state}."));
        }
        let engine = self.engine;
        match command {
            Command::Status => Ok(super::answer::STATUS.to_owned()),
            Command::Pause => Ok(self.set_paused(true, "Automations are paused. New items are still saved.")),
            Command::Resume => Ok(self.set_paused(false, "Automations are resumed.")),
            Command::RetryAll => self.retry_all(),
            Command::Retry(id) => {
                let ids = engine.retry(&RetryTarget::Jobs { ids: vec![id] })?;
                Ok(format!("Retrying {}.{}", ids.join(", "), self.pause_note()))
            }
            Command::Approve(id) => self.approve(id),
            Command::Dismiss(id) => engine.dismiss(std::slice::from_ref(&id)).map(|()| format!("Dismissed {id}.")),
            Command::ApproveAll(id) => self.decide_all(&id, |ids| self.release(ids)),
            Command::DismissAll(id) => self.decide_all(&id, |ids| {
                engine.dismiss(&ids).map(|()| format!("Dismissed {}.", count(ids.len() as u64, "message")))
            }),
            Command::Malformed => Ok(
                "Not obeyed: the commands are status, retry, retry ID, approve ID, dismiss ID, pause and resume, each \
                 alone in its message. For what a limit holds, `all` may follow the ID."
                    .to_owned(),
            ),
        }
    }

    fn has_moved(&self, job: &Job) -> bool {
        self.arrival == Arrival::LeftOver
            && (self.stored.item.received.into()..=self.now).contains(&job.updated)
    }

    fn moved_job(&self, id: &str) -> Result<Option<Job>, Error> {
        if self.arrival == Arrival::JustSaved {
            return Ok(None);
        }
        let job = self.engine.shared.look().queue.read(|db| queue::find_job(db, id))?;
        Ok(job.filter(|job| self.has_moved(job)))
    }

    /// It holds even if it cannot be stored, which the error then says.
    fn set_paused(&self, paused: bool, done: &str) -> String {
        match self.engine.store_pause(paused) {
            Ok(()) => done.to_owned(),
            Err(error) => format!("{done} But {error}."),
        }
    }

    /// It names the jobs, since a retry of a whole destination would also give the go-ahead after a restore.
    fn retry_all(&self) -> Result<String, Error> {
        let (jobs, doubts) = self.engine.shared.change(|core| {
            core.reopen_stores();
            core.faults.forget_panics();
            core.sources.fetch_soon(|source| {
                source.report().failure.as_ref().is_some_and(|it| it.fault.wait.is_none())
            });
            core.away.retry_now();
            core.queue.read(|db| {
                let jobs = api::RETRIED.into_iter().map(|stage| moves::everywhere(db, stage));
                let mut doubts = moves::everywhere(db, queue::Stage::InDoubt)?;
                doubts.retain(|job| !core.plan.resends(&job.destination));
                Ok((jobs.collect::<Result<Vec<_>, _>>()?.concat(), doubts.len() as u64))
            })
        })?;
        let ids = jobs.into_iter().filter(|job| !self.has_moved(job)).map(|job| job.id).collect();
        let mut result = match (self.engine.retry(&RetryTarget::Jobs { ids })?.len(), self.arrival) {
            (0, Arrival::JustSaved) => "No message is refused or delayed.".to_owned(),
            (0, Arrival::LeftOver) => format!("{INTERRUPTED} Nothing more is retried."),
            (number, _) => {
                let messages = count(number as u64, "message");
                format!("Retrying {messages}, and sending any that waited behind.{}", self.pause_note())
            }
        };
        if doubts > 0 {
            result +=
                &format!(" Not sent again unless named: {} that may have arrived.", count(doubts, "message"));
        }
        Ok(result)
    }

    fn approve(&self, id: String) -> Result<String, Error> {
        let released = self.engine.approve(&ApproveTarget::Jobs { ids: vec![id], text: None })?;
        let sentences = released.iter().map(|job| match job.hold {
            Some(JobHold::Approval) => {
                format!("{} is past its limit, and now waits for your approval.", job.id)
            }
            Some(JobHold::Quiet) => {
                format!("Approved {}. It goes when the quiet hours of {} end.", job.id, job.destination)
            }
            _ => format!("Approved {}. It is in line for {}.", job.id, job.destination),
        });
        Ok(sentences.collect::<Vec<_>>().join(" ") + self.pause_note())
    }

    /// Gives `decide` the jobs that the limit of this job's rule or agent holds. Those that wait for approval are
    /// left out, since their texts must be read.
    fn decide_all(
        &self,
        id: &str,
        decide: impl FnOnce(Vec<String>) -> Result<String, Error>,
    ) -> Result<String, Error> {
        let held = self.engine.shared.look().queue.read(|db| {
            let rule = queue::find_job(db, id)?.map(|job| job.rule.unwrap_or_default());
            rule.map(|rule| history::held_by_rule(db, &rule)).transpose()
        })?;
        let mut held = held.ok_or_else(|| Error::Unknown(format!("no job has the id {id}")))?;
        held.retain(|job| job.stage == queue::Stage::OverLimit && !self.has_moved(job));
        match (held.is_empty(), self.arrival) {
            (true, Arrival::JustSaved) => {
                Ok("Not done: `all` is for what a limit holds, and it holds nothing of that rule or agent."
                    .to_owned())
            }
            (true, Arrival::LeftOver) => Ok(format!("{INTERRUPTED} Nothing more is changed.")),
            (false, _) => decide(held.into_iter().map(|job| job.id).collect()),
        }
    }

    fn release(&self, ids: Vec<String>) -> Result<String, Error> {
        let released = self.engine.approve(&ApproveTarget::Jobs { ids, text: None })?;
        let needs_approval = released.iter().any(|job| job.hold == Some(JobHold::Approval));
        let next = if needs_approval { " Your approval comes next." } else { self.pause_note() };
        Ok(format!("Released {} from the limit.{next}", count(released.len() as u64, "message")))
    }

    fn pause_note(&self) -> &'static str {
        if self.engine.shared.look().activity.is_paused() { " Nothing goes until you resume." } else { "" }
    }
}
