//! Read-only connections, for reads that are too long for the thread that delivers.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, ErrorCode};

use super::file::{self, create_private, fingerprint};
use super::sql::Sql;
use super::trouble::{Trouble, TroubleKind};
use super::{SqlResult, Store};
use crate::Error;
use crate::view::StoreName;

/// A backup is synced in pieces of this size. One large sync would hold up the stores' own.
const BACKUP_PIECE_BYTES: i32 = 2 << 20;

/// Permission to read the file that the store has open. The store opens no other file while a permit exists.
pub(crate) struct ReadPermit {
    name: StoreName,
    path: PathBuf,
    inode: Option<u64>,
    _counted: Arc<()>,
}

pub(crate) struct Reader {
    // Declared first, so that it closes before the permit is given back.
    db: Connection,
    permit: ReadPermit,
}

impl Store {
    /// Refused unless the store itself has checked and opened the file, so a reader never meets one that is
    /// missing, damaged, newer or not yet migrated.
    pub fn permit_reading(&self) -> Result<ReadPermit, Error> {
        self.check_file();
        self.connection()?;
        let inode = self.seen.map(|seen| seen.inode);
        Ok(ReadPermit { name: self.name, path: self.path.clone(), inode, _counted: self.readers.clone() })
    }

    /// Takes the store down for a reader's failure, unless that concerns only the reader.
    pub fn note_read_failure(&self, error: rusqlite::Error) -> Error {
        use ErrorCode::{CannotOpen, DatabaseBusy, DatabaseLocked};
        self.check_file();
        match error.sqlite_error_code() {
            _ if !self.is_readable() => self.error(),
            Some(CannotOpen | DatabaseBusy | DatabaseLocked) => unread(self.name, error),
            _ => self.fail(error.into()),
        }
    }
}

impl ReadPermit {
    pub fn open(self) -> Result<Reader, Error> {
        let db = file::open_read_only(&self.path).map_err(|error| unread(self.name, error))?;
        // Nothing has been read yet. Reading would apply the store's log to the file that took its place.
        if fingerprint(&self.path).map(|now| now.inode) != self.inode {
            let fault = Trouble::new(TroubleKind::Replaced, "another program changed the file")
                .fault(self.name, &self.path);
            return Err(Error::Store { store: self.name, cause: fault.to_string() });
        }
        Ok(Reader { db, permit: self })
    }
}

impl Reader {
    /// From here on, the reader sees the store as it is now.
    pub fn begin(&self) -> SqlResult<&Connection> {
        // Sorting in a temporary file would fail on a full disk.
        self.db.execute_batch("PRAGMA temp_store = MEMORY; BEGIN")?;
        self.db.value::<i64>("PRAGMA schema_version", [])?;
        Ok(&self.db)
    }

    /// Copies what [`Self::begin`] saw into a new file in `folder`, and returns that file's path.
    ///
    /// A failure here is the target's, so it does not take the store down.
    pub fn back_up(&self, folder: &Path) -> Result<PathBuf, Error> {
        let target = folder.join(self.permit.name.to_string());
        let failed = |error| Error::Refused(format!("{} was not written: {error}", target.display()));
        let file = create_private(&target).map_err(failed)?;
        if let Err(error) = self.copy_to(&target, file) {
            remove_backup(&target);
            return Err(failed(error));
        }
        Ok(target)
    }

    fn copy_to(&self, target: &Path, file: fs::File) -> io::Result<()> {
        let page_size: i32 = self.db.value("PRAGMA page_size", []).map_err(io::Error::other)?;
        let mut copy = Connection::open(target).map_err(io::Error::other)?;
        let backup = Backup::new(&self.db, &mut copy).map_err(io::Error::other)?;
        loop {
            match backup.step(BACKUP_PIECE_BYTES / page_size).map_err(io::Error::other)? {
                StepResult::Done => return Ok(()),
                StepResult::More => file.sync_data()?,
                _ => return Err(io::Error::other("another program has locked it")),
            }
        }
    }
}

/// Part of a backup must not be taken for a whole one.
pub(crate) fn remove_backup(path: &Path) {
    if let Err(error) = fs::remove_file(path) {
        tracing::warn!("the unfinished backup {} was not removed: {error}", path.display());
    }
}

fn unread(store: StoreName, error: rusqlite::Error) -> Error {
    Error::Store { store, cause: format!("{store} could not be read just now ({error})") }
}
