//! Opening a store's file without ever harming one that is damaged, foreign or newer.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use rusqlite_migration::{M, Migrations};

use super::lineage::{self, Mark};
use super::sql::Sql;
use super::trouble::{Trouble, TroubleKind};

/// Short, because the whole engine waits. A store that stays locked is tried again later.
const BUSY_TIMEOUT: Duration = Duration::from_millis(250);
/// Larger files would delay the start, so they are only read through when there is cause.
const ALWAYS_VERIFIED: u64 = 16 << 20;
/// The log is folded into the file at this size. SQLite counts pages, so small ones would do it too often.
const LOG_BYTES: u32 = 4 << 20;
const MAGIC: &[u8] = b"SQLite format 3\0";

pub(crate) struct Format {
    pub application_id: i32,
    /// In bytes, for a new file. An existing one keeps its own.
    pub page_size: u32,
    /// Only ever appended to. A file's `user_version` counts those that it has had.
    pub migrations: &'static [M<'static>],
}

/// Tells whether anybody else has replaced or written the file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Fingerprint {
    pub inode: u64,
    length: u64,
    modified: Option<SystemTime>,
}

pub(super) fn fingerprint(path: &Path) -> Option<Fingerprint> {
    let metadata = fs::metadata(path).ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    // Windows does not let an open file be replaced.
    #[cfg(not(unix))]
    let inode = 0;
    Some(Fingerprint { inode, length: metadata.len(), modified: metadata.modified().ok() })
}

pub(super) fn open(path: &Path, format: &Format, suspect: bool) -> Result<(Connection, Mark), Trouble> {
    let length = check_header(path)?;
    let mut db = connect(path, OpenFlags::default())?;

    let version: usize = db.value("PRAGMA user_version", [])?;
    let known = format.migrations.len();
    if version > known {
        return Err(Trouble::new(
            TroubleKind::Newer,
            format!("its format is {version}; this one reads up to {known}"),
        ));
    }
    let is_empty = db.value::<i64>("SELECT count(*) FROM sqlite_schema", [])? == 0;
    if !is_empty && db.value::<i32>("PRAGMA application_id", [])? != format.application_id {
        return Err(Trouble::new(TroubleKind::Damaged, "it is some other SQLite database"));
    }
    if suspect || length <= ALWAYS_VERIFIED {
        verify(&db)?;
    }

    if is_empty {
        db.pragma_update(None, "page_size", format.page_size)?;
        db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL")?;
    }
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -2048;",
    )?;
    db.pragma_update(None, "wal_autocheckpoint", LOG_BYTES / db.value::<u32>("PRAGMA page_size", [])?)?;
    if version < known {
        if version > 0 {
            lineage::keep_sign_of_backup(&db)?;
        }
        Migrations::from_slice(format.migrations).to_latest(&mut db)?;
    }
    // Deleted text is overwritten, so that retention leaves none of it in the file. This comes after the
    // migrations, where it would double the writes. Retention cuts the pages that they free off the file.
    db.execute_batch("PRAGMA secure_delete = ON")?;
    let mark = lineage::own(&db)?;
    Ok((db, mark))
}

/// Reads nothing yet, and never creates the file.
pub(super) fn open_read_only(path: &Path) -> rusqlite::Result<Connection> {
    connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)
}

fn connect(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let db = Connection::open_with_flags(path, flags)?;
    // Closing must not write into a file that turns out not to be ours to write.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // Otherwise a statement whose plan might depend on a bound value is compiled again at each use.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    db.set_prepared_statement_cache_capacity(128);
    Ok(db)
}

fn verify(db: &Connection) -> Result<(), Trouble> {
    let verdict: String = db.value("PRAGMA quick_check(1)", [])?;
    db.execute_batch("PRAGMA shrink_memory")?;
    if verdict == "ok" { Ok(()) } else { Err(Trouble::new(TroubleKind::Damaged, verdict.replace('\n', " "))) }
}

/// SQLite itself would take the header from a leftover log, and then write over the file.
fn check_header(path: &Path) -> Result<u64, Trouble> {
    let file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(create_private(path).map(|_| 0)?),
        opened => opened?,
    };
    let mut header = Vec::new();
    (&file).take(MAGIC.len() as u64).read_to_end(&mut header)?;
    if !header.is_empty() && header != MAGIC {
        return Err(Trouble::new(TroubleKind::Damaged, "file is not a database"));
    }
    Ok(file.metadata()?.len())
}

/// A new file for the user alone. SQLite gives its side files the same mode.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}
