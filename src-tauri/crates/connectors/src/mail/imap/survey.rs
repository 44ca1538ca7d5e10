//! A count of what a mailbox holds, made before any of it is offered, when a source is pointed at it.
//! A mailbox that shares one copied mail with the last must not fire its other 50,000.

use serde::{Deserialize, Serialize};
use waybill_engine::{Fault, Known};

use super::head::Head;

/// So many unseen mails may fire on the strength of a single one that was seen.
const FEW: usize = 50;
/// In seconds. A mail can be so long on its way, or its writer's clock so far off.
const LONGEST_DELAY: i64 = 24 * 3600;

/// Which unseen mails of the new place fire. Times are in seconds.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum News {
    /// It is the same mailbox under another name.
    All,
    /// Those that arrived since `from`, but for any whose Date is before `written_from`.
    Arrived { from: i64, written_from: Option<i64> },
    /// Those that both arrived and were written since `from`, as many others look imported.
    Written { from: i64 },
}

impl News {
    pub fn includes(self, head: &Head) -> bool {
        let arrived_since = |from| head.arrived_second().is_none_or(|at| at >= from);
        match self {
            Self::All => true,
            Self::Arrived { from, written_from } => {
                arrived_since(from)
                    && written_from.zip(head.written_second()).is_none_or(|(from, at)| at >= from)
            }
            Self::Written { from } => arrived_since(from) && was_written_since(head, from),
        }
    }
}

/// Times are in seconds, and are arrival times unless they say otherwise.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Survey {
    /// Every UID below this is counted.
    pub next: u32,
    pub seen: usize,
    pub unseen: usize,
    /// Unseen mails that arrived since the last fetch at the old place, though their Date does not say so.
    recent: usize,
    newest_seen: Option<i64>,
    /// The latest Date of a seen mail.
    last_written: Option<i64>,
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
            self.last_written = self.last_written.max(head.written_second());
            return Ok(());
        }
        self.unseen += 1;
        self.has_other_uids |= uid_was_read;
        match head.arrived_second().filter(|arrived| *arrived < last_fetch) {
            Some(arrived) => {
                self.older.insert(self.older.partition_point(|other| *other > arrived), arrived);
                self.older.truncate(FEW + 1);
            }
            None => self.recent += usize::from(!was_written_since(head, last_fetch)),
        }
        Ok(())
    }

    pub fn has_older_mail(&self) -> bool {
        !self.older.is_empty()
    }

    /// Given that the places overlap.
    pub fn news(&self, last_fetch: i64) -> News {
        if self.recent > self.seen.max(FEW) {
            return News::Written { from: last_fetch };
        }
        // Mail may have gone to the new place for days while the old one still answered.
        let is_followed_by_few = |seen: &i64| self.older.get(FEW).is_none_or(|arrived| arrived < seen);
        let from =
            self.newest_seen.filter(is_followed_by_few).map_or(last_fetch, |seen| seen.min(last_fetch));
        // A migration that gave the seen mails new arrival times gave them to an old archive too.
        let are_arrivals_new = self.newest_seen.is_some_and(|seen| seen >= last_fetch);
        let last_written = self.last_written.filter(|_| are_arrivals_new);
        News::Arrived { from, written_from: last_written.map(|at| at.min(last_fetch) - LONGEST_DELAY) }
    }
}

fn was_written_since(head: &Head, second: i64) -> bool {
    head.written_second().is_some_and(|at| at >= second)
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
