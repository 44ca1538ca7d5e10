use std::time::Duration;

use async_trait::async_trait;
use reqwest::Method;
use serde_json::{Value, json};
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, FaultKind, Item, Message, NoReply,
    OnDoubt, Outcome, Receipt, Scope,
};

use super::api::{self, Api};
use super::content::{LONGEST_MESSAGE, file_content, json_size, text_content};
use super::open_room::OpenRoom;
use super::original::Original;
use super::{MatrixSourceSettings, media};
use crate::chat::parts;
use crate::chat::reply::only_this_chat;
use crate::chat::split::split;
use crate::http::{self, Failure, Reply};
use crate::{Settings, markup};

pub(super) struct Matrix {
    pub api: Api,
    /// `None` if it replies.
    pub room: Option<String>,
    pub notice: bool,
}

impl Matrix {
    async fn post(&self, delivery: &Delivery, message: &Message) -> Result<Receipt, Failure> {
        let event = match &self.room {
            Some(named) => {
                let room = OpenRoom::find(&self.api, named).await?;
                let content = self.content(delivery, message).await?;
                room.read(&self.put_event(&room, delivery, &content).await?, "event_id")?
            }
            None => self.reply(delivery, message).await?,
        };
        Ok(Receipt::new(format!("Matrix event {event}")))
    }

    /// Gives the id of the reply's event.
    async fn reply(&self, delivery: &Delivery, message: &Message) -> Result<String, Failure> {
        let account = self.api.user().await.map_err(|fault| match fault.kind {
            FaultKind::Credentials => Failure::Refused(Scope::Destination, fault),
            _ => Failure::Later(fault),
        })?;
        let original = Original::of(&delivery.item, Some(&account))?;
        let room = OpenRoom::of_reply(&self.api, original.room).await?;
        let mut content = self.content(delivery, message).await?;
        content["m.relates_to"] = original.relation();
        let mut reply = self.put_event(&room, delivery, &content).await?;
        // A server refuses a thread whose first event it has purged, and the answer matters more than its place.
        if let Some(original) = original.outside_thread().filter(|_| reply.status == 400) {
            content["m.relates_to"] = original.relation();
            reply = self.put_event(&room, delivery, &content).await?;
        }
        api::string(&reply, "event_id")
            .map_err(|failure| room.refusal(&reply).map_or(failure, only_this_chat))
    }

    /// Uploads the part's file, if it has one.
    async fn content(&self, delivery: &Delivery, message: &Message) -> Result<Value, Failure> {
        if !message.files.is_empty()
            && let Some(largest) = media::upload_limit(&self.api).await?
        {
            parts::check_sizes(message, "the Matrix homeserver", largest)?;
        }
        let mut content = match parts::file(delivery, message) {
            Some(file) => file_content(file, &media::upload(&self.api, file).await?),
            // Phones stay silent for a notice.
            None if self.notice && !delivery.is_alert() => text_content("m.notice", delivery, message),
            None => text_content("m.text", delivery, message),
        };
        // An empty `m.mentions` keeps names and @room in the text from pinging.
        content["m.mentions"] = json!({});
        Ok(content)
    }

    async fn put_event(
        &self,
        room: &OpenRoom<'_>,
        delivery: &Delivery,
        content: &Value,
    ) -> Result<Reply, Failure> {
        // The server answers a repeated transaction with the first one's event.
        let transaction = format!("{}-{}", delivery.id, delivery.part);
        let path = ["rooms", &room.id, "send", "m.room.message", &transaction];
        let request = self.api.request(Method::PUT, &path, Duration::ZERO).await?;
        http::exchange(request.json(content), http::REPLY_LIMIT).await
    }
}

#[async_trait]
impl Access for Matrix {
    async fn check(&self) -> Result<Checked, Fault> {
        let user = self.api.whoami().await?;
        let Some(named) = &self.room else {
            let proves = format!("The token is valid, and belongs to {user}.");
            return Ok(Checked::new(proves, "Only a reply shows whether it may post in a sender's room."));
        };
        let room = OpenRoom::find(&self.api, named).await?;
        let joined: Value = api::parse(&self.api.get(&["joined_rooms"], &[]).await?)?;
        if !joined["joined_rooms"].as_array().is_some_and(|rooms| rooms.iter().any(|each| *each == room.id)) {
            return Err(room.shut_out().with_detail(format!("{user} has not joined it")));
        }
        let mut caveat = "Only a message shows whether its power level lets it post.".to_owned();
        if self.api.get(&["rooms", &room.id, "state", "m.room.encryption"], &[]).await?.status.is_success() {
            caveat += " The room is encrypted, but Waybill's messages will not be.";
        }
        let which = match room.is_successor {
            true => format!("{}, which has replaced the room", room.id),
            false => "the room".to_owned(),
        };
        Ok(Checked::new(format!("The token is valid, and {user} is in {which}."), caveat))
    }
}

#[async_trait]
impl Destination for Matrix {
    fn profile(&self) -> DestinationProfile {
        self.api.caller.profile(OnDoubt::Resend)
    }

    fn host(&self) -> Option<String> {
        self.api.caller.last_host()
    }

    fn needs_text(&self) -> bool {
        true
    }

    fn split(&self, text: &str) -> Vec<String> {
        split(text, LONGEST_MESSAGE, json_size)
    }

    /// Many clients show no caption, so the text is an event of its own.
    fn split_message(&self, message: &Message) -> Vec<String> {
        let mut text = parts::titled_text(message);
        // HTML needs a text to go with.
        if let Some(html) = message.html.as_ref().filter(|_| parts::is_blank(&text)) {
            text = markup::html::text(html);
        }
        parts::with_files(self.split(&text), message, |_| false)
    }

    fn puts_title_in_text(&self) -> bool {
        true
    }

    fn carries_files(&self) -> bool {
        true
    }

    fn replies_to(&self) -> Option<&'static str> {
        self.room.is_none().then_some(MatrixSourceSettings::TYPE)
    }

    fn recipient(&self, item: &Item) -> Result<String, NoReply> {
        Ok(Original::of(item, self.api.known_user().as_deref())?.describe())
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.send_message(delivery, &Message::default()).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        self.api.caller.deliver(|| self.post(delivery, message)).await
    }
}
