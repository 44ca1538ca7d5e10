//! Opens chat.db away from the engine's thread, and says why it cannot be read.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{ErrorCode, Result};
use waybill_engine::{Fault, FaultKind};

use super::database::Database;
use crate::PathWorker;
use crate::local::disk;

const READ_LIMIT: Duration = Duration::from_secs(30);

pub struct DatabaseFile {
    pub path: PathBuf,
    worker: PathWorker,
}

impl DatabaseFile {
    pub fn new(path: PathBuf) -> Self {
        Self { worker: PathWorker::new(&path), path }
    }

    /// Runs `work` on one snapshot. The file is opened anew each time, since a restore replaces it.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Database) -> Result<T> + Send + 'static,
    ) -> Result<T, Fault> {
        let path = self.path.clone();
        let read =
            move || Database::open(&path).and_then(|db| work(&db)).map_err(|error| fault(&path, &error));
        self.worker.run_within(READ_LIMIT, read).await?
    }
}

fn fault(path: &Path, error: &rusqlite::Error) -> Fault {
    let shown = path.display();
    let denied = || {
        Fault::new(
            FaultKind::Permission,
            format!("Waybill has no permission to read {shown}: it needs Full Disk Access"),
            "In System Settings, open Privacy & Security, then Full Disk Access. Add Waybill, or the terminal \
             that starts it, and restart it. If it is already listed, remove it and add it again.",
        )
    };
    match error.sqlite_error_code() {
        Some(ErrorCode::AuthorizationForStatementDenied | ErrorCode::PermissionDenied) => denied(),
        // SQLite says the same of a missing file, a forbidden one and too many open files.
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) => match open_as_sqlite_would(path) {
            Err(error) if error.kind() != ErrorKind::PermissionDenied => return disk::fault(path, &error),
            _ if path.is_dir() => {
                Fault::setup(format!("{shown} is a folder"), "Set the path to the chat.db in it.")
            }
            _ => denied(),
        },
        Some(ErrorCode::NotADatabase | ErrorCode::Unknown) => Fault::setup(
            format!("{shown} is not a Messages database"),
            "Set the source's path to ~/Library/Messages/chat.db, or to a copy of it.",
        ),
        Some(ErrorCode::DatabaseCorrupt) => {
            Fault::setup(format!("{shown} is damaged"), "Open Messages, or restore the file from a backup.")
        }
        _ => Fault::passing(format!("{shown} cannot be read")),
    }
    .with_detail(error)
}

/// Takes as many handles as the database, its WAL and its shared memory need.
fn open_as_sqlite_would(path: &Path) -> io::Result<[File; 3]> {
    Ok([File::open(path)?, File::open(path)?, File::open(path)?])
}
