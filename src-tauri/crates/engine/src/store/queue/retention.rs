//! Forgetting what an event and its jobs said. The jobs, their states and their receipts stay.

use rusqlite::{Connection, params};

use super::events;
use crate::clock::Time;
use crate::store::sql::{Result, Sql};

/// An event that still has its content.
pub(crate) struct Kept {
    pub seq: i64,
    pub received: Time,
    /// When its last job finished, if all have.
    pub finished: Option<Time>,
    /// Of its content and its jobs' texts.
    pub bytes: usize,
}

/// The next ones after the row `after`.
pub(crate) fn kept(db: &Connection, after: i64, limit: usize) -> Result<Vec<Kept>> {
    db.all(
        "SELECT e.seq, e.received,
             (SELECT iif(count(finished) = count(*), coalesce(max(finished), e.received), NULL)
              FROM jobs WHERE event = e.seq),
             octet_length(c.content) + (SELECT coalesce(sum(octet_length(text)), 0)
                                        FROM jobs JOIN texts ON job = jobs.seq WHERE event = e.seq)
         FROM contents c JOIN events e ON e.seq = c.event WHERE c.event > ? ORDER BY c.event LIMIT ?",
        params![after, limit],
        |row| Ok(Kept { seq: row.get(0)?, received: row.get(1)?, finished: row.get(2)?, bytes: row.get(3)? }),
    )
}

pub(crate) fn prune(db: &Connection, event: i64) -> Result<()> {
    for sql in [
        "DELETE FROM texts WHERE job IN (SELECT seq FROM jobs WHERE event = ?)",
        "DELETE FROM attempts WHERE job IN (SELECT seq FROM jobs WHERE event = ?)",
        "DELETE FROM contents WHERE event = ?",
        "UPDATE jobs SET recipient = NULL WHERE event = ? AND recipient IS NOT NULL",
        // A service's own words may repeat the message. In a receipt they follow a colon, as in "HTTP 200 OK: …".
        "UPDATE jobs SET receipt = substr(receipt, 1, instr(receipt, ': ') - 1) WHERE event = ? AND instr(receipt, ': ')",
        "UPDATE jobs SET fault = iif(json_valid(fault), json_remove(fault, '$.detail'), NULL), progress = NULL
         WHERE event = ? AND (fault IS NOT NULL OR progress IS NOT NULL)",
    ] {
        db.run(sql, [event])?;
    }
    Ok(())
}

/// False also for an item that has no event.
pub(crate) fn is_pruned(db: &Connection, item: &str) -> Result<bool> {
    let Some(event) = events::row_of(db, item)? else { return Ok(false) };
    db.value("SELECT NOT EXISTS (SELECT 1 FROM contents WHERE event = ?)", [event])
}
