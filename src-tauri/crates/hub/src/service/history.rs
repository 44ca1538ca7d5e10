//! Requests that read the stores. They run off the hub's thread, so that no delivery waits for them.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use waybill_connectors::{Context, PathWorker};
use waybill_engine::view::v2::{ItemQuery, JobQuery};
use waybill_engine::{Error, History, RuleDefinition};

use super::{Service, reply};
use crate::{Reply, RequestError, private};

impl Service {
    pub(super) async fn read_history<T: Serialize>(
        &self,
        read: impl FnOnce(&History) -> Result<T, Error> + Send + 'static,
    ) -> Reply {
        let history = self.engine.history();
        tokio::task::spawn_blocking(move || reply(read(&history)?)).await?
    }

    pub(super) async fn items(&self, query: ItemQuery) -> Reply {
        self.read_history(move |history| history.items(&query)).await
    }

    pub(super) async fn jobs(&self, query: JobQuery) -> Reply {
        self.read_history(move |history| history.jobs(&query)).await
    }

    pub(super) async fn preview(
        &self,
        rule: Option<String>,
        draft: Option<RuleDefinition>,
        limit: u32,
    ) -> Reply {
        self.loaded().config()?;
        self.read_history(move |history| history.preview(rule.as_deref(), draft.as_ref(), limit)).await
    }

    /// Copies the stores and the configuration into a folder, which then works as a home.
    pub(super) async fn backup(&self, folder: PathBuf) -> Result<(), RequestError> {
        let folder = Context::expand_home(&folder);
        let (history, config_path) = (self.engine.history(), self.home.config_path());
        PathWorker::new(&folder).run(move || copy_home(&history, &config_path, &folder)).await?
    }
}

fn copy_home(history: &History, config_path: &Path, folder: &Path) -> Result<(), RequestError> {
    let copy = folder.join("waybill.toml");
    if ["waybill.toml", "items.db", "queue.db"].iter().any(|name| folder.join(name).exists()) {
        let taken = RequestError::invalid(format!("{} already holds Waybill's files", folder.display()));
        return Err(taken.with_remedy("Name a new or empty folder."));
    }
    let failed = |error| RequestError::failed(format!("no backup was made in {}: {error}", folder.display()));
    let config = std::fs::read(config_path).map_err(failed)?;
    private::create_folder(folder).map_err(failed)?;
    history.backup(folder)?;
    private::stage(&copy, &config).and_then(|file| Ok(file.persist(&copy)?)).map(drop).map_err(failed)
}

/// Turns a released query into today's, which reads the same JSON.
pub fn upgrade<T: DeserializeOwned>(released: impl Serialize) -> Result<T, RequestError> {
    Ok(serde_json::from_value(reply(released)?)?)
}
