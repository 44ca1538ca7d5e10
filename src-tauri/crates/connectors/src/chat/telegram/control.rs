//! Tells the commands that a person typed for this bot from messages that only read like them.

use serde_json::Value;

/// A message with one of these was first written by somebody else or at another time, or quotes such words.
const SECOND_HAND: [&str; 6] =
    ["forward_origin", "forward_date", "via_bot", "quote", "external_reply", "edit_date"];
const QUOTING_STYLES: [&str; 3] = ["blockquote", "expandable_blockquote", "pre"];

pub fn is_user_id(entry: &str) -> bool {
    entry.parse::<i64>().is_ok_and(|id| id > 0 && id.to_string() == entry)
}

/// The text of an update, if its sender typed it.
pub fn typed_text(update: &Value) -> Option<&str> {
    let message = update.get("message").or(update.get("channel_post"))?;
    let mut entities = message["entities"].as_array().into_iter().flatten();
    let is_quoted = entities.any(|entity| QUOTING_STYLES.iter().any(|style| entity["type"] == *style));
    message["text"].as_str().filter(|_| !is_quoted && SECOND_HAND.iter().all(|key| message[key].is_null()))
}

/// The bot that a command such as `/status@other_bot` is for.
pub fn addressee(text: &str) -> Option<&str> {
    let first = text.split_whitespace().next()?;
    first.find('@').map(|at| first[at..].trim_end_matches('.'))
}
