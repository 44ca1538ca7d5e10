//! A job that is not stored yet.

use rusqlite::{Connection, params};

use super::rule_copy::RuleCopy;
use super::{Job, Stage, messages, moves, select};
use crate::clock::Time;
use crate::recipient::Recipient;
use crate::rules::Rendered;
use crate::store::sql::{Result, Sql};
use crate::view::v2::JobRole;
use crate::{Handling, RuleDefinition, ids};

/// The fields mean what those of [`Job`] do.
#[derive(Debug, Clone)]
pub(crate) struct NewJob {
    pub id: String,
    pub rule: Option<String>,
    pub destination: String,
    pub recipient: Recipient,
    pub role: JobRole,
    pub branch: Option<u32>,
    /// `None` if a template failed. It is tried again, and refused, when the job is next in line.
    pub message: Option<Rendered>,
    pub needs_approval: bool,
    pub handling: Handling,
    pub rule_copy: Option<RuleDefinition>,
    /// For a digest entry, when its digest is made.
    pub due: Option<Time>,
    pub is_over_limit: bool,
}

impl NewJob {
    /// A message that needs no approval and leaves the original alone.
    pub fn new(item: &str, rule: Option<&str>, destination: &str, message: Option<Rendered>) -> Self {
        Self {
            id: ids::job(item, rule, destination),
            rule: rule.map(str::to_owned),
            destination: destination.to_owned(),
            recipient: Recipient::Configured,
            role: JobRole::Message,
            branch: None,
            message,
            needs_approval: false,
            handling: Handling::None,
            rule_copy: None,
            due: None,
            is_over_limit: false,
        }
    }

    /// Whether a stored job of the same event does this work. Names decide, since they follow a rename.
    pub fn is_same_work(&self, stored: &Job) -> bool {
        self.rule == stored.rule && self.destination == stored.destination
    }

    pub fn insert(&self, db: &Connection, event: i64, now: Time) -> Result<()> {
        let mut id = self.id.clone();
        while self.try_insert(db, event, &id, now)? == 0 {
            // A renamed job keeps its id, and its old name has been given to another rule or destination.
            id = ids::next_job(&id);
        }
        self.complete(db, db.last_insert_rowid(), now)
    }

    /// Stores the message of the job in the row `seq`. A declined reply ends in the commit that makes it.
    fn complete(&self, db: &Connection, seq: i64, now: Time) -> Result<()> {
        messages::put(db, seq, self.message.as_ref())?;
        let Recipient::Declined(why) = &self.recipient else { return Ok(()) };
        let stored = select(db, "WHERE seq = ?", [seq])?;
        stored.iter().try_for_each(|job| moves::close(db, job, Stage::Dropped, Some(why), now))
    }

    fn try_insert(&self, db: &Connection, event: i64, id: &str, now: Time) -> Result<usize> {
        db.run(
            "INSERT INTO jobs (event, id, rule, destination, role, branch, stage, created, updated, due, handling,
                 rule_copy, needs_approval, needs_message, recipient)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, ?9, ?10, ?11, ?12, ?13, ?14) ON CONFLICT DO NOTHING",
            params![
                event,
                id,
                self.rule,
                self.destination,
                self.role,
                self.branch,
                self.stage(),
                now,
                self.due,
                self.handling,
                self.rule_copy.as_ref().map(RuleCopy),
                self.needs_approval,
                self.message.is_none(),
                self.recipient.name(),
            ],
        )
    }

    /// Starts a job that was closed unsent again as this one. It keeps its id and its history.
    pub fn replace(&self, db: &Connection, closed: &Job, now: Time) -> Result<()> {
        if self.recipient.is_declined() && closed.was_declined() {
            return Ok(());
        }
        db.run(
            "UPDATE jobs SET role = ?1, branch = ?2, stage = ?3, updated = ?4, finished = NULL, due = ?5, handling = ?6,
                 rule_copy = ?7, needs_approval = ?8, needs_message = ?9, approved = NULL, digest = NULL, failures = 0,
                 failing = NULL, fault = NULL, part = 0, progress = NULL, note = NULL, recipient = ?11
             WHERE seq = ?10",
            params![
                self.role,
                self.branch,
                self.stage(),
                now,
                self.due,
                self.handling,
                self.rule_copy.as_ref().map(RuleCopy),
                self.needs_approval,
                self.message.is_none(),
                closed.seq,
                self.recipient.name(),
            ],
        )?;
        self.complete(db, closed.seq, now)
    }

    /// Inserts it, unless one of the event's `existing` jobs does its work. One that was closed unsent is
    /// replaced.
    pub fn put(&self, db: &Connection, event: i64, existing: &[Job], now: Time) -> Result<()> {
        match existing.iter().find(|stored| self.is_same_work(stored)) {
            None => self.insert(db, event, now),
            Some(closed) if closed.stage.is_closed_unsent() => self.replace(db, closed, now),
            Some(_) => Ok(()),
        }
    }

    /// Nobody is asked to approve a message that cannot go.
    pub fn awaits_approval(&self) -> bool {
        self.needs_approval && self.message.is_some() && self.recipient.fault().is_none()
    }

    fn stage(&self) -> Stage {
        match self.is_over_limit {
            true => Stage::OverLimit,
            false => moves::first_stage(self.role, self.awaits_approval()),
        }
    }
}
