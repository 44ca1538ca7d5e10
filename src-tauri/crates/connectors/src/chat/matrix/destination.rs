use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use html_escape::encode_text;
use reqwest::Method;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, Message, MessageFile, OnDoubt,
    Outcome, Receipt, Scope,
};

use super::api::{self, Api};
use super::media;
use super::rooms::{self, MOST_UPGRADES};
use crate::chat::parts;
use crate::chat::split::split;
use crate::http::{self, Address, Failure, Reply};
use crate::{Context, Secret, SettingError, Settings, markup, outgoing};

/// In bytes of JSON. A whole event may have 65,536, and the server adds to it.
const LONGEST_MESSAGE: usize = 60_000;

/// Posts to a Matrix room, unencrypted.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Matrix")]
pub struct MatrixSettings {
    /// Such as https://matrix.example.org.
    #[schemars(title = "Homeserver")]
    homeserver: Address,
    /// Of an account that has joined the room.
    #[schemars(title = "Access token")]
    token: Secret,
    /// The room's id (!…) or address (#name:example.org).
    #[schemars(title = "Room")]
    room: String,
    /// Other bots never answer a notice, but most clients do not alert for one either.
    #[serde(default = "yes")]
    #[schemars(title = "Send as notices", extend("x-advanced" = true))]
    notice: bool,
}

fn yes() -> bool {
    true
}

impl Settings for MatrixSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "matrix";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        let room = self.room.trim().to_owned();
        if !room.starts_with(['!', '#']) {
            return Err(SettingError::new("room", "a room's id starts with !, and its address with #"));
        }
        Ok(Arc::new(Matrix {
            api: Api::new(context, self.homeserver, self.token),
            room,
            notice: self.notice,
        }))
    }
}

struct Matrix {
    api: Api,
    room: String,
    notice: bool,
}

/// Where messages go.
struct Room {
    id: String,
    /// It is not the configured room, but has replaced that.
    is_successor: bool,
}

impl Matrix {
    async fn post(&self, delivery: &Delivery, message: &Message) -> Result<Receipt, Failure> {
        // The server answers a repeated transaction with the first one's event.
        let transaction = format!("{}-{}", delivery.id, delivery.part);
        let room = self.open_room().await?;
        let path = ["rooms", &room.id, "send", "m.room.message", &transaction];
        if !message.files.is_empty()
            && let Some(largest) = media::upload_limit(&self.api).await?
        {
            parts::check_sizes(message, "the Matrix homeserver", largest)?;
        }
        let mut body = match parts::file(delivery, message) {
            Some(file) => file_content(file, &media::upload(&self.api, file).await?),
            None => self.text_content(delivery, message),
        };
        // An empty `m.mentions` keeps names and @room in the text from pinging.
        body["m.mentions"] = json!({});
        let request = self.api.request(Method::PUT, &path, Duration::ZERO).await?;
        let reply = http::exchange(request.json(&body), http::REPLY_LIMIT).await?;
        Ok(Receipt::new(format!("Matrix event {}", self.read(&reply, "event_id", &room)?)))
    }

    fn text_content(&self, delivery: &Delivery, message: &Message) -> Value {
        let kind = if self.notice { "m.notice" } else { "m.text" };
        let mut content = json!({ "msgtype": kind, "body": delivery.text });
        // Clients show the HTML in place of the text, so it goes only with a text that is whole.
        let is_whole = message.parts == message.files.len() + 1;
        let fits = |html: &String| json_size(html) + json_size(&delivery.text) <= LONGEST_MESSAGE;
        if let Some(html) = formatted_body(&delivery.text, message).filter(|html| is_whole && fits(html)) {
            content["format"] = "org.matrix.custom.html".into();
            content["formatted_body"] = html.into();
        }
        content
    }

    /// Follows upgrades. A closed room still takes the posts of its admins, but nobody reads them.
    async fn open_room(&self) -> Result<Room, Failure> {
        let mut room = Room { id: self.room.clone(), is_successor: false };
        if !room.id.starts_with('!') {
            let reply = self.api.get(&["directory", "room", &self.room], &[]).await?;
            room.id = self.read(&reply, "room_id", &room).map_err(Failure::unsent)?;
        }
        for _ in 0..MOST_UPGRADES {
            match self.successor(&room.id).await? {
                Some(id) => room = Room { id, is_successor: true },
                None => return Ok(room),
            }
        }
        let cause = format!("The Matrix room {} is closed, and its upgrades lead to no open room", self.room);
        Err(Failure::Refused(Scope::Destination, Fault::setup(cause, "Name an open room, then retry.")))
    }

    async fn successor(&self, room: &str) -> Result<Option<String>, Failure> {
        let reply = self.api.get(&["rooms", room, "state", "m.room.tombstone"], &[]).await?;
        match api::parse(&reply) {
            Ok(tombstone) => Ok(rooms::successor(&tombstone)),
            // An open room has no tombstone. An account that may not look may not post either, and the post's
            // own refusal says why.
            Err(Failure::Refused(..)) => Ok(None),
            Err(failure) => Err(failure.unsent()),
        }
    }

    fn read(&self, reply: &Reply, field: &str, room: &Room) -> Result<String, Failure> {
        api::string(reply, field).map_err(|failure| match api::errcode(reply).as_str() {
            "M_FORBIDDEN" => Failure::Refused(Scope::Destination, reply.explain(self.shut_out(room))),
            "M_NOT_FOUND" | "M_INVALID_PARAM" => reply.refuses_all(
                format!("The Matrix homeserver does not know the room {}", self.room),
                "Copy the room's id from its settings, then retry.",
            ),
            _ => failure,
        })
    }

    fn shut_out(&self, room: &Room) -> Fault {
        let cause = match room.is_successor {
            true => format!(
                "The Matrix room {} was upgraded, and the account is not in {}, or may not post there",
                self.room, room.id
            ),
            false => format!("The Matrix account is not in {}, or may not post there", self.room),
        };
        Fault::setup(cause, "Invite the account, have it join the room and let it send messages, then retry.")
    }
}

/// `None` for a message with neither HTML nor a title. `text` begins with the title, if there is one.
fn formatted_body(text: &str, message: &Message) -> Option<String> {
    let html = message.html.clone().filter(|html| !html.trim().is_empty());
    let Some(title) = outgoing::title(message) else { return html };
    if html.as_ref().is_some_and(|html| markup::html::text(html).lines().next() == Some(&title)) {
        return html;
    }
    let below_title = || text.lines().skip(1).map(encode_text).collect::<Vec<_>>().join("<br>");
    Some(format!("<strong>{}</strong><br>{}", encode_text(&title), html.unwrap_or_else(below_title)))
}

fn file_content(file: &MessageFile, address: &str) -> Value {
    let (name, media_type) = (outgoing::name(file), outgoing::media_type(file));
    let shown_kinds = ["image", "audio", "video"];
    let kind = media_type.split('/').next().filter(|kind| shown_kinds.contains(kind)).unwrap_or("file");
    let info = json!({ "mimetype": media_type, "size": file.size });
    json!({ "msgtype": format!("m.{kind}"), "body": name, "filename": name, "url": address, "info": info })
}

fn json_size(text: &str) -> usize {
    Value::from(text).to_string().len()
}

#[async_trait]
impl Access for Matrix {
    async fn check(&self) -> Result<Checked, Fault> {
        let (user, room) = (self.api.whoami().await?, self.open_room().await?);
        let joined: Value = api::parse(&self.api.get(&["joined_rooms"], &[]).await?)?;
        if !joined["joined_rooms"].as_array().is_some_and(|rooms| rooms.iter().any(|each| *each == room.id)) {
            return Err(self.shut_out(&room).with_detail(format!("{user} has not joined it")));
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

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.send_message(delivery, &Message::default()).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        self.api.caller.deliver(|| self.post(delivery, message)).await
    }
}
