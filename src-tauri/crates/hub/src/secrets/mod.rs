//! Reveals secrets, and sees to it that each is blanked wherever text is kept.

mod command;
mod keyring;
#[cfg(any(windows, test))]
mod split;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use waybill_connectors::{Secret, Secrets};
use waybill_engine::{Fault, Redactor};

use keyring::Keyring;

/// Global, because the log that it blanks secrets in is global too.
pub static REDACTOR: LazyLock<Arc<Redactor>> = LazyLock::new(Arc::default);

pub struct SecretStore {
    /// Where a secret's command runs.
    folder: PathBuf,
    keyring: Keyring,
    /// A cell for each, so that connectors that share a secret cause one prompt between them.
    revealed: Mutex<HashMap<Secret, Arc<OnceCell<String>>>>,
}

impl SecretStore {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), keyring: Keyring::default(), revealed: Mutex::default() }
    }

    /// Has each secret read anew at its next use.
    pub fn forget(&self) {
        self.revealed.lock().clear();
        self.keyring.ask_again();
    }

    /// False if the keyring had no such secret.
    pub async fn remove(&self, name: &str) -> Result<bool, Fault> {
        let removed = self.keyring.remove(name).await;
        self.revealed.lock().remove(&Secret::Keyring { keyring: name.to_owned() });
        removed
    }

    async fn fetch(&self, secret: &Secret) -> Result<String, Fault> {
        let value = match secret {
            Secret::Plain(value) => value.clone(),
            Secret::Keyring { keyring: name } => self.keyring.get(name).await?.ok_or_else(|| {
                let remedy = format!("Store it with `waybill secret set {name}`.");
                Fault::setup(format!("The keyring has no secret named \"{name}\""), remedy)
            })?,
            Secret::Env { env: name } => variable(name)?,
            Secret::Command { command } => command::first_line(command, &self.folder).await?,
        };
        self.conceal(&value);
        Ok(value)
    }
}

fn variable(name: &str) -> Result<String, Fault> {
    // Not `VarError`'s own words, which quote a value that is not Unicode.
    std::env::var(name).ok().filter(|value| !value.is_empty()).ok_or_else(|| {
        Fault::setup(
            format!("The environment variable {name} is not set"),
            "Set it where Waybill is started and restart Waybill, or keep the secret in the keyring.",
        )
    })
}

#[async_trait]
impl Secrets for SecretStore {
    async fn reveal(&self, secret: &Secret) -> Result<String, Fault> {
        let cell = self.revealed.lock().entry(secret.clone()).or_default().clone();
        cell.get_or_try_init(|| self.fetch(secret)).await.cloned()
    }

    async fn reveal_again(&self, secret: &Secret) -> Result<String, Fault> {
        self.revealed.lock().remove(secret);
        self.reveal(secret).await
    }

    async fn load(&self, name: &str) -> Result<Option<String>, Fault> {
        Ok(self.keyring.get(name).await?.inspect(|value| self.conceal(value)))
    }

    async fn store(&self, name: &str, value: &str) -> Result<(), Fault> {
        self.conceal(value);
        let stored = self.keyring.set(name, value).await;
        self.revealed.lock().remove(&Secret::Keyring { keyring: name.to_owned() });
        stored
    }

    fn conceal(&self, value: &str) {
        REDACTOR.add(value);
    }
}
