//! One row for each source that was ever read, with its cursor.

use rusqlite::{Connection, Row, params};

use super::notices;
use crate::clock::Time;
use crate::store::sql::{Columns, Result, Sql};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct SourceRow {
    pub uid: String,
    pub name: String,
    pub place: String,
    pub cursor: Option<String>,
    pub last_success: Option<Time>,
    pub quiet_since: Time,
}

/// A row as far as it could be decoded.
struct Decoded {
    rowid: i64,
    source: SourceRow,
    has_uid: bool,
    damage: Option<String>,
}

/// The most recently used first. A damaged row reads as [`repair`] would write it.
pub(crate) fn all(db: &Connection) -> Result<Vec<SourceRow>> {
    Ok(decode_all(db)?.into_iter().map(|decoded| decoded.source).collect())
}

pub(crate) fn has_damage(db: &Connection) -> Result<bool> {
    Ok(decode_all(db)?.iter().any(|decoded| decoded.damage.is_some()))
}

/// Rewrites each damaged row with what is left of it, and tells the person.
pub(crate) fn repair(db: &Connection, now: Time) -> Result<()> {
    for Decoded { rowid, source, damage, .. } in decode_all(db)? {
        let Some(damage) = damage else { continue };
        db.run(
            "UPDATE OR IGNORE sources SET uid = ?, name = ?, place = ?, cursor = ? WHERE rowid = ?",
            params![source.uid, source.name, source.place, source.cursor, rowid],
        )?;
        report_damage(db, &source.uid, &damage, now)?;
    }
    Ok(())
}

/// Does nothing if the row has another cursor by now, as after the store was replaced.
pub(crate) fn drop_cursor(db: &Connection, uid: &str, cursor: &str, now: Time) -> Result<()> {
    if db.value("SELECT EXISTS (SELECT 1 FROM sources WHERE uid = ? AND cursor = ?)", [uid, cursor])? {
        db.run("UPDATE sources SET cursor = NULL WHERE uid = ?", [uid])?;
        report_damage(db, uid, "its reading position cannot be read", now)?;
    }
    Ok(())
}

fn report_damage(db: &Connection, uid: &str, damage: &str, now: Time) -> Result<()> {
    let text = format!(
        "The source's record in items.db was damaged ({damage}), so its latest items may be saved as baseline. \
         You can replay them."
    );
    notices::add(db, Some(uid), &text, true, now)?;
    Ok(())
}

fn decode_all(db: &Connection) -> Result<Vec<Decoded>> {
    let sql = "SELECT uid, name, place, cursor, last_success, quiet_since, rowid FROM sources
               ORDER BY last_success DESC";
    let mut rows = db.all(sql, [], decode)?;
    let mut without_uid: Vec<_> = rows.iter_mut().filter(|decoded| !decoded.has_uid).collect();
    if !without_uid.is_empty() {
        // Its items still have the uid, which is the source's name unless it was renamed.
        let uids = uids_without_row(db)?;
        let is_only_pair = without_uid.len() == 1 && uids.len() == 1;
        for Decoded { source, .. } in &mut without_uid {
            if let Some(uid) = uids.iter().find(|uid| is_only_pair || **uid == source.name) {
                source.uid.clone_from(uid);
            }
        }
    }
    Ok(rows)
}

/// A damaged cursor is dropped, so that the source starts again and knows its old items by their keys.
fn decode(row: &Row) -> Result<Decoded> {
    let readable_part = |index: usize| -> Result<String> {
        Ok(String::from_utf8_lossy(row.get_ref(index)?.as_bytes().unwrap_or_default()).into_owned())
    };
    let mut columns = Columns::of(row);
    let uid = columns.get_or(0, readable_part(0)?);
    let has_uid = columns.damage.is_none();
    let source = SourceRow {
        uid,
        name: columns.get_or(1, readable_part(1)?),
        place: columns.get_or(2, readable_part(2)?),
        cursor: columns.get(3),
        last_success: row.get(4)?,
        quiet_since: row.get(5)?,
    };
    Ok(Decoded { rowid: row.get(6)?, source, has_uid, damage: columns.damage })
}

fn uids_without_row(db: &Connection) -> Result<Vec<String>> {
    let sql =
        "SELECT DISTINCT source FROM items WHERE NOT adopted AND source NOT IN (SELECT uid FROM sources)";
    Ok(db.all(sql, [], |row| Ok(row.get::<_, String>(0).ok()))?.into_iter().flatten().collect())
}

pub(crate) fn put(db: &Connection, source: &SourceRow) -> Result<()> {
    db.run(
        "INSERT INTO sources (uid, name, place, cursor, last_success, quiet_since) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
         ON CONFLICT DO UPDATE SET name = ?2, place = ?3, cursor = ?4, last_success = ?5, quiet_since = ?6",
        params![source.uid, source.name, source.place, source.cursor, source.last_success, source.quiet_since],
    )
    .map(drop)
}

pub(crate) fn rename(db: &Connection, uid: &str, name: &str) -> Result<()> {
    db.run("UPDATE sources SET name = ?2 WHERE uid = ?1 AND name != ?2", [uid, name]).map(drop)
}

pub(crate) fn has_items(db: &Connection, uid: &str) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM items WHERE source = ?)", [uid])
}

/// Removes a source that has no items. Its notices go to `successor`.
pub(crate) fn remove_empty(db: &Connection, uid: &str, successor: &str) -> Result<()> {
    db.run("UPDATE notices SET source = ?2 WHERE source = ?1", [uid, successor])?;
    db.run("DELETE FROM sources WHERE uid = ?", [uid]).map(drop)
}
