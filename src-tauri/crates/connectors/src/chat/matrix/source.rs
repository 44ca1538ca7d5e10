use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{
    Access, Attached, Batch, Checked, Content, Control, Fault, Fetch, ItemRef, Payload, Presence, Remark,
    Source, SourceProfile, Warning,
};

use super::api::{self, Api};
use super::catch_up::CatchUp;
use super::cursor::Cursor;
use super::event::{self, Event};
use super::overlap::Overlap;
use super::sync::{Pass, Update};
use super::{MatrixSettings, is_matrix_id, media};
use crate::chat::control::{Senders, exact_senders};
use crate::chat::poll;
use crate::http::Address;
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
    /// The ids (@…:…) of the people who may write status, retry, approve, dismiss, pause and resume after a !.
    #[schemars(title = "May steer Waybill", with = "Option<Vec<String>>")]
    control: Option<Senders>,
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
        let senders = exact_senders(self.control, is_matrix_id, "a whole id, such as \"@pat:example.org\"")?;
        let replying =
            || MatrixSettings::replying(self.homeserver.clone(), self.token.clone()).build(context);
        let answers = (!senders.is_empty()).then(replying).transpose()?;
        let control = answers.map(|answers| Control { senders, prefix: '!', answers });
        Ok(Arc::new(Account {
            api: Api::new(context, self.homeserver, self.token),
            listed: self.rooms,
            control,
        }))
    }
}

struct Account {
    api: Api,
    control: Option<Control>,
    /// Empty when all rooms are read.
    listed: Vec<String>,
}

impl Account {
    async fn read(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        let user = self.api.user().await?;
        let saved: Option<Cursor> = poll::read_cursor(fetch.cursor);
        if let Some(saved) = saved.as_ref().filter(|saved| saved.user == user)
            && let Some(batch) = self.read_on(saved, fetch).await?
        {
            return Ok(batch);
        }
        self.read_anew(user, saved.as_ref(), fetch).await
    }

    /// `None` when the server does not know the position.
    async fn read_on(&self, saved: &Cursor, fetch: Fetch<'_>) -> Result<Option<Batch>, Fault> {
        let mut cursor = saved.clone();
        cursor.began = cursor.began.or(fetch.last_success).or(Some(fetch.now));
        let Some(reply) = cursor.ask(&self.api, &self.listed).await? else { return Ok(None) };
        let joined = saved.rooms.joined();
        let mut pass = Pass::new(&self.api, cursor, &joined);
        let whole = pass.read(&api::parse(&reply)?, fetch.backfill).await?;
        CatchUp { api: &self.api, earlier: saved, listed: &self.listed, fetch }.add_to(&mut pass).await?;
        if whole && saved.since.is_some() && self.listed.is_empty() {
            let losses =
                pass.cursor.rooms.losses(&api::parse(&reply)?, &saved.user, &joined, &saved.encrypted);
            pass.remarks.extend(losses);
        }
        for room in pass.cursor.rooms.joined().difference(&joined) {
            if saved.began.is_some() && pass.cursor.rooms.is_successor(room) {
                let note = format!("The Matrix room {room} is read in place of the one that it upgraded.");
                pass.remarks.push(Remark::Note(note));
            }
        }
        self.batch(pass, whole).map(Some)
    }

    async fn read_anew(
        &self,
        user: String,
        saved: Option<&Cursor>,
        fetch: Fetch<'_>,
    ) -> Result<Batch, Fault> {
        let mut cursor = Cursor::new(user.clone(), fetch.now);
        // An account that is only in the new room cannot see that a listed one was upgraded.
        cursor.rooms = saved.map(|saved| saved.rooms.clone()).unwrap_or_default();
        let reply = cursor.ask(&self.api, &self.listed).await?;
        let update =
            api::parse(&reply.ok_or_else(|| Fault::passing("The Matrix homeserver gave no position"))?)?;
        let none_joined = BTreeSet::new();
        let mut pass = Pass::new(&self.api, cursor, &none_joined);
        let whole = pass.read(&update, fetch.backfill).await?;
        // With `backfill` all of it fires anyway.
        if let Some(earlier) = saved.filter(|_| !fetch.backfill) {
            let overlap = Overlap { api: &self.api, user: &user, earlier, fetch };
            for (room, timeline) in update.timelines() {
                pass.offers.retain(|offer| offer.locator.as_ref() != Some(room));
                pass.offers.extend(overlap.offers(room, timeline).await?);
            }
        }
        if fetch.cursor.is_some() {
            let gap = "The account or the homeserver has changed, so messages may be missed. What was found in \
                       rooms that were not read before is saved as baseline, and you can replay it.";
            pass.remarks.push(Remark::Gap(gap.to_owned()));
        }
        self.batch(pass, whole)
    }

    fn batch(&self, mut pass: Pass, whole: bool) -> Result<Batch, Fault> {
        for offer in &mut pass.offers {
            let is_typed = offer.content.fields.shift_remove(event::TYPED).is_some();
            if let Some(control) = self.control.as_ref().filter(|_| is_typed) {
                control.recognise(offer);
            }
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

    async fn has_news(&self, cursor: Option<&str>) -> Result<bool, Fault> {
        let Some(Cursor { since: Some(since), rooms, .. }) = poll::read_cursor(cursor) else {
            return Ok(false);
        };
        let reply = Update::ask(&self.api, &rooms.to_read(&self.listed), Some(&since), poll::HOLD).await?;
        Ok(api::parse::<Update>(&reply)?.has_news())
    }

    /// `None` when the server does not show it, which it also says of rooms that the account has left.
    async fn event(&self, item: &ItemRef) -> Result<Option<Event>, Fault> {
        let ask = || async {
            let reply = self.api.get(&["rooms", room_of(item), "event", &item.key], &[]).await?;
            match api::errcode(&reply).as_str() {
                "M_NOT_FOUND" | "M_FORBIDDEN" => Ok(None),
                _ => Ok(Some(api::parse(&reply)?)),
            }
        };
        self.api.caller.read(ask).await
    }

    fn warnings(&self, cursor: &Cursor) -> Vec<Warning> {
        let to_read = cursor.rooms.to_read(&self.listed);
        let is_read = |room: &&String| to_read.is_empty() || to_read.contains(*room);
        let warn = |room| Warning {
            fault: Fault::setup(
                format!("The Matrix room {room} is encrypted"),
                "Use an unencrypted room. Leave this one, or list the rooms to read in the source's settings.",
            ),
            consequence: "messages in that room are not read".to_owned(),
        };
        cursor.encrypted.iter().filter(is_read).map(warn).chain(cursor.rooms.warnings(&self.listed)).collect()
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

    fn control(&self) -> Option<&Control> {
        self.control.as_ref()
    }

    fn follows_moves(&self) -> bool {
        true
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        self.api.caller.read(|| self.read(fetch)).await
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

    async fn payload(&self, item: &ItemRef) -> Result<Payload, Fault> {
        let Some(event) = self.event(item).await?.filter(|event| !event.is_redacted()) else {
            return Ok(Payload::Gone);
        };
        let (Some(address), Some(listed)) = (event.file_address(), event.attachment()) else {
            return Ok(Payload::Attachments(Vec::new()));
        };
        let bytes = self.api.caller.read(|| media::download(&self.api, address)).await?;
        let attached = |bytes| Payload::Attachments(vec![Attached { name: listed.file_name(), bytes }]);
        Ok(bytes.map_or(Payload::Gone, attached))
    }

    fn payload_limit(&self) -> Option<u64> {
        Some(media::LARGEST_DOWNLOAD)
    }
}
