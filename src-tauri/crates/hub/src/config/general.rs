//! The file's general keys, as the window shows them.

use serde_json::{Map, Value, json};

use super::tables::Names;
use crate::settings::General;

/// Whatever is of the wrong type is left out, since loading reports it.
pub fn read(keys: &Map<String, Value>) -> General {
    let text = |key: &str| keys.get(key)?.as_str().map(str::to_owned);
    let table = |key: &str| keys.get(key)?.as_object().cloned();
    let alerts = keys.get("alerts").and_then(|names| serde_json::from_value::<Names>(names.clone()).ok());
    let mut heartbeat = table("heartbeat");
    if let Some(url @ Value::String(_)) = heartbeat.as_mut().and_then(|heartbeat| heartbeat.get_mut("url")) {
        *url = json!({ "hidden": true });
    }
    General {
        region: text("region"),
        retention: text("retention"),
        alerts: alerts.unwrap_or_default().into(),
        heartbeat,
        agents: table("agents").unwrap_or_default(),
    }
}
