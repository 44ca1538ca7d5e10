use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::Destination;

use super::api::Api;
use super::destination::Telegram;
use super::target::Target;
use crate::chat::pace::Pace;
use crate::chat::route::Id;
use crate::http::Address;
use crate::{Context, Secret, SettingError, Settings};

/// Sends each message to a Telegram chat, as a bot.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Telegram")]
pub struct TelegramSettings {
    /// From @BotFather.
    #[schemars(title = "Bot token")]
    token: Secret,
    /// A chat's numeric id, or a public channel's @name. A person must first press Start in the bot.
    /// Needed unless it replies.
    #[schemars(title = "Chat")]
    chat: Option<Id>,
    /// A forum topic's id: the number after the chat in the topic's link.
    #[schemars(title = "Topic", extend("x-advanced" = true))]
    topic: Option<Id>,
    /// Answers each Telegram message where it was written, in place of posting to one chat.
    #[serde(default)]
    #[schemars(title = "Reply to the sender")]
    reply: bool,
    /// Replaces https://api.telegram.org.
    #[schemars(title = "API address", extend("x-advanced" = true))]
    api_url: Option<Address>,
}

impl TelegramSettings {
    /// For a source that answers in its own chats.
    pub(super) fn replying(token: Secret, api_url: Option<Address>) -> Self {
        Self { token, chat: None, topic: None, reply: true, api_url }
    }
}

impl Settings for TelegramSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "telegram";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        let target = (!self.reply).then(|| Target::configured(self.chat, self.topic)).transpose()?;
        let is_group = target.as_ref().is_some_and(|target| target.chat.starts_with(['-', '@']));
        // One a second to a person, and 20 a minute to a group.
        let interval = Duration::from_secs(if is_group { 3 } else { 1 });
        let api = Api::new(context, self.api_url, self.token)?;
        Ok(Arc::new(Telegram { api, target, pace: Pace::new(20, interval) }))
    }
}
