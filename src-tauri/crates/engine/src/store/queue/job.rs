//! One row of `jobs`.

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use rusqlite::{Connection, Row};

use super::Stage;
use super::rule_copy::RuleCopy;
use crate::clock::Time;
use crate::store::sql::{Columns, Json, Result, Sql, stored_as_text};
use crate::view::v2::JobRole;
use crate::{Fault, Handling, RuleDefinition};

/// The receipt of a job in doubt that a person has seen arrive.
pub(crate) const CONFIRMED: &str = "confirmed by you";

/// One thing that a rule does with one item: a step, a message, or an entry in a digest.
#[derive(Debug, Clone)]
pub(crate) struct Job {
    /// Its row. Jobs of one destination go in this order.
    pub seq: i64,
    /// The row of its event, which is the queue's copy of its item.
    pub event: i64,
    /// What people and services know it by. It never changes, not even with a rename.
    pub id: String,
    /// `None` if the item named the destination itself. For an agent's message, a name that stands for the agent.
    pub rule: Option<String>,
    pub destination: String,
    /// Who gets it, if it is a reply. A person approves this with the message, and retention removes it.
    pub recipient: Option<String>,
    pub role: JobRole,
    /// The branch of the rule that made it, counted from 1.
    pub branch: Option<u32>,
    pub stage: Stage,
    pub created: Time,
    /// When its stage last changed.
    pub updated: Time,
    /// When it is tried again, or when its digest is made.
    pub due: Option<Time>,
    /// How often it was claimed. A message that goes in parts counts as one attempt.
    pub attempts: u32,
    /// Failures in a row, which lengthen the wait before the next attempt.
    pub failures: u32,
    /// When the first of those failures was.
    pub failing: Option<Time>,
    /// The last failure, or why it was dropped.
    pub fault: Option<Fault>,
    /// How many parts of its text were delivered.
    pub part: usize,
    /// The destination's own note of what its attempts have done so far.
    pub progress: Option<String>,
    /// An earlier attempt may have arrived.
    pub repeat: bool,
    /// The destination's proof of delivery.
    pub receipt: Option<String>,
    /// What it does with the item's original mail or file. See [`Self::waits_for`].
    pub handling: Handling,
    /// The rule as it was, so that steps and digests can be finished after the rule is removed or rebuilt.
    pub rule_copy: Option<RuleDefinition>,
    /// For a digest entry, the event of the digest that carries it.
    pub digest: Option<i64>,
    /// It must not be sent until `approved` is set.
    pub needs_approval: bool,
    /// When a person approved its message, which from then on never changes.
    pub approved: Option<Time>,
    /// The fingerprint of its destination when a person approved or last retried it. Other settings may mean
    /// another recipient, so it then needs approval again.
    pub approved_for: Option<String>,
    /// Its message must be made before it is sent, because a template failed or a person retried it.
    pub needs_message: bool,
    /// A sentence for the history.
    pub note: Option<String>,
    /// Why a column could not be decoded. Such a job is refused when it is next in line.
    pub damage: Option<String>,
}

const COLUMNS: &str = "seq, event, id, rule, destination, role, branch, stage, created, updated, due, attempts, \
                       failures, failing, fault, part, progress, repeat, receipt, handling, rule_copy, digest, \
                       needs_approval, approved, needs_message, note, finished IS NOT NULL, approved_for, \
                       recipient";

impl Job {
    /// A column that cannot be decoded spoils this job alone, and not the store.
    fn read(row: &Row) -> Result<Self> {
        let mut columns = Columns::of(row);
        let receipt: Option<String> = columns.get(18);
        let stage = match (Stage::read(row, 7), row.get(26)?) {
            (Stage::Unreadable, true) if receipt.is_some() => Stage::Delivered,
            (Stage::Unreadable, true) => Stage::Dismissed,
            (stage, _) => stage,
        };
        let fault = match row.get::<_, Option<Json<Fault>>>(14) {
            _ if stage == Stage::Unreadable => Some(Self::unreadable("its stage is unknown")),
            Ok(fault) => fault.map(|json| json.0),
            Err(_) => Some(Self::unreadable("the cause of its last failure is lost")),
        };
        Ok(Self {
            seq: row.get(0)?,
            event: row.get(1)?,
            id: columns.get(2),
            rule: columns.get(3),
            destination: columns.get(4),
            recipient: columns.get(28),
            role: columns.get_or(5, JobRole::Message),
            branch: columns.get(6),
            stage,
            created: columns.get(8),
            updated: columns.get(9),
            due: columns.get(10),
            attempts: columns.get(11),
            failures: columns.get(12),
            failing: columns.get(13),
            fault,
            part: columns.get(15),
            progress: columns.get(16),
            repeat: columns.get(17),
            receipt,
            handling: columns.get_or(19, Handling::None),
            rule_copy: columns.get::<Option<RuleCopy<_>>>(20).map(|copy| copy.0),
            digest: columns.get(21),
            needs_approval: columns.get(22),
            approved: columns.get(23),
            approved_for: columns.get(27),
            needs_message: columns.get(24),
            note: columns.get(25),
            damage: columns.damage,
        })
    }

    /// The refusal of a job of which some stored part cannot be decoded.
    pub fn unreadable(detail: &str) -> Fault {
        let remedy = "Dismiss it. `waybill replay ITEM --rule RULE` then makes it anew from its item.";
        Fault::setup("The stored record of a message cannot be read", remedy).with_detail(detail)
    }

    pub fn is_of(&self, rule: &str) -> bool {
        self.rule.as_deref() == Some(rule)
    }

    pub fn agent(&self) -> Option<&str> {
        crate::agent_of_rule(self.rule.as_deref()?)
    }

    /// Its item named the destination itself, so no rule made it.
    pub fn is_direct(&self) -> bool {
        self.rule.is_none() || self.agent().is_some()
    }

    /// A person closed it with "It arrived".
    pub fn was_confirmed(&self) -> bool {
        self.stage == Stage::Delivered && self.receipt.as_deref() == Some(CONFIRMED)
    }

    /// It is a reply to an item that must not be answered.
    pub fn was_declined(&self) -> bool {
        self.stage == Stage::Dropped && self.fault.as_ref().is_some_and(Fault::declines_reply)
    }

    /// It is a step that has run, but none of its rule's branches held for the answer.
    pub fn found_no_branch(&self) -> bool {
        self.stage == Stage::Delivered && self.role == JobRole::Step && self.note.is_some()
    }

    /// It is a digest entry, or one of a digest's own jobs.
    pub fn is_for_digest(&self) -> bool {
        self.rule_copy.as_ref().is_some_and(|rule| rule.digest.is_some())
    }

    pub fn lacks_approval(&self) -> bool {
        self.needs_approval && self.approved.is_none()
    }

    /// A message stays as it is once a person has approved it, or once any of it may have arrived.
    pub fn may_be_made_again(&self) -> bool {
        let has_begun = self.part > 0 || self.repeat || self.progress.is_some();
        self.role == JobRole::Message && !self.is_direct() && self.approved.is_none() && !has_begun
    }

    /// Whether `other`, of the same item, must be done with the original mail or file before this job may
    /// move it. A job that is held for a person delays only its own rule's jobs.
    /// `destinations::first_ready` asks the same in SQL.
    pub fn waits_for(&self, other: &Self) -> bool {
        (Handling::Reads..self.handling).contains(&other.handling)
            && !other.stage.is_finished()
            && (!other.stage.is_held() || other.rule == self.rule)
    }
}

/// `rest` is what follows `FROM jobs`.
pub(super) fn select(db: &Connection, rest: &str, params: impl rusqlite::Params) -> Result<Vec<Job>> {
    db.all(&format!("SELECT {COLUMNS} FROM jobs {rest}"), params, Job::read)
}

stored_as_text!(JobRole { Message = "message", Step = "step", DigestEntry = "digest_entry" });

/// Stored as its position here, so that SQL can compare two of them.
const HANDLINGS: [Handling; 4] = [Handling::None, Handling::Reads, Handling::Saves, Handling::Files];

impl ToSql for Handling {
    fn to_sql(&self) -> Result<ToSqlOutput<'_>> {
        Ok((*self as u8).into())
    }
}

impl FromSql for Handling {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        HANDLINGS.get(usize::column_result(value)?).copied().ok_or(FromSqlError::InvalidType)
    }
}
