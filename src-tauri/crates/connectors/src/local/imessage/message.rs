//! One received message.

use jiff::Timestamp;
use serde_json::{Map, Value};
use waybill_engine::{Attachment, Content};

use crate::saved::digest;

pub const FIELDS: &[&str] = &["guid", "service", "chat", "chat_name", "group"];

/// Seconds from 1970 to 2001, where Apple's dates begin.
const APPLE_EPOCH: i128 = 978_307_200;
const NANOSECONDS: i128 = 1_000_000_000;

pub struct Message {
    pub row: i64,
    pub guid: String,
    pub sender: Option<String>,
    pub subject: Option<String>,
    /// The error says why `attributedBody` cannot be read.
    pub text: Result<Option<String>, &'static str>,
    pub time: Option<Timestamp>,
    pub service: Option<String>,
    pub edited: bool,
    /// Marked as retracted, or lying in Recently Deleted.
    pub withdrawn: bool,
    pub chat: Option<Chat>,
    pub attachments: Vec<Attachment>,
    /// Where each attachment is, as Messages wrote it. `None` until it has been downloaded.
    pub file_paths: Vec<Option<String>>,
}

pub struct Chat {
    pub guid: String,
    pub name: Option<String>,
}

/// Older versions of macOS count seconds, and newer ones nanoseconds.
pub fn time(date: i64) -> Option<Timestamp> {
    let nanoseconds = i128::from(date) * if date < 1_000_000_000_000 { NANOSECONDS } else { 1 };
    (date > 0).then(|| Timestamp::from_nanosecond(APPLE_EPOCH * NANOSECONDS + nanoseconds).ok())?
}

/// The iPhone's SMS filter writes its category after the sender, as in `+12025550100(smsft_fi)`.
fn without_category(handle: &str) -> &str {
    match handle.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
        Some((sender, category)) if category.starts_with("smsf") || category == "filtered" => sender,
        _ => handle,
    }
}

impl Message {
    /// Deleted or unsent. On recent systems an unsend is only an edit that leaves nothing.
    pub fn is_gone(&self) -> bool {
        let blank =
            |text: &Option<String>| text.as_deref().unwrap_or_default().trim_matches('\u{fffc}').is_empty();
        self.withdrawn || (self.edited && self.text.as_ref().is_ok_and(blank) && self.attachments.is_empty())
    }

    /// Stays the same when iCloud brings the message back under a new guid.
    pub fn likeness(&self) -> Option<String> {
        let text = self.text.as_ref().ok()?.as_deref()?;
        let chat = self.chat.as_ref().and_then(|chat| chat.guid.rsplit(';').next()).unwrap_or_default();
        Some(digest(&[chat, self.sender.as_deref()?, &self.time?.to_string(), text]))
    }

    pub fn into_content(self) -> Content {
        let group = self.chat.as_ref().is_some_and(|chat| chat.guid.contains(";+;"));
        let (chat, chat_name) = self.chat.map(|chat| (chat.guid, chat.name)).unzip();
        let named = [
            ("guid", Some(self.guid)),
            ("service", self.service),
            ("chat", chat),
            ("chat_name", chat_name.flatten()),
        ];
        let mut fields: Map<_, _> = named
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), Value::from(value?))))
            .collect();
        fields.insert("group".to_owned(), group.into());
        Content {
            sender: self.sender.as_deref().map(|handle| without_category(handle).to_owned()),
            title: self.subject,
            text: self.text.unwrap_or_default(),
            url: None,
            time: self.time,
            attachments: self.attachments,
            fields,
        }
    }
}
