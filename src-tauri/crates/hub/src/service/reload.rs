//! Keeps the engine on the last good configuration.

use std::sync::Arc;
use std::time::Duration;

use waybill_engine::Plan;

use super::Service;
use crate::config::watch::Watch;
use crate::config::{Config, ConfigError, Text};

/// How long the file must stay the same before it counts as saved.
const SETTLE: Duration = Duration::from_millis(100);
/// An empty file is valid, but is far more often one that is about to be written.
const SETTLE_EMPTY: Duration = Duration::from_secs(1);

type Reading = Result<Text, ConfigError>;

/// The file as it was last read, and what came of it.
#[derive(Default)]
pub struct Loaded {
    reading: Option<Reading>,
    pub error: Option<ConfigError>,
    /// Is from an earlier reading when there is an `error`.
    pub last_good: Option<Arc<Config>>,
}

impl Loaded {
    /// What the engine runs.
    pub fn config(&self) -> Result<Arc<Config>, ConfigError> {
        match (&self.last_good, &self.error) {
            (None, Some(error)) => Err(error.clone()),
            (config, _) => Ok(config.clone().unwrap_or_default()),
        }
    }

    pub fn text(&self) -> Option<&Text> {
        self.reading.as_ref()?.as_ref().ok()
    }

    /// The file and what it means, provided that it is valid.
    pub fn editable(&self) -> Result<(Text, Arc<Config>), ConfigError> {
        match &self.error {
            Some(error) => Err(error.clone()),
            None => Ok((self.text().cloned().unwrap_or_default(), self.config()?)),
        }
    }
}

impl Service {
    pub(super) fn loaded(&self) -> Arc<Loaded> {
        self.loaded.lock().clone()
    }

    pub(super) fn read(&self) -> Reading {
        Text::read(&self.home.config_path())
    }

    pub async fn follow_config(self: Arc<Self>) {
        let mut watch = Watch::new(self.home.config_path());
        loop {
            watch.aim();
            self.reload().await;
            watch.touched().await;
        }
    }

    /// Applies the file if it has changed.
    pub(super) async fn reload(&self) {
        let mut reading = self.read();
        while self.loaded().reading.as_ref() != Some(&reading) {
            let empty = reading.as_ref().is_ok_and(|text| text.body.is_empty());
            tokio::time::sleep(if empty { SETTLE_EMPTY } else { SETTLE }).await;
            let earlier = std::mem::replace(&mut reading, self.read());
            if earlier == reading && self.loaded().reading.as_ref() != Some(&reading) {
                return self.adopt(reading);
            }
        }
    }

    pub(super) fn adopt(&self, reading: Reading) {
        let last_good = self.loaded().last_good.clone();
        let old = last_good.clone().unwrap_or_default();
        let load = |text: Text| Ok((Config::load(&text.body, &self.workshop, &old)?, text));
        match reading.clone().and_then(load) {
            Ok(((config, plan), text)) => self.install(text, config, plan),
            Err(error) => {
                tracing::warn!(%error, "the configuration is invalid");
                let fault = error.fault();
                *self.loaded.lock() =
                    Arc::new(Loaded { reading: Some(reading), error: Some(error), last_good });
                self.engine.set_config_fault(Some(fault));
            }
        }
    }

    pub(super) fn install(&self, text: Text, config: Config, plan: Plan) {
        let loaded = Loaded { reading: Some(Ok(text)), error: None, last_good: Some(Arc::new(config)) };
        *self.loaded.lock() = Arc::new(loaded);
        self.vault.forget();
        self.engine.apply(plan);
        self.engine.set_config_fault(None);
    }
}
