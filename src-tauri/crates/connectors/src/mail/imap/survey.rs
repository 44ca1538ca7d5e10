//! A count of what a mailbox holds, made before any of it is offered, when a source is pointed at it.
//! A mailbox that shares one copied mail with the last must not fire its other 50,000.

use serde::{Deserialize, Serialize};
use waybill_engine::{Fault, Known};

use super::head::Head;

/// So many unseen mails may fire on the strength of a single one that was seen.
const FEW: usize = 50;

/// Times are arrival times in seconds.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Survey {
    /// Every UID below this is counted.
    pub next: u32,
    pub seen: usize,
    pub unseen: usize,
    /// Unseen mails that arrived since the last fetch at the old place.
    recent: usize,
    newest_seen: Option<i64>,
    /// The newest of the other unseen mails, newest first. One more than [`FEW`] at most.
    older: Vec<i64>,
    /// An unseen mail has a UID that was read at the old place, so the UIDs here are others.
    pub has_other_uids: bool,
}

impl Survey {
    pub fn count(
        &mut self,
        head: &Head,
        known: &dyn Known,
        last_fetch: i64,
        uid_was_read: bool,
    ) -> Result<(), Fault> {
        if was_seen(head, known)? {
            self.seen += 1;
            self.newest_seen = self.newest_seen.max(head.arrived_second());
            return Ok(());
        }
        self.unseen += 1;
        self.has_other_uids |= uid_was_read;
        match head.arrived_second().filter(|arrived| *arrived < last_fetch) {
            Some(arrived) => {
                self.older.insert(self.older.partition_point(|other| *other > arrived), arrived);
                self.older.truncate(FEW + 1);
            }
            None => self.recent += 1,
        }
        Ok(())
    }

    pub fn has_older_mail(&self) -> bool {
        !self.older.is_empty()
    }

    /// The time from which unseen mail is news, given that the places overlap. `None` when none is.
    pub fn news_from(&self, last_fetch: i64) -> Option<i64> {
        if self.recent > self.seen.max(FEW) {
            return None;
        }
        // Mail may have gone to the new place for days while the old one still answered.
        let is_followed_by_few = |seen: &i64| self.older.get(FEW).is_none_or(|arrived| arrived < seen);
        Some(self.newest_seen.filter(is_followed_by_few).map_or(last_fetch, |seen| seen.min(last_fetch)))
    }
}

fn was_seen(head: &Head, known: &dyn Known) -> Result<bool, Fault> {
    if head.is_anonymous() {
        return known.contains(&head.key());
    }
    for fingerprint in &head.fingerprints {
        if known.contains(fingerprint)? {
            return Ok(true);
        }
    }
    Ok(false)
}
