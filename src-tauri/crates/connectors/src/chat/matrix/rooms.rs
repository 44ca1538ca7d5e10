//! Which rooms the account is in, which of them were upgraded, and what a person must be told about that.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use waybill_engine::{Fault, Remark, Warning};

/// Upgrades of upgrades are followed this far, which also ends a circle of them.
pub const MOST_UPGRADES: usize = 20;

/// What `/sync` says about the rooms themselves.
#[derive(Deserialize)]
pub struct Changes {
    #[serde(default)]
    rooms: Sections,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sections {
    join: BTreeMap<String, Value>,
    invite: BTreeMap<String, Value>,
    leave: BTreeMap<String, Value>,
}

/// Oldest first. Anybody may send a message of a state event's type, but not with a `state_key`.
fn state_events<'a>(room: &'a Value, kind: &'a str, key: &'a str) -> impl Iterator<Item = &'a Value> {
    let events =
        ["state", "timeline"].into_iter().filter_map(|part| room[part]["events"].as_array()).flatten();
    events.filter(move |event| event["type"] == kind && event["state_key"] == key)
}

/// The room that a tombstone's content names.
pub fn successor(tombstone: &Value) -> Option<String> {
    tombstone["replacement_room"].as_str().filter(|room| room.starts_with('!')).map(str::to_owned)
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Membership {
    Joined,
    Invited,
    Removed,
    Banned,
    /// The account left by itself, or never joined.
    Outside,
}

impl Membership {
    fn after_leaving(room: &Value, user: &str) -> Self {
        match state_events(room, "m.room.member", user).last() {
            Some(event) if event["content"]["membership"] == "ban" => Self::Banned,
            Some(event) if event["sender"] != user => Self::Removed,
            _ => Self::Outside,
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rooms {
    membership: BTreeMap<String, Membership>,
    /// The room that replaced each upgraded one. It is kept after the account leaves the old room.
    successors: BTreeMap<String, String>,
}

impl Rooms {
    /// Takes a sync from the start, which lists every room that the account is in or invited to.
    pub fn replace(&mut self, all: &Changes, user: &str) {
        self.membership.clear();
        self.apply(all, user);
    }

    pub fn apply(&mut self, Changes { rooms }: &Changes, user: &str) {
        for (id, room) in &rooms.leave {
            match Membership::after_leaving(room, user) {
                Membership::Outside => self.membership.remove(id),
                membership => self.membership.insert(id.clone(), membership),
            };
        }
        self.membership.extend(rooms.invite.keys().map(|id| (id.clone(), Membership::Invited)));
        self.membership.extend(rooms.join.keys().map(|id| (id.clone(), Membership::Joined)));
        for (id, room) in rooms.join.iter().chain(&rooms.leave) {
            if let Some(tombstone) = state_events(room, "m.room.tombstone", "").last() {
                match successor(&tombstone["content"]) {
                    Some(successor) => self.successors.insert(id.clone(), successor),
                    None => self.successors.remove(id),
                };
            }
        }
    }

    pub fn joined(&self) -> BTreeSet<String> {
        self.with(Membership::Joined).cloned().collect()
    }

    pub fn is_successor(&self, room: &str) -> bool {
        self.successors.values().any(|successor| successor == room)
    }

    /// The listed rooms and those that replaced them. Empty stands for all.
    pub fn to_read(&self, listed: &[String]) -> BTreeSet<String> {
        listed.iter().flat_map(|room| self.versions(room)).cloned().collect()
    }

    /// The room, then each that replaced it.
    fn versions<'a>(&'a self, room: &'a String) -> impl Iterator<Item = &'a String> {
        std::iter::successors(Some(room), |room| self.successors.get(*room)).take(MOST_UPGRADES)
    }

    fn newest<'a>(&'a self, room: &'a String) -> &'a String {
        self.versions(room).last().unwrap_or(room)
    }

    fn with(&self, wanted: Membership) -> impl Iterator<Item = &String> {
        self.membership.iter().filter(move |(_, membership)| **membership == wanted).map(|(room, _)| room)
    }

    fn membership_of(&self, room: &str) -> Membership {
        self.membership.get(room).copied().unwrap_or(Membership::Outside)
    }

    /// One for each room that should be read and cannot be. Joining it ends the warning.
    pub fn warnings(&self, listed: &[String]) -> Vec<Warning> {
        let (wanted, otherwise): (Vec<_>, _) = match listed {
            [] => (
                self.with(Membership::Invited).chain(self.with(Membership::Joined)).collect(),
                "To do without it, leave the old room or decline the invitation, or list the rooms to read in \
                 the source's settings.",
            ),
            _ => (listed.iter().collect(), "To do without it, take it off the source's rooms."),
        };
        let mut unread = BTreeMap::new();
        for room in wanted {
            let newest = self.newest(room);
            let (cause, join) = match self.membership_of(newest) {
                Membership::Joined => continue,
                Membership::Banned => {
                    (banned(newest), "Have the ban lifted, and join the account to it again.")
                }
                Membership::Removed => (removed(newest), "Invite the account, and have it join again."),
                _ if newest != room => (
                    format!("The Matrix room {room} was upgraded, and the account has not joined {newest}"),
                    "Have the account join the new room, which is then read in its place.",
                ),
                Membership::Invited => (
                    format!("The Matrix account has not accepted its invitation to {room}"),
                    "Sign in to the account with a Matrix app, and accept it.",
                ),
                Membership::Outside => (
                    format!("The Matrix account is not in the room {room}"),
                    "Check the room's id, and have the account join it.",
                ),
            };
            unread.insert(newest, Fault::setup(cause, format!("{join} {otherwise}")));
        }
        let consequence = "messages in that room are not read";
        unread.into_values().map(|fault| Warning { fault, consequence: consequence.to_owned() }).collect()
    }

    /// For a source that lists no rooms, where nothing but the person's word can settle that a room is gone.
    /// `changes` must be applied already. `joined` and `encrypted` are the rooms as they were before.
    pub fn losses(
        &self,
        changes: &Changes,
        user: &str,
        joined: &BTreeSet<String>,
        encrypted: &BTreeSet<String>,
    ) -> Vec<Remark> {
        let mut gaps = Vec::new();
        for (id, room) in changes.rooms.leave.iter().chain(&changes.rooms.invite) {
            let had_joined = state_events(room, "m.room.member", user)
                .any(|event| event["unsigned"]["prev_content"]["membership"] == "join");
            let was_read = (had_joined || joined.contains(id)) && !encrypted.contains(id);
            if !was_read || self.membership_of(self.newest(id)) == Membership::Joined {
                continue;
            }
            let what = match self.membership_of(id) {
                // Leaving is the way to be rid of a closed room.
                Membership::Outside if self.successors.contains_key(id) => continue,
                Membership::Banned => banned(id),
                Membership::Removed => removed(id),
                _ => format!("The Matrix account has left the room {id}"),
            };
            gaps.push(Remark::Gap(format!("{what}, so messages there are not read until it joins again.")));
        }
        gaps
    }
}

fn banned(room: &str) -> String {
    format!("The Matrix account was banned from the room {room}")
}

fn removed(room: &str) -> String {
    format!("The Matrix account was removed from the room {room}")
}
