//! The room that a message goes to, and the refusals that concern it.

use waybill_engine::{Fault, Scope};

use super::api::{self, Api};
use super::rooms::{self, MOST_UPGRADES};
use crate::http::{Failure, Reply};

pub struct OpenRoom<'a> {
    /// As the settings or the item name it.
    named: &'a str,
    pub id: String,
    /// It is not the named room, but has replaced that.
    pub is_successor: bool,
}

impl<'a> OpenRoom<'a> {
    /// Follows upgrades. A closed room still takes the posts of its admins, but nobody reads them.
    pub async fn find(api: &Api, named: &'a str) -> Result<Self, Failure> {
        let mut room = Self { named, id: named.to_owned(), is_successor: false };
        if !named.starts_with('!') {
            let reply = api.get(&["directory", "room", named], &[]).await?;
            room.id = room.read(&reply, "room_id").map_err(Failure::unsent)?;
        }
        for _ in 0..MOST_UPGRADES {
            match successor(api, &room.id).await? {
                Some(id) => room = Self { named, id, is_successor: true },
                None => return Ok(room),
            }
        }
        let cause = format!("The Matrix room {named} is closed, and its upgrades lead to no open room");
        Err(Failure::Refused(Scope::Destination, Fault::setup(cause, "Name an open room, then retry.")))
    }

    /// Follows no upgrade, by which a room's admin could send the reply to people whom nobody approved.
    pub async fn of_reply(api: &Api, id: &'a str) -> Result<Self, Failure> {
        if successor(api, id).await?.is_some() {
            let cause =
                format!("The Matrix room {id} was closed by an upgrade after the message was written");
            let remedy = "Answer in the new room yourself, and dismiss the reply.";
            return Err(Failure::Refused(Scope::Message, Fault::setup(cause, remedy)));
        }
        Ok(Self { named: id, id: id.to_owned(), is_successor: false })
    }

    /// One field of the answer to a request about the room.
    pub fn read(&self, reply: &Reply, field: &str) -> Result<String, Failure> {
        api::string(reply, field).map_err(|failure| self.refusal(reply).unwrap_or(failure))
    }

    /// `None` unless the server refused because of the room.
    pub fn refusal(&self, reply: &Reply) -> Option<Failure> {
        match api::errcode(reply).as_str() {
            "M_FORBIDDEN" => Some(Failure::Refused(Scope::Destination, reply.explain(self.shut_out()))),
            "M_NOT_FOUND" | "M_INVALID_PARAM" => Some(reply.refuses_all(
                format!("The Matrix homeserver does not know the room {}", self.named),
                "Copy the room's id from its settings, then retry.",
            )),
            _ => None,
        }
    }

    pub fn shut_out(&self) -> Fault {
        let cause = match self.is_successor {
            true => format!(
                "The Matrix room {} was upgraded, and the account is not in {}, or may not post there",
                self.named, self.id
            ),
            false => format!("The Matrix account is not in {}, or may not post there", self.named),
        };
        Fault::setup(cause, "Invite the account, have it join the room and let it send messages, then retry.")
    }
}

async fn successor(api: &Api, room: &str) -> Result<Option<String>, Failure> {
    let reply = api.get(&["rooms", room, "state", "m.room.tombstone"], &[]).await?;
    match api::parse(&reply) {
        Ok(tombstone) => Ok(rooms::successor(&tombstone)),
        // An open room has no tombstone. An account that may not look may not post either, and the post's
        // own refusal says why.
        Err(Failure::Refused(..)) => Ok(None),
        Err(failure) => Err(failure.unsent()),
    }
}
