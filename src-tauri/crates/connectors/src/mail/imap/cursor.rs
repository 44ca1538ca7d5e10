//! How far a mailbox has been read, and what to do when its UIDs can no longer be trusted.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use waybill_engine::{Fault, Fetch, Remark};

use super::Imap;
use super::commands::{Head, Opened};

#[derive(Serialize, Deserialize)]
pub struct Cursor {
    host: String,
    /// The user and the mailbox.
    mailbox: String,
    validity: u32,
    /// Every UID below this is read or owed.
    pub next: u32,
    /// UIDs that the server did not hand over, in the order in which to ask again.
    pub owed: VecDeque<u32>,
    start: Start,
}

/// What the mailbox held when reading began under this UIDVALIDITY.
#[derive(Serialize, Deserialize)]
struct Start {
    below: u32,
    /// The first sync had not finished.
    first_sync: bool,
    /// Set after a renumbering: the last successful fetch before it.
    renumbered: Option<Timestamp>,
}

impl Cursor {
    pub fn parse(stored: Option<&str>) -> Result<Option<Self>, Fault> {
        stored.map(serde_json::from_str).transpose().map_err(|error| {
            let remedy =
                "Use the version of Waybill that wrote it, or add the source anew under another name.";
            Fault::setup("The saved place in the mailbox cannot be read", remedy).with_detail(error)
        })
    }

    pub fn resume(imap: &Imap, fetch: &Fetch, opened: Opened) -> Result<(Self, Option<Remark>), Fault> {
        let mut cursor = Self {
            host: imap.server.host.clone(),
            mailbox: imap.identity(),
            validity: opened.validity,
            next: 1,
            owed: VecDeque::new(),
            start: Start { below: opened.next, first_sync: true, renumbered: None },
        };
        let Some(old) = Self::parse(fetch.cursor)? else { return Ok((cursor, None)) };
        let name = &imap.mailbox;

        // Another name for the same server shows by the unchanged UIDVALIDITY.
        if old.mailbox != cursor.mailbox || (old.host != cursor.host && old.validity != cursor.validity) {
            let note =
                format!("The source now reads another mailbox. What {name} already holds does not fire.");
            return Ok((cursor, Some(Remark::Note(note))));
        }
        if old.fits(opened) {
            return Ok((Self { host: cursor.host, ..old }, None));
        }
        let lowest_unread = old.owed.iter().copied().fold(old.next, u32::min);
        cursor.start.first_sync = old.start.first_sync && lowest_unread < old.start.below;
        cursor.start.renumbered = Some(fetch.last_success.unwrap_or(fetch.now));
        let note = format!(
            "The server reset {name} (UIDVALIDITY {} is now {}). Its mail is matched by content, \
             and only what was not seen before fires.",
            old.validity, opened.validity
        );
        Ok((cursor, Some(Remark::Note(note))))
    }

    /// A server that was restored from a backup may keep its UIDVALIDITY and count UIDs again.
    fn fits(&self, opened: Opened) -> bool {
        self.validity == opened.validity && self.next <= opened.next
    }

    /// With so many owed, the fault is the server's and not a mail's, and reading on only adds to them.
    pub fn is_stalled(&self) -> bool {
        self.owed.len() >= 200
    }

    pub fn is_behind(&self, opened: Opened) -> bool {
        self.validity != opened.validity || self.next != opened.next
    }

    /// The mail may have been read under another UID.
    pub fn is_renumbered(&self, uid: u32) -> bool {
        uid < self.start.below && self.start.renumbered.is_some()
    }

    pub fn arrived_since_renumbering(&self, head: &Head) -> bool {
        // Arrival times are in whole seconds.
        let times = self.start.renumbered.zip(head.arrived);
        times.is_some_and(|(last_fetch, arrived)| arrived.as_second() >= last_fetch.as_second())
    }

    /// The mail was there before the first sync.
    pub fn is_past(&self, uid: u32, head: &Head) -> bool {
        uid < self.start.below && self.start.first_sync && !self.arrived_since_renumbering(head)
    }

    pub fn to_json(&self) -> String {
        serde_json::json!(self).to_string()
    }
}
