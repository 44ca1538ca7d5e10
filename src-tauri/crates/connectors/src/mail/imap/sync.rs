//! One fetch: the next page of a mailbox, then another try at the mails that are owed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use jiff::SignedDuration;
use tokio::time::Instant;
use waybill_engine::{Batch, Fault, FaultKind, Fetch, Remark, Warning};

use super::Imap;
use super::commands::{Mode, Opened, PAGE};
use super::connection::Connection;
use super::cursor::Cursor;
use super::head::Head;
use super::saved::Saved;
use super::survey::Survey;

const BATCH_BYTES: usize = 4 << 20;
const BATCH_TIME: Duration = Duration::from_secs(15);
const ASK_AGAIN: SignedDuration = SignedDuration::from_secs(30);

pub(super) struct Pass<'a> {
    pub imap: &'a Imap,
    pub fetch: Fetch<'a>,
    pub connection: Connection,
    pub opened: Opened,
    pub cursor: Cursor,
    pub batch: Batch,
    pub saved: Saved,
    /// In bytes.
    pub downloaded: usize,
    last_failure: Option<Fault>,
}

/// The next mails of a range of UIDs.
struct Page {
    /// May hold more than one batch takes.
    uids: Vec<u32>,
    /// `uids` has all mails below this UID.
    end: u32,
    /// Of the first [`PAGE`] mails, as far as the server handed them over.
    heads: BTreeMap<u32, Head>,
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
        saved: Saved::default(),
        downloaded: 0,
        last_failure: None,
    };
    if let Some(survey) = pass.cursor.survey.take() {
        pass.survey_page(survey).await?;
    } else {
        pass.read_page().await?;
    }
    if !pass.batch.more {
        pass.cursor.end_pages();
        pass.settle_owed(&owed_before).await?;
    }
    Ok(pass.finish())
}

impl Pass<'_> {
    async fn survey_page(&mut self, mut survey: Survey) -> Result<(), Fault> {
        let range = self.cursor.unsurveyed(&survey);
        let Page { uids, end, mut heads } = self.page(range.clone()).await?;
        let (started, mut counted) = (Instant::now(), 0);
        for &uid in uids.iter().take(PAGE) {
            // A mail that is not handed over counts for neither side, and becomes owed when it is read.
            if let Ok(head) = self.head(uid, heads.remove(&uid)).await? {
                let last_fetch =
                    self.cursor.last_fetch(uid, &self.fetch).unwrap_or(self.fetch.now).as_second();
                survey.count(&head, self.fetch.known, last_fetch, self.cursor.was_read_before_move(uid))?;
            }
            counted += 1;
            if self.is_full(started) {
                break;
            }
        }
        survey.next = uids.get(counted).copied().unwrap_or(end);
        let (done, total) = (grouped(survey.seen + survey.unseen), grouped(self.opened.count as usize));
        self.batch.progress = Some(format!("{done} of {total} messages compared"));
        self.batch.more = true;
        if survey.next < range.end {
            self.cursor.survey = Some(survey);
        } else {
            self.batch.remarks.extend(self.cursor.conclude(&survey, self.imap, self.opened));
        }
        Ok(())
    }

    async fn read_page(&mut self) -> Result<(), Fault> {
        let unread = self.cursor.next..self.opened.next;
        if unread.is_empty() || self.cursor.is_stalled() {
            return Ok(());
        }
        let Page { uids, end, mut heads } = self.page(unread.clone()).await?;
        self.relocate_all(&heads).await?;
        let (started, mut taken) = (Instant::now(), 0);
        for &uid in uids.iter().take(PAGE) {
            self.take(uid, heads.remove(&uid)).await?;
            taken += 1;
            if self.is_full(started) || self.cursor.is_stalled() {
                break;
            }
        }
        self.cursor.next = uids.get(taken).copied().unwrap_or(end);
        self.cursor.paged += taken;
        self.batch.more = self.cursor.next < unread.end;

        let (done, count) = (self.cursor.paged, self.opened.count as usize);
        let found = done + uids.len() - taken;
        let total = if end == unread.end { found } else { found.max(count) };
        self.batch.progress =
            self.batch.more.then(|| format!("{} of {} messages", grouped(done), grouped(total)));
        Ok(())
    }

    async fn page(&mut self, range: Range<u32>) -> Result<Page, Fault> {
        let (uids, end) = self.connection.search_lowest(range, "ALL", PAGE).await?;
        // One bad mail can fail the whole request. Each is then asked for alone, which finds it.
        let heads = self.connection.heads(&uids[..uids.len().min(PAGE)]).await.unwrap_or_default();
        Ok(Page { uids, end, heads })
    }

    async fn settle_owed(&mut self, owed_before: &[u32]) -> Result<(), Fault> {
        if self.cursor.owed.is_empty() {
            return Ok(());
        }
        self.reconnect_if_broken().await?;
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
        let is_loaded = head.is_some();
        let offered = match self.head(uid, head).await? {
            Ok(head) => {
                if !is_loaded {
                    self.load_saved(&[&head]).await?;
                }
                self.reconnect_if_broken().await?;
                if self.relocate(uid, &head) { Ok(()) } else { self.offer(uid, &head).await? }
            }
            Err(fault) => Err(fault),
        };
        if let Err(fault) = offered {
            self.cursor.owed.push_back(uid);
            self.last_failure = Some(fault);
        }
        Ok(())
    }

    /// Asks for the head unless it came with its page. The inner error concerns this mail alone.
    async fn head(&mut self, uid: u32, head: Option<Head>) -> Result<Result<Head, Fault>, Fault> {
        if let Some(head) = head {
            return Ok(Ok(head));
        }
        self.reconnect_if_broken().await?;
        Ok(self.connection.head(uid).await)
    }

    /// Some servers hang up when they cannot read a mail.
    async fn reconnect_if_broken(&mut self) -> Result<(), Fault> {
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
