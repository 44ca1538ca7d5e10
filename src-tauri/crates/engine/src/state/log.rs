//! What goes to the log besides the status. A fault's `detail` stays out, since it can quote an item.

use std::collections::BTreeMap;

use super::Core;
use crate::Fault;
use crate::error::Reported;
use crate::store::items::review;
use crate::store::queue::Job;
use crate::view::{DropReason, ItemState};

/// The items that wait for a person, as they were at the last look.
#[derive(Default)]
pub(crate) struct LoggedItems {
    /// By source uid and by what became of them. `None` until the item store was read.
    counts: Option<BTreeMap<(String, &'static str), u64>>,
    /// The epoch and the item store's count of changes. While they stay the same, the items are not counted again.
    version: (u64, u64),
}

pub(crate) fn refusal(job: &Job, fault: &Fault) {
    tracing::warn!(destination = job.destination, job = job.id, cause = fault.cause, "a message was refused");
}

pub(crate) fn doubt(job: &Job, fault: &Fault) {
    tracing::warn!(destination = job.destination, job = job.id, cause = fault.cause, "a message is in doubt");
}

/// Only a change is logged, since a source that fails is tried again and again.
pub(crate) fn fetch(source: &str, before: Option<&Fault>, now: Option<&Fault>) {
    match (before.map(|fault| &fault.cause), now.map(|fault| &fault.cause)) {
        (before, Some(cause)) if before != Some(cause) => {
            tracing::warn!(source, cause, "a source cannot be read")
        }
        (Some(_), None) => tracing::info!(source, "a source can be read again"),
        _ => {}
    }
}

impl Core {
    /// Logs how many more items wait for a person than at the last call. The first call only counts.
    pub fn log_items_to_review(&mut self) {
        let (epoch, known) = (self.epoch, self.logged_items.version);
        let read = |db: &rusqlite::Connection| {
            let version = (epoch, db.total_changes());
            (version != known).then(|| Ok((version, review::groups(db)?))).transpose()
        };
        let Some((version, groups)) = self.items.read(read).reported().flatten() else { return };
        let mut counts = BTreeMap::new();
        for group in groups {
            *counts.entry((group.uid, fate(group.state, group.reason))).or_default() += group.count;
        }
        if let Some(before) = &self.logged_items.counts {
            for (key @ (uid, fate), count) in &counts {
                let items = u64::saturating_sub(*count, before.get(key).copied().unwrap_or(0));
                if items > 0 {
                    tracing::warn!(
                        source = self.sources.name_of(uid),
                        items,
                        fate,
                        "items wait for a decision"
                    );
                }
            }
        }
        self.logged_items = LoggedItems { counts: Some(counts), version };
    }
}

fn fate(state: ItemState, reason: Option<DropReason>) -> &'static str {
    match (state, reason) {
        (ItemState::Held, _) => "held, as a rule failed",
        (ItemState::Unaccounted, _) => "unaccounted for",
        (ItemState::Baseline, _) => "saved without running rules",
        (_, Some(DropReason::Gone)) => "dropped as gone",
        (_, Some(DropReason::Overflow)) => "dropped as overflow",
        (_, Some(DropReason::NotAllowed)) => "dropped as not allowed",
        _ => "dropped as unreadable",
    }
}
