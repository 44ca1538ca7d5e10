//! The `[agents.NAME]` tables.

use serde::Deserialize;
use serde_json::{Map, Value};
use waybill_connectors::SettingError;
use waybill_engine::{Grant, Plan};

use super::ConfigError;
use super::tables::{self, Names};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AgentKeys {
    #[serde(default)]
    send: Names,
    #[serde(default)]
    read: Names,
    #[serde(default)]
    approve: bool,
    limit: Option<String>,
}

pub fn add_all(plan: &mut Plan, agents: Map<String, Value>) -> Result<(), ConfigError> {
    for (name, table) in agents {
        add(plan, &name, table).map_err(|error| ConfigError::in_table(&["agents", &name], error))?;
    }
    Ok(())
}

fn add(plan: &mut Plan, name: &str, table: Value) -> Result<(), SettingError> {
    let Value::Object(keys) = table else {
        return Err(SettingError::new("", "must be a table; write each agent as [agents.NAME]"));
    };
    let AgentKeys { send, read, approve, limit } = tables::parse(keys)?;
    let grant = Grant { send: send.into(), read: read.into(), approve, limit };
    plan.add_agent(name, grant).map_err(|error| SettingError::new(error.key, error.message))
}
