//! What a rename does to the rows of sources.

use rusqlite::Connection;

use crate::store::sql::{Result, Sql};

pub(crate) fn rename(db: &Connection, uid: &str, name: &str) -> Result<()> {
    db.run("UPDATE sources SET name = ?2 WHERE uid = ?1 AND name != ?2", [uid, name]).map(drop)
}

pub(crate) fn has_items(db: &Connection, uid: &str) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM items WHERE source = ?)", [uid])
}

/// Removes a source that has no items. Its notices go to `heir`.
pub(crate) fn remove_empty(db: &Connection, uid: &str, heir: &str) -> Result<()> {
    db.run("UPDATE notices SET source = ?2 WHERE source = ?1", [uid, heir])?;
    db.run("DELETE FROM sources WHERE uid = ?", [uid]).map(drop)
}
