//! The two ways out of a configuration that cannot be used: correct its text, or go back to the last good one.

use super::Service;
use crate::RequestError;
use crate::config::{Config, Text, conflict};
use crate::home::STARTER;
use crate::settings::InvalidFile;

impl Service {
    /// `None` while the file is valid, so that its plain secrets are shown only when that cannot be avoided.
    pub(super) fn invalid_file(&self) -> Option<InvalidFile> {
        let loaded = self.loaded();
        Some(InvalidFile {
            line: loaded.error.as_ref()?.line(),
            text: loaded.text().map(|text| text.body.clone()),
            revision: loaded.revision(),
            has_last_good: loaded.last_good_text.is_some(),
        })
    }

    pub(super) async fn correct_file(&self, revision: &str, body: &str) -> Result<(), RequestError> {
        let _editing = self.editing.lock().await;
        let loaded = self.loaded();
        let old_text = loaded.text().filter(|text| text.revision() == revision).ok_or_else(conflict)?.clone();
        let text = old_text.with_body(body.replace("\r\n", "\n"))?;
        let (config, plan) =
            Config::load(&text.body, &self.factory, &loaded.last_good.clone().unwrap_or_default())?;
        let (new_text, path) = (text.clone(), self.home.config_path());
        self.config_worker.run(move || new_text.replace(&old_text, &path)).await??;
        self.install(text, config, plan);
        Ok(())
    }

    /// Returns where the invalid file is kept, unless there was none.
    pub(super) async fn revert_file(&self, revision: &str) -> Result<Option<String>, RequestError> {
        let _editing = self.editing.lock().await;
        let loaded = self.loaded();
        if loaded.error.is_none() || loaded.revision() != revision {
            return Err(conflict());
        }
        let text = match &loaded.last_good_text {
            Some(text) => text.clone(),
            None => Text::default().with_exact(STARTER)?,
        };
        let (config, plan) =
            Config::load(&text.body, &self.factory, &loaded.last_good.clone().unwrap_or_default())?;
        let (new_text, invalid, path) = (text.clone(), loaded.text().cloned(), self.home.config_path());
        let kept =
            self.config_worker.run(move || new_text.replace_and_keep(invalid.as_ref(), &path)).await??;
        self.install(text, config, plan);
        Ok(kept.map(|path| path.to_string_lossy().into_owned()))
    }
}
