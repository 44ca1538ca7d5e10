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
/// Short, because every command that changes something waits for the file to be read.
const READ_LIMIT: Duration = Duration::from_secs(3);
/// How often an unreadable file is tried, since no notification says that its drive is back.
const REREAD: Duration = Duration::from_secs(2);

type Reading = Result<Text, ConfigError>;

/// The file as it was last read, and what came of it.
#[derive(Default)]
pub struct Loaded {
    reading: Option<Reading>,
    pub error: Option<ConfigError>,
    /// Is from an earlier reading when there is an `error`.
    pub last_good: Option<Arc<Config>>,
    /// It is kept in memory only, since a copy on disk would be a second place for plain secrets.
    pub last_good_text: Option<Text>,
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

    /// Empty if the file cannot be read.
    pub fn revision(&self) -> String {
        self.text().map(Text::revision).unwrap_or_default()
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

    async fn read(&self) -> Reading {
        let path = self.home.config_path();
        let reading = self.config_worker.run_within(READ_LIMIT, move || Text::read(&path)).await;
        reading.map_err(|fault| ConfigError::new(format!("the file cannot be read: {fault}")))?
    }

    pub async fn follow_config(self: Arc<Self>) {
        let mut watch = Watch::new(self.home.config_path());
        loop {
            watch = watch.renewed().await;
            self.reload().await;
            tokio::select! {
                () = watch.touched() => {}
                () = self.time_to_reread() => {}
            }
        }
    }

    async fn time_to_reread(&self) {
        if self.loaded().text().is_some() {
            self.unreadable.notified().await;
        }
        tokio::time::sleep(REREAD).await;
    }

    /// Applies the file if it has changed.
    pub(super) async fn reload(&self) {
        let mut earlier = None;
        loop {
            let loaded = self.loaded();
            let reading = self.read().await;
            // An edit that was installed during the reading may be newer than what was read.
            if !Arc::ptr_eq(&loaded, &self.loaded()) {
                continue;
            }
            if loaded.reading.as_ref() == Some(&reading) {
                return;
            }
            if earlier.as_ref() == Some(&reading) {
                return self.apply_reading(reading);
            }
            let empty = reading.as_ref().is_ok_and(|text| text.body.is_empty());
            tokio::time::sleep(if empty { SETTLE_EMPTY } else { SETTLE }).await;
            earlier = Some(reading);
        }
    }

    pub(super) fn apply_reading(&self, reading: Reading) {
        let last_good = self.loaded().last_good.clone();
        let old = last_good.clone().unwrap_or_default();
        let load = |text: Text| Ok((Config::load(&text.body, &self.factory, &old)?, text));
        match reading.clone().and_then(load) {
            Ok(((config, plan), text)) => self.install(text, config, plan),
            Err(error) => {
                tracing::warn!(%error, "the configuration is invalid");
                let fault = error.fault();
                if reading.is_err() {
                    self.unreadable.notify_one();
                }
                let last_good_text = self.loaded().last_good_text.clone();
                *self.loaded.lock() = Arc::new(Loaded {
                    reading: Some(reading),
                    error: Some(error),
                    last_good,
                    last_good_text,
                });
                self.engine.set_config_fault(Some(fault));
            }
        }
    }

    pub(super) fn install(&self, text: Text, config: Config, plan: Plan) {
        let loaded = Loaded {
            reading: Some(Ok(text.clone())),
            error: None,
            last_good: Some(Arc::new(config)),
            last_good_text: Some(text),
        };
        *self.loaded.lock() = Arc::new(loaded);
        self.secrets.forget();
        self.engine.apply(plan);
        self.engine.set_config_fault(None);
    }
}
