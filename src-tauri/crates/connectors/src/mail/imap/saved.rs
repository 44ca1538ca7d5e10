//! The saved items whose headers are those of the mails being read.

use std::collections::{HashMap, HashSet};

use waybill_engine::{Fault, ItemRef, Known};

use super::commands::PAGE;
use super::connection::Connection;
use super::head::{Head, parse_key};
use super::locator::Locator;

/// In the key of an item that was held back because it resembles another.
pub const HELD_BACK: &str = "/like-";

pub struct SavedMail {
    pub key: String,
    pub fingerprint: String,
    pub size: usize,
    pub locator: Locator,
    /// It is in the mailbox under its locator's UID.
    pub is_present: bool,
}

impl SavedMail {
    /// Not yet known to be present. `None` for an item that no `imap` source made.
    pub fn new(item: ItemRef) -> Option<Self> {
        let (fingerprint, size) = parse_key(&item.key)?;
        let (fingerprint, locator) = (fingerprint.to_owned(), Locator::parse(&item.locator?)?);
        Some(Self { key: item.key, fingerprint, size, locator, is_present: false })
    }

    /// False unless both digests are known.
    pub fn has_other_body(&self, digest: Option<&str>) -> bool {
        digest.zip(self.locator.body.as_deref()).is_some_and(|(this, saved)| this != saved)
    }

    pub fn was_held_back(&self) -> bool {
        self.key.contains(HELD_BACK)
    }
}

/// Lasts for one fetch, and also holds that fetch's own offers.
#[derive(Default)]
pub struct Saved {
    by_fingerprint: HashMap<String, Vec<SavedMail>>,
}

impl Saved {
    /// Reads the items that are like these mails, and finds out which of them are still in the mailbox.
    pub async fn load(
        &mut self,
        heads: &[&Head],
        known: &dyn Known,
        connection: &mut Connection,
        numbering: &str,
    ) -> Result<(), Fault> {
        let mut wanted = HashSet::new();
        for fingerprint in heads.iter().flat_map(|head| &head.fingerprints) {
            if !self.by_fingerprint.contains_key(fingerprint) && known.contains(fingerprint)? {
                wanted.insert(fingerprint.as_str());
            }
        }
        if wanted.is_empty() {
            return Ok(());
        }
        let mut mails = Vec::new();
        known.each_located(&mut |item| {
            if parse_key(&item.key).is_some_and(|(fingerprint, _)| wanted.contains(fingerprint)) {
                mails.extend(SavedMail::new(item));
            }
        })?;
        for page in mails.chunks_mut(PAGE) {
            note_presence(page, connection, numbering).await?;
        }
        for mail in mails {
            self.by_fingerprint.entry(mail.fingerprint.clone()).or_default().push(mail);
        }
        Ok(())
    }

    pub fn like<'a>(&'a self, head: &Head) -> Vec<&'a SavedMail> {
        head.fingerprints.iter().filter_map(|each| self.by_fingerprint.get(each)).flatten().collect()
    }

    /// Notes that an item, new or not, is in the mailbox.
    pub fn put(&mut self, key: &str, locator: &Locator) {
        let item = ItemRef { key: key.to_owned(), locator: Some(locator.to_string()) };
        if let Some(mail) = SavedMail::new(item) {
            let mails = self.by_fingerprint.entry(mail.fingerprint.clone()).or_default();
            mails.retain(|other| other.key != key);
            mails.push(SavedMail { is_present: true, ..mail });
        }
    }
}

async fn note_presence(
    mails: &mut [SavedMail],
    connection: &mut Connection,
    numbering: &str,
) -> Result<(), Fault> {
    let uids: Vec<_> = mails.iter().filter_map(|mail| mail.locator.uid_in(numbering)).collect();
    let present = connection.among(&uids, "UNDELETED").await?;
    // A restored server may have given the UID to another mail. If it does not tell, the UID is believed.
    let heads = connection.heads(&present).await.unwrap_or_default();
    for mail in mails {
        mail.is_present = mail.locator.uid_in(numbering).is_some_and(|uid| {
            let fits = |head: &Head| head.fingerprints.contains(&mail.fingerprint);
            present.binary_search(&uid).is_ok() && heads.get(&uid).is_none_or(fits)
        });
    }
    Ok(())
}
