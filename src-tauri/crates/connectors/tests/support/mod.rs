//! What the connectors' tests share. Include it with `#[path = "../support/mod.rs"] mod support;`.

// Each test binary uses a part of this.
#![allow(dead_code, unused_imports, clippy::unwrap_used)]

mod memory;
mod mock;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;
use tempfile::TempDir;
use waybill_connectors::{Context, Kind, Secret, Secrets, SettingError};
use waybill_engine::{Delivery, Destination, Fault, Source};

pub use memory::Memory;
pub use mock::{Answer, Mock, Seen, closed_url};

/// A temporary configuration folder with its own keyring, in which connectors are built.
pub struct Home {
    pub folder: TempDir,
    pub secrets: Arc<MemorySecrets>,
    pub timeout: Option<Duration>,
}

impl Home {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), secrets: Arc::default(), timeout: None }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn context(&self) -> Context {
        Context {
            name: "test".to_owned(),
            folder: self.folder.path().to_owned(),
            timeout: self.timeout,
            secrets: self.secrets.clone(),
        }
    }

    pub fn source(&self, kind: &str, keys: Value) -> Arc<dyn Source> {
        self.try_source(kind, keys).unwrap()
    }

    pub fn destination(&self, kind: &str, keys: Value) -> Arc<dyn Destination> {
        self.try_destination(kind, keys).unwrap()
    }

    pub fn try_source(&self, kind: &str, keys: Value) -> Result<Arc<dyn Source>, SettingError> {
        (named(waybill_connectors::sources(), kind).build)(keys, &self.context())
    }

    pub fn try_destination(&self, kind: &str, keys: Value) -> Result<Arc<dyn Destination>, SettingError> {
        (named(waybill_connectors::destinations(), kind).build)(keys, &self.context())
    }
}

fn named<C: ?Sized>(mut kinds: impl Iterator<Item = &'static Kind<C>>, name: &str) -> &'static Kind<C> {
    kinds.find(|kind| kind.name == name).unwrap_or_else(|| panic!("no type {name} is registered"))
}

#[derive(Default)]
pub struct MemorySecrets {
    pub keyring: Mutex<BTreeMap<String, String>>,
    /// All that the hub would blank.
    pub concealed: Mutex<BTreeSet<String>>,
}

#[async_trait]
impl Secrets for MemorySecrets {
    async fn reveal(&self, secret: &Secret) -> Result<String, Fault> {
        let value = match secret {
            Secret::Plain(value) => Some(value.clone()),
            Secret::Keyring { keyring } => self.load(keyring).await?,
            Secret::Env { .. } | Secret::Command { .. } => None,
        };
        let value = value.ok_or_else(|| Fault::setup("The secret is not stored", "Store it."))?;
        self.conceal(&value);
        Ok(value)
    }

    async fn load(&self, name: &str) -> Result<Option<String>, Fault> {
        Ok(self.keyring.lock().get(name).cloned())
    }

    async fn store(&self, name: &str, value: &str) -> Result<(), Fault> {
        self.keyring.lock().insert(name.to_owned(), value.to_owned());
        Ok(())
    }

    fn conceal(&self, value: &str) {
        self.concealed.lock().insert(value.to_owned());
    }
}

pub fn delivery(text: &str) -> Delivery {
    Delivery { id: "j0000000000000000000000a".to_owned(), text: text.to_owned(), ..Delivery::default() }
}

/// The folder of public sample files. Tests that use it are marked `ignore`, and `make test` includes them
/// when it is there.
pub fn corpus() -> PathBuf {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../../shared/corpus");
    let folder = std::env::var_os("WAYBILL_CORPUS").map_or(beside, PathBuf::from);
    assert!(folder.is_dir(), "there is no corpus at {}", folder.display());
    folder
}
