//! The views as they are today. Use this module in new code.
//!
//! The types in [`super`] are released, so they cannot gain a field or a variant. Those that needed one
//! are declared again here. Their JSON only adds to that of the released type of the same name.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use super::{
    Action, Attempt, AttemptOutcome, Component, ComponentKind, ComponentRef, ComponentState, Day, DropReason,
    ItemState, Level, Notice, Problem, Reason, RemovalEffect, RetryTarget, Status, StoreName, TurnedAway,
};
use crate::{Attachment, FaultKind, Item, Scope};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    /// Claimed when its turn, or its digest's time, comes.
    Waiting,
    /// Waits for what its `hold` says.
    OnHold,
    /// Waits for a retry or dismissal of the refusal that concerns its destination.
    Blocked,
    /// Claimed. An outcome moves it on; after a crash it is in doubt.
    Sending,
    Delivered,
    /// Goes again by itself at `next_attempt`, for as long as it takes.
    Retrying,
    /// Stays until a person retries or dismisses it.
    Refused,
    /// May have arrived. Goes again by itself on `resend`, and otherwise stays for a person.
    InDoubt,
    /// A person closed it unsent. A retry takes that back.
    Dismissed,
    /// Its sender left the allowlist before it was sent, or it is a reply to an item that must not get one.
    Dropped,
}

/// Why a job is on hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum JobHold {
    /// Until a person approves the message.
    Approval,
    /// Its rule matched more often than its `limit` allows. Until a person releases it.
    Limit,
    /// Until its destination's quiet hours end.
    Quiet,
}

/// What a job does for its rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum JobRole {
    /// Sends a message.
    Message,
    /// Runs one of the rule's `via` steps.
    Step,
    /// Stands for its item in a digest, and ends as the digest does.
    DigestEntry,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct ItemQuery {
    pub source: Option<String>,
    pub state: Option<ItemState>,
    /// Only items that have a job in this state.
    pub job_state: Option<JobState>,
    /// `true`, without a `job_state`, keeps only items that have an unfinished job.
    pub in_queue: Option<bool>,
    /// `true` keeps only what waits for a dismissal or a replay.
    pub needs_review: Option<bool>,
    /// Words that must all occur in the item's id, sender, title, text, address or fields.
    pub search: Option<String>,
    #[ts(optional, type = "string")]
    pub since: Option<Timestamp>,
    #[ts(optional, type = "string")]
    pub until: Option<Timestamp>,
    /// The id of the last item of the previous page.
    pub before: Option<String>,
    /// Only the items that were saved after the one with this id.
    pub after: Option<String>,
    /// `true` turns the order round, so that `limit` keeps the oldest.
    pub oldest_first: Option<bool>,
    /// `None` gives all.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ItemView {
    #[serde(flatten)]
    pub item: Item,
    pub state: ItemState,
    pub reason: Option<DropReason>,
    /// Why it is in that state, such as the cause that made it unreadable.
    pub detail: Option<String>,
    pub needs_review: bool,
    /// `false` when the content was pruned or never stored.
    pub has_content: bool,
    /// `None` while the queue cannot be read.
    pub jobs: Option<Vec<JobBrief>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct JobBrief {
    pub id: String,
    pub destination: String,
    pub role: JobRole,
    pub state: JobState,
    pub hold: Option<JobHold>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct JobQuery {
    pub destination: Option<String>,
    pub rule: Option<String>,
    /// Any of these. `None` gives every state.
    pub states: Option<Vec<JobState>>,
    /// Only jobs that are on hold for this reason.
    pub hold: Option<JobHold>,
    /// The id of the last job of the previous page.
    pub before: Option<String>,
    /// `true` turns the order round, so that `limit` keeps the oldest.
    pub oldest_first: Option<bool>,
    /// `None` gives all.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct JobView {
    pub id: String,
    pub item: String,
    pub rule: Option<String>,
    /// The agent that sent it. It then has no rule.
    pub agent: Option<String>,
    pub destination: String,
    /// Who gets it, if it is a reply. Its item chose this, and so it can be forged.
    pub recipient: Option<String>,
    pub role: JobRole,
    /// Which of the rule's branches made it, counted from 1.
    pub branch: Option<u32>,
    /// `None` once pruned, and while the rule's template fails.
    pub text: Option<String>,
    pub title: Option<String>,
    pub html: Option<String>,
    pub files: Vec<Attachment>,
    /// What a step answered.
    pub answer: Option<String>,
    /// A sentence for the history, such as that no branch held for a step's answer.
    pub note: Option<String>,
    pub state: JobState,
    pub hold: Option<JobHold>,
    #[ts(type = "string | null")]
    pub held_since: Option<Timestamp>,
    /// When a person approved the message.
    #[ts(type = "string | null")]
    pub approved: Option<Timestamp>,
    pub attempts: u32,
    /// Also when its digest goes, or when quiet hours end.
    #[ts(type = "string | null")]
    pub next_attempt: Option<Timestamp>,
    #[ts(type = "string")]
    pub created: Timestamp,
    #[ts(type = "string | null")]
    pub finished: Option<Timestamp>,
    pub receipt: Option<String>,
    /// The job of the digest that carries this one. Its state and cause are then this job's too.
    pub digest: Option<String>,
    pub retryable: bool,
    pub needs_human: bool,
    /// `cause` with `detail` in brackets. A blocked job has its blocker's.
    pub error: Option<String>,
    pub cause: Option<String>,
    /// The service's own words.
    pub detail: Option<String>,
    pub remedy: Option<String>,
    pub fault: Option<FaultKind>,
    pub scope: Option<Scope>,
}

/// An item's whole way.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Why {
    pub item: ItemView,
    /// What the allowlist said, as a sentence.
    pub allowlist: String,
    pub rules: Vec<Verdict>,
    pub jobs: Vec<JobTrail>,
    /// Why `jobs` could not be read.
    pub error: Option<String>,
}

/// What one rule made of one item.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Verdict {
    pub rule: String,
    pub result: VerdictResult,
    /// The condition that held or did not, the error, or a sentence that says why the item was skipped.
    pub detail: Option<String>,
    /// The first part of an `and` condition that did not hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub failed_part: Option<String>,
    /// The id of the earlier item that gave the same `dedupe` value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub duplicate_of: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum VerdictResult {
    Matched,
    NotMatched,
    Failed,
    /// It matched, but none of the rule's branches holds.
    NoBranch,
    /// It matched, but the rule has already taken its `dedupe` value.
    Duplicate,
    /// An earlier rule with `stop` kept it from this one.
    Stopped,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct JobTrail {
    #[serde(flatten)]
    pub job: JobView,
    /// Oldest first.
    pub history: Vec<Attempt>,
}

/// What one rule would do with one item, or with the items of one digest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Preview {
    pub item: Item,
    pub allowed: bool,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub messages: Vec<PreviewMessage>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct PreviewMessage {
    pub destination: String,
    /// Who would get it, if it is a reply.
    pub recipient: Option<String>,
    /// Why it would go to nobody, if it is a reply. It then has no parts.
    pub not_sent: Option<String>,
    pub role: JobRole,
    /// Counted from 1.
    pub branch: Option<u32>,
    /// The branch's condition, when it depends on an answer that a preview does not have.
    pub only_if: Option<String>,
    /// As the destination would cut the text.
    pub parts: Vec<String>,
    pub title: Option<String>,
    pub html: Option<String>,
    pub files: Vec<Attachment>,
    /// What it would wait for.
    pub hold: Option<JobHold>,
    /// The ids of the items that this digest would hold. Empty for any other message.
    pub gathers: Vec<String>,
}

/// One rule, and what it has done.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct RuleSummary {
    pub name: String,
    pub enabled: bool,
    /// How many items it has made jobs for.
    pub matched: u64,
    #[ts(type = "string | null")]
    pub last_match: Option<Timestamp>,
    pub jobs: BTreeMap<JobState, u64>,
}

/// A message that `send` saved. It has no job while its item is held.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Sent {
    pub item: String,
    pub job: String,
    /// Its `id` was used before, so this is the earlier message and nothing new was saved.
    pub repeated: bool,
}

/// Counts are `None` when the store that they need cannot be read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Audit {
    pub items: Option<u64>,
    pub baseline: Option<u64>,
    pub held: Option<u64>,
    pub dropped: Option<u64>,
    pub unmatched: Option<u64>,
    pub queued: Option<u64>,
    pub unaccounted: Option<u64>,
    /// Were unaccounted until a person dismissed them.
    pub dismissed: Option<u64>,
    pub jobs: Option<BTreeMap<JobState, u64>>,
    /// Why a store could not be read.
    pub errors: Vec<String>,
}

/// Which held jobs a person releases.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ApproveTarget {
    /// `text` replaces the text of each.
    Jobs {
        ids: Vec<String>,
        text: Option<String>,
    },
    Rule {
        name: String,
    },
}

/// Whose unsent jobs a person closes. With both, only those of that rule to that destination.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct DismissTarget {
    pub rule: Option<String>,
    pub destination: Option<String>,
}

/// What a name in the configuration belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum NameKind {
    Source,
    Destination,
    Rule,
}

/// A message for `send`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct Outgoing {
    pub to: String,
    pub text: String,
    pub title: Option<String>,
    /// Absolute paths. The files are copied before the message is saved.
    pub files: Vec<String>,
    /// A key of the caller's. A second message to this destination with the same key sends nothing.
    pub id: Option<String>,
}

/// One local day of the chart, with what is not known of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ChartDay {
    #[serde(flatten)]
    pub day: Day,
    /// Items that may or may not have been sent, since the record of that is lost.
    pub unknown: u64,
}
