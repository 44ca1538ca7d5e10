use std::borrow::Cow;
use std::fmt;

use async_trait::async_trait;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;
use waybill_engine::Fault;

/// Where a secret is kept. Connectors reveal it at each use, so that a new one needs no restart.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a secret is a string, { keyring = \"name\" }, { env = \"NAME\" } or { command = [\"program\"] }"
)]
pub enum Secret {
    Plain(String),
    Keyring { keyring: String },
    Env { env: String },
    Command { command: Vec<String> },
}

#[async_trait]
pub trait Secrets: Send + Sync {
    /// Cheap to call again. The value is blanked from then on in all that is stored or logged.
    async fn reveal(&self, secret: &Secret) -> Result<String, Fault>;

    /// Like [`Self::reveal`], but asks the keyring or runs the command anew. For a value that a service has
    /// just rejected: if another comes back, the request is worth one more try.
    async fn reveal_again(&self, secret: &Secret) -> Result<String, Fault> {
        self.reveal(secret).await
    }

    /// Reads a keyring entry that Waybill itself keeps, such as an OAuth grant.
    async fn load(&self, name: &str) -> Result<Option<String>, Fault>;

    async fn store(&self, name: &str, value: &str) -> Result<(), Fault>;

    /// Has a derived secret, such as an access token, blanked as well.
    fn conceal(&self, value: &str);
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret")
    }
}

impl JsonSchema for Secret {
    fn schema_name() -> Cow<'static, str> {
        "Secret".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "secret" })
    }
}

/// A setting that is mostly an ordinary text, such as a variable or a form's field, and may be a secret. A number
/// or `true` stands for its text.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub enum TextOrSecret {
    /// It is blanked and hidden only if [`crate::holds_secret`] says so.
    Text(String),
    Secret(Secret),
}

impl TryFrom<Value> for TextOrSecret {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => Ok(Self::Text(text)),
            Value::Number(_) | Value::Bool(_) => Ok(Self::Text(value.to_string())),
            Value::Object(_) => {
                Secret::deserialize(value).map(Self::Secret).map_err(|error| error.to_string())
            }
            _ => Err("must be a string in quotes, or a secret such as { keyring = \"name\" }".to_owned()),
        }
    }
}

impl JsonSchema for TextOrSecret {
    fn schema_name() -> Cow<'static, str> {
        "TextOrSecret".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "text-or-secret" })
    }
}

/// The secret in `{ secret = … }`, which is how one is written among data in JSON. A table with further keys is
/// data, and so is one that wraps a number or another such table.
pub fn wrapped_secret(value: &Value) -> Option<&Value> {
    let inner = value.as_object().filter(|table| table.len() == 1)?.get("secret")?;
    (inner.is_string() || inner.is_object() && inner.get("secret").is_none()).then_some(inner)
}
