//! The `heartbeat` table. It posts as a `webhook` destination does.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use waybill_connectors::SettingError;
use waybill_engine::{Destination, Heartbeat};

use super::tables::{self, Period};
use super::{Component, ConnectorFactory};

const USUAL_INTERVAL: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HeartbeatKeys {
    url: Value,
    every: Option<Period>,
}

pub fn build(
    table: Map<String, Value>,
    factory: &ConnectorFactory,
    old: Option<&Component<dyn Destination>>,
) -> Result<(Component<dyn Destination>, Heartbeat), SettingError> {
    let HeartbeatKeys { url, every } = tables::parse(table)?;
    let (component, ..) = factory.destination("heartbeat", json!({ "type": "webhook", "url": url }), old)?;
    let (connector, every) = (component.connector.clone(), every.map_or(USUAL_INTERVAL, |period| period.0));
    Ok((component, Heartbeat { connector, every }))
}
