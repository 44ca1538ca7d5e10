use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;

use lettre::message::{Mailbox, Mailboxes};
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{Destination, Template};

use super::Smtp;
use super::letter::{Addressing, Letterhead};
use crate::mail::account::{self, Account};
use crate::mail::oauth::OauthSettings;
use crate::mail::provider;
use crate::mail::wire::{Security, Server};
use crate::{Context, Preset, Secret, SettingError, Settings};

/// Servers scan a mail before they accept it, and giving up then leaves a doubt.
const TIMEOUT: Duration = Duration::from_secs(120);

/// Sends each message as a mail, with its HTML and its files.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Mail (SMTP)")]
pub struct SmtpSettings {
    /// The outgoing mail server, such as smtp.example.org.
    #[schemars(title = "Server")]
    host: String,
    /// 587 with STARTTLS, 465 with TLS, 25 with none.
    #[schemars(title = "Port")]
    port: Option<NonZeroU16>,
    /// STARTTLS, unless the port is 465. With none, anybody on the network can read the password.
    #[schemars(title = "Security")]
    security: Option<Security>,
    /// Usually your mail address. Leave it out for a server that needs no login.
    #[schemars(title = "User name")]
    user: Option<String>,
    /// Most providers want an app password here.
    #[schemars(title = "Password")]
    password: Option<Secret>,
    /// For Gmail and Outlook, in place of a password. Shares its sign-in with a source of the same account.
    #[schemars(title = "Browser sign-in (OAuth)")]
    oauth: Option<OauthSettings>,
    /// An address that the account may send from, with a name if you like: Waybill <me@example.org>.
    #[schemars(title = "From")]
    from: String,
    /// Who gets the mail. Needed unless it replies.
    #[schemars(title = "To", with = "Option<Vec<String>>")]
    to: Option<Recipients>,
    /// Answers each mail in its thread, in place of mailing fixed addresses. Robots, lists and bounces get no answer.
    #[serde(default)]
    #[schemars(title = "Reply to the sender")]
    reply: bool,
    /// A template, such as "New: {{ title }}". Without it, the message's or the item's title, or the text's first line.
    #[schemars(title = "Subject", extend("x-template" = true))]
    subject: Option<String>,
    /// A PEM file with the authority that signed the server's certificate, if the system does not trust it.
    #[schemars(title = "Certificate file", extend("x-path" = "file", "x-advanced" = true))]
    ca_file: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "to is an address or a list of addresses")]
enum Recipients {
    One(String),
    Several(Vec<String>),
}

impl Settings for SmtpSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "smtp";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        let port = self.port.map(NonZeroU16::get);
        let security =
            self.security.unwrap_or(if port == Some(465) { Security::Tls } else { Security::Starttls });
        let usual_port = match security {
            Security::Tls => 465,
            Security::Starttls => 587,
            Security::None => 25,
        };
        let server = Server {
            host: account::host(&self.host)?,
            port: port.unwrap_or(usual_port),
            security,
            ca_file: self.ca_file.map(|path| context.path(&path)),
        };
        let account = match (self.user, self.password, self.oauth) {
            (None, None, None) => None,
            (user, password, oauth) => {
                Some(Account::new(&user.unwrap_or_default(), password, oauth, context)?)
            }
        };
        let subject = self.subject.map(|subject| Template::compile_for_message(&subject)).transpose();
        let from: Mailbox = self.from.trim().parse().map_err(|_| no_address("from", &self.from))?;
        let to = match self.to {
            _ if self.reply => {
                let user = account.as_ref().map(|account| account.user.clone());
                Addressing::Reply { own: [from.email.to_string()].into_iter().chain(user).collect() }
            }
            Some(to) => Addressing::Fixed(to.parse()?),
            None => return Err(SettingError::new("to", "give the addresses in to, or set reply = true")),
        };
        let letterhead = Letterhead {
            from,
            to,
            subject: subject.map_err(|message| SettingError::new("subject", message))?,
        };
        Ok(Arc::new(Smtp { server, account, letterhead, timeout: context.timeout.unwrap_or(TIMEOUT) }))
    }

    fn presets() -> Vec<Preset> {
        provider::smtp_presets()
    }
}

impl Recipients {
    fn parse(self) -> Result<Vec<Mailbox>, SettingError> {
        let entries = match self {
            Self::One(entry) => vec![entry],
            Self::Several(entries) => entries,
        };
        let mut all: Vec<Mailbox> = Vec::new();
        for entry in entries {
            for mailbox in entry.trim().parse::<Mailboxes>().map_err(|_| no_address("to", &entry))? {
                if all.iter().all(|earlier| earlier.email != mailbox.email) {
                    all.push(mailbox);
                }
            }
        }
        if all.is_empty() { Err(SettingError::new("to", "to names nobody")) } else { Ok(all) }
    }
}

fn no_address(key: &str, written: &str) -> SettingError {
    SettingError::new(key, format!("{written:?} is not a mail address such as me@example.org"))
}
