//! What a fetch brings.

use jiff::Timestamp;

use crate::{Content, Fault};

#[derive(Debug, Clone, Default)]
pub struct Batch {
    /// Oldest first. A few hundred items or a few megabytes at most; set `more` for the rest.
    pub offers: Vec<Offer>,
    /// Extra keys to remember as seen, such as an entry's new id. They make no item. They are committed with
    /// the cursor, and [`crate::Known`] recognises them from then on.
    pub marks: Vec<String>,
    /// Committed with the offers. An unchanged cursor with no new offer or mark writes nothing.
    pub cursor: String,
    /// Fetch again at once.
    pub more: bool,
    /// Shown during a long sync, such as "12,000 of 50,000 messages".
    pub progress: Option<String>,
    /// Fetch again by this time, whatever the polling interval.
    pub next_check: Option<Timestamp>,
    /// One-off events, committed with the cursor.
    pub remarks: Vec<Remark>,
    /// Conditions that hold now. Each is a health reason until a batch comes without it.
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Clone, Default)]
pub struct Offer {
    /// The item's identity within its source. A known key adds nothing, and only updates `locator`.
    pub key: String,
    /// Where the item is now, if that can change while it stays the same item.
    pub locator: Option<String>,
    /// Other keys of the same item, which [`crate::Known`] also recognises once it is saved.
    pub aliases: Vec<String>,
    pub content: Content,
    /// A destination that gets the item's text without a rule.
    pub to: Option<String>,
    pub standing: Standing,
}

impl Offer {
    pub fn new(key: impl Into<String>, content: Content) -> Self {
        Self { key: key.into(), content, ..Self::default() }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Standing {
    /// Runs rules, unless it comes in the first batch of the first sync, which is the baseline.
    #[default]
    New,
    /// Was there before the first sync, or before the source was pointed at another place. Fires only
    /// with `backfill`. In the second case the person is asked whether to replay it.
    Past,
    /// The source guesses that it is old. It is saved as baseline with this explanation, and runs rules only
    /// if a person replays it.
    Quiet(String),
    /// It could not be read, and is saved as dropped with this cause.
    Unreadable(String),
}

/// A sentence for the history.
#[derive(Debug, Clone, PartialEq)]
pub enum Remark {
    /// Something changed and nothing was lost.
    Note(String),
    /// Items may have been missed. A health reason until it is dismissed.
    Gap(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Warning {
    pub fault: Fault,
    /// What it costs, such as "messages in that room are not read".
    pub consequence: String,
}
