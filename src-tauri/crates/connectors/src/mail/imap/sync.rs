//! One fetch: the next page of a mailbox, then another try at the mails that are owed.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use jiff::SignedDuration;
use tokio::time::Instant;
use waybill_engine::{Batch, Fault, FaultKind, Fetch, Offer, Remark, Standing, Warning};

use super::Imap;
use super::commands::{Head, Mode, Opened, PAGE};
use super::connection::Connection;
use super::cursor::Cursor;
use crate::mail::{digest, message};

const BATCH_BYTES: usize = 4 << 20;
const BATCH_TIME: Duration = Duration::from_secs(15);
const ASK_AGAIN: SignedDuration = SignedDuration::from_secs(30);

struct Pass<'a> {
    imap: &'a Imap,
    fetch: Fetch<'a>,
    connection: Connection,
    opened: Opened,
    cursor: Cursor,
    batch: Batch,
    /// The keys in the batch, which the engine does not know yet.
    keys: HashSet<String>,
    downloaded: usize,
    last_failure: Option<Fault>,
}

pub async fn sync(imap: &Imap, fetch: Fetch<'_>) -> Result<Batch, Fault> {
    let mut connection = imap.connection(&imap.watcher).await?;
    let opened = connection.open_mailbox(&imap.mailbox, Mode::Read).await?;
    let (cursor, remark) = Cursor::resume(imap, &fetch, opened)?;
    let owed_before = cursor.owed.iter().copied().collect::<Vec<_>>();
    let mut pass = Pass {
        imap,
        fetch,
        connection,
        opened,
        cursor,
        batch: Batch { remarks: remark.into_iter().collect(), ..Batch::default() },
        keys: HashSet::new(),
        downloaded: 0,
        last_failure: None,
    };
    pass.read_page().await?;
    if !pass.batch.more {
        pass.settle_owed(&owed_before).await?;
    }
    Ok(pass.finish())
}

impl Pass<'_> {
    async fn read_page(&mut self) -> Result<(), Fault> {
        let unread = self.cursor.next..self.opened.next;
        if unread.is_empty() || self.cursor.is_stalled() {
            return Ok(());
        }
        let mut uids = self.connection.search(&format!("UID {}:*", unread.start)).await?;
        // `n:*` matches the last mail even when its UID is below n.
        uids.retain(|uid| unread.contains(uid));
        let page = &uids[..uids.len().min(PAGE)];
        let mut heads = BTreeMap::new();
        if !page.is_empty() {
            // One bad mail can fail the whole request. Each is then asked for alone, which finds it.
            heads = self.connection.heads(page).await.unwrap_or_default();
        }

        let (started, mut left) = (Instant::now(), uids.len());
        for &uid in page {
            self.take(uid, heads.remove(&uid)).await?;
            left -= 1;
            if self.is_full(started) || self.cursor.is_stalled() {
                break;
            }
        }
        self.cursor.next = uids.get(uids.len() - left).copied().unwrap_or(unread.end);
        self.batch.more = left > 0;
        let total = uids.len().max(self.opened.count as usize);
        self.batch.progress =
            self.batch.more.then(|| format!("{} of {} messages", grouped(total - left), grouped(total)));
        Ok(())
    }

    async fn settle_owed(&mut self, owed_before: &[u32]) -> Result<(), Fault> {
        if self.cursor.owed.is_empty() {
            return Ok(());
        }
        self.mend_connection().await?;
        let present = self.connection.among(self.cursor.owed.make_contiguous(), "ALL").await?;
        self.cursor.owed.retain(|uid| present.contains(uid));

        let started = Instant::now();
        for uid in owed_before {
            if !present.contains(uid) {
                let mailbox = &self.imap.mailbox;
                let gap = format!("A mail (UID {uid}) left {mailbox} before the server would hand it over.");
                self.batch.remarks.push(Remark::Gap(gap));
            } else if !self.is_full(started) {
                // Failing again puts it last, so that one that hangs cannot starve the others.
                self.cursor.owed.retain(|owed| owed != uid);
                self.take(*uid, None).await?;
            }
        }
        Ok(())
    }

    fn is_full(&self, started: Instant) -> bool {
        self.downloaded >= BATCH_BYTES || started.elapsed() >= BATCH_TIME
    }

    /// Offers a mail, or records it as owed. Fails only for what is no fault of this mail.
    async fn take(&mut self, uid: u32, head: Option<Head>) -> Result<(), Fault> {
        self.mend_connection().await?;
        let head = match head {
            Some(head) => Ok(head),
            None => self.connection.head(uid).await,
        };
        let offer = match head {
            Ok(head) => match self.identify(uid, &head)? {
                Some(offer) => self.fill(uid, &head, offer).await,
                None => return Ok(()),
            },
            Err(fault) => Err(fault),
        };
        match offer {
            Ok(offer) => {
                self.keys.insert(offer.key.clone());
                self.batch.offers.push(offer);
            }
            Err(fault) => {
                self.cursor.owed.push_back(uid);
                self.last_failure = Some(fault);
            }
        }
        Ok(())
    }

    /// Gives the mail its key and standing. `None` when it is saved already, under this very UID.
    fn identify(&mut self, uid: u32, head: &Head) -> Result<Option<Offer>, Fault> {
        let known = self.fetch.known;
        let (mut key, locator) = (head.key(), self.imap.locator(self.opened, uid));
        let sighting = digest([&key, &locator]);
        if known.contains(&sighting)? {
            return Ok(None);
        }
        let (renumbered, seen) = (self.cursor.is_renumbered(uid), known.contains(&key)?);
        let standing = if renumbered && seen {
            // Only its locator changes, so its body is not needed.
            Standing::Quiet("This mail was seen before the mailbox was reset".to_owned())
        } else if self.cursor.is_past(uid, head) {
            Standing::Past
        } else if renumbered
            && !self.cursor.arrived_since_renumbering(head)
            && known.contains(&head.fingerprint)?
        {
            Standing::Quiet("A mail with these headers was seen before the mailbox was reset".to_owned())
        } else {
            Standing::New
        };
        if renumbered && !seen && head.arrived.is_none() && standing != Standing::New {
            self.note_undated();
        }
        if self.keys.contains(&key) && !seen || seen && !renumbered {
            // Two UIDs are two mails, however alike.
            key = format!("{key}/{sighting}");
        }
        Ok(Some(Offer {
            locator: Some(locator),
            aliases: vec![sighting, head.fingerprint.clone()],
            standing,
            ..Offer::new(key, message::summary(&head.headers, self.imap.verifier.as_deref()))
        }))
    }

    /// Only its arrival time could show that such a mail is new.
    fn note_undated(&mut self) {
        let gap = Remark::Gap(format!(
            "The server gives no readable arrival times, so mail that came as {} was reset may not have fired.",
            self.imap.mailbox
        ));
        if !self.batch.remarks.contains(&gap) {
            self.batch.remarks.push(gap);
        }
    }

    /// Adds the whole content, if the mail is going to fire.
    async fn fill(&mut self, uid: u32, head: &Head, mut offer: Offer) -> Result<Offer, Fault> {
        if offer.standing == Standing::New || offer.standing == Standing::Past && self.fetch.backfill {
            match self.imap.read(&mut self.connection, uid, head.size).await? {
                Ok(mail) => {
                    offer.content = mail.content;
                    offer.standing = mail.quiet.map_or(offer.standing, |why| Standing::Quiet(why.to_owned()));
                }
                Err(cause) => offer.standing = Standing::Unreadable(cause),
            }
            self.downloaded += head.size;
        }
        Ok(offer)
    }

    /// Some servers hang up when they cannot read a mail.
    async fn mend_connection(&mut self) -> Result<(), Fault> {
        if self.connection.is_interrupted() {
            self.connection = self.imap.connect().await?;
            let opened = self.connection.open_mailbox(&self.imap.mailbox, Mode::Read).await?;
            if opened.validity != self.opened.validity {
                return Err(Fault::passing("The server reset the mailbox while it was being read"));
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Batch {
        if !self.cursor.owed.is_empty() {
            self.batch.next_check = Some(self.fetch.now + ASK_AGAIN);
            self.batch.warnings.push(self.warning());
        }
        self.imap.watcher.keep(self.connection);
        Batch { cursor: self.cursor.to_json(), ..self.batch }
    }

    fn warning(&self) -> Warning {
        let cause =
            format!("{} does not hand over every mail in {}", self.imap.server.host, self.imap.mailbox);
        let remedy = "Waybill keeps asking. If a mail is damaged, move it out of the mailbox.";
        let uids: Vec<_> = self.cursor.owed.iter().take(10).map(u32::to_string).collect();
        let words = self.last_failure.as_ref().map(|fault| format!(": {fault}")).unwrap_or_default();
        let fault = Fault::new(FaultKind::Passing, cause, remedy)
            .with_detail(format!("UID {}{words}", uids.join(", ")));
        let consequence = match self.cursor.owed.len() {
            _ if self.cursor.is_stalled() => "new mail is not read".to_owned(),
            1 => "1 mail is not read yet; the others are".to_owned(),
            count => format!("{count} mails are not read yet; the others are"),
        };
        Warning { fault, consequence }
    }
}

fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
