//! The Matrix message that a reply answers.

use serde_json::{Value, json};
use waybill_engine::{Item, NoReply};

use crate::chat::reply::field;

pub struct Original<'a> {
    pub room: &'a str,
    sender: &'a str,
    event: &'a str,
    /// The first event of its thread, if it is in one.
    thread: Option<&'a str>,
}

impl<'a> Original<'a> {
    /// `account` is the user who would answer, if that is known yet.
    pub fn of(item: &'a Item, account: Option<&str>) -> Result<Self, NoReply> {
        let sender = item.content.sender.as_deref().ok_or_else(NoReply::incomplete_item)?;
        if account == Some(sender) {
            return Err(NoReply::Declined("the destination's own account wrote the message"));
        }
        if field(item, "msgtype")? == "m.notice" {
            return Err(NoReply::Declined("the message is a bot's notice"));
        }
        let thread = Some(field(item, "thread")?).filter(|thread| !thread.is_empty());
        Ok(Self { room: field(item, "room")?, sender, event: field(item, "event_id")?, thread })
    }

    pub fn describe(&self) -> String {
        format!("{} in {}{}", self.sender, if self.thread.is_some() { "a thread of " } else { "" }, self.room)
    }

    /// The reply's `m.relates_to`.
    pub fn relation(&self) -> Value {
        let reply = json!({ "event_id": self.event });
        match self.thread {
            Some(root) => {
                json!({ "rel_type": "m.thread", "event_id": root, "is_falling_back": false, "m.in_reply_to": reply })
            }
            None => json!({ "m.in_reply_to": reply }),
        }
    }

    /// `None` if it is in no thread.
    pub fn outside_thread(&self) -> Option<Self> {
        self.thread.map(|_| Self { thread: None, ..*self })
    }
}
