use std::time::Duration;

use async_trait::async_trait;
use reqwest::Method;
use reqwest::multipart::Form;
use serde_json::Value;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, Item, Message, MessageFile, NoReply,
    OnDoubt, Outcome, Receipt, Scope,
};

use super::TelegramSourceSettings;
use super::api::{self, Api};
use super::styled::Styled;
use super::target::Target;
use crate::chat::pace::Pace;
use crate::chat::parts;
use crate::chat::reply::{field, only_this_chat};
use crate::chat::split::{characters, split};
use crate::http::{self, Failure, Placement, Reply};
use crate::{Settings, outgoing};

const LONGEST_MESSAGE: usize = 4096;
const LONGEST_CAPTION: usize = 1024;
/// Telegram ignores further styles, and a link would then lose its address.
const MOST_ENTITIES: usize = 100;
const LARGEST_FILE: u64 = 50 << 20;

pub(super) struct Telegram {
    pub api: Api,
    /// `None` if it replies.
    pub target: Option<Target>,
    pub pace: Pace,
}

impl Telegram {
    async fn post(&self, delivery: &Delivery, message: &Message) -> Result<Receipt, Failure> {
        parts::check_sizes(message, "Telegram", LARGEST_FILE)?;
        parts::check_not_empty(message, "Telegram")?;
        let target = self.target_of(&delivery.item).await?;
        let styled = match styled_html(message).filter(|_| delivery.part == 0) {
            Some(styled) => styled,
            None if parts::starts_with_title(delivery, message) => {
                Styled::plain(&delivery.text).with_bold_first_line()
            }
            None => Styled::plain(&delivery.text),
        };
        let reply = match parts::file(delivery, message) {
            Some(file) => self.send_document(&target, file, styled).await?,
            None => self.send_text(&target, styled).await?,
        };
        let is_about_chat = matches!(reply.json()["error_code"].as_u64(), Some(400 | 403));
        match api::result_of(reply, |message| message["message_id"].as_i64()) {
            Ok(id) => Ok(Receipt::new(format!("Telegram message {id}"))),
            Err(failure) if is_about_chat && self.target.is_none() => Err(only_this_chat(failure)),
            Err(failure) => Err(failure),
        }
    }

    async fn target_of(&self, item: &Item) -> Result<Target, Failure> {
        if let Some(target) = &self.target {
            return Ok(target.clone());
        }
        let target = Target::of_reply(item)?;
        // A private chat has the same id with every bot, so another bot would answer in a different conversation.
        if field(item, "bot")? != self.api.bot().await? {
            let remedy = "Give the destination the token of the item's source, then retry.";
            return Err(NoReply::Impossible(Fault::setup(
                "Another Telegram bot received the message",
                remedy,
            ))
            .into());
        }
        Ok(target)
    }

    async fn send_text(&self, target: &Target, styled: Styled) -> Result<Reply, Failure> {
        let mut body = Value::from_iter(target.parameters());
        body["text"] = styled.text.as_str().into();
        let entities = styled.entities();
        if !entities.is_empty() {
            body["entities"] = entities.into();
        }
        let request = self.api.request(Method::POST, "sendMessage", Duration::ZERO).await?;
        self.pace.spend();
        http::exchange(request.json(&body), http::REPLY_LIMIT).await
    }

    /// A picture goes as a document too, since Telegram would compress a photo.
    async fn send_document(
        &self,
        target: &Target,
        file: &MessageFile,
        caption: Styled,
    ) -> Result<Reply, Failure> {
        let mut form = target.parameters().fold(Form::new(), |form, (name, value)| match value {
            Value::String(text) => form.text(name, text),
            other => form.text(name, other.to_string()),
        });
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
        let Some(Target { chat: id, .. }) = &self.target else {
            let proves = format!("The token is valid, and belongs to the bot {bot}.");
            return Ok(Checked::new(proves, "Only a reply shows whether it may post in a sender's chat."));
        };
        let chat = self.api.get("getChat", &[("chat_id", id)]).await?;
        let name = chat["title"].as_str().or(chat["first_name"].as_str()).unwrap_or(id);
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

    fn replies_to(&self) -> Option<&'static str> {
        self.target.is_none().then_some(TelegramSourceSettings::TYPE)
    }

    /// The ids come first, since people choose their names.
    fn recipient(&self, item: &Item) -> Result<String, NoReply> {
        let target = Target::of_reply(item)?;
        let mut names = vec![field(item, "name")?, field(item, "chat_title")?];
        names.retain(|name| !name.is_empty());
        Ok(format!("{target}: {}", names.join(" in ")).trim_end_matches([':', ' ']).to_owned())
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
