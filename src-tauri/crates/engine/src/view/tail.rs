//! What a follower compares, to learn which items and jobs have changed.
//!
//! The stores keep no list of changes, which would cost every delivery a write. Instead a snapshot has the last
//! row, and the few rows that can still change. It needs no memory of the follower, so it works across a restart.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::v2::{ItemState, ItemView, JobHold, JobState, JobView, Problem};

/// Where a follower stands in one store.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Position {
    /// The store's id and the last row that the follower knows. `None` until it has read the store.
    pub known: Option<(String, i64)>,
    /// When it last read the store, or else when it began.
    pub looked: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SnapshotQuery {
    pub items: Position,
    pub jobs: Position,
    /// The `last_event` of the snapshot before.
    pub last_event: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub running: bool,
    pub problems: Vec<Problem>,
    /// `None` while its store cannot be read, which is one of the problems.
    pub items: Option<Rows<ItemMark>>,
    pub jobs: Option<Rows<JobMark>>,
    pub last_event: Option<i64>,
    /// The rows of known items that got their first jobs since the query's `last_event`, as by a replay.
    pub newly_queued: Vec<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rows<M> {
    pub store: String,
    /// The rows after this one are new. It is the follower's own, unless the store was replaced.
    pub last_known: i64,
    pub last: i64,
    /// Each row that can still change.
    pub open: Vec<(i64, M)>,
}

/// The state of an item that is held or waits for a decision, and whether it waits for one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ItemMark(ItemState, bool);

/// The state, hold and attempts of a job that is not delivered.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct JobMark(JobState, Option<JobHold>, u32);

impl ItemMark {
    pub(crate) fn new(state: ItemState, needs_review: bool) -> Option<Self> {
        (state == ItemState::Held || needs_review).then_some(Self(state, needs_review))
    }

    pub fn of(view: &ItemView) -> Option<Self> {
        Self::new(view.state, view.needs_review)
    }
}

impl JobMark {
    pub(crate) fn new(state: JobState, hold: Option<JobHold>, attempts: u32) -> Option<Self> {
        (state != JobState::Delivered).then_some(Self(state, hold, attempts))
    }

    pub fn of(view: &JobView) -> Option<Self> {
        Self::new(view.state, view.hold, view.attempts)
    }
}
