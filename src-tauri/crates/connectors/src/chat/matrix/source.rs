use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use reqwest::StatusCode;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{
    Access, Batch, Checked, Content, Fault, Fetch, ItemRef, Presence, Remark, Source, SourceProfile, Warning,
};

use super::api::{self, Api};
use super::event::{self, Event};
use super::sync::{Cursor, Pass, Update};
use crate::chat::poll;
use crate::http::{Address, Reply};
use crate::saved::write_cursor;
use crate::{Context, Secret, SettingError, Settings};

/// Reads the messages in a Matrix account's unencrypted rooms.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Matrix")]
pub struct MatrixSourceSettings {
    /// Such as https://matrix.example.org.
    #[schemars(title = "Homeserver")]
    homeserver: Address,
    /// Use an account of Waybill's own, since the account's own messages are ignored.
    #[schemars(title = "Access token")]
    token: Secret,
    /// The ids (!…) of the rooms to read. By default, all that the account has joined.
    #[serde(default)]
    #[schemars(title = "Rooms", extend("x-advanced" = true))]
    rooms: Vec<String>,
}

impl Settings for MatrixSourceSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "matrix";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        if let Some(room) = self.rooms.iter().find(|room| !room.starts_with('!')) {
            return Err(SettingError::new(
                "rooms",
                format!("\"{room}\" is not a room's id, which starts with !"),
            ));
        }
        let rooms = Some(self.rooms).filter(|rooms| !rooms.is_empty());
        Ok(Arc::new(Account { api: Api::new(context, self.homeserver, self.token), rooms }))
    }
}

struct Account {
    api: Api,
    rooms: Option<Vec<String>>,
}

impl Account {
    async fn sync(&self, since: Option<&str>, hold: Duration) -> Result<Reply, Fault> {
        Update::ask(&self.api, self.rooms.as_deref(), since, hold).await
    }

    async fn has_news(&self, cursor: Option<&str>) -> Result<bool, Fault> {
        let Some(Cursor { since: Some(since), .. }) = poll::read_cursor(cursor) else { return Ok(false) };
        Ok(api::parse::<Update>(&self.sync(Some(&since), poll::HOLD).await?)?.has_news())
    }

    /// `None` when the server does not show it, which it also says of rooms that the account has left.
    async fn event(&self, item: &ItemRef) -> Result<Option<Event>, Fault> {
        let reply = self.api.get(&["rooms", room_of(item), "event", &item.key], &[]).await?;
        match api::errcode(&reply).as_str() {
            "M_NOT_FOUND" | "M_FORBIDDEN" => Ok(None),
            _ => Ok(Some(api::parse(&reply)?)),
        }
    }

    fn warnings(&self, cursor: &Cursor) -> Vec<Warning> {
        let is_read = |room: &&String| self.rooms.as_ref().is_none_or(|rooms| rooms.contains(room));
        let warn = |room| Warning {
            fault: Fault::setup(
                format!("The Matrix room {room} is encrypted"),
                "Use an unencrypted room. Leave this one, or list the rooms to read in the source's settings.",
            ),
            consequence: "messages in that room are not read".to_owned(),
        };
        cursor.encrypted.iter().filter(is_read).map(warn).collect()
    }
}

fn room_of(item: &ItemRef) -> &str {
    item.locator.as_deref().unwrap_or_default()
}

#[async_trait]
impl Access for Account {
    async fn check(&self) -> Result<Checked, Fault> {
        Ok(Checked::new(
            format!("The token is valid, and belongs to {}.", self.api.whoami().await?),
            "The account must also have joined the rooms, and they must be unencrypted.",
        ))
    }
}

#[async_trait]
impl Source for Account {
    fn profile(&self) -> SourceProfile {
        SourceProfile {
            private: true,
            closed: true,
            rereadable: true,
            sender_ids: true,
            remote: true,
            fields: Some(event::FIELDS),
            ..SourceProfile::new(self.api.homeserver.origin().ascii_serialization(), poll::EVERY)
        }
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        let user = self.api.user().await?;
        let cursor = poll::read_cursor(fetch.cursor).filter(|cursor: &Cursor| cursor.user == user);
        let mut lost_place = fetch.cursor.is_some() && cursor.is_none();
        let mut cursor = cursor.unwrap_or_else(|| Cursor::new(user.clone()));

        let mut reply = self.sync(cursor.since.as_deref(), Duration::ZERO).await?;
        // A server that was replaced or restored no longer knows the position.
        if reply.status == StatusCode::BAD_REQUEST && cursor.since.is_some() {
            (cursor, lost_place) = (Cursor::new(user), true);
            reply = self.sync(None, Duration::ZERO).await?;
        }

        let mut pass = Pass::new(&self.api, cursor);
        let whole = pass.read(&api::parse(&reply)?, fetch.backfill).await?;
        if lost_place {
            let gap = "The account or the homeserver has changed, so reading starts anew and messages may be missed.";
            pass.remarks.push(Remark::Gap(gap.to_owned()));
        }
        Ok(Batch {
            cursor: write_cursor(&pass.cursor)?,
            warnings: self.warnings(&pass.cursor),
            offers: pass.offers,
            remarks: pass.remarks,
            more: !whole,
            ..Batch::default()
        })
    }

    async fn changed(&self, cursor: Option<&str>) {
        poll::wait(self.has_news(cursor)).await;
    }

    async fn presence(&self, items: &[ItemRef]) -> Result<Vec<Presence>, Fault> {
        let mut answers = Vec::new();
        for item in items {
            answers.push(match self.event(item).await? {
                Some(event) if event.is_redacted() => Presence::Gone,
                Some(_) => Presence::Present,
                None => Presence::CannotTell,
            });
        }
        Ok(answers)
    }

    async fn load(&self, item: &ItemRef) -> Result<Option<Content>, Fault> {
        let content = self.event(item).await?.map(|event| event.read(room_of(item)));
        Ok(content.filter(|content| content.text.is_some()))
    }
}
