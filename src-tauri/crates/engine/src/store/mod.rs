//! The two SQLite files. Every use goes through [`Store`], so no failure can bypass the status.

mod file;
pub(crate) mod items;
pub(crate) mod lineage;
pub(crate) mod queue;
mod sql;
mod trouble;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use file::create_private;
use file::{Fingerprint, Format, fingerprint};
use lineage::Mark;
use rusqlite::Connection;
use rusqlite::config::DbConfig;
pub(crate) use sql::Result as SqlResult;
use sql::Sql;
use tokio::sync::Notify;
use trouble::Trouble;
pub(crate) use trouble::TroubleKind;

use crate::clock::{MINUTE, Time};
use crate::view::StoreName;
use crate::{Clock, Error, Fault};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Commit {
    /// On disk before the call returns.
    Synced,
    /// Survives a crash, but perhaps not a power cut.
    Unsynced,
}

pub(crate) struct Store {
    name: StoreName,
    path: PathBuf,
    /// Kept through a full disk or a lock, when reading still works.
    db: Option<Connection>,
    /// The file as this store last left it.
    seen: Option<Fingerprint>,
    /// How far the file had come when it was opened, until that was compared with the other store.
    pub opened_at: Option<Mark>,
    commit: Commit,
    has_log: bool,
    trouble: Option<Trouble>,
    /// The first and the last failure of the current or latest outage.
    outage: (Time, Time),
    clock: Arc<dyn Clock>,
    on_failure: Arc<Notify>,
}

impl Store {
    /// Down until [`Self::revive`] has opened it.
    pub fn new(name: StoreName, folder: &Path, clock: Arc<dyn Clock>, on_failure: Arc<Notify>) -> Self {
        Self {
            name,
            path: folder.join(name.to_string()),
            db: None,
            seen: None,
            opened_at: None,
            commit: Commit::Synced,
            has_log: false,
            trouble: Some(Trouble::new(TroubleKind::Inaccessible, "not opened")),
            outage: Default::default(),
            clock,
            on_failure,
        }
    }

    pub fn is_up(&self) -> bool {
        self.trouble.is_none()
    }

    /// The disk is full or the file is locked, or else all is well.
    pub fn is_readable(&self) -> bool {
        self.db.is_some()
    }

    pub fn trouble(&self) -> Option<(TroubleKind, Fault, Time)> {
        self.trouble
            .as_ref()
            .map(|trouble| (trouble.kind, trouble.fault(self.name, &self.path), self.outage.0))
    }

    pub fn read<T>(&mut self, read: impl FnOnce(&Connection) -> SqlResult<T>) -> Result<T, Error> {
        let Some(db) = &self.db else { return Err(self.error()) };
        read(db).map_err(|error| self.fail(error.into()))
    }

    /// Runs `write` in one transaction.
    pub fn write<T>(
        &mut self,
        commit: Commit,
        write: impl FnOnce(&Connection) -> SqlResult<T>,
    ) -> Result<T, Error> {
        self.notice_replacement();
        let (Some(db), None) = (&self.db, &self.trouble) else { return Err(self.error()) };
        let result = (|| {
            if commit != self.commit {
                db.pragma_update(
                    None,
                    "synchronous",
                    if commit == Commit::Synced { "FULL" } else { "NORMAL" },
                )?;
                self.commit = commit;
            }
            transact(db, write)
        })();
        self.has_log = true;
        // A commit touches the file itself only by folding the log into it. Any other change is somebody else's.
        let seen = self.seen_after_write();
        if seen != self.seen && has_checkpointed(db) {
            self.seen = seen;
        }
        result.map_err(|error| self.fail(error.into()))
    }

    /// Our own write may have changed the file's length and time, but never which file it is.
    fn seen_after_write(&self) -> Option<Fingerprint> {
        fingerprint(&self.path)
            .filter(|now| Some(now.inode) == self.seen.map(|seen| seen.inode))
            .or(self.seen)
    }

    /// SQLite would go on writing to a deleted file, and everything in it would vanish at exit.
    pub fn notice_replacement(&mut self) {
        let (Some(db), now) = (&self.db, fingerprint(&self.path)) else { return };
        if now == self.seen {
            return;
        }
        // The log must follow a moved file, or it would be applied to whatever took its place.
        let moved = now.map(|now| now.inode) != self.seen.map(|seen| seen.inode);
        let trouble = match moved.then(|| checkpoint(db)) {
            Some(Err(error)) => Trouble::new(TroubleKind::Replaced, error),
            _ => Trouble::new(TroubleKind::Replaced, "another program changed the file"),
        };
        self.fail(trouble);
    }

    /// Tries to bring the store up. True if it was down and is now up.
    pub fn revive(&mut self) -> bool {
        self.notice_replacement();
        let Some(kind) = self.trouble.as_ref().map(|trouble| trouble.kind) else { return false };
        let is_hopeless = matches!(kind, TroubleKind::Damaged | TroubleKind::Newer);
        if is_hopeless && self.seen == fingerprint(&self.path) {
            return false;
        }
        if self.db.is_none() {
            let opened = file::open(&self.path, self.format(), is_hopeless || kind == TroubleKind::Replaced);
            self.seen = fingerprint(&self.path);
            self.commit = Commit::Synced;
            match opened {
                Ok((db, mark)) => (self.db, self.opened_at) = (Some(db), Some(mark)),
                Err(trouble) => {
                    self.fail(trouble);
                    return false;
                }
            }
        }
        self.trouble = None;
        // Commands that only read leave the file as it is.
        self.outage == Default::default() || self.probe()
    }

    /// Only a write shows that a disk has room. It also syncs all that a crash left unsynced.
    pub fn probe(&mut self) -> bool {
        self.write(Commit::Synced, lineage::advance).is_ok()
    }

    /// Folds the log into the file, so that the file alone is a whole copy while nothing happens.
    pub fn rest(&mut self) -> Result<(), Error> {
        self.notice_replacement();
        if self.is_up() && std::mem::take(&mut self.has_log) {
            let result =
                self.read(|db| checkpoint(db).and_then(|()| db.execute_batch("PRAGMA shrink_memory")));
            self.seen = self.seen_after_write();
            result?;
        }
        Ok(())
    }

    pub fn close(&mut self) {
        self.notice_replacement();
        if let (Some(db), None) =
            (self.db.take(), self.trouble.replace(Trouble::new(TroubleKind::Inaccessible, "closed")))
            && let Err(error) = db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)
        {
            // Nothing is lost: the next start reads the log.
            tracing::warn!("{} keeps its log: {error}", self.name);
        }
    }

    /// Renames a damaged file, with its log, so that the next revival starts a new one.
    pub fn set_aside(&mut self) -> Result<PathBuf, Error> {
        if self.is_up() || self.db.is_some() {
            return Err(Error::Refused(format!("{} is not damaged, so it stays where it is", self.name)));
        }
        let stamp = self.clock.now().strftime("%Y%m%d-%H%M%S%3f");
        let aside = |side: &str| self.path.with_file_name(format!("{}.{stamp}.aside{side}", self.name));
        for side in ["-wal", "-shm", ""] {
            let from = self.path.with_file_name(format!("{}{side}", self.name));
            if side.is_empty() || from.exists() {
                fs::rename(from, aside(side))
                    .map_err(|e| Error::Refused(format!("{} was not moved: {e}", self.name)))?;
            }
        }
        Ok(aside(""))
    }

    /// A failure here is the target's, so it does not take the store down.
    pub fn back_up(&self, folder: &Path) -> Result<(), Error> {
        let Some(db) = &self.db else { return Err(self.error()) };
        let target = folder.join(self.name.to_string());
        let failed = |cause: String| Error::Refused(format!("{} was not written: {cause}", target.display()));
        create_private(&target).map_err(|error| failed(error.to_string()))?;
        db.backup("main", &target, None::<fn(_)>).map_err(|error| failed(error.to_string()))
    }

    fn format(&self) -> &'static Format {
        match self.name {
            StoreName::Items => &items::FORMAT,
            StoreName::Queue => &queue::FORMAT,
        }
    }

    fn fail(&mut self, trouble: Trouble) -> Error {
        let now = self.clock.now().into();
        // A store that keeps failing soon after each revival has one outage, not many.
        let is_new = self.outage == Default::default() || (self.is_up() && now > self.outage.1 + MINUTE);
        self.outage = (if is_new { now } else { self.outage.0 }, now);
        if !matches!(trouble.kind, TroubleKind::Full | TroubleKind::Locked) {
            self.db = None;
        }
        if self.trouble.as_ref() != Some(&trouble) {
            tracing::debug!("{}", trouble.fault(self.name, &self.path));
        }
        if self.trouble.replace(trouble).is_none() {
            self.on_failure.notify_one();
        }
        self.error()
    }

    pub fn error(&self) -> Error {
        let cause = self.trouble().map(|(_, fault, _)| fault.to_string()).unwrap_or_default();
        Error::Store { store: self.name, cause }
    }
}

fn transact<T>(db: &Connection, write: impl FnOnce(&Connection) -> SqlResult<T>) -> SqlResult<T> {
    // Left open only by a panic.
    if !db.is_autocommit() {
        db.run("ROLLBACK", [])?;
    }
    db.run("BEGIN IMMEDIATE", [])?;
    let result = write(db).and_then(|value| db.run("COMMIT", []).map(|_| value));
    if !db.is_autocommit() {
        db.run("ROLLBACK", [])?;
    }
    result
}

fn checkpoint(db: &Connection) -> SqlResult<()> {
    db.one("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
}

/// False if that cannot be told, so that the file is verified.
fn has_checkpointed(db: &Connection) -> bool {
    db.one("PRAGMA wal_checkpoint(NOOP)", [], |row| row.get::<_, i64>(2)).is_ok_and(|pages| pages > 0)
}

/// Gives the pages that pruning freed back to the disk, a few megabytes at a time. True if more remain.
pub(crate) fn shrink(db: &Connection) -> SqlResult<bool> {
    db.all("PRAGMA incremental_vacuum(2000)", [], |_| Ok(()))?;
    Ok(db.value::<i64>("PRAGMA freelist_count", [])? > 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SystemClock;

    fn opened(folder: &Path) -> Store {
        let mut store = Store::new(StoreName::Items, folder, Arc::new(SystemClock), Arc::default());
        assert!(store.revive());
        store
    }

    #[test]
    fn damage_in_the_middle_of_a_write_is_noticed() {
        let folder = tempfile::tempdir().expect("a folder");
        let (mut store, path) = (opened(folder.path()), folder.path().join("items.db"));
        let overwritten = |db: &_| {
            fs::write(&path, "rubbish").expect("the damage");
            lineage::advance(db)
        };
        store.write(Commit::Synced, overwritten).expect("the log takes it");
        assert!(!store.revive());
        assert_eq!(store.trouble().map(|(kind, ..)| kind), Some(TroubleKind::Damaged));
        assert_eq!(fs::read(&path).expect("the file"), b"rubbish");
    }

    #[test]
    fn a_write_that_folds_the_log_into_the_file_is_no_damage() {
        let folder = tempfile::tempdir().expect("a folder");
        let mut store = opened(folder.path());
        let large = |db: &Connection| db.execute_batch("CREATE TABLE large AS SELECT zeroblob(5 << 20)");
        store.write(Commit::Synced, large).expect("a write");
        assert!(fs::metadata(&store.path).expect("the file").len() > 5 << 20);
        store.notice_replacement();
        assert!(store.is_up());
    }
}
