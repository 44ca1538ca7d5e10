use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::Destination;

use super::api::Api;
use super::destination::Matrix;
use crate::http::Address;
use crate::{Context, Secret, SettingError, Settings};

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
    /// The room's id (!…) or address (#name:example.org). Needed unless it replies.
    #[schemars(title = "Room")]
    room: Option<String>,
    /// Answers each Matrix message in its room and thread, in place of posting to one room.
    #[serde(default)]
    #[schemars(title = "Reply to the sender")]
    reply: bool,
    /// Other bots never answer a notice, but most clients do not alert for one either.
    #[serde(default = "yes")]
    #[schemars(title = "Send as notices", extend("x-advanced" = true))]
    notice: bool,
}

fn yes() -> bool {
    true
}

impl MatrixSettings {
    /// For a source that answers in its own rooms.
    pub(super) fn replying(homeserver: Address, token: Secret) -> Self {
        Self { homeserver, token, room: None, reply: true, notice: true }
    }
}

impl Settings for MatrixSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "matrix";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        let room = match self.room.as_deref().map(str::trim) {
            _ if self.reply => None,
            Some(room) if room.starts_with(['!', '#']) => Some(room.to_owned()),
            Some(_) => {
                return Err(SettingError::new("room", "a room's id starts with !, and its address with #"));
            }
            None => return Err(SettingError::new("room", "give a room, or set reply = true")),
        };
        Ok(Arc::new(Matrix {
            api: Api::new(context, self.homeserver, self.token),
            room,
            notice: self.notice,
        }))
    }
}
