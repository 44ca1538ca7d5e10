//! One pass over `/sync`, with the gaps in its timelines filled.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use waybill_engine::{Fault, Offer, Remark};

use super::api::{self, Api};
use super::cursor::Cursor;
use super::event::Event;
use crate::chat::poll;
use crate::http::{self, Reply};

const TYPES: [&str; 6] = [
    "m.room.message",
    "m.sticker",
    "m.room.encrypted",
    "m.room.encryption",
    "m.room.member",
    "m.room.tombstone",
];
const TIMELINE: usize = 20;
const PAGES_IN_A_BATCH: usize = 4;
/// Bounds a search backwards through one room.
pub const MOST_PAGES_BACK: usize = 10;

#[derive(Deserialize)]
pub struct Update {
    next_batch: String,
    #[serde(default)]
    rooms: Rooms,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rooms {
    join: BTreeMap<String, Room>,
    /// Holds what was said up to the moment of leaving.
    leave: BTreeMap<String, Room>,
    invite: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Room {
    state: Events,
    timeline: Events,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Events {
    pub events: Vec<Event>,
    pub limited: bool,
    pub prev_batch: Option<String>,
}

#[derive(Default, Deserialize)]
pub struct Page {
    pub chunk: Vec<Event>,
    pub end: Option<String>,
}

impl Page {
    /// `direction` is `f` for forwards or `b` for backwards. `None` when the server withholds the messages.
    pub async fn ask(
        api: &Api,
        room: &str,
        direction: &str,
        from: Option<&str>,
        to: Option<&str>,
    ) -> Result<Option<Self>, Fault> {
        let filter = json!({ "types": TYPES }).to_string();
        let query = [
            ("dir", Some(direction)),
            ("from", from),
            ("to", to),
            ("limit", Some("100")),
            ("filter", Some(&filter)),
        ];
        let reply = api.get(&["rooms", room, "messages"], &query).await?;
        if api::errcode(&reply) == "M_FORBIDDEN" {
            return Ok(None);
        }
        Ok(Some(api::parse(&reply)?))
    }
}

impl Update {
    /// No `rooms` stands for all.
    pub async fn ask(
        api: &Api,
        rooms: &BTreeSet<String>,
        since: Option<&str>,
        hold: Duration,
    ) -> Result<Reply, Fault> {
        let nothing = json!({ "types": [] });
        let mut filter = json!({
            "presence": nothing,
            "account_data": nothing,
            "room": {
                "ephemeral": nothing,
                "account_data": nothing,
                "state": { "types": TYPES, "lazy_load_members": true },
                "timeline": { "types": TYPES, "limit": TIMELINE },
            },
        });
        if !rooms.is_empty() {
            filter["room"]["rooms"] = json!(rooms);
        }
        let request = (api.request(Method::GET, &["sync"], hold).await?)
            .query(&[
                ("since", since),
                ("filter", Some(&filter.to_string())),
                ("set_presence", Some("offline")),
            ])
            .query(&[("timeout", hold.as_millis() as u64)]);
        http::fetch(request, poll::PAGE_LIMIT).await
    }

    pub fn has_news(&self) -> bool {
        !self.rooms.join.is_empty() || !self.rooms.leave.is_empty() || !self.rooms.invite.is_empty()
    }

    pub fn timelines(&self) -> impl Iterator<Item = (&String, &Events)> {
        self.rooms.join.iter().map(|(id, room)| (id, &room.timeline))
    }
}

pub struct Pass<'a> {
    api: &'a Api,
    pub cursor: Cursor,
    /// The rooms that the account was in at the last pass.
    joined: &'a BTreeSet<String>,
    pub offers: Vec<Offer>,
    pub remarks: Vec<Remark>,
    pages: usize,
}

impl<'a> Pass<'a> {
    pub fn new(api: &'a Api, cursor: Cursor, joined: &'a BTreeSet<String>) -> Self {
        Self { api, cursor, joined, offers: Vec::new(), remarks: Vec::new(), pages: 0 }
    }

    /// False when the batch is full first. With `history`, a first sync reads each room from its start.
    pub async fn read(&mut self, sync: &Update, history: bool) -> Result<bool, Fault> {
        for (id, room) in sync.rooms.join.iter().chain(&sync.rooms.leave) {
            let mut events = Vec::new();
            let has_gap = room.timeline.limited && (history || self.cursor.since.is_some());
            let whole = !has_gap || self.fill(id, room.timeline.prev_batch.as_deref(), &mut events).await?;
            let timeline = if whole { room.timeline.events.as_slice() } else { &[] };
            self.offer(id, room, events.iter().chain(timeline));
            if !whole {
                return Ok(false);
            }
        }
        self.cursor.encrypted.retain(|id| !sync.rooms.leave.contains_key(id));
        self.cursor.filled.clear();
        self.cursor.since = Some(sync.next_batch.clone());
        Ok(true)
    }

    fn offer<'e>(&mut self, id: &str, room: &Room, events: impl Iterator<Item = &'e Event>) {
        let Cursor { user, since, encrypted, began, rooms, .. } = &mut self.cursor;
        let latest = || room.state.events.iter().chain(&room.timeline.events);
        if latest().any(Event::shows_encryption) {
            encrypted.insert(id.to_owned());
        }
        // A room that was just joined comes with its history, which must not fire.
        let mut news_from = latest().find(|event| event.is_join_of(user)).and_then(Event::time);
        // Unless it goes on from one that was being read: after an upgrade, or a short time outside it.
        if self.joined.contains(id) || rooms.is_successor(id) {
            news_from = news_from.min(*began);
        }
        self.offers.extend(
            events.filter_map(|event| event.offer(id, user, since.is_none() || event.time() < news_from)),
        );
    }

    /// Pages forward to `to`. False when the batch is full first.
    async fn fill(&mut self, room: &str, to: Option<&str>, events: &mut Vec<Event>) -> Result<bool, Fault> {
        loop {
            let from = self.cursor.filled.get(room).or(self.cursor.since.as_ref()).map(String::as_str);
            if from.is_some() && from == to {
                return Ok(true);
            }
            if self.pages == PAGES_IN_A_BATCH {
                return Ok(false);
            }
            let Some(page) = Page::ask(self.api, room, "f", from, to).await? else {
                let gap =
                    format!("The homeserver withholds earlier messages of {room}, so some may be missed.");
                self.remarks.push(Remark::Gap(gap));
                return Ok(true);
            };
            events.extend(page.chunk);
            // An empty page is not the end; a missing `end` is.
            let Some(end) = page.end.filter(|end| Some(end.as_str()) != from) else { return Ok(true) };
            self.cursor.filled.insert(room.to_owned(), end);
            self.pages += 1;
        }
    }
}
