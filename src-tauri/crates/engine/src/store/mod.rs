//! The two SQLite files. Every use goes through [`Store`], so no failure can bypass the status.

mod content;
mod file;
pub(crate) mod items;
pub(crate) mod leftovers;
pub(crate) mod lineage;
pub(crate) mod queue;
mod reader;
mod sql;
pub(crate) mod tail;
mod trouble;

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use file::create_private;
use file::{Fingerprint, Format, fingerprint};
use lineage::Mark;
pub(crate) use reader::{Reader, remove_backup};
use rusqlite::Connection;
use rusqlite::config::DbConfig;
pub(crate) use sql::Result as SqlResult;
use sql::Sql;
use tokio::sync::Notify;
pub(crate) use trouble::TroubleKind;
use trouble::{Condition, Trouble};

use crate::clock::Time;
use crate::view::StoreName;
use crate::{Clock, Error, Fault};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Commit {
    /// On disk before the call returns.
    Synced,
    /// Survives a crash, but perhaps not a power cut.
    Unsynced,
}

/// One store's only connection that writes, and what is wrong with the store.
pub(crate) struct Store {
    name: StoreName,
    path: PathBuf,
    /// Use it through [`Self::connection`], since it can outlive a failure for a moment.
    db: Option<Connection>,
    /// The file as this store last left it.
    seen: Option<Fingerprint>,
    /// How far the file had come when it was opened, until that was compared with the other store.
    pub opened_at: Option<Mark>,
    /// What the connection is set to.
    commit: Commit,
    /// The write-ahead log may hold something that the file does not.
    has_log: bool,
    /// In a cell, because a read that fails changes it.
    condition: RefCell<Condition>,
    /// Each [`reader::ReadPermit`] holds a clone, so this counts the read connections.
    readers: Arc<()>,
    clock: Arc<dyn Clock>,
    on_failure: Arc<Notify>,
    on_synced_write: Arc<Notify>,
}

impl Store {
    /// Down until [`Self::reopen`] has opened it.
    pub fn new(name: StoreName, folder: &Path, clock: Arc<dyn Clock>, on_failure: Arc<Notify>) -> Self {
        Self {
            name,
            path: folder.join(name.to_string()),
            db: None,
            seen: None,
            opened_at: None,
            commit: Commit::Synced,
            has_log: false,
            condition: RefCell::new(Condition::unopened()),
            readers: Arc::default(),
            clock,
            on_failure,
            on_synced_write: Arc::default(),
        }
    }

    pub fn is_up(&self) -> bool {
        self.trouble_kind().is_none()
    }

    /// Also true while the disk is full or the file is locked, when only writing fails.
    pub fn is_readable(&self) -> bool {
        self.connection().is_ok()
    }

    /// What is wrong, and since when.
    pub fn trouble(&self) -> Option<(TroubleKind, Fault, Time)> {
        let condition = self.condition.borrow();
        let trouble = condition.trouble.as_ref()?;
        Some((trouble.kind, trouble.fault(self.name, &self.path), condition.since()))
    }

    pub fn error(&self) -> Error {
        let cause = self.trouble().map(|(_, fault, _)| fault.to_string()).unwrap_or_default();
        Error::Store { store: self.name, cause }
    }

    /// For a short read. One that may take long belongs on a [`Reader`].
    pub fn read<T>(&self, read: impl FnOnce(&Connection) -> SqlResult<T>) -> Result<T, Error> {
        read(self.connection()?).map_err(|error| self.fail(error.into()))
    }

    /// Runs `write` in one transaction. A synced one that changed a row also advances the lineage.
    pub fn write<T>(
        &mut self,
        commit: Commit,
        write: impl FnOnce(&Connection) -> SqlResult<T>,
    ) -> Result<T, Error> {
        self.notice_replacement();
        let (Some(db), true) = (&self.db, self.is_up()) else { return Err(self.error()) };
        let result = set_commit(db, &mut self.commit, commit).and_then(|()| transact(db, commit, write));
        self.has_log = true;
        if commit == Commit::Synced {
            self.on_synced_write.notify_one();
        }
        // A commit touches the file itself only by a checkpoint. Any other change is somebody else's.
        let seen = self.seen_after_write();
        if seen != self.seen && has_checkpointed(db) {
            self.seen = seen;
        }
        result.map_err(|error| self.fail(error.into()))
    }

    /// Notified after each synced transaction. It serves one waiting task.
    pub fn synced_writes(&self) -> Arc<Notify> {
        self.on_synced_write.clone()
    }

    /// SQLite would go on writing to a deleted file, and everything in it would vanish at exit.
    pub fn notice_replacement(&mut self) {
        self.check_file();
        if !self.is_readable() && !self.has_readers() {
            self.drop_connection();
        }
    }

    /// Tries to bring the store up. True if it was down and is now up.
    pub fn reopen(&mut self) -> bool {
        self.notice_replacement();
        let Some(kind) = self.trouble_kind() else { return false };
        let needs_other_file = matches!(kind, TroubleKind::Damaged | TroubleKind::Newer);
        if needs_other_file && self.seen == fingerprint(&self.path) {
            return false;
        }
        if !self.is_readable() {
            // A new connection would share the old file's index of its log with a reader that is still open.
            if self.has_readers() {
                return false;
            }
            let is_suspect = needs_other_file || kind == TroubleKind::Replaced;
            let opened = file::open(&self.path, self.format(), is_suspect);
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
        let condition = self.condition.get_mut();
        condition.trouble = None;
        // Without an earlier failure nothing is written, so that a command that only reads changes nothing.
        !condition.has_ever_failed() || self.probe()
    }

    /// Only a write shows that a disk has room. It also syncs all that a crash left unsynced.
    pub fn probe(&mut self) -> bool {
        self.write(Commit::Synced, lineage::advance).is_ok()
    }

    /// Moves the log into the file and empties it, so that the file alone is a whole copy.
    ///
    /// That would have to wait for an open reader, so it is then left to the next call.
    pub fn checkpoint(&mut self) -> Result<(), Error> {
        self.notice_replacement();
        if self.is_up() && !self.has_readers() && std::mem::take(&mut self.has_log) {
            let result =
                self.read(|db| empty_log(db).and_then(|()| db.execute_batch("PRAGMA shrink_memory")));
            self.seen = self.seen_after_write();
            result?;
        }
        Ok(())
    }

    pub fn close(&mut self) {
        self.notice_replacement();
        let closed = Trouble::new(TroubleKind::Inaccessible, "closed");
        let (Some(db), None) = (self.db.take(), self.condition.get_mut().trouble.replace(closed)) else {
            return;
        };
        // SQLite removes the log only when the last connection closes.
        let result = match self.has_readers() {
            true => empty_log(&db),
            false => db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).map(drop),
        };
        if let Err(error) = result {
            // Nothing is lost: the next start reads the log.
            tracing::warn!("{} keeps its log: {error}", self.name);
        }
    }

    /// Renames a damaged file, with its log, so that [`Self::reopen`] starts a new one.
    pub fn set_aside(&mut self) -> Result<PathBuf, Error> {
        if self.is_readable() {
            return Err(Error::Refused(format!("{} is not damaged, so it stays where it is", self.name)));
        }
        self.drop_connection();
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

    fn format(&self) -> &'static Format {
        match self.name {
            StoreName::Items => &items::FORMAT,
            StoreName::Queue => &queue::FORMAT,
        }
    }

    fn trouble_kind(&self) -> Option<TroubleKind> {
        self.condition.borrow().trouble.as_ref().map(|trouble| trouble.kind)
    }

    fn connection(&self) -> Result<&Connection, Error> {
        let may_read = self.trouble_kind().is_none_or(TroubleKind::allows_reading);
        self.db.as_ref().filter(|_| may_read).ok_or_else(|| self.error())
    }

    fn has_readers(&self) -> bool {
        Arc::strong_count(&self.readers) > 1
    }

    /// Takes the store down if somebody else has changed its file.
    fn check_file(&self) {
        if self.is_readable() && fingerprint(&self.path) != self.seen {
            self.fail(Trouble::new(TroubleKind::Replaced, "another program changed the file"));
        }
    }

    fn drop_connection(&mut self) {
        let Some(db) = self.db.take() else { return };
        let has_moved = fingerprint(&self.path).map(|now| now.inode) != self.seen.map(|seen| seen.inode);
        // The log must follow a moved file, or it would be applied to whatever took its place.
        if has_moved
            && self.trouble_kind() == Some(TroubleKind::Replaced)
            && let Err(error) = empty_log(&db)
        {
            self.fail(Trouble::new(TroubleKind::Replaced, error));
        }
    }

    /// Our own write may have changed the file's length and time, but never which file it is.
    fn seen_after_write(&self) -> Option<Fingerprint> {
        fingerprint(&self.path)
            .filter(|now| Some(now.inode) == self.seen.map(|seen| seen.inode))
            .or(self.seen)
    }

    fn fail(&self, trouble: Trouble) -> Error {
        if self.condition.borrow().trouble.as_ref() != Some(&trouble) {
            tracing::debug!("{}", trouble.fault(self.name, &self.path));
        }
        if self.is_up() {
            self.on_failure.notify_one();
        }
        self.condition.borrow_mut().fail(trouble, self.clock.now().into());
        self.error()
    }
}

fn set_commit(db: &Connection, current: &mut Commit, wanted: Commit) -> SqlResult<()> {
    if *current != wanted {
        db.pragma_update(None, "synchronous", if wanted == Commit::Synced { "FULL" } else { "NORMAL" })?;
        *current = wanted;
    }
    Ok(())
}

fn transact<T>(
    db: &Connection,
    commit: Commit,
    write: impl FnOnce(&Connection) -> SqlResult<T>,
) -> SqlResult<T> {
    // Left open only by a panic.
    if !db.is_autocommit() {
        db.run("ROLLBACK", [])?;
    }
    db.run("BEGIN IMMEDIATE", [])?;
    let changes_before = db.total_changes();
    let result = write(db).and_then(|value| {
        if commit == Commit::Synced && db.total_changes() != changes_before {
            lineage::advance(db)?;
        }
        db.run("COMMIT", []).map(|_| value)
    });
    if !db.is_autocommit() {
        db.run("ROLLBACK", [])?;
    }
    result
}

fn empty_log(db: &Connection) -> SqlResult<()> {
    db.one("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
}

/// False if that cannot be told, so that the file is verified.
fn has_checkpointed(db: &Connection) -> bool {
    db.one("PRAGMA wal_checkpoint(NOOP)", [], |row| row.get::<_, i64>(2)).is_ok_and(|pages| pages > 0)
}

/// Gives the pages that pruning freed back to the disk, a few at a time. True if more remain.
pub(crate) fn shrink(db: &Connection) -> SqlResult<bool> {
    db.all("PRAGMA incremental_vacuum(250)", [], |_| Ok(()))?;
    Ok(db.value::<i64>("PRAGMA freelist_count", [])? > 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SystemClock;

    fn opened(folder: &Path) -> Store {
        let mut store = Store::new(StoreName::Items, folder, Arc::new(SystemClock), Arc::default());
        assert!(store.reopen());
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
        assert!(!store.reopen());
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
