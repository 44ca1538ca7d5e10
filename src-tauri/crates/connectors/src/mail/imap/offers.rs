//! Makes an offer of each mail: a new item, an old item's new locator, or an item that is held back.

use std::collections::BTreeMap;

use waybill_engine::{Content, Fault, Offer, Remark, Standing};

use super::download;
use super::head::{Head, body_digest};
use super::locator::Locator;
use super::recognition::{Evidence, Occasion};
use super::saved::HELD_BACK;
use super::sync::Pass;
use crate::mail::digest;
use crate::mail::message::{self, Mail};

/// The mail or why it cannot be read, and the digest of its body if that was downloaded.
type Download = (Result<Mail, String>, Option<String>);

impl Pass<'_> {
    /// Finds the mails that are surely old, before a new mail with the same headers can be taken for one.
    pub(super) async fn relocate_all(&mut self, heads: &BTreeMap<u32, Head>) -> Result<(), Fault> {
        self.load_saved(&heads.values().collect::<Vec<_>>()).await?;
        for (uid, head) in heads {
            self.relocate(*uid, head);
        }
        Ok(())
    }

    pub(super) async fn load_saved(&mut self, heads: &[&Head]) -> Result<(), Fault> {
        let numbering = self.imap.numbering(self.opened);
        self.saved.load(heads, self.fetch.known, &mut self.connection, &numbering).await
    }

    /// True if the mail is a saved item. That item gets this UID.
    pub(super) fn relocate(&mut self, uid: u32, head: &Head) -> bool {
        let (evidence, here) = (self.evidence(uid, head), self.locator(uid, head));
        if evidence.saved_as(&here.numbering, uid).is_some() {
            return true;
        }
        let Some(mail) = evidence.returned() else { return false };
        let (key, locator) = (mail.key.clone(), Locator { body: mail.locator.body.clone(), ..here });
        let standing = Standing::Quiet("This mail was seen before under another UID".to_owned());
        self.push(key, &locator, head, self.summary(head), standing);
        true
    }

    /// Adds an item for a mail that is not surely old. The inner error is the server's, about this mail.
    pub(super) async fn offer(&mut self, uid: u32, head: &Head) -> Result<Result<(), Fault>, Fault> {
        let (is_past, evidence) = (self.cursor.is_past(uid, head), self.evidence(uid, head));
        let may_fire = !is_past || self.fetch.backfill;
        let needs_body = may_fire && (evidence.needs_body() || evidence.resemblance(None).is_none());
        let (mail, body) = match needs_body {
            false => (None, None),
            true => match self.download(uid, head).await {
                Ok((mail, body)) => (Some(mail), body),
                Err(fault) => return Ok(Err(fault)),
            },
        };
        let resemblance = self.evidence(uid, head).resemblance(body.as_deref());
        let locator = Locator { body, ..self.locator(uid, head) };
        let key = self.unused_key(head, &locator, resemblance.is_some())?;
        let usual = if is_past { Standing::Past } else { Standing::New };
        let (content, standing) = match (resemblance, mail) {
            (Some(resemblance), _) => (self.summary(head), Standing::Quiet(resemblance)),
            (None, None) => (self.summary(head), usual),
            (None, Some(Err(cause))) => (self.summary(head), Standing::Unreadable(cause)),
            (None, Some(Ok(mail))) => {
                (mail.content, mail.quiet.map_or(usual, |why| Standing::Quiet(why.to_owned())))
            }
        };
        if is_past && head.arrived.is_none() {
            self.note_undated(uid);
        }
        self.push(key, &locator, head, content, standing);
        Ok(Ok(()))
    }

    fn evidence<'a>(&'a self, uid: u32, head: &'a Head) -> Evidence<'a> {
        Evidence {
            head,
            saved: self.saved.like(head),
            occasion: self.cursor.occasion(uid),
            last_fetch: self.cursor.last_fetch(uid, &self.fetch),
        }
    }

    fn locator(&self, uid: u32, head: &Head) -> Locator {
        Locator {
            numbering: self.imap.numbering(self.opened),
            uid,
            arrived: head.arrived_second(),
            body: None,
        }
    }

    fn summary(&self, head: &Head) -> Content {
        message::summary(&head.headers, self.imap.verifier.as_deref())
    }

    async fn download(&mut self, uid: u32, head: &Head) -> Result<Download, Fault> {
        let verifier = self.imap.verifier.clone();
        let parse = move |raw: Vec<u8>| {
            let digest = body_digest(&raw);
            Ok((message::read(raw, verifier.as_deref()), Some(digest)))
        };
        let parsed = download(&mut self.connection, uid, head.size, parse).await?;
        self.downloaded += head.size;
        Ok(parsed.unwrap_or_else(|cause| (Err(cause), None)))
    }

    /// A mail like an earlier one gets an ending that is made of its UID, so that reading it again into
    /// a replaced store gives the same key.
    fn unused_key(&self, head: &Head, locator: &Locator, is_held_back: bool) -> Result<String, Fault> {
        let (first, saved) = (head.key(), self.saved.like(head));
        let is_used = |key: &str| match saved.iter().any(|mail| mail.key == key) {
            true => Ok(true),
            false => self.fetch.known.contains(key),
        };
        if !is_held_back && !is_used(&first)? {
            return Ok(first);
        }
        let mut ending = format!("{}:{}", locator.numbering, locator.uid);
        loop {
            ending = digest([&first, &ending]);
            let key = format!("{first}{}{ending}", if is_held_back { HELD_BACK } else { "/" });
            if !is_used(&key)? {
                return Ok(key);
            }
        }
    }

    fn push(&mut self, key: String, locator: &Locator, head: &Head, content: Content, standing: Standing) {
        self.saved.put(&key, locator);
        self.batch.offers.push(Offer {
            locator: Some(locator.to_string()),
            aliases: vec![head.fingerprint().to_owned()],
            standing,
            ..Offer::new(key, content)
        });
    }

    /// After a reset in the first sync, only its arrival time could show that a mail is new.
    fn note_undated(&mut self, uid: u32) {
        let was_reset = self.cursor.occasion(uid) == Occasion::Renumbered
            && self.cursor.last_fetch(uid, &self.fetch).is_some();
        let gap = Remark::Gap(format!(
            "The server gives no readable arrival times, so mail that came as {} was reset may have run no rule.",
            self.imap.mailbox
        ));
        if was_reset && !self.batch.remarks.contains(&gap) {
            self.batch.remarks.push(gap);
        }
    }
}
