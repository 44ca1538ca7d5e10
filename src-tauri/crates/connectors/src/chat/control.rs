//! The `control` key that the Telegram and Matrix sources share.

use serde::Deserialize;

use crate::SettingError;

/// Numbers are refused, as they are in `allow`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "must be a string in quotes, or a list of them")]
pub enum Senders {
    One(String),
    Many(Vec<String>),
}

/// Empty if the key is not set. `form` says what `is_id` accepts.
pub fn exact_senders(
    written: Option<Senders>,
    is_id: fn(&str) -> bool,
    form: &str,
) -> Result<Vec<String>, SettingError> {
    let entries = match written {
        None => Vec::new(),
        Some(Senders::One(entry)) => vec![entry],
        Some(Senders::Many(entries)) => entries,
    };
    let exact = |entry: &String| match entry.trim() {
        any if any.contains('*') => {
            Err(format!("\"{any}\" would let anybody steer Waybill; list each sender by {form}"))
        }
        id if is_id(id) => Ok(id.to_owned()),
        other => Err(format!("\"{other}\" is not one exact sender; write {form}")),
    };
    entries.iter().map(exact).collect::<Result<_, _>>().map_err(|why| SettingError::new("control", why))
}
