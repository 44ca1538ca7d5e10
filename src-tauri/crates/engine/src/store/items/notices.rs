//! What the person is told besides items: remarks, alerts that were shown, and the last sign of life.

use std::collections::BTreeMap;

use rusqlite::{Connection, params};

use crate::clock::Time;
use crate::store::sql::{Result, Sql};

pub(crate) struct NoticeRow {
    pub seq: i64,
    pub uid: Option<String>,
    pub at: Time,
    pub text: String,
    pub gap: bool,
}

pub(crate) fn add(db: &Connection, uid: Option<&str>, text: &str, gap: bool, now: Time) -> Result<()> {
    db.run("INSERT INTO notices (source, at, text, gap) VALUES (?, ?, ?, ?)", params![uid, now, text, gap])
        .map(drop)
}

/// Every open gap, and the latest other remarks since `recent`. Newest first.
pub(crate) fn open(db: &Connection, recent: Time) -> Result<Vec<NoticeRow>> {
    db.all(
        "SELECT seq, source, at, text, gap FROM notices WHERE open AND gap = 1
         UNION ALL SELECT * FROM (
             SELECT seq, source, at, text, gap FROM notices WHERE open AND gap = 0 AND at >= ? ORDER BY at DESC LIMIT 20
         ) ORDER BY 1 DESC",
        [recent],
        |row| {
            let text = row.get(3).unwrap_or_else(|_| "The text of this notice cannot be decoded.".to_owned());
            Ok(NoticeRow { seq: row.get(0)?, uid: row.get(1).unwrap_or_default(), at: row.get(2)?, text, gap: row.get(4)? })
        },
    )
}

pub(crate) fn exists(db: &Connection, seq: i64) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM notices WHERE seq = ?)", [seq])
}

/// A source's gaps are shown as one problem, so the earlier ones close with it.
pub(crate) fn dismiss(db: &Connection, seq: i64) -> Result<()> {
    db.run(
        "UPDATE notices SET open = 0 FROM (SELECT source, gap FROM notices WHERE seq = ?1) AS named
         WHERE seq = ?1 OR (seq < ?1 AND notices.gap = 1 AND named.gap = 1 AND notices.source IS named.source)",
        [seq],
    )
    .map(drop)
}

pub(crate) fn prune(db: &Connection, before: Time) -> Result<()> {
    db.run("DELETE FROM notices WHERE at < ? AND NOT (open AND gap)", [before]).map(drop)
}

pub(crate) fn alerts(db: &Connection) -> Result<BTreeMap<String, Time>> {
    Ok(db
        .all("SELECT problem, shown FROM alerts", [], |row| {
            Ok((row.get(0).unwrap_or_default(), row.get(1)?))
        })?
        .into_iter()
        .collect())
}

pub(crate) fn put_alerts(db: &Connection, shown: &BTreeMap<String, Time>) -> Result<()> {
    db.run("DELETE FROM alerts", [])?;
    shown.iter().try_for_each(|(problem, at)| {
        db.run("INSERT INTO alerts (problem, shown) VALUES (?, ?)", params![problem, at]).map(drop)
    })
}

pub(crate) fn alive(db: &Connection) -> Result<Option<Time>> {
    db.value("SELECT alive FROM lineage", [])
}

pub(crate) fn set_alive(db: &Connection, at: Option<Time>) -> Result<()> {
    db.run("UPDATE lineage SET alive = ?", [at]).map(drop)
}
