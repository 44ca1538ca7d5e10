//! The variables that a program gets on top of Waybill's own.

use std::collections::BTreeMap;
use std::sync::Arc;

use waybill_engine::Fault;

use crate::{Context, Secrets, SettingError, TextOrSecret};

/// Every process of a run inherits this variable, by which Linux finds those that left the group.
pub const RUN_VARIABLE: &str = "WAYBILL_RUN";

pub struct Environment {
    variables: BTreeMap<String, TextOrSecret>,
    secrets: Arc<dyn Secrets>,
}

impl Environment {
    pub fn new(variables: BTreeMap<String, TextOrSecret>, context: &Context) -> Result<Self, SettingError> {
        for (name, value) in &variables {
            let flaw = if name.trim().is_empty() || name.contains(['=', '\0']) {
                "a variable's name cannot be empty or hold ="
            } else if name == RUN_VARIABLE {
                "Waybill sets this variable itself"
            } else if matches!(value, TextOrSecret::Text(text) if text.contains('\0')) {
                "a variable cannot hold a NUL character"
            } else {
                continue;
            };
            return Err(SettingError::new(&format!("env.{name}"), flaw));
        }
        Ok(Self { variables, secrets: context.secrets.clone() })
    }

    pub async fn reveal(&self) -> Result<BTreeMap<String, String>, Fault> {
        let mut revealed = BTreeMap::new();
        for (name, value) in &self.variables {
            let value = match value {
                TextOrSecret::Text(text) => text.clone(),
                TextOrSecret::Secret(secret) => self.secrets.reveal(secret).await?,
            };
            revealed.insert(name.clone(), value);
        }
        Ok(revealed)
    }
}
