//! How far a mailbox has been read, and what to do when its UIDs can no longer be trusted.

use std::collections::VecDeque;
use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use waybill_engine::{Fault, Fetch, Remark};

use super::commands::Opened;
use super::head::Head;
use super::recognition::Occasion;
use super::survey::{News, Survey};
use super::{Imap, unusual_port};

/// A lower UIDVALIDITY is a count, which many mailboxes share. A higher one is a time or a random number.
const LOWEST_DISTINCT_VALIDITY: u32 = 1 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Cursor {
    host: String,
    port: Option<u16>,
    /// The user and the mailbox.
    mailbox: String,
    validity: u32,
    /// Every UID below this is read or owed.
    pub next: u32,
    /// UIDs that the server did not hand over, in the order in which to ask again.
    pub owed: VecDeque<u32>,
    /// How many mails the earlier pages of a long sync held.
    #[serde(default)]
    pub paged: usize,
    start: Start,
    /// The cursor of the place that the source was pointed away from, until this one is read to its end.
    left: Option<Box<Cursor>>,
    /// Set until the new place is counted. Nothing is offered before that.
    pub survey: Option<Survey>,
}

/// What the mailbox held when reading began under this UIDVALIDITY.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Start {
    below: u32,
    /// The first sync had not finished.
    first_sync: bool,
    /// When the first sync began.
    began: Option<Timestamp>,
    /// Set after a renumbering or a move: all that had arrived by then was read before it.
    renumbered: Option<Timestamp>,
    #[serde(default)]
    moved: bool,
    /// After a move, which unseen mail fires. Without it, none does.
    news: Option<News>,
}

impl Cursor {
    pub fn parse(stored: Option<&str>) -> Result<Option<Self>, Fault> {
        stored.map(serde_json::from_str).transpose().map_err(Fault::unreadable_cursor)
    }

    pub fn resume(imap: &Imap, fetch: &Fetch, opened: Opened) -> Result<(Self, Option<Remark>), Fault> {
        let Some(mut old) = Self::parse(fetch.cursor)? else {
            let start = Start { first_sync: true, began: Some(fetch.now), ..Start::default() };
            return Ok((Self::new(imap, opened, start), None));
        };
        let last_fetch = Some(old.read_until(fetch));
        if !(old.is_at(imap) && old.fits(opened)) {
            // A move that is cut short by another starts again from the place that was read whole.
            old = old.left.take().map_or(old, |left| *left);
        }
        if !old.is_at(imap) {
            let start = Start { moved: true, renumbered: last_fetch, ..Start::default() };
            let survey = Some(Survey::default());
            return Ok((Self { left: Some(Box::new(old)), survey, ..Self::new(imap, opened, start) }, None));
        }
        if old.fits(opened) {
            return Ok((old.continued_at(imap), None));
        }
        let first_sync = old.start.first_sync && old.is_starting();
        let start = Start { first_sync, renumbered: last_fetch, ..Start::default() };
        let note = format!(
            "The server reset {} (UIDVALIDITY {} is now {}). Its mail is matched by content, \
             and only what was not seen before reaches the rules.",
            imap.mailbox, old.validity, opened.validity
        );
        Ok((Self::new(imap, opened, start), Some(Remark::Note(note))))
    }

    fn new(imap: &Imap, opened: Opened, start: Start) -> Self {
        Self {
            host: imap.server.host.clone(),
            port: Some(imap.server.port),
            mailbox: imap.identity(),
            validity: opened.validity,
            next: 1,
            owed: VecDeque::new(),
            paged: 0,
            start: Start { below: opened.next, ..start },
            left: None,
            survey: None,
        }
    }

    fn continued_at(self, imap: &Imap) -> Self {
        Self { host: imap.server.host.clone(), port: Some(imap.server.port), ..self }
    }

    fn is_at(&self, imap: &Imap) -> bool {
        let has_port = self.port.is_none_or(|port| unusual_port(port) == unusual_port(imap.server.port));
        has_port && self.host == imap.server.host && self.mailbox == imap.identity()
    }

    /// A server that was restored from a backup may keep its UIDVALIDITY and count UIDs again.
    fn fits(&self, opened: Opened) -> bool {
        self.validity == opened.validity && (self.next <= opened.next || opened.is_next_a_guess)
    }

    /// Some of what was there at the start is still unread.
    fn is_starting(&self) -> bool {
        self.owed.iter().copied().fold(self.next, u32::min) < self.start.below
    }

    /// All that had arrived by this time was read. A fetch of an early page says nothing of later mail.
    fn read_until(&self, fetch: &Fetch) -> Timestamp {
        let start = self.start.renumbered.or(self.start.began).filter(|_| self.is_starting());
        start.or(fetch.last_success).unwrap_or(fetch.now)
    }

    pub fn unsurveyed(&self, survey: &Survey) -> Range<u32> {
        survey.next.max(1)..self.start.below
    }

    pub fn was_read_before_move(&self, uid: u32) -> bool {
        self.left.as_ref().is_some_and(|left| uid < left.next && !left.owed.contains(&uid))
    }

    /// Decides from a finished survey how the new place is read.
    pub fn conclude(&mut self, survey: &Survey, imap: &Imap, opened: Opened) -> Vec<Remark> {
        let Some(left) = self.left.as_deref() else { return Vec::new() };
        let has_same_uids = left.fits(opened) && !survey.has_other_uids;
        // Two servers can have the same UIDVALIDITY by chance, so the mail must not speak against it.
        if has_same_uids && left.mailbox == self.mailbox && (survey.seen > 0 || !survey.has_older_mail()) {
            *self = left.clone().continued_at(imap);
            return Vec::new();
        }
        if has_same_uids && left.next > 1 && left.validity >= LOWEST_DISTINCT_VALIDITY {
            self.start.news = Some(News::All);
        } else if survey.seen > 0 || has_same_uids {
            self.start.news = self.start.renumbered.map(|last| survey.news(last.as_second()));
        }
        let note = Remark::Note(format!(
            "The source was pointed at {} on {}. Of the mails there, {} were seen before and {} were not.",
            imap.mailbox, self.host, survey.seen, survey.unseen
        ));
        let gap = "The source's last mailbox held mail that its server did not hand over.";
        [note].into_iter().chain((!left.owed.is_empty()).then(|| Remark::Gap(gap.to_owned()))).collect()
    }

    /// Call it when the last page was read.
    pub fn end_pages(&mut self) {
        (self.paged, self.left) = (0, None);
    }

    /// With so many owed, the fault is the server's and not a mail's, and reading on only adds to them.
    pub fn is_stalled(&self) -> bool {
        self.owed.len() >= 200
    }

    pub fn is_behind(&self, opened: Opened) -> bool {
        !self.fits(opened) || self.next < opened.next
    }

    pub fn occasion(&self, uid: u32) -> Occasion {
        match self.start {
            Start { below, .. } if uid >= below => Occasion::Added,
            Start { moved: true, .. } => Occasion::Moved,
            Start { .. } => Occasion::Renumbered,
        }
    }

    /// The last fetch before this mail got its UID.
    pub fn last_fetch(&self, uid: u32, fetch: &Fetch) -> Option<Timestamp> {
        if uid < self.start.below { self.start.renumbered } else { fetch.last_success }
    }

    /// If it was not seen, the mail was there before the first sync, or before the source came here.
    pub fn is_past(&self, uid: u32, head: &Head) -> bool {
        let (arrived, start) = (head.arrived_second(), &self.start);
        match self.occasion(uid) {
            Occasion::Added => false,
            Occasion::Moved => start.news.is_none_or(|news| !news.includes(head)),
            Occasion::Renumbered => {
                let times = arrived.zip(start.renumbered);
                start.first_sync && times.is_none_or(|(at, last_fetch)| at < last_fetch.as_second())
            }
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::json!(self).to_string()
    }
}
