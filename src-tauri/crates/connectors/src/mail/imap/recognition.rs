//! Old or new: what a mail under an unread UID is, given the saved items with the same headers.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::head::Head;
use super::saved::SavedMail;

/// How the mail came to have an unread UID.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Occasion {
    /// It was added to the mailbox: delivered, or moved there.
    Added,
    /// It was there when the mailbox's UIDs began to be read, at the first sync or after a reset.
    Renumbered,
    /// It was there when the source was pointed at this mailbox.
    Moved,
}

pub struct Evidence<'a> {
    pub head: &'a Head,
    pub saved: Vec<&'a SavedMail>,
    pub occasion: Occasion,
    /// All that had arrived by then was read.
    pub last_fetch: Option<Timestamp>,
}

impl<'a> Evidence<'a> {
    /// The item that was saved under this very UID.
    pub fn saved_as(&self, numbering: &str, uid: u32) -> Option<&'a SavedMail> {
        self.saved.iter().copied().find(|mail| {
            let is_undated_match = mail.locator.arrived.is_none() && mail.size == self.head.size;
            mail.locator.uid_in(numbering) == Some(uid) && (self.has_arrival_of(mail) || is_undated_match)
        })
    }

    /// The item that this mail is beyond doubt: one that has left its UID, and arrived in the same second.
    pub fn returned(&self) -> Option<&'a SavedMail> {
        self.saved.iter().copied().filter(|mail| !mail.is_present).find(|mail| {
            let has_its_size = mail.size == self.head.size;
            match (self.occasion, mail.locator.arrived) {
                // In the second of the last fetch, a repeated alarm could have the same arrival time.
                (Occasion::Added, Some(_)) => {
                    has_its_size && self.has_arrival_of(mail) && self.arrived_before_last_fetch()
                }
                (Occasion::Added, None) => false,
                // Another server adds headers, or counts the size in its own way.
                (_, Some(_)) => self.has_arrival_of(mail) && (has_its_size || self.has_id_and_date()),
                (_, None) => {
                    has_its_size && (self.head.arrived.is_none() || self.arrived_before_last_fetch())
                }
            }
        })
    }

    /// Whether [`Self::resemblance`] needs the body. A whole mailbox is not downloaded without a use for it.
    pub fn needs_body(&self) -> bool {
        self.saved.iter().any(|mail| self.occasion == Occasion::Added || mail.locator.body.is_some())
    }

    /// Says which saved mail this one probably is. `None` when it counts as a mail of its own.
    pub fn resemblance(&self, body: Option<&str>) -> Option<String> {
        if let Some(original) = self.saved.iter().find(|mail| self.is_edit_of(mail, body)) {
            return Some(format!("This looks like {}, saved again with changes", described(original)));
        }
        let (others, mut alike): (Vec<_>, Vec<_>) =
            self.saved.iter().copied().partition(|mail| mail.has_other_body(body));
        alike.retain(|mail| self.could_be(mail, !others.is_empty()));
        if let Some(original) = alike.iter().find(|mail| self.is_copy_of(mail)) {
            return Some(format!("This looks like a copy of {}, which is still there", described(original)));
        }
        let separate = alike.iter().filter(|mail| !mail.was_held_back()).count();
        if alike.iter().filter(|mail| mail.is_present).count() >= separate.max(1) {
            return None;
        }
        // Its sender is known to repeat itself, and nothing in the mail says when it was sent.
        let may_be_repeat = separate > 1 && !self.head.has_date && !self.head.has_received;
        let mut missing = alike.iter().filter(|mail| !mail.is_present);
        let original = match missing.clone().find(|mail| self.may_have_arrival_of(mail)) {
            None if may_be_repeat && self.occasion == Occasion::Added => None,
            found => found.or(missing.next_back()),
        }?;
        Some(format!("This looks like {}, in the mailbox again", described(original)))
    }

    /// Asked only of an item whose body is the same or unknown.
    fn could_be(&self, mail: &SavedMail, are_headers_reused: bool) -> bool {
        let has_its_size = mail.size == self.head.size;
        // The saved size is the one at first sight, which a migration may have changed since.
        let is_as_old = self.has_arrival_of(mail) && self.arrived_before_last_fetch();
        if is_as_old || has_its_size && self.may_have_arrival_of(mail) {
            return true;
        }
        match self.occasion {
            Occasion::Moved => true,
            Occasion::Renumbered => has_its_size || !self.head.is_anonymous(),
            Occasion::Added if self.head.is_anonymous() => false,
            Occasion::Added if mail.locator.body.is_some() => true,
            // Headers that were seen over another body prove nothing.
            Occasion::Added if are_headers_reused => false,
            Occasion::Added => has_its_size || self.has_arrival_of(mail) || self.has_id_and_date(),
        }
    }

    /// A mail program that removes an attachment saves the mail again, with its headers and its arrival time.
    fn is_edit_of(&self, mail: &SavedMail, body: Option<&str>) -> bool {
        let is_same_delivery =
            self.head.has_id && self.head.has_received && mail.fingerprint == self.head.fingerprint();
        is_same_delivery
            && mail.size != self.head.size
            && mail.has_other_body(body)
            && self.has_arrival_of(mail)
            && self.arrived_before_last_fetch()
    }

    fn is_copy_of(&self, mail: &SavedMail) -> bool {
        let is_same_delivery = self.head.has_received && mail.fingerprint == self.head.fingerprint();
        let is_as_old = self.occasion == Occasion::Added
            && !self.head.is_anonymous()
            && self.has_arrival_of(mail)
            && self.arrived_before_last_fetch();
        mail.is_present && mail.size == self.head.size && (is_same_delivery || is_as_old)
    }

    fn has_id_and_date(&self) -> bool {
        self.head.has_id && self.head.has_date
    }

    fn has_arrival_of(&self, mail: &SavedMail) -> bool {
        mail.locator.arrived.is_some() && mail.locator.arrived == self.head.arrived_second()
    }

    /// Also true for an item without an arrival time, if the mail is old enough to have been read.
    fn may_have_arrival_of(&self, mail: &SavedMail) -> bool {
        let times = self.head.arrived_second().zip(self.last_fetch);
        let is_old_enough = times.is_some_and(|(arrived, last_fetch)| arrived <= last_fetch.as_second());
        self.has_arrival_of(mail) || mail.locator.arrived.is_none() && is_old_enough
    }

    fn arrived_before_last_fetch(&self) -> bool {
        let times = self.head.arrived_second().zip(self.last_fetch);
        times.is_some_and(|(arrived, last_fetch)| arrived < last_fetch.as_second())
    }
}

/// Without the subject, since this sentence outlives retention. It names the zone, since the person may travel.
fn described(mail: &SavedMail) -> String {
    match mail.locator.arrived.and_then(|second| Timestamp::from_second(second).ok()) {
        Some(arrived) => {
            let arrived = arrived.to_zoned_datetime(TimeZone::system());
            format!("the mail with the same headers that arrived on {}", arrived.strftime("%F at %T %Z"))
        }
        None => "an earlier mail with the same headers".to_owned(),
    }
}
