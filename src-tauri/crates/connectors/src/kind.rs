//! How a table of the configuration becomes a connector.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Secrets;

/// A connector's own keys. The window builds its form from the schema: titles become labels, doc
/// comments become help, and `x-advanced` folds a field away. `x-path` adds a chooser for a
/// `file`, a `new_file` or a `folder`.
pub trait Settings: DeserializeOwned + JsonSchema {
    /// `dyn Source` or `dyn Destination`.
    type Connector: ?Sized;

    /// The `type` in the configuration.
    const TYPE: &'static str;

    /// Validates and builds, without touching a file, a secret or the network: `check` and `preview`
    /// call this too.
    fn build(self, context: &Context) -> Result<Arc<Self::Connector>, SettingError>;

    fn presets() -> Vec<Preset> {
        Vec::new()
    }
}

/// A provider's usual settings.
#[derive(Debug, Clone)]
pub struct Preset {
    pub name: &'static str,
    pub help: &'static str,
    pub settings: Value,
}

/// A registered type of source or destination.
pub struct Kind<C: ?Sized> {
    pub name: &'static str,
    pub schema: fn() -> Schema,
    pub presets: fn() -> Vec<Preset>,
    pub build: fn(Value, &Context) -> Result<Arc<C>, SettingError>,
}

impl<C: ?Sized> Kind<C> {
    pub const fn of<S: Settings<Connector = C>>() -> Self {
        Self { name: S::TYPE, schema: schema::<S>, presets: S::presets, build: build::<S> }
    }
}

fn schema<S: JsonSchema>() -> Schema {
    SchemaSettings::default()
        .with(|s| s.inline_subschemas = true)
        .into_generator()
        .into_root_schema_for::<S>()
}

fn build<S: Settings>(keys: Value, context: &Context) -> Result<Arc<S::Connector>, SettingError> {
    serde_path_to_error::deserialize::<_, S>(keys)?.build(context)
}

#[derive(Clone)]
pub struct Context {
    /// The component's name.
    pub name: String,
    /// The configuration's folder.
    pub folder: PathBuf,
    /// A destination's `timeout`, if one is configured.
    pub timeout: Option<Duration>,
    pub secrets: Arc<dyn Secrets>,
}

impl Context {
    /// Resolves `~` and relative paths.
    pub fn path(&self, written: &str) -> PathBuf {
        self.folder.join(Self::expand_home(Path::new(written)))
    }

    /// Puts the user's home folder in the place of a leading `~`.
    pub fn expand_home(path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.to_owned(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct SettingError {
    /// The offending key, dotted if nested. Empty when the table as a whole is wrong.
    pub key: String,
    /// Never quotes a secret.
    pub message: String,
}

impl SettingError {
    pub fn new(key: &str, message: impl Into<String>) -> Self {
        Self { key: key.to_owned(), message: message.into() }
    }
}

impl From<serde_path_to_error::Error<serde_json::Error>> for SettingError {
    fn from(error: serde_path_to_error::Error<serde_json::Error>) -> Self {
        Self::new(error.path().to_string().trim_matches('.'), error.inner().to_string())
    }
}
