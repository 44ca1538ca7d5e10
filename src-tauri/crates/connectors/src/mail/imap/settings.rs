use std::num::NonZeroU16;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::Source;

use super::Imap;
use crate::mail::account::{self, Account};
use crate::mail::message::Verifier;
use crate::mail::oauth::OauthSettings;
use crate::mail::provider;
use crate::mail::wire::{Security, Server};
use crate::{Context, Preset, Secret, SettingError, Settings};

/// Reads new mail from an IMAP mailbox, without marking it as read.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Mail (IMAP)")]
pub struct ImapSettings {
    /// The incoming mail server, such as imap.example.org.
    #[schemars(title = "Server")]
    host: String,
    /// 993 with TLS, otherwise 143.
    #[schemars(title = "Port")]
    port: Option<NonZeroU16>,
    /// TLS, unless the port is 143. With none, anybody on the network can read the password.
    #[schemars(title = "Security")]
    security: Option<Security>,
    /// Usually your mail address.
    #[schemars(title = "User name")]
    user: String,
    /// Most providers want an app password here.
    #[schemars(title = "Password")]
    password: Option<Secret>,
    /// For Gmail and Outlook, in place of a password.
    #[schemars(title = "Browser sign-in (OAuth)")]
    oauth: Option<OauthSettings>,
    /// The folder to read.
    #[schemars(title = "Mailbox")]
    #[serde(default = "inbox")]
    mailbox: String,
    /// Anybody can forge a From address. With this on, a mail has a sender only if your provider
    /// found that it passes DMARC.
    #[schemars(title = "Trust only verified senders")]
    #[serde(default)]
    require_auth: bool,
    /// The first word of your provider's Authentication-Results headers. Known for the large providers.
    #[schemars(title = "Verifying server", extend("x-advanced" = true))]
    auth_server: Option<String>,
    /// A PEM file with the authority that signed the server's certificate, if the system does not trust it.
    #[schemars(title = "Certificate file", extend("x-path" = "file", "x-advanced" = true))]
    ca_file: Option<String>,
}

fn inbox() -> String {
    "INBOX".to_owned()
}

impl Settings for ImapSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "imap";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        let port = self.port.map(NonZeroU16::get);
        let security =
            self.security.unwrap_or(if port == Some(143) { Security::Starttls } else { Security::Tls });
        let server = Server {
            host: account::host(&self.host)?,
            port: port.unwrap_or(if security == Security::Tls { 993 } else { 143 }),
            security,
            ca_file: self.ca_file.map(|path| context.path(&path)),
        };
        let account = Account::new(&self.user, self.password, self.oauth, context)?;
        let verifier = match (self.require_auth, self.auth_server) {
            (false, None) => None,
            (false, Some(_)) => {
                return Err(SettingError::new(
                    "auth_server",
                    "auth_server does nothing without require_auth = true",
                ));
            }
            (true, Some(name)) if name.trim().is_empty() => {
                return Err(SettingError::new("auth_server", "auth_server is empty"));
            }
            (true, Some(name)) => Some(Verifier::named(&name)),
            (true, None) => Some(Verifier::of_account(&server.host, &account.user).ok_or_else(|| {
                let message = "set auth_server too: the first word of your provider's Authentication-Results";
                SettingError::new("require_auth", message)
            })?),
        };
        Ok(Arc::new(Imap {
            server,
            account,
            mailbox: mailbox_name("mailbox", &self.mailbox)?,
            verifier: verifier.map(Arc::new),
            watcher: Default::default(),
            spare: Default::default(),
            rejection: Default::default(),
        }))
    }

    fn presets() -> Vec<Preset> {
        provider::imap_presets()
    }
}

pub fn mailbox_name(key: &str, written: &str) -> Result<String, SettingError> {
    if written.trim().is_empty() || written.contains(char::is_control) {
        return Err(SettingError::new(key, format!("{key} must be the name of a mail folder")));
    }
    // The one name whose letter case means nothing.
    Ok(if written.eq_ignore_ascii_case("INBOX") { inbox() } else { written.to_owned() })
}
