//! What waits for a person, and the passes that audit and retention make over all items.

use rusqlite::{Connection, params};

use crate::clock::Time;
use crate::store::sql::{Result, Sql};
use crate::view::{DropReason, ItemState};

/// Items of one source that wait for the same reason.
pub(crate) struct Group {
    pub uid: String,
    pub state: ItemState,
    pub reason: Option<DropReason>,
    pub count: u64,
    pub since: Time,
    /// Of the newest.
    pub detail: Option<String>,
}

pub(crate) fn groups(db: &Connection) -> Result<Vec<Group>> {
    db.all(
        "SELECT p.source, p.state, p.reason, p.count, p.since, i.detail FROM (
             SELECT source, state, reason, count(*) AS count, min(review) AS since, max(seq) AS newest
             FROM items INDEXED BY items_to_review WHERE review IS NOT NULL GROUP BY 1, 2, 3
         ) p JOIN items i ON i.seq = p.newest",
        [],
        |row| {
            Ok(Group {
                uid: row.get(0)?,
                state: row.get(1)?,
                reason: row.get(2)?,
                count: row.get(3)?,
                since: row.get(4)?,
                detail: row.get(5)?,
            })
        },
    )
}

/// Whether baseline items of this source have begun to wait for a decision since then.
pub(crate) fn has_baseline(db: &Connection, uid: &str, since: Time) -> Result<bool> {
    db.value(
        "SELECT EXISTS (
             SELECT 1 FROM items INDEXED BY items_to_review WHERE source = ? AND state = 'baseline' AND review >= ?
         )",
        params![uid, since],
    )
}

pub(crate) fn dismiss(db: &Connection, seq: i64) -> Result<()> {
    db.run("UPDATE items SET review = NULL WHERE seq = ?", [seq]).map(drop)
}

pub(crate) struct Entry {
    pub seq: i64,
    pub id: String,
    pub state: ItemState,
    pub needs_review: bool,
    pub received: Time,
    pub has_debt: bool,
    pub is_adopted: bool,
}

const ENTRY: &str = "i.seq, i.id, i.state, i.review IS NOT NULL, i.received,
    i.state = 'held' AND EXISTS (SELECT 1 FROM debts WHERE source = i.source AND item = i.seq), i.adopted";

fn entry(row: &rusqlite::Row) -> Result<Entry> {
    Ok(Entry {
        seq: row.get(0)?,
        id: row.get(1)?,
        state: row.get(2)?,
        needs_review: row.get(3)?,
        received: row.get(4)?,
        has_debt: row.get(5)?,
        is_adopted: row.get(6)?,
    })
}

pub(crate) fn entries(db: &Connection, after: i64, limit: usize) -> Result<Vec<Entry>> {
    db.all(
        &format!("SELECT {ENTRY} FROM items i WHERE seq > ? ORDER BY seq LIMIT ?"),
        params![after, limit],
        entry,
    )
}

pub(crate) fn entries_with_content(db: &Connection, after: i64, limit: usize) -> Result<Vec<Entry>> {
    let sql = format!(
        "SELECT {ENTRY} FROM contents c JOIN items i ON i.seq = c.item WHERE c.item > ? ORDER BY c.item LIMIT ?"
    );
    db.all(&sql, params![after, limit], entry)
}

pub(crate) fn exists(db: &Connection, id: &str) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM items WHERE id = ?)", [id])
}

pub(crate) fn prune(db: &Connection, seq: i64) -> Result<()> {
    db.run("DELETE FROM verdicts WHERE item = ?", [seq])?;
    super::forget_content(db, seq)
}
