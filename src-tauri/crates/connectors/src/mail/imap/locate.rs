//! Finding a saved item's mail again, under its UID or under another.

use waybill_engine::{Fault, ItemRef};

use super::commands::{Opened, PAGE};
use super::connection::Connection;
use super::head::{Head, body_digest};
use super::saved::SavedMail;
use super::search::EVERY_UID;
use super::{Imap, download};
use crate::mail::digest;

impl Imap {
    /// Names what a UID is only valid under.
    pub(super) fn numbering(&self, opened: Opened) -> String {
        digest([self.identity(), opened.validity.to_string()])
    }

    /// Each item's UID in the open mailbox, if its mail is there and meets the search criteria.
    pub(super) async fn locate(
        &self,
        connection: &mut Connection,
        opened: Opened,
        items: &[ItemRef],
        criteria: &str,
    ) -> Result<Vec<Option<u32>>, Fault> {
        let numbering = self.numbering(opened);
        let mut wanted: Vec<_> = items.iter().map(|item| Wanted::new(item, Some(&numbering))).collect();
        let last_uids: Vec<_> = wanted.iter().flatten().filter_map(|each| each.last_uid).collect();
        let present = connection.among(&last_uids, criteria).await?;
        // A mail whose headers the server does not hand over is still there.
        let heads = connection.heads(&present).await.unwrap_or_default();
        for each in wanted.iter_mut().flatten() {
            let Some(uid) = each.last_uid.filter(|uid| present.binary_search(uid).is_ok()) else { continue };
            if heads.get(&uid).is_none_or(|head| head.fingerprints.contains(&each.mail.fingerprint)) {
                each.found = Some(uid);
            } else {
                // The server was restored, or is another one with the same UIDVALIDITY.
                each.last_uid = None;
            }
        }
        let missing = wanted.iter().flatten().filter(|each| each.found.is_none());
        if let Some(lowest) = missing.map(Wanted::lowest_uid).min() {
            let uids = connection.search(lowest..EVERY_UID.end, criteria).await?;
            find(connection, &uids, wanted.iter_mut().flatten().collect()).await?;
        }
        Ok(wanted.into_iter().map(|each| each?.found).collect())
    }
}

/// Looks for an item's mail among these UIDs of any mailbox.
pub async fn by_content(
    connection: &mut Connection,
    uids: &[u32],
    item: &ItemRef,
) -> Result<Option<u32>, Fault> {
    let Some(mut wanted) = Wanted::new(item, None) else { return Ok(None) };
    find(connection, uids, vec![&mut wanted]).await?;
    Ok(wanted.found)
}

struct Wanted {
    mail: SavedMail,
    /// Its last UID, if that belongs to the open mailbox.
    last_uid: Option<u32>,
    found: Option<u32>,
}

impl Wanted {
    fn new(item: &ItemRef, numbering: Option<&str>) -> Option<Self> {
        let mail = SavedMail::new(item.clone())?;
        let last_uid = numbering.and_then(|numbering| mail.locator.uid_in(numbering));
        Some(Self { mail, last_uid, found: None })
    }

    /// A mail that returns gets a higher UID than it had.
    fn lowest_uid(&self) -> u32 {
        self.last_uid.map_or(EVERY_UID.start, |uid| uid.saturating_add(1))
    }

    fn has_arrival_of(&self, head: &Head) -> bool {
        self.mail.locator.arrived.is_none_or(|arrived| Some(arrived) == head.arrived_second())
    }

    async fn is(&self, uid: u32, head: &Head, connection: &mut Connection) -> Result<bool, Fault> {
        let may_be_repeat = head.is_anonymous() && self.last_uid.is_some() && !self.has_arrival_of(head);
        if uid < self.lowest_uid() || may_be_repeat || !head.fingerprints.contains(&self.mail.fingerprint) {
            return Ok(false);
        }
        let Some(body) = &self.mail.locator.body else {
            return Ok(
                head.size == self.mail.size || head.has_id && (head.has_date || self.last_uid.is_none())
            );
        };
        if head.has_received && head.has_id && self.has_arrival_of(head) {
            return Ok(true);
        }
        // Headers can be reused, and a job must not take another mail's files.
        let digest = download(connection, uid, head.size, |raw| Ok(body_digest(&raw))).await?;
        Ok(digest.as_ref() == Ok(body))
    }
}

/// Looks through the mails, newest first, until all are found. One with the saved arrival time is preferred.
async fn find(connection: &mut Connection, uids: &[u32], mut wanted: Vec<&mut Wanted>) -> Result<(), Fault> {
    wanted.retain(|each| each.found.is_none());
    for page in uids.rchunks(PAGE) {
        let heads = connection.heads(page).await?;
        for each in &mut wanted {
            let is_alike = |(_, head): &(&u32, &Head)| head.fingerprints.contains(&each.mail.fingerprint);
            let mut alike: Vec<_> = heads.iter().rev().filter(is_alike).collect();
            alike.sort_by_key(|(_, head)| (!each.has_arrival_of(head), head.size != each.mail.size));
            for (uid, head) in alike {
                if each.is(*uid, head, connection).await? {
                    each.found = Some(*uid);
                    break;
                }
            }
        }
        wanted.retain(|each| each.found.is_none());
        if wanted.is_empty() {
            break;
        }
    }
    Ok(())
}
