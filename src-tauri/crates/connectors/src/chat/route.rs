//! Settings that say where in a service a message goes.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use url::Url;

use crate::http::{self, Address};
use crate::{Secret, SettingError};

/// A channel or chat. People write numeric ones with and without quotes.
#[derive(Deserialize)]
#[serde(try_from = "WrittenId")]
pub struct Id(pub String);

#[derive(Deserialize)]
#[serde(untagged, expecting = "an id is a string or a whole number")]
enum WrittenId {
    Text(String),
    Number(i64),
}

impl TryFrom<WrittenId> for Id {
    type Error = &'static str;

    fn try_from(written: WrittenId) -> Result<Self, Self::Error> {
        match written {
            WrittenId::Text(text) if text.trim().is_empty() => Err("the id is empty"),
            WrittenId::Text(text) => Ok(Self(text.trim().to_owned())),
            WrittenId::Number(number) => Ok(Self(number.to_string())),
        }
    }
}

impl JsonSchema for Id {
    fn schema_name() -> Cow<'static, str> {
        "Id".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string" })
    }
}

/// The two ways into Discord and Slack.
pub enum Route {
    Bot { token: Secret, channel: String },
    Webhook(Secret),
}

impl Route {
    pub fn new(
        token: Option<Secret>,
        channel: Option<Id>,
        webhook: Option<Secret>,
    ) -> Result<Self, SettingError> {
        match (token, channel, webhook) {
            (Some(token), Some(Id(channel)), None) => Ok(Self::Bot { token, channel }),
            (None, None, Some(url)) => {
                http::check_secret_url("webhook_url", &url).map(|_| Self::Webhook(url))
            }
            (Some(_), None, None) => Err(SettingError::new("channel", "a token needs a channel")),
            (None, Some(_), None) => Err(SettingError::new("token", "a channel needs a token")),
            (None, None, None) => Err(SettingError::new("", "give token and channel, or webhook_url")),
            (_, _, Some(_)) => {
                Err(SettingError::new("webhook_url", "give either webhook_url, or token and channel"))
            }
        }
    }
}

pub fn api_url(written: Option<Address>, usual: &str) -> Result<Url, SettingError> {
    let url = written.map_or_else(|| http::parse_url(usual), |address| Ok(address.0));
    url.map_err(|error| SettingError::new("api_url", error))
}
