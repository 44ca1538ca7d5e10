//! What waits for a person, and what the audit reads of each item.

use std::ops::Range;

use rusqlite::{Connection, params};

use super::{COLUMNS, Fate, NEXT_COLUMN, Stored};
use crate::clock::Time;
use crate::store::sql::{Columns, Result, Sql};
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
            let mut columns = Columns::of(row);
            Ok(Group {
                uid: columns.get(0),
                state: columns.get_or(1, ItemState::Unaccounted),
                reason: columns.get(2),
                count: row.get(3)?,
                since: row.get(4)?,
                detail: columns.get(5),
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

/// How many items that are dropped or unaccounted now were saved in each quarter of an hour.
pub(crate) fn unsent_by_time(db: &Connection, span: &Range<Time>) -> Result<Vec<(Time, ItemState, u64)>> {
    db.all(
        "SELECT received / 900000 * 900000, state, count(*) FROM items NOT INDEXED
         WHERE (state = 'dropped' OR state = 'unaccounted') AND received >= ? AND received < ? GROUP BY 1, 2",
        [span.start, span.end],
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
    )
}

/// What the audit needs to know of an item.
pub(crate) struct Entry {
    pub seq: i64,
    pub id: String,
    pub uid: String,
    pub fate: Fate,
    pub is_damaged: bool,
    /// Its row says `unaccounted`. [`Self::fate`] says so of a damaged row in any case.
    pub is_marked: bool,
    pub has_debt: bool,
    pub is_adopted: bool,
}

/// The next items from the row `first` on.
pub(crate) fn entries(db: &Connection, first: i64, limit: usize) -> Result<Vec<Entry>> {
    let sql = format!(
        "SELECT {COLUMNS}, i.state = 'unaccounted', i.adopted,
             i.state = 'held' AND EXISTS (SELECT 1 FROM debts WHERE source = i.source AND item = i.seq)
         FROM items i LEFT JOIN contents c ON c.item = i.seq WHERE i.seq >= ? ORDER BY i.seq LIMIT ?"
    );
    db.all(&sql, params![first, limit], |row| {
        let Stored { seq, item, fate, is_damaged, .. } = Stored::read(row)?;
        Ok(Entry {
            seq,
            id: item.id,
            uid: item.source,
            fate,
            is_damaged,
            is_marked: row.get(NEXT_COLUMN)?,
            is_adopted: row.get(NEXT_COLUMN + 1)?,
            has_debt: row.get(NEXT_COLUMN + 2)?,
        })
    })
}
