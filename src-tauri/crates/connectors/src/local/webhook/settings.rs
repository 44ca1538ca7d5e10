use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::Source;

use super::guard::{Guard, Proof};
use super::inbox::Inbox;
use super::{Route, Webhook, port};
use crate::{Context, Secret, SettingError, Settings};

/// Requests that a phone shortcut, a script or a service posts to this computer.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Incoming webhook")]
pub struct WebhookSettings {
    /// An address of this computer and a port. It speaks plain HTTP, so put a tunnel or proxy in front of it.
    #[schemars(title = "Listen on", extend("examples" = ["127.0.0.1:8787"]))]
    listen: String,
    /// Sources with different paths can share an address.
    #[serde(default = "root")]
    #[schemars(title = "Path")]
    path: String,
    /// A sender gives it as a bearer token, or as ?token= in the address. Set this or the signing secret.
    #[schemars(title = "Token")]
    token: Option<Secret>,
    /// For senders that sign their requests as Standard Webhooks or GitHub does.
    #[schemars(title = "Signing secret")]
    secret: Option<Secret>,
}

fn root() -> String {
    "/".to_owned()
}

impl Settings for WebhookSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "webhook";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        let (address, path) = (address(&self.listen)?, path(&self.path)?);
        let (proof, secret) = match (self.token, self.secret) {
            (Some(token), None) => (Proof::Token, token),
            (None, Some(secret)) => (Proof::Signature, secret),
            (None, None) => {
                let why = "set `token` or `secret`, so that not everybody can post to it";
                return Err(SettingError::new("token", why));
            }
            (Some(_), Some(_)) => {
                return Err(SettingError::new("secret", "set `token` or `secret`, not both"));
            }
        };
        let guard = Guard::new(proof, secret, context.secrets.clone())?;
        let route = Arc::new(Route { path, guard, inbox: Inbox::default() });
        Ok(Arc::new(Webhook { address, route, bind_fault: Mutex::new(None) }))
    }
}

fn address(written: &str) -> Result<SocketAddr, SettingError> {
    let numeric = written.trim().to_ascii_lowercase().replace("localhost:", "127.0.0.1:");
    numeric.parse().ok().filter(|address: &SocketAddr| address.port() != 0).ok_or_else(|| {
        SettingError::new(
            "listen",
            "must be an IP address and a port from 1 to 65535, such as \"127.0.0.1:8787\"",
        )
    })
}

fn path(written: &str) -> Result<String, SettingError> {
    let written = written.trim();
    if !written.starts_with('/') || written.contains(['?', '#']) || written.contains(char::is_control) {
        return Err(SettingError::new("path", "must start with / and have no ? or #, such as \"/phone\""));
    }
    Ok(port::plain_path(written))
}
