//! Where in Telegram a message goes: to the configured chat, or back to where its item was written.

use std::fmt;

use serde_json::{Value, json};
use waybill_engine::{Item, NoReply};

use crate::SettingError;
use crate::chat::reply::field;
use crate::chat::route::Id;

/// Telegram rejects this id. A message without one goes to that topic.
const GENERAL_TOPIC: i64 = 1;

#[derive(Clone)]
pub struct Target {
    pub chat: String,
    topic: Option<i64>,
    /// The message that is answered.
    original: Option<i64>,
}

impl Target {
    pub fn configured(chat: Option<Id>, topic: Option<Id>) -> Result<Self, SettingError> {
        let Id(chat) = chat.ok_or_else(|| SettingError::new("chat", "give a chat, or set reply = true"))?;
        let number = |Id(topic)| {
            let why = "a topic's id is a number, the one after the chat in the topic's link";
            topic.parse().ok().filter(|id: &i64| *id > 0).ok_or_else(|| SettingError::new("topic", why))
        };
        Ok(Self { chat, topic: topic.map(number).transpose()?, original: None })
    }

    pub fn of_reply(item: &Item) -> Result<Self, NoReply> {
        match field(item, "sender_type")? {
            "bot" => return Err(NoReply::Declined("a bot wrote the message")),
            "channel" => {
                return Err(NoReply::Declined(
                    "the message is a channel's post, which a bot may have written",
                ));
            }
            _ => {}
        }
        Ok(Self {
            chat: field(item, "chat")?.to_owned(),
            topic: field(item, "topic")?.parse().ok(),
            original: field(item, "message_id")?.parse().ok(),
        })
    }

    /// What each request of the message says of its place.
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, Value)> {
        // The original may have been deleted while the reply waited.
        let reply = |id| json!({ "message_id": id, "allow_sending_without_reply": true });
        [
            ("chat_id", Some(Value::from(self.chat.as_str()))),
            ("message_thread_id", self.topic.filter(|id| *id != GENERAL_TOPIC).map(Value::from)),
            ("reply_parameters", self.original.map(reply)),
        ]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "chat {}", self.chat)?;
        self.topic.map_or(Ok(()), |topic| write!(f, ", topic {topic}"))
    }
}
