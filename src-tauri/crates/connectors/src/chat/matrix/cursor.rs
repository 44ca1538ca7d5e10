//! How far an account is read, and the request for what follows.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use waybill_engine::Fault;

use super::api::{self, Api};
use super::rooms::Rooms;
use super::sync::Update;
use crate::http::Reply;
use crate::saved::digest;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cursor {
    pub user: String,
    /// Stays put until every gap after it is filled, so a timeline never overtakes its gap.
    pub since: Option<String>,
    /// How far each room's gap is filled.
    pub filled: BTreeMap<String, String>,
    pub encrypted: BTreeSet<String>,
    /// Nothing that was said before this is news.
    pub began: Option<Timestamp>,
    #[serde(default)]
    pub rooms: Rooms,
    /// What `rooms` describes. A sync tells only of changes, so another scope needs a sync from the start.
    scope: Option<Scope>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Scope {
    /// A digest of the homeserver's address.
    server: String,
    rooms: BTreeSet<String>,
}

impl Cursor {
    pub fn new(user: String, now: Timestamp) -> Self {
        Self { user, began: Some(now), ..Self::default() }
    }

    /// Whether the requests up to this position covered the room. Release 0.1.0 asked for the `listed` rooms.
    pub fn asked_for(&self, room: &str, listed: &[String]) -> bool {
        match &self.scope {
            Some(scope) => scope.rooms.is_empty() || scope.rooms.contains(room),
            None => listed.is_empty() || listed.iter().any(|each| each == room),
        }
    }

    /// Asks what follows, and brings `rooms` up to date. `None` when this server does not know the position.
    pub async fn ask(&mut self, api: &Api, listed: &[String]) -> Result<Option<Reply>, Fault> {
        loop {
            let scope =
                Scope { server: digest(&[api.homeserver.as_str()]), rooms: self.rooms.to_read(listed) };
            if self.scope.as_ref() != Some(&scope) {
                let has_moved = self.scope.as_ref().is_some_and(|last| last.server != scope.server);
                let joined = self.rooms.joined();
                let all = Update::ask(api, &scope.rooms, None, Duration::ZERO).await?;
                self.rooms.replace(&api::parse(&all)?, &self.user);
                // Another server with the same user name would take the position for one of its own.
                if has_moved && !joined.is_empty() && joined.is_disjoint(&self.rooms.joined()) {
                    return Ok(None);
                }
                self.scope = Some(scope.clone());
                if self.since.is_none() && self.rooms.to_read(listed) == scope.rooms {
                    return Ok(Some(all));
                }
            }
            let reply = Update::ask(api, &scope.rooms, self.since.as_deref(), Duration::ZERO).await?;
            // A server that was replaced or restored.
            if reply.status == StatusCode::BAD_REQUEST && self.since.is_some() {
                return Ok(None);
            }
            self.rooms.apply(&api::parse(&reply)?, &self.user);
            // After an upgrade the new room must be asked for too, before the position moves past its messages.
            if self.rooms.to_read(listed) == scope.rooms {
                return Ok(Some(reply));
            }
        }
    }
}
