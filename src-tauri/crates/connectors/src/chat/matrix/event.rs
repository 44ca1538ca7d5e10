//! A room's events. Other people write their content, so nothing in it is taken to have the right type.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use waybill_engine::{Attachment, Content, Offer, Standing};

pub const FIELDS: &[&str] = &["room", "event_id", "msgtype", "thread"];

/// Among an offer's fields on its way to the batch, if its sender typed its text. It is never saved.
pub const TYPED: &str = "typed";

/// In bytes, by the specification.
const LONGEST_ID: usize = 255;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    event_id: String,
    #[serde(rename = "type")]
    kind: String,
    sender: String,
    origin_server_ts: Value,
    state_key: Option<String>,
    content: Value,
    unsigned: Value,
}

impl Event {
    pub fn time(&self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.origin_server_ts.as_i64()?).ok()
    }

    pub fn shows_encryption(&self) -> bool {
        self.kind == "m.room.encrypted" || (self.kind == "m.room.encryption" && self.state_key.is_some())
    }

    /// A new display name is a `join` too, but follows another.
    pub fn is_join_of(&self, user: &str) -> bool {
        self.kind == "m.room.member"
            && self.state_key.as_deref() == Some(user)
            && self.content["membership"] == "join"
            && self.unsigned["prev_content"]["membership"] != "join"
    }

    pub fn is_redacted(&self) -> bool {
        self.unsigned["redacted_because"].is_object()
            || self.content.as_object().is_none_or(|all| all.is_empty())
    }

    /// `None` for the user's own messages, redacted ones, and events that are no messages.
    pub fn offer(&self, room: &str, user: &str, past: bool) -> Option<Offer> {
        let encrypted = self.kind == "m.room.encrypted";
        let is_message = encrypted || matches!(self.kind.as_str(), "m.room.message" | "m.sticker");
        if self.sender == user || self.is_redacted() || !is_message {
            return None;
        }
        let standing = if encrypted || !self.content["body"].is_string() {
            let cause = if encrypted { "The message is encrypted" } else { "The message has no text" };
            if past { Standing::Quiet(cause.to_owned()) } else { Standing::Unreadable(cause.to_owned()) }
        } else if self.content["m.relates_to"]["rel_type"] == "m.replace" {
            Standing::Quiet("It edits an earlier message".to_owned())
        } else if self.content["msgtype"] == "m.notice" {
            Standing::Quiet("It is a bot's notice, and answering those makes loops".to_owned())
        } else if past {
            Standing::Past
        } else {
            Standing::New
        };
        let mut content = self.read(room);
        if self.is_typed() {
            content.fields.insert(TYPED.to_owned(), true.into());
        }
        Some(Offer { locator: Some(room.to_owned()), standing, ..Offer::new(&self.event_id, content) })
    }

    /// Matrix has no standard mark for a forwarded message, and only some clients set one of their own.
    fn is_typed(&self) -> bool {
        let is_forwarded =
            self.content.as_object().is_some_and(|all| all.keys().any(|key| key.contains("forward")));
        let html = self.content["formatted_body"].as_str().unwrap_or_default().to_ascii_lowercase();
        let own = html.rsplit("</mx-reply>").next().unwrap_or_default();
        let is_quoted = own.contains("<blockquote")
            || own.contains("<pre")
            || (own.trim().is_empty() && !html.is_empty());
        self.content["msgtype"] == "m.text" && !is_forwarded && !is_quoted
    }

    pub fn read(&self, room: &str) -> Content {
        let kind = self.content["msgtype"].as_str().unwrap_or_default();
        let values = [room, &self.event_id, kind, self.thread().unwrap_or_default()];
        Content {
            sender: Some(self.sender.clone()),
            text: self.text(),
            time: self.time(),
            attachments: Vec::from_iter(self.attachment()),
            fields: FIELDS.iter().zip(values).map(|(name, value)| (name.to_string(), value.into())).collect(),
            ..Content::default()
        }
    }

    /// The id of the first event of its thread.
    fn thread(&self) -> Option<&str> {
        let relation = &self.content["m.relates_to"];
        let is_event_id = |id: &&str| id.starts_with('$') && id.len() <= LONGEST_ID;
        relation["event_id"].as_str().filter(|_| relation["rel_type"] == "m.thread").filter(is_event_id)
    }

    /// Older clients start a reply with a quotation. It is somebody else's text, and must not match a rule.
    fn text(&self) -> Option<String> {
        let body = self.content["body"].as_str()?;
        let quotes = self.content["m.relates_to"]["m.in_reply_to"].is_object() && body.starts_with("> ");
        Some(body.split_once("\n\n").filter(|_| quotes).map_or(body, |(_, own)| own).to_owned())
    }

    pub fn file_address(&self) -> Option<&str> {
        self.content["url"].as_str()
    }

    pub fn attachment(&self) -> Option<Attachment> {
        let content = &self.content;
        self.file_address()?;
        Some(Attachment {
            name: content["filename"].as_str().or(content["body"].as_str())?.to_owned(),
            media_type: content["info"]["mimetype"].as_str().map(str::to_owned),
            size: content["info"]["size"].as_u64(),
        })
    }
}
