use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{FaultKind, Item, Scope};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ItemState {
    /// Was already there at the first sync.
    Baseline,
    /// Owes an event, which the drainer has not queued yet.
    Held,
    Dropped,
    /// No rule wanted it.
    Unmatched,
    /// Its jobs are in the queue, where they have states of their own.
    Queued,
    /// The audit cannot tell what became of it.
    Unaccounted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DropReason {
    NotAllowed,
    Gone,
    Overflow,
    Unreadable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    /// Claimed when its turn, or its digest's time, comes. A job on hold reads as this too.
    #[serde(alias = "on_hold")]
    Waiting,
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
    Dismissed,
    /// Its sender left the allowlist before it was sent.
    Dropped,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct ItemQuery {
    pub source: Option<String>,
    pub state: Option<ItemState>,
    /// Only items that have a job in this state.
    pub job_state: Option<JobState>,
    /// `true` keeps only what waits for a dismissal or a replay.
    pub needs_review: Option<bool>,
    /// Words that must all occur in the sender, title, text or address.
    pub search: Option<String>,
    #[ts(optional, type = "string")]
    pub since: Option<Timestamp>,
    #[ts(optional, type = "string")]
    pub until: Option<Timestamp>,
    /// The id of the last item of the previous page.
    pub before: Option<String>,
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
    pub state: JobState,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct JobQuery {
    pub destination: Option<String>,
    /// Any of these. `None` gives every state.
    pub states: Option<Vec<JobState>>,
    /// The id of the last job of the previous page.
    pub before: Option<String>,
    /// `None` gives all.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct JobView {
    pub id: String,
    pub item: String,
    pub rule: Option<String>,
    pub destination: String,
    /// `None` once pruned.
    pub text: Option<String>,
    pub state: JobState,
    pub attempts: u32,
    #[ts(type = "string | null")]
    pub next_attempt: Option<Timestamp>,
    #[ts(type = "string")]
    pub created: Timestamp,
    #[ts(type = "string | null")]
    pub finished: Option<Timestamp>,
    pub receipt: Option<String>,
    /// The job of the digest that carries this one.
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Verdict {
    pub rule: String,
    pub result: VerdictResult,
    /// The condition that held or did not, or the error.
    pub detail: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum VerdictResult {
    Matched,
    #[serde(alias = "no_branch", alias = "duplicate", alias = "stopped")]
    NotMatched,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct JobTrail {
    #[serde(flatten)]
    pub job: JobView,
    /// Oldest first.
    pub history: Vec<Attempt>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Attempt {
    #[ts(type = "string")]
    pub at: Timestamp,
    pub outcome: AttemptOutcome,
    /// The receipt, or the cause with the service's words.
    pub reply: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum AttemptOutcome {
    Delivered,
    Later,
    Refused,
    InDoubt,
}

/// What one rule would do with one item.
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
    /// As the destination would cut the text.
    pub parts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct TurnedAway {
    pub source: String,
    /// `None` for items that name no sender.
    pub sender: Option<String>,
    pub count: u64,
    #[ts(type = "string")]
    pub last: Timestamp,
}

/// What a narrower allowlist would drop.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct RemovalEffect {
    pub held: u64,
    /// `None` while the queue cannot be read.
    pub jobs: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RetryTarget {
    /// The only way to send a doubt again.
    Jobs {
        ids: Vec<String>,
    },
    Destination {
        name: String,
    },
    All,
}

/// A message that `send` saved. It has no job while it is held.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Sent {
    pub item: String,
    pub job: String,
}
