//! The `notify` destination.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, Message, OnDoubt, Outcome, Receipt,
};

use super::notification::{DEFAULT_TIMEOUT, LONGEST_BODY, reads_markup};
use super::{NotShown, Notification, shorten};
use crate::{Context, SettingError, Settings, outgoing};

/// Shows each message as a notification on this computer.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Desktop notification")]
pub(super) struct NotifySettings {}

impl Settings for NotifySettings {
    type Connector = dyn Destination;

    const TYPE: &'static str = "notify";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        Ok(Arc::new(Notify { timeout: context.timeout.unwrap_or(DEFAULT_TIMEOUT) }))
    }
}

struct Notify {
    timeout: Duration,
}

#[async_trait]
impl Access for Notify {
    async fn check(&self) -> Result<Checked, Fault> {
        reads_markup(self.timeout).await?;
        Ok(Checked::new(
            "This desktop can show notifications.",
            "It may still hide them, for example under Do Not Disturb.",
        ))
    }
}

#[async_trait]
impl Destination for Notify {
    fn profile(&self) -> DestinationProfile {
        DestinationProfile::new(OnDoubt::Resend, self.timeout)
    }

    fn needs_text(&self) -> bool {
        true
    }

    fn split(&self, text: &str) -> Vec<String> {
        vec![shorten(text, LONGEST_BODY)]
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.send_message(delivery, &Message::default()).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        let own_title = outgoing::title(message);
        let title =
            own_title.as_deref().or(delivery.rule.as_deref()).or(delivery.item.content.title.as_deref());
        let title = title.filter(|title| !title.trim().is_empty()).unwrap_or("Waybill");
        match Notification::new(title, &delivery.text).show_within(self.timeout).await {
            Ok(shown) => Outcome::Delivered(Receipt::new(shown.receipt())),
            Err(NotShown { fault, in_doubt: true }) => Outcome::InDoubt(fault),
            Err(NotShown { fault, in_doubt: false }) => Outcome::Later(fault),
        }
    }
}
