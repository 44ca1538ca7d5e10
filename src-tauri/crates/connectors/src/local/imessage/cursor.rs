//! How far chat.db has been read, and which of its rows are news.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::message::Message;

/// Allows for clocks that differ, and for messages that were on their way at the first sync.
const BEFORE_FIRST_SYNC: SignedDuration = SignedDuration::from_hours(24);
/// A Mac that was offline gets the messages of those days in any order.
const OUT_OF_ORDER: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cursor {
    /// The last row read. Its guid shows whether the file still numbers its rows the same way.
    pub row: i64,
    pub guid: String,
    /// Rows that wait for their link to a chat, and since when.
    pub unlinked: BTreeMap<i64, Timestamp>,
    pub first_sync: Timestamp,
    /// The date of the newest message read.
    pub newest: Option<Timestamp>,
    /// Rows up to this one were there at the first sync, or when the file was replaced.
    pub found_until: i64,
    /// After a replacement, what `newest` was before it.
    pub replaced_at: Option<Timestamp>,
    /// The path that was read, which shows when the source is pointed at another.
    pub place: Option<String>,
}

#[derive(PartialEq)]
pub enum Age {
    New,
    BeforeFirstSync,
    /// iCloud or a restore has brought it back.
    Restored,
}

impl Cursor {
    pub fn start_over(&mut self, last_row: i64) {
        let replaced_at = Some(self.newest.unwrap_or(self.first_sync));
        let (first_sync, newest) = (self.first_sync, self.newest);
        *self = Self { found_until: last_row, replaced_at, first_sync, newest, ..Self::default() };
    }

    /// `arrived` is the newest date among the rows that are not read yet.
    pub fn age(&self, message: &Message, arrived: Option<Timestamp>) -> Age {
        let found = message.row <= self.found_until;
        if found && self.replaced_at.is_none() {
            return Age::BeforeFirstSync;
        }
        let Some(time) = message.time else { return if found { Age::Restored } else { Age::New } };
        // Measured against the file's own dates as well, so a wrong clock here cannot make all of them old.
        let began = arrived.max(self.newest).map_or(self.first_sync, |newest| newest.min(self.first_sync));
        let old = (found && Some(time) <= self.replaced_at)
            || time.duration_until(began) > BEFORE_FIRST_SYNC
            || self.newest.is_some_and(|newest| time.duration_until(newest) > OUT_OF_ORDER);
        if old { Age::Restored } else { Age::New }
    }
}
