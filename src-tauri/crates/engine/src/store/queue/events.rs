//! An event is the queue's copy of an item, so that delivery goes on while the item store is down.

use rusqlite::{Connection, Row, params};

use super::job::Columns;
use crate::clock::Time;
use crate::store::sql::{Json, Result, Sql};
use crate::{Content, Item, ItemRef};

#[derive(Debug, Clone)]
pub(crate) struct Event {
    /// The source's uid. `None` for a digest.
    pub uid: Option<String>,
    pub item: Item,
    pub reference: ItemRef,
    /// Why it could not be decoded. Its jobs are then refused.
    pub damage: Option<String>,
}

/// Adds an event that is not there yet, and returns its row.
pub(crate) fn insert(db: &Connection, uid: Option<&str>, item: &Item, reference: &ItemRef) -> Result<i64> {
    db.run(
        "INSERT INTO events (item, source, source_name, key, locator, sender, received) VALUES (?, ?, ?, ?, ?, ?, ?)",
        params![item.id, uid, item.source, reference.key, reference.locator, item.content.sender, Time::from(item.received)],
    )?;
    let seq = db.last_insert_rowid();
    put_content(db, seq, &item.content).map(|()| seq)
}

pub(crate) fn put_content(db: &Connection, event: i64, content: &Content) -> Result<()> {
    db.run("INSERT OR REPLACE INTO contents (event, content) VALUES (?, ?)", params![event, Json(content)])
        .map(drop)
}

pub(crate) fn get(db: &Connection, seq: i64) -> Result<Event> {
    db.one(
        "SELECT e.item, e.source, e.source_name, e.key, e.locator, e.sender, e.received, c.content
         FROM events e LEFT JOIN contents c ON c.event = e.seq WHERE e.seq = ?",
        [seq],
        read,
    )
}

/// Enough for the allowlist.
pub(crate) fn get_without_content(db: &Connection, seq: i64) -> Result<Event> {
    let sql =
        "SELECT item, source, source_name, key, locator, sender, received, NULL FROM events WHERE seq = ?";
    db.one(sql, [seq], read)
}

fn read(row: &Row) -> Result<Event> {
    let mut columns = Columns { row, damage: None };
    let bare = Content { sender: columns.get(5), ..Content::default() };
    let content = columns.get::<Option<Json<Content>>>(7).map_or(bare, |json| json.0);
    let received = columns.get::<Time>(6).stamp();
    Ok(Event {
        uid: columns.get(1),
        item: Item { id: columns.get(0), source: columns.get(2), received, content },
        reference: ItemRef { key: columns.get(3), locator: columns.get(4) },
        damage: columns.damage,
    })
}

/// The row of an item's event, and when the item was saved as that event remembers it.
pub(crate) fn find(db: &Connection, item: &str) -> Result<Option<(i64, Time)>> {
    db.maybe("SELECT seq, received FROM events WHERE item = ?", [item], |row| Ok((row.get(0)?, row.get(1)?)))
}

/// Whether a job may still send the item's files. One that was closed unsent can be reopened until it is
/// pruned, and so can one that a person confirmed.
pub(crate) fn needs_files(db: &Connection, item: &str) -> Result<bool> {
    db.value(
        "SELECT EXISTS (
             SELECT 1 FROM jobs JOIN texts ON texts.job = jobs.seq
             WHERE event = (SELECT seq FROM events WHERE item = ?) AND (+stage != 'delivered' OR receipt = ?)
         )",
        [item, super::CONFIRMED],
    )
}

pub(crate) fn has_jobs(db: &Connection, item: &str) -> Result<bool> {
    db.value(
        "SELECT EXISTS (SELECT 1 FROM jobs WHERE event = (SELECT seq FROM events WHERE item = ?))",
        [item],
    )
}

/// The row and item id of events that stand for one item.
pub(crate) fn entries(db: &Connection, after: i64, limit: usize) -> Result<Vec<(i64, String)>> {
    let sql = "SELECT seq, item FROM events WHERE seq > ? AND source IS NOT NULL ORDER BY seq LIMIT ?";
    db.all(sql, params![after, limit], |row| Ok((row.get(0)?, row.get(1)?)))
}

/// Of events that have content: the row, when it was saved, and when its last job finished, if all have.
pub(crate) fn with_content(
    db: &Connection,
    after: i64,
    limit: usize,
) -> Result<Vec<(i64, Time, Option<Time>)>> {
    db.all(
        "SELECT e.seq, e.received, (SELECT iif(count(finished) = count(*), max(finished), NULL) FROM jobs WHERE event = e.seq)
         FROM contents c JOIN events e ON e.seq = c.event WHERE c.event > ? ORDER BY c.event LIMIT ?",
        params![after, limit],
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
    )
}

/// Keeps the jobs and their receipts, which are the ledger.
pub(crate) fn prune(db: &Connection, event: i64) -> Result<()> {
    db.run("DELETE FROM texts WHERE job IN (SELECT seq FROM jobs WHERE event = ?)", [event])?;
    db.run("DELETE FROM attempts WHERE job IN (SELECT seq FROM jobs WHERE event = ?)", [event])?;
    db.run("DELETE FROM contents WHERE event = ?", [event]).map(drop)
}

pub(crate) fn is_pruned(db: &Connection, item: &str) -> Result<bool> {
    db.value(
        "SELECT EXISTS (SELECT 1 FROM events WHERE item = ? AND NOT EXISTS (SELECT 1 FROM contents WHERE event = seq))",
        [item],
    )
}
