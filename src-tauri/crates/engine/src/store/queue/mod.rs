//! The statements of `queue.db`: events, their jobs, and the ledger.

pub(crate) mod digests;
pub(crate) mod events;
pub(crate) mod history;
pub(crate) mod lanes;
pub(crate) mod moves;

use rusqlite::{Connection, Row};
use rusqlite_migration::M;

use super::file::Format;
use super::sql::{Result, Sql, json, stored_as_text};
use crate::clock::Time;
use crate::view::JobState;
use crate::{Fault, Handling, RuleSpec};

pub(super) const FORMAT: Format = Format {
    application_id: 0x5742_7131,
    // Each send is a commit that changes a few bytes in four or five pages, and writes those whole.
    page_size: 1024,
    migrations: &[M::up(include_str!("schema-1.sql"))],
};

/// Where a job is. Finer than the [`JobState`] that people see.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// Joins a digest when that is due.
    Gathered,
    /// Ends as its digest does.
    Carried,
    Waiting,
    Sending,
    /// Goes again when due, and later jobs wait for it.
    Retrying,
    /// Goes again when due. Later jobs do not wait, since one of them passed while it failed.
    Aside,
    /// The message was refused.
    Refused,
    /// The destination refused, so later jobs are blocked.
    Blocking,
    /// Goes again when due, if the destination resends.
    InDoubt,
    Delivered,
    Dismissed,
    Dropped,
}

stored_as_text!(Stage {
    Gathered = "gathered",
    Carried = "carried",
    Waiting = "waiting",
    Sending = "sending",
    Retrying = "retrying",
    Aside = "aside",
    Refused = "refused",
    Blocking = "blocking",
    InDoubt = "in_doubt",
    Delivered = "delivered",
    Dismissed = "dismissed",
    Dropped = "dropped",
});

impl Stage {
    /// `blocked` is never stored, so that one write blocks or releases any number of jobs.
    pub fn state(self, is_held: bool) -> JobState {
        match self {
            Self::Waiting if is_held => JobState::Blocked,
            Self::Gathered | Self::Carried | Self::Waiting => JobState::Waiting,
            Self::Sending => JobState::Sending,
            Self::Retrying | Self::Aside => JobState::Retrying,
            Self::Refused | Self::Blocking => JobState::Refused,
            Self::InDoubt => JobState::InDoubt,
            Self::Delivered => JobState::Delivered,
            Self::Dismissed => JobState::Dismissed,
            Self::Dropped => JobState::Dropped,
        }
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Delivered | Self::Dismissed | Self::Dropped)
    }

    pub fn is_dead_letter(self) -> bool {
        matches!(self, Self::Retrying | Self::Aside | Self::Refused | Self::Blocking | Self::InDoubt)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Job {
    pub seq: i64,
    pub event: i64,
    pub id: String,
    pub rule: Option<String>,
    pub destination: String,
    pub stage: Stage,
    pub created: Time,
    pub updated: Time,
    pub due: Option<Time>,
    pub attempts: u32,
    pub failures: u32,
    pub failing: Option<Time>,
    pub fault: Option<Fault>,
    pub part: usize,
    pub progress: Option<String>,
    pub repeat: bool,
    pub receipt: Option<String>,
    pub turn: u8,
    pub recipe: Option<RuleSpec>,
    pub carrier: Option<i64>,
}

const COLUMNS: &str = "seq, event, id, rule, destination, stage, created, updated, due, attempts, failures, \
                       failing, fault, part, progress, repeat, receipt, turn, recipe, carrier";

impl Job {
    fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            seq: row.get(0)?,
            event: row.get(1)?,
            id: row.get(2)?,
            rule: row.get(3)?,
            destination: row.get(4)?,
            stage: row.get(5)?,
            created: row.get(6)?,
            updated: row.get(7)?,
            due: row.get(8)?,
            attempts: row.get(9)?,
            failures: row.get(10)?,
            failing: row.get(11)?,
            fault: json(row, 12)?,
            part: row.get(13)?,
            progress: row.get(14)?,
            repeat: row.get(15)?,
            receipt: row.get(16)?,
            turn: row.get(17)?,
            recipe: json(row, 18)?,
            carrier: row.get(19)?,
        })
    }

    /// The rule, if this job is its `via` step.
    pub fn via_recipe(&self) -> Option<&RuleSpec> {
        self.recipe.as_ref().filter(|recipe| recipe.via.as_ref() == Some(&self.destination))
    }

    pub fn is_for_digest(&self) -> bool {
        self.recipe.as_ref().is_some_and(|recipe| recipe.digest.is_some())
    }
}

/// `rest` is what follows `FROM jobs`.
fn select(db: &Connection, rest: &str, params: impl rusqlite::Params) -> Result<Vec<Job>> {
    db.all(&format!("SELECT {COLUMNS} FROM jobs {rest}"), params, Job::read)
}

pub(crate) fn jobs_of_event(db: &Connection, event: i64) -> Result<Vec<Job>> {
    select(db, "WHERE event = ? ORDER BY seq", [event])
}

/// Whether this job and another unfinished one both save the same item's file.
pub(crate) fn shares_file(db: &Connection, job: &Job) -> Result<bool> {
    let saves = |job: &Job| job.turn == Handling::Saves as u8;
    let is_other = |other: &Job| other.seq != job.seq && saves(other) && !other.stage.is_finished();
    Ok(saves(job) && jobs_of_event(db, job.event)?.iter().any(is_other))
}

pub(crate) fn jobs_of_item(db: &Connection, item: &str) -> Result<Vec<Job>> {
    select(db, "WHERE event = (SELECT seq FROM events WHERE item = ?) ORDER BY seq", [item])
}

pub(crate) fn find_job(db: &Connection, id: &str) -> Result<Option<Job>> {
    let Some(item) = crate::ids::item_of_job(id) else { return Ok(None) };
    Ok(jobs_of_item(db, &item)?.into_iter().find(|job| job.id == id))
}
