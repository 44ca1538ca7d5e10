//! What lasts about a source until it is ended: that requests were refused, or that it was put aside.
//!
//! A source has at most one open note of each kind, which is rewritten in place. They are rows of `notices`,
//! whose `gap` column holds the kind and whose `text` holds JSON.

use rusqlite::{Connection, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Refusals;
use crate::clock::Time;
use crate::store::sql::{Json, Result, Sql};

/// Bounds the note of a source that does not keep to a few causes.
const MOST_CAUSES: usize = 32;

pub(crate) trait Note: Serialize + DeserializeOwned + Default {
    /// 0 and 1 are remarks and gaps.
    const KIND: i64;
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PutAside {
    /// The note says nothing of a source that has another place by now.
    pub place: String,
    /// Why its last fetch failed, if that is known.
    pub cause: Option<String>,
}

impl Note for Refusals {
    const KIND: i64 = 2;
}

impl Note for PutAside {
    const KIND: i64 = 3;
}

pub(crate) struct NoteRow<N> {
    pub seq: i64,
    pub uid: String,
    pub since: Time,
    pub note: N,
}

pub(crate) fn all<N: Note>(db: &Connection) -> Result<Vec<NoteRow<N>>> {
    db.all("SELECT seq, source, at, text FROM notices WHERE open AND gap = ?", [N::KIND], |row| {
        let note = row.get(3).map(|Json(note)| note).unwrap_or_default();
        Ok(NoteRow { seq: row.get(0)?, uid: row.get(1).unwrap_or_default(), since: row.get(2)?, note })
    })
}

pub(crate) fn find<N: Note>(db: &Connection, uid: &str) -> Result<Option<N>> {
    let sql = "SELECT text FROM notices WHERE open AND gap = ? AND source = ?";
    db.maybe(sql, params![N::KIND, uid], |row| Ok(row.get(0).map(|Json(note)| note).unwrap_or_default()))
}

pub(crate) fn put<N: Note>(db: &Connection, uid: &str, note: &N, now: Time) -> Result<()> {
    let update = "UPDATE notices SET text = ? WHERE open AND gap = ? AND source = ?";
    if db.run(update, params![Json(note), N::KIND, uid])? == 0 {
        let insert = "INSERT INTO notices (text, gap, source, at) VALUES (?, ?, ?, ?)";
        db.run(insert, params![Json(note), N::KIND, uid, now])?;
    }
    Ok(())
}

pub(crate) fn remove<N: Note>(db: &Connection, uid: &str) -> Result<()> {
    db.run("DELETE FROM notices WHERE open AND gap = ? AND source = ?", params![N::KIND, uid]).map(drop)
}

pub(crate) fn add_refusals(db: &Connection, uid: &str, refusals: &Refusals, now: Time) -> Result<()> {
    if refusals.counts.is_empty() {
        return Ok(());
    }
    let mut note = find::<Refusals>(db, uid)?.unwrap_or_default();
    note.needs_human |= refusals.needs_human;
    for (cause, count) in &refusals.counts {
        let fits = note.counts.len() < MOST_CAUSES || note.counts.contains_key(cause);
        let total = note.counts.entry(if fits { cause } else { "other causes" }.to_owned()).or_default();
        *total = total.saturating_add(*count);
    }
    put(db, uid, &note, now)
}
