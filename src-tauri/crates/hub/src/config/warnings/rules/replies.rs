//! Destinations with `reply`, and the rules that send to them.

use serde_json::Value;
use waybill_engine::{Destination, Source};

use crate::config::warnings::warning;
use crate::config::{Component, Config, ConfigError};

/// The keys that say where a message goes when it is no reply.
const ADDRESS_KEYS: [&str; 4] = ["to", "chat", "topic", "room"];

pub fn unused_keys(config: &Config) -> Vec<ConfigError> {
    let mut found = Vec::new();
    for destination in config.destinations.iter().filter(|each| each.connector.replies_to().is_some()) {
        for key in ADDRESS_KEYS.into_iter().filter(|key| destination.settings.contains_key(*key)) {
            let message = "it is not used: with reply = true, each message goes to its item's sender alone";
            found.push(warning(&["destinations", &destination.name], key, message.to_owned()));
        }
    }
    found
}

/// What is wrong with replying to a source's items. The text follows the destination's name.
pub fn flaw(
    source: &Component<dyn Source>,
    destination: &Component<dyn Destination>,
    is_approved: bool,
) -> Option<String> {
    let (answered, name) = (destination.connector.replies_to()?, &source.name);
    let requires_auth = source.settings.get("require_auth") == Some(&Value::Bool(true));
    match source.type_name() {
        other if other != answered => Some(format!(
            "can never take an item of \"{name}\": it only replies to the items of {answered} sources"
        )),
        "imap" if !is_approved && !requires_auth => Some(format!(
            "replies to whatever address a mail of \"{name}\" claims, which anybody can forge: \
             give the rule approve = true, or the source require_auth = true"
        )),
        "telegram" if source.settings.get("token") != destination.settings.get("token") => Some(format!(
            "names another token than \"{name}\": only the bot that received a message can reply to it"
        )),
        _ => None,
    }
}
