//! Opening a mailbox and reading from it. Nothing here changes a flag.

use std::collections::BTreeMap;

use imap_proto::{AttributeValue, MailboxDatum, Response, ResponseCode};
use jiff::Timestamp;
use waybill_engine::Fault;

use super::connection::{Connection, End, quoted};
use super::head::Head;
use super::search::EVERY_UID;
use crate::mail::message;

/// How many mails' headers are asked for at once.
pub const PAGE: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Read,
    Write,
}

#[derive(Debug, Clone, Copy)]
pub struct Opened {
    pub validity: u32,
    /// Above every UID in the mailbox.
    pub next: u32,
    /// The server gave no UIDNEXT, so `next` falls when the newest mail is removed.
    pub is_next_a_guess: bool,
    pub count: u32,
}

impl Connection {
    pub async fn open_mailbox(&mut self, name: &str, mode: Mode) -> Result<Opened, Fault> {
        let verb = if mode == Mode::Write { "SELECT" } else { "EXAMINE" };
        let reply = self.run(&format!("{verb} {}", mailbox_argument(name))).await?;
        let host = &self.wire.host;
        if reply.end == End::No {
            let remedy = "Create it, or correct its name. A folder inside another is written like \
                          Archive/2026, on some servers INBOX.Archive.2026.";
            let missing = Fault::setup(format!("{host} cannot open the mailbox {name}"), remedy);
            return Err(reply.passing_fault(host).unwrap_or(missing.with_detail(&reply.words)));
        }
        let (mut validity, mut next) = (None, None);
        for code in reply.codes() {
            match code {
                ResponseCode::UidValidity(number) => validity = Some(*number),
                ResponseCode::UidNext(number) => next = Some(*number),
                _ => {}
            }
        }
        let (End::Ok, Some(validity)) = (reply.end, validity) else {
            return Err(reply.passing_fault(host).unwrap_or_else(|| self.failed(&reply.words)));
        };
        let count = reply.untagged.iter().rev().find_map(|response| match response {
            Response::MailboxData(MailboxDatum::Exists(count)) => Some(*count),
            _ => None,
        });
        let is_next_a_guess = next.is_none();
        let next = match next {
            Some(next) => next,
            None => self.search(EVERY_UID, "ALL").await?.last().map_or(1, |last| last.saturating_add(1)),
        };
        Ok(Opened { validity, next, is_next_a_guess, count: count.unwrap_or_default() })
    }

    /// Leaves out the mails that the server passed over.
    pub async fn heads(&mut self, uids: &[u32]) -> Result<BTreeMap<u32, Head>, Fault> {
        let items = format!("RFC822.SIZE INTERNALDATE BODY.PEEK[HEADER.FIELDS ({})]<0.32768>", message::HEAD);
        let head = |(uid, fetched): (u32, Fetched)| {
            Some((uid, Head::new(fetched.bytes?, fetched.size?, fetched.arrived)))
        };
        Ok(self.fetch(uids, &items).await?.into_iter().filter_map(head).collect())
    }

    pub async fn head(&mut self, uid: u32) -> Result<Head, Fault> {
        self.heads(&[uid]).await?.remove(&uid).ok_or_else(|| self.failed("no headers came"))
    }

    pub async fn body(&mut self, uid: u32) -> Result<Vec<u8>, Fault> {
        let bytes = self.fetch(&[uid], "BODY.PEEK[]").await?.remove(&uid).and_then(|fetched| fetched.bytes);
        let large_body = self.take_large_body();
        let bytes = bytes.and_then(|bytes| if bytes.is_empty() { large_body } else { Some(bytes) });
        bytes.ok_or_else(|| self.failed("no content came"))
    }

    async fn fetch(&mut self, uids: &[u32], items: &str) -> Result<BTreeMap<u32, Fetched>, Fault> {
        let (mut responses, mut unasked) = (Vec::new(), uids.chunks(PAGE).collect::<Vec<_>>());
        while let Some(part) = unasked.pop() {
            match self.demand_whole(&format!("UID FETCH {} (UID {items})", uid_set(part))).await? {
                Some(reply) => responses.extend(reply.untagged),
                None => unasked.extend(self.halves(part)?),
            }
        }
        let mut mails = BTreeMap::<u32, Fetched>::new();
        for response in responses {
            let Response::Fetch(_, attributes) = response else { continue };
            let uid = attributes.iter().find_map(|attribute| match attribute {
                AttributeValue::Uid(uid) => Some(*uid),
                _ => None,
            });
            // News of a flag comes as a response of its own, before or after the one asked for.
            if let Some(uid) = uid {
                mails.entry(uid).or_default().add(attributes);
            }
        }
        Ok(mails)
    }
}

#[derive(Default)]
struct Fetched {
    bytes: Option<Vec<u8>>,
    size: Option<usize>,
    arrived: Option<Timestamp>,
}

impl Fetched {
    fn add(&mut self, attributes: Vec<AttributeValue>) {
        for attribute in attributes {
            match attribute {
                AttributeValue::BodySection { data, .. } => self.bytes = data.map(Into::into),
                AttributeValue::Rfc822Size(size) => self.size = Some(size as usize),
                AttributeValue::InternalDate(date) => {
                    self.arrived = Timestamp::strptime("%d-%b-%Y %H:%M:%S %z", date.trim()).ok();
                }
                _ => {}
            }
        }
    }
}

pub fn mailbox_argument(name: &str) -> String {
    quoted(&utf7_imap::encode_utf7_imap(name.to_owned()))
}

/// Such as `1:4,9`.
pub fn uid_set(uids: &[u32]) -> String {
    let runs = uids.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(|run| match run {
        [first, .., last] => format!("{first}:{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}
