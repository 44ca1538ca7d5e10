//! Events, and the making of their jobs.

use rusqlite::{Connection, Row, params};

use super::Stage;
use crate::clock::Time;
use crate::store::sql::{Json, Result, Sql, json};
use crate::{Content, Handling, Item, ItemRef, RuleSpec, ids};

#[derive(Debug, Clone)]
pub(crate) struct Event {
    /// The source's uid. `None` for a digest.
    pub uid: Option<String>,
    pub item: Item,
    pub reference: ItemRef,
}

pub(crate) struct NewJob<'a> {
    pub rule: Option<&'a str>,
    pub destination: &'a str,
    /// `None` when the template failed. It is tried again, and refused, at the job's turn.
    pub text: Option<String>,
    pub result: Option<&'a str>,
    pub turn: Handling,
    pub recipe: Option<&'a RuleSpec>,
    /// When its digest goes.
    pub gather_until: Option<Time>,
}

/// Adds the event unless it is there, and returns its row.
pub(crate) fn put(db: &Connection, uid: Option<&str>, item: &Item, reference: &ItemRef) -> Result<i64> {
    let added = db.run(
        "INSERT INTO events (item, source, source_name, key, locator, sender, received) VALUES (?, ?, ?, ?, ?, ?, ?)
         ON CONFLICT (item) DO NOTHING",
        params![item.id, uid, item.source, reference.key, reference.locator, item.content.sender, Time::from(item.received)],
    )?;
    let seq = match added {
        0 => db.value("SELECT seq FROM events WHERE item = ?", [&item.id])?,
        _ => db.last_insert_rowid(),
    };
    db.run(
        "INSERT OR IGNORE INTO contents (event, content) VALUES (?, ?)",
        params![seq, Json(&item.content)],
    )?;
    Ok(seq)
}

/// A job is unique on (item, rule, destination), so one that is there stays as it is.
pub(crate) fn add_job(db: &Connection, event: i64, item: &str, job: &NewJob, now: Time) -> Result<()> {
    let stage = if job.gather_until.is_some() { Stage::Gathered } else { Stage::Waiting };
    let id = ids::job(item, job.rule, job.destination);
    let added = db.run(
        "INSERT INTO jobs (event, id, rule, destination, stage, created, updated, due, turn, recipe)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7, ?8, ?9) ON CONFLICT DO NOTHING",
        params![
            event,
            id,
            job.rule,
            job.destination,
            stage,
            now,
            job.gather_until,
            job.turn as u8,
            job.recipe.map(Json)
        ],
    )?;
    if added > 0 {
        let seq = db.last_insert_rowid();
        db.run("INSERT INTO texts (job, text, result) VALUES (?, ?, ?)", params![seq, job.text, job.result])?;
    }
    Ok(())
}

/// Gives a job whose text was pruned its text again.
pub(crate) fn restore_text(db: &Connection, event: i64, item: &str, job: &NewJob) -> Result<()> {
    db.run(
        "INSERT OR IGNORE INTO texts (job, text) SELECT seq, ? FROM jobs WHERE event = ? AND id = ? AND stage = 'dropped'",
        params![job.text, event, ids::job(item, job.rule, job.destination)],
    )
    .map(drop)
}

/// The text and the `via` output of a job. `None` once pruned.
pub(crate) fn text(db: &Connection, job: i64) -> Result<Option<(Option<String>, Option<String>)>> {
    db.maybe("SELECT text, result FROM texts WHERE job = ?", [job], |row| Ok((row.get(0)?, row.get(1)?)))
}

pub(crate) fn put_text(db: &Connection, job: i64, text: &str) -> Result<()> {
    db.run("UPDATE texts SET text = ? WHERE job = ?", params![text, job]).map(drop)
}

pub(crate) fn get(db: &Connection, seq: i64) -> Result<Event> {
    db.one(
        "SELECT e.item, e.source, e.source_name, e.key, e.locator, e.sender, e.received, c.content
         FROM events e LEFT JOIN contents c ON c.event = e.seq WHERE e.seq = ?",
        [seq],
        read,
    )
}

fn read(row: &Row) -> Result<Event> {
    let bare = Content { sender: row.get(5)?, ..Content::default() };
    let (received, content) = (row.get::<_, Time>(6)?.stamp(), json(row, 7)?.unwrap_or(bare));
    Ok(Event {
        uid: row.get(1)?,
        item: Item { id: row.get(0)?, source: row.get(2)?, received, content },
        reference: ItemRef { key: row.get(3)?, locator: row.get(4)? },
    })
}

/// When the item was saved, as its event remembers. `None` if it has none.
pub(crate) fn received(db: &Connection, item: &str) -> Result<Option<Time>> {
    db.maybe("SELECT received FROM events WHERE item = ?", [item], |row| row.get(0))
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
