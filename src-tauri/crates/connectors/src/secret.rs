use std::borrow::Cow;
use std::fmt;

use async_trait::async_trait;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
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
