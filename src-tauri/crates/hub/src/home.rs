//! Where Waybill keeps its files.

use std::path::{Path, PathBuf};
use std::{env, io};

use directories::ProjectDirs;

use crate::{StartError, private};

pub(crate) const STARTER: &str = include_str!("starter.toml");

#[derive(Debug, Clone)]
pub struct Home {
    config: PathBuf,
    data: PathBuf,
}

impl Home {
    /// `WAYBILL_HOME`, or else the platform's folders. Creates nothing.
    pub fn find() -> Result<Self, StartError> {
        if let Some(folder) = env::var_os("WAYBILL_HOME").filter(|folder| !folder.is_empty()) {
            return Self::at(Path::new(&folder));
        }
        let folders = ProjectDirs::from("", "", "Waybill").ok_or(StartError::NoHome)?;
        Ok(Self { config: folders.config_dir().to_owned(), data: folders.data_local_dir().to_owned() })
    }

    /// A home that has everything in one folder.
    pub fn at(folder: &Path) -> Result<Self, StartError> {
        let folder = std::path::absolute(folder).map_err(StartError::at(folder))?;
        Ok(Self { config: folder.clone(), data: folder })
    }

    pub fn config_folder(&self) -> &Path {
        &self.config
    }

    pub fn config_path(&self) -> PathBuf {
        self.config.join("waybill.toml")
    }

    /// Holds the stores.
    pub fn data_folder(&self) -> &Path {
        &self.data
    }

    pub fn log_path(&self) -> PathBuf {
        self.data.join("waybill.log")
    }

    /// Holds the locks and the socket. Is private even when the folder around it is not.
    pub(crate) fn run_folder(&self) -> PathBuf {
        self.data.join(".run")
    }

    /// Writes the starter configuration and its outbox, unless there is a configuration.
    pub fn furnish(&self) -> Result<(), StartError> {
        let path = self.config_path();
        if path.symlink_metadata().is_ok() {
            return Ok(());
        }
        let write = || {
            private::create_folder(&self.config)?;
            private::open(&self.config.join("outbox.jsonl"))?;
            match private::stage(&path, STARTER.as_bytes())?.persist_noclobber(&path) {
                Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => Err(lost.error),
                _ => Ok(()),
            }
        };
        write().map_err(StartError::at(&path))
    }
}
