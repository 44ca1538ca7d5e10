//! Forgetting what an item said. Its key, sender and state stay.

use rusqlite::{Connection, params};

use super::forget_content;
use crate::clock::Time;
use crate::store::sql::{Columns, Result, Sql};
use crate::view::ItemState;

/// An item that still has its content.
pub(crate) struct Kept {
    pub seq: i64,
    pub id: String,
    pub state: ItemState,
    pub needs_review: bool,
    pub received: Time,
    pub bytes: usize,
}

/// The next ones after the row `after`.
pub(crate) fn kept(db: &Connection, after: i64, limit: usize) -> Result<Vec<Kept>> {
    db.all(
        "SELECT i.seq, i.id, i.state, i.review IS NOT NULL, i.received, octet_length(c.content)
         FROM contents c JOIN items i ON i.seq = c.item WHERE c.item > ? ORDER BY c.item LIMIT ?",
        params![after, limit],
        |row| {
            let mut columns = Columns::of(row);
            Ok(Kept {
                seq: row.get(0)?,
                id: columns.get(1),
                // A held item is never pruned, and neither must one be whose state is not known.
                state: columns.get_or(2, ItemState::Held),
                needs_review: row.get(3)?,
                received: row.get(4)?,
                bytes: row.get(5)?,
            })
        },
    )
}

pub(crate) fn prune(db: &Connection, seq: i64) -> Result<()> {
    db.run("DELETE FROM verdicts WHERE item = ?", [seq])?;
    // The source wrote these details, and may have quoted the item.
    db.run(
        "UPDATE items SET detail = NULL
         WHERE seq = ? AND detail IS NOT NULL AND (state = 'baseline' OR reason = 'unreadable')",
        [seq],
    )?;
    forget_content(db, seq)
}

/// How many contents were removed since the stores were last cleaned, and when that was.
pub(crate) fn last_cleaning(db: &Connection) -> Result<(u64, Option<Time>)> {
    db.one("SELECT removals, last FROM cleaning", [], |row| Ok((row.get(0)?, row.get(1)?)))
}

/// The cleaning has left no trace of so many removals.
pub(crate) fn note_cleaning(db: &Connection, removals: u64, now: Time) -> Result<()> {
    db.run("UPDATE cleaning SET removals = max(removals - ?, 0), last = ?", params![removals, now]).map(drop)
}
