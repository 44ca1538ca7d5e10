use std::sync::{Arc, LazyLock};
use std::time::Duration;

use async_trait::async_trait;
use regex::Regex;
use reqwest::Method;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, OnDoubt, Outcome, Receipt,
};

use super::api::{self, Api};
use crate::chat::pace::Pace;
use crate::chat::route::Id;
use crate::chat::split::{characters, split};
use crate::http::{Address, Failure};
use crate::{Context, Secret, SettingError, Settings};

const LONGEST_MESSAGE: usize = 4096;

/// Sends each message to a Telegram chat, as a bot.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Telegram")]
pub struct TelegramSettings {
    /// From @BotFather.
    #[schemars(title = "Bot token")]
    token: Secret,
    /// A chat's numeric id, or a public channel's @name. A person must first press Start in the bot.
    #[schemars(title = "Chat")]
    chat: Id,
    /// Replaces https://api.telegram.org.
    #[schemars(title = "API address", extend("x-advanced" = true))]
    api_url: Option<Address>,
}

impl Settings for TelegramSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "telegram";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        let Id(chat) = self.chat;
        // One a second to a person, and 20 a minute to a group.
        let interval = Duration::from_secs(if chat.starts_with(['-', '@']) { 3 } else { 1 });
        let api = Api::new(context, self.api_url, self.token)?;
        Ok(Arc::new(Telegram { api, chat, pace: Pace::new(20, interval) }))
    }
}

struct Telegram {
    api: Api,
    chat: String,
    pace: Pace,
}

impl Telegram {
    async fn post(&self, text: &str) -> Result<Receipt, Failure> {
        let mut body = json!({ "chat_id": self.chat, "text": text });
        let mentions = mentions_as_code(text);
        if !mentions.is_empty() {
            body["entities"] = mentions.into();
        }
        let request = self.api.request(Method::POST, "sendMessage", Duration::ZERO).await?;
        self.pace.spend();
        let id = api::call(request.json(&body), |message| message["message_id"].as_i64()).await?;
        Ok(Receipt::new(format!("Telegram message {id}")))
    }
}

/// Telegram pings an @name even in plain text, but not in code. Offsets count UTF-16 units.
fn mentions_as_code(text: &str) -> Vec<Value> {
    static MENTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"https?://[^ \n]+|(?-u:\B)@[A-Za-z0-9_]{3,}").expect("a valid pattern"));

    let mentions = MENTION.find_iter(text).filter(|found| found.as_str().starts_with('@'));
    let offset = |start| text[..start].encode_utf16().count();
    mentions
        .map(|name| json!({ "type": "code", "offset": offset(name.start()), "length": name.len() }))
        .collect()
}

#[async_trait]
impl Access for Telegram {
    async fn check(&self) -> Result<Checked, Fault> {
        let bot = self.api.username().await?;
        let chat = self.api.get("getChat", &[("chat_id", &self.chat)]).await?;
        let name = chat["title"].as_str().or(chat["first_name"].as_str()).unwrap_or(&self.chat);
        Ok(Checked::new(
            format!("The token is valid, and the bot {bot} can see the chat {name}."),
            "Only a message shows whether it may post there.",
        ))
    }
}

#[async_trait]
impl Destination for Telegram {
    fn profile(&self) -> DestinationProfile {
        self.api.caller.profile(OnDoubt::Ask)
    }

    fn host(&self) -> Option<String> {
        self.api.caller.last_host()
    }

    fn needs_text(&self) -> bool {
        true
    }

    fn split(&self, text: &str) -> Vec<String> {
        split(text, LONGEST_MESSAGE, characters)
    }

    fn rest(&self) -> Duration {
        self.pace.rest()
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.api.caller.deliver(|| self.post(&delivery.text)).await
    }
}
