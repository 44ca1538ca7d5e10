//! New items, and the names by which they are recognised.

use rusqlite::{Connection, params};

use super::{CONTENT_VERSION, Fate, row_of};
use crate::clock::Time;
use crate::store::content::to_json;
use crate::store::sql::{Result, Sql};
use crate::{Content, ItemRef};

pub(crate) struct NewItem<'a> {
    pub id: &'a str,
    pub source: &'a str,
    pub reference: &'a ItemRef,
    pub content: &'a Content,
    pub received: Time,
    pub direct: Option<&'a str>,
    pub fate: &'a Fate,
}

/// Saves all but the content. `None` if the item is already there.
pub(crate) fn insert(db: &Connection, new: &NewItem, now: Time) -> Result<Option<i64>> {
    let NewItem { reference, content, fate, .. } = new;
    // The trigger `item_is_unique` skips an id that is there.
    let added = db.run(
        "INSERT INTO items (id, source, key, locator, sender, time, received, direct, state, reason, detail, review)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            new.id,
            new.source,
            reference.key,
            reference.locator,
            content.sender,
            content.time.map(Time::from),
            new.received,
            new.direct,
            fate.state,
            fate.reason,
            fate.detail,
            fate.needs_review.then_some(now),
        ],
    )?;
    Ok((added > 0).then(|| db.last_insert_rowid()))
}

pub(crate) fn put_content(db: &Connection, seq: i64, content: &Content) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO contents (item, content, version) VALUES (?, ?, ?)";
    db.run(sql, params![seq, to_json(content), CONTENT_VERSION]).map(drop)
}

/// The sender is what the allowlist and the history see once the content is pruned.
pub(crate) fn replace_content(db: &Connection, seq: i64, content: &Content) -> Result<()> {
    db.run("UPDATE items SET sender = ? WHERE seq = ?", params![content.sender, seq])?;
    put_content(db, seq, content)
}

/// An item that was known only from the queue is accounted for once its source offers it.
pub(crate) fn seen_again(db: &Connection, id: &str, locator: Option<&str>) -> Result<()> {
    let seq = row_of(db, id)?;
    db.run("UPDATE items SET locator = ?2 WHERE seq = ?1 AND locator IS NOT ?2", params![seq, locator])?;
    db.run(
        "UPDATE items SET adopted = 0, state = 'queued', detail = NULL, review = NULL
         WHERE seq = ? AND adopted AND state = 'unaccounted'",
        [seq],
    )
    .map(drop)
}

pub(crate) fn mark_adopted(db: &Connection, seq: i64) -> Result<()> {
    db.run("UPDATE items SET adopted = 1 WHERE seq = ?", [seq]).map(drop)
}

pub(crate) fn add_alias(db: &Connection, id: &str) -> Result<()> {
    db.run("INSERT INTO aliases (id) VALUES (?) ON CONFLICT DO NOTHING", [id]).map(drop)
}

/// Oldest first.
pub(crate) fn each_located(db: &Connection, uid: &str, each: &mut dyn FnMut(ItemRef)) -> Result<()> {
    let mut statement = db.prepare(
        "SELECT key, locator FROM items WHERE source = ? AND locator IS NOT NULL AND NOT adopted ORDER BY seq",
    )?;
    let mut rows = statement.query([uid])?;
    while let Some(row) = rows.next()? {
        // The audit reports a row that cannot be decoded.
        if let (Ok(key), Ok(locator)) = (row.get(0), row.get(1)) {
            each(ItemRef { key, locator });
        }
    }
    Ok(())
}

/// The first release stored an alias under the id that an item of that name would have.
pub(crate) fn is_known(db: &Connection, item: &str, alias: &str) -> Result<bool> {
    db.value(
        "SELECT EXISTS (SELECT 1 FROM items WHERE seq = ?3 AND NOT adopted)
             OR EXISTS (SELECT 1 FROM aliases WHERE id = ?2) OR EXISTS (SELECT 1 FROM aliases WHERE id = ?1)",
        params![item, alias, row_of(db, item)?],
    )
}
