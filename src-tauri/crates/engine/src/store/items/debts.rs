//! A debt says that an item has not yet been offered to the rules, so the queue has no event for it yet.

use rusqlite::{Connection, params};

use super::{COLUMNS, CONTENT_COLUMN, Fate, NEXT_COLUMN, Stored, set_fate};
use crate::clock::Time;
use crate::store::sql::{Columns, Result, Sql};
use crate::view::v2::{DropReason, ItemState};

/// One transaction's worth: enough to spread the cost of a sync, and little enough to keep in memory.
const CHUNK_ROWS: usize = 500;
const CHUNK_BYTES: usize = 4 << 20;

pub(crate) struct Debt {
    pub stored: Stored,
    pub replayed: bool,
}

pub(crate) fn add(db: &Connection, source: &str, item: i64, replayed: bool, now: Time) -> Result<()> {
    db.run(
        "INSERT INTO debts (source, item, since, replayed) VALUES (?1, ?2, ?3, ?4)
         ON CONFLICT DO UPDATE SET replayed = ?4, failure = NULL",
        params![source, item, now, replayed],
    )
    .map(drop)
}

/// The next debts from `first` on, oldest first, leaving out those on which a rule has failed.
pub(crate) fn chunk(db: &Connection, source: &str, first: i64) -> Result<Vec<Debt>> {
    let mut statement = db.prepare_cached(&format!(
        "SELECT {COLUMNS}, d.replayed FROM debts d JOIN items i ON i.seq = d.item LEFT JOIN contents c ON c.item = i.seq
         WHERE d.source = ? AND d.item >= ? AND d.failure IS NULL ORDER BY d.item"
    ))?;
    let mut rows = statement.query(params![source, first])?;
    let (mut debts, mut bytes) = (Vec::new(), 0);
    while debts.len() < CHUNK_ROWS
        && bytes < CHUNK_BYTES
        && let Some(row) = rows.next()?
    {
        bytes += row.get_ref(CONTENT_COLUMN)?.as_bytes().map_or(0, <[u8]>::len);
        debts.push(Debt { stored: Stored::read(row)?, replayed: row.get(NEXT_COLUMN)? });
    }
    Ok(debts)
}

/// Ends a debt with the item's fate. A `held` fate keeps it, with its detail as the failure.
pub(crate) fn settle(db: &Connection, source: &str, item: i64, fate: &Fate, now: Time) -> Result<()> {
    if fate.state == ItemState::Held {
        db.run(
            "UPDATE debts SET failure = ? WHERE source = ? AND item = ?",
            params![fate.detail, source, item],
        )?;
    } else {
        db.run("DELETE FROM debts WHERE source = ? AND item = ?", params![source, item])?;
    }
    set_fate(db, item, fate, now)
}

pub(crate) fn clear_failures(db: &Connection, source: &str) -> Result<()> {
    db.run(
        "UPDATE items SET review = NULL, detail = NULL
         WHERE seq IN (SELECT item FROM debts WHERE source = ? AND failure IS NOT NULL)",
        [source],
    )?;
    db.run("UPDATE debts SET failure = NULL WHERE source = ? AND failure IS NOT NULL", [source]).map(drop)
}

pub(crate) fn held(db: &Connection, source: &str) -> Result<u64> {
    db.value("SELECT coalesce((SELECT held FROM sources WHERE uid = ?), 0)", [source])
}

/// Drops the oldest debts.
pub(crate) fn overflow(db: &Connection, source: &str, count: u64, most: u64, now: Time) -> Result<()> {
    let fate = Fate::dropped(DropReason::Overflow).because(format!("more than {most} items were held"));
    let oldest: Vec<i64> =
        db.column("SELECT item FROM debts WHERE source = ? ORDER BY item LIMIT ?", params![source, count])?;
    oldest.into_iter().try_for_each(|item| settle(db, source, item, &fate, now))
}

/// A source that has debts.
pub(crate) struct Backlog {
    pub uid: String,
    pub held: u64,
    /// Of the first debt on which no rule has failed.
    pub since: Option<Time>,
}

pub(crate) fn backlogs(db: &Connection) -> Result<Vec<Backlog>> {
    db.all(
        "SELECT uid, held, (SELECT since FROM debts WHERE source = uid AND failure IS NULL ORDER BY item LIMIT 1)
         FROM sources WHERE held > 0",
        [],
        |row| Ok(Backlog { uid: Columns::of(row).get(0), held: row.get(1)?, since: row.get(2)? }),
    )
}

pub(crate) fn senders(db: &Connection, source: &str) -> Result<Vec<(Option<String>, u64)>> {
    let sql =
        "SELECT i.sender, count(*) FROM debts d JOIN items i ON i.seq = d.item WHERE d.source = ? GROUP BY 1";
    db.all(sql, [source], |row| Ok((Columns::of(row).get(0), row.get(1)?)))
}
