use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use reqwest::Method;
use reqwest::multipart::Form;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, Message, MessageFile, OnDoubt,
    Outcome, Receipt, Scope,
};

use super::api::{self, Api};
use super::styled::Styled;
use crate::chat::pace::Pace;
use crate::chat::parts;
use crate::chat::route::Id;
use crate::chat::split::{characters, split};
use crate::http::{self, Address, Failure, Placement, Reply};
use crate::{Context, Secret, SettingError, Settings, outgoing};

const LONGEST_MESSAGE: usize = 4096;
const LONGEST_CAPTION: usize = 1024;
/// Telegram ignores further styles, and a link would then lose its address.
const MOST_ENTITIES: usize = 100;
const LARGEST_FILE: u64 = 50 << 20;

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
    async fn post(&self, delivery: &Delivery, message: &Message) -> Result<Receipt, Failure> {
        parts::check_sizes(message, "Telegram", LARGEST_FILE)?;
        parts::check_not_empty(message, "Telegram")?;
        let styled = match styled_html(message).filter(|_| delivery.part == 0) {
            Some(styled) => styled,
            None if parts::starts_with_title(delivery, message) => {
                Styled::plain(&delivery.text).with_bold_first_line()
            }
            None => Styled::plain(&delivery.text),
        };
        let reply = match parts::file(delivery, message) {
            Some(file) => self.send_document(file, styled).await?,
            None => self.send_text(styled).await?,
        };
        let id = api::result_of(reply, |message| message["message_id"].as_i64())?;
        Ok(Receipt::new(format!("Telegram message {id}")))
    }

    async fn send_text(&self, styled: Styled) -> Result<Reply, Failure> {
        let mut body = json!({ "chat_id": self.chat, "text": styled.text });
        let entities = styled.entities();
        if !entities.is_empty() {
            body["entities"] = entities.into();
        }
        let request = self.api.request(Method::POST, "sendMessage", Duration::ZERO).await?;
        self.pace.spend();
        http::exchange(request.json(&body), http::REPLY_LIMIT).await
    }

    /// A picture goes as a document too, since Telegram would compress a photo.
    async fn send_document(&self, file: &MessageFile, caption: Styled) -> Result<Reply, Failure> {
        let mut form = Form::new().text("chat_id", self.chat.clone());
        if !caption.text.is_empty() {
            let entities = Value::from(caption.entities()).to_string();
            form = form.text("caption", caption.text).text("caption_entities", entities);
        }
        let request = self.api.request(Method::POST, "sendDocument", Duration::ZERO).await?;
        self.pace.spend();
        let reply = http::upload(request, file, Placement::Field(form, "document")).await?;
        if reply.status == 413 {
            let fault = outgoing::too_large(file, "Telegram's limit of 50 MB, or that of a proxy");
            return Err(Failure::Refused(Scope::Message, fault));
        }
        Ok(reply)
    }
}

/// The message's HTML below its title, if that makes one post. Otherwise its text is sent.
fn styled_html(message: &Message) -> Option<Styled> {
    let html = Some(Styled::from_html(message.html.as_ref()?)).filter(|html| !parts::is_blank(&html.text))?;
    let styled = match outgoing::title(message) {
        Some(title) => html.below_title(&title),
        None => html,
    };
    (characters(&styled.text) <= LONGEST_MESSAGE && styled.entities().len() <= MOST_ENTITIES)
        .then_some(styled)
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

    fn split_message(&self, message: &Message) -> Vec<String> {
        let texts = match styled_html(message) {
            Some(styled) => vec![styled.text],
            None => self.split(&parts::titled_text(message)),
        };
        parts::with_files(texts, message, |text| characters(text) <= LONGEST_CAPTION)
    }

    fn puts_title_in_text(&self) -> bool {
        true
    }

    fn carries_files(&self) -> bool {
        true
    }

    fn rest(&self) -> Duration {
        self.pace.wait()
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.send_message(delivery, &Message::default()).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        self.api.caller.deliver(|| self.post(delivery, message)).await
    }
}
