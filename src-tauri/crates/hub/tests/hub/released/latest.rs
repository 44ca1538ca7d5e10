use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::*;

use waybill_connectors::{Context, SettingError, Settings};

/// Keeps the latest message in a file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Latest message")]
pub struct LatestSettings {
    /// The file to replace.
    #[schemars(title = "File")]
    path: String,
}

impl Settings for LatestSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "latest";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        Ok(Arc::new(Latest(context.path(&self.path))))
    }
}

struct Latest(PathBuf);

#[async_trait]
impl Access for Latest {
    async fn check(&self) -> Result<Checked, Fault> {
        match self.0.parent().is_some_and(|folder| folder.is_dir()) {
            true => Ok(Checked::new("The folder exists.", "That the file may be written.")),
            false => Err(Fault::setup("The folder does not exist", "Make it.")),
        }
    }
}

#[async_trait]
impl Destination for Latest {
    fn profile(&self) -> DestinationProfile {
        DestinationProfile::new(OnDoubt::Resend, Duration::from_secs(10))
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        match tokio::fs::write(&self.0, &delivery.text).await {
            Ok(()) => Outcome::Delivered(Receipt::new("Written")),
            Err(error) => {
                let fault = Fault::setup("The file cannot be written", "Check its folder, then retry.");
                Outcome::Refused(Scope::Destination, fault.with_detail(error))
            }
        }
    }
}
