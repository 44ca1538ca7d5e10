//! Mistakes in a configuration that is valid, and so runs in spite of them.

mod digests;
mod files;
mod http;
mod rules;
mod senders;
mod templates;

use std::sync::Arc;

use toml_edit::Document;
use waybill_connectors::SettingError;

pub use senders::sender_flaws;

use super::{Config, ConfigError, ConnectorFactory, Text};
use crate::secrets::{REDACTOR, SecretStore};
use crate::{Home, RequestError};

/// One sentence for each likely mistake, with its line. Takes no lock, and changes nothing.
pub async fn warnings(home: &Home) -> Result<Vec<String>, RequestError> {
    let folder = home.config_folder();
    let factory = ConnectorFactory { folder: folder.to_owned(), secrets: Arc::new(SecretStore::new(folder)) };
    let text = Text::read(&home.config_path())?;
    let (config, _) = Config::load(&text.body, &factory, &Config::default())?;
    let found = [
        senders::warnings(&config),
        files::warnings(&config, home).await,
        rules::warnings(&config),
        digests::warnings(&config),
        templates::warnings(&config),
        http::warnings(&config),
    ];
    let document = Document::parse(text.body.as_str()).ok();
    let located = found.into_iter().flatten().map(|warning| match &document {
        Some(document) => warning.locate(document),
        None => warning,
    });
    Ok(located.map(|warning| REDACTOR.redact(&warning.to_string())).collect())
}

fn warning(table: &[&str], key: &str, message: String) -> ConfigError {
    ConfigError::in_table(table, SettingError::new(key, message))
}
