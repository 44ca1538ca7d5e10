//! The `mailbox` destination, which works through the account of the mail's own source.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, Handling, OnDoubt, Outcome, Scope,
};

use super::Imap;
use super::filing::Filing;
use super::settings::mailbox_name;
use crate::mail::wire::too_slow;
use crate::{Context, SettingError, Settings};

const TIMEOUT: Duration = Duration::from_secs(120);
const SYSTEM_FLAGS: [&str; 5] = ["Seen", "Flagged", "Answered", "Draft", "Deleted"];

/// Moves or flags the mail that triggered the rule.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "File the mail")]
pub struct MailboxSettings {
    /// A folder that exists, such as Archive. \Archive, \Junk, \Trash and \All mean the server's own,
    /// in any language.
    #[schemars(title = "Move to")]
    move_to: Option<String>,
    /// Flags to add: seen, flagged, answered, or a keyword of your own.
    #[schemars(title = "Flags")]
    #[serde(default)]
    flags: Vec<String>,
}

struct Mailbox {
    move_to: Option<String>,
    flags: Vec<String>,
    timeout: Duration,
}

impl Settings for MailboxSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "mailbox";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        if self.move_to.is_none() && self.flags.is_empty() {
            return Err(SettingError::new("move_to", "set move_to, flags or both"));
        }
        Ok(Arc::new(Mailbox {
            move_to: self.move_to.map(|name| mailbox_name("move_to", &name)).transpose()?,
            flags: self.flags.iter().map(|written| flag(written.trim())).collect::<Result<_, _>>()?,
            timeout: context.timeout.unwrap_or(TIMEOUT),
        }))
    }
}

fn flag(written: &str) -> Result<String, SettingError> {
    let name = written.strip_prefix('\\').unwrap_or(written);
    if let Some(system) = SYSTEM_FLAGS.iter().find(|system| system.eq_ignore_ascii_case(name)) {
        return Ok(format!("\\{system}"));
    }
    let fits = |c: char| c.is_ascii_graphic() && !r#"(){%*"\]"#.contains(c);
    if written.is_empty() || !written.chars().all(fits) {
        let message = format!("{written:?} is no flag: use seen, flagged, answered, or one word in ASCII");
        return Err(SettingError::new("flags", message));
    }
    Ok(written.to_owned())
}

#[async_trait]
impl Destination for Mailbox {
    fn profile(&self) -> DestinationProfile {
        let profile = DestinationProfile::new(OnDoubt::Resend, self.timeout);
        DestinationProfile { remote: true, handling: Handling::Files, ..profile }
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        let origin = delivery.origin.as_ref().and_then(|origin| {
            let source: &dyn Any = origin.source.as_ref();
            Some((source.downcast_ref::<Imap>()?, &origin.item))
        });
        let Some((imap, item)) = origin else {
            let remedy = "Send only mail from an imap source here, and not as a digest. Dismiss this one.";
            return Outcome::Refused(Scope::Message, Fault::setup("There is no mail to file", remedy));
        };
        let filing = Filing {
            imap,
            item,
            move_to: self.move_to.as_deref(),
            flags: &self.flags,
            maybe_copied: delivery.repeat || delivery.progress.is_some(),
        };
        match tokio::time::timeout(self.timeout, filing.run()).await {
            Ok(Ok(receipt)) => Outcome::Delivered(receipt),
            Ok(Err(outcome)) => outcome,
            Err(_) => Outcome::InDoubt(too_slow(&imap.server.host)),
        }
    }
}

#[async_trait]
impl Access for Mailbox {
    async fn check(&self) -> Result<Checked, Fault> {
        Ok(Checked::new(
            "The folder's name and the flags are well formed.",
            "No server was asked, since each mail is filed through its own source's account. \
             Test that source, and see that the folder exists there.",
        ))
    }
}
