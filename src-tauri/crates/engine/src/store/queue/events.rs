//! An event is the queue's copy of an item, so that delivery goes on while the item store is down.

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, params};

use crate::clock::Time;
use crate::connector::DECLINED;
use crate::store::content::to_json;
use crate::store::sql::{Columns, Json, Result, Sql};
use crate::view::TurnedAway;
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
    db.run("INSERT OR REPLACE INTO contents (event, content) VALUES (?, ?)", params![event, to_json(content)])
        .map(drop)
}

/// Its `damage` also says if its content is missing, which is right only once all of its jobs have ended.
pub(crate) fn get(db: &Connection, seq: i64) -> Result<Event> {
    let sql = "SELECT e.item, e.source, coalesce(n.name, e.source_name), e.key, e.locator, e.sender, e.received, c.content
               FROM events e LEFT JOIN contents c ON c.event = e.seq LEFT JOIN source_names n ON n.uid = e.source
               WHERE e.seq = ?";
    let found = db.maybe(sql, [seq], |row| {
        let (event, has_content) = (read(row)?, row.get_ref(7)? != ValueRef::Null);
        Ok(Event {
            damage: event.damage.or((!has_content).then(|| "its item's content is missing".into())),
            ..event
        })
    })?;
    Ok(found.unwrap_or_else(missing))
}

fn missing() -> Event {
    let damage = Some("its item is missing".to_owned());
    Event { uid: None, item: Item::default(), reference: ItemRef::default(), damage }
}

/// Enough for the allowlist.
pub(crate) fn get_without_content(db: &Connection, seq: i64) -> Result<Event> {
    let sql = "SELECT item, source, coalesce(name, source_name), key, locator, sender, received, NULL
               FROM events LEFT JOIN source_names ON uid = source WHERE seq = ?";
    Ok(db.maybe(sql, [seq], read)?.unwrap_or_else(missing))
}

fn read(row: &Row) -> Result<Event> {
    let mut columns = Columns::of(row);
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
    db.maybe(
        "SELECT e.seq, e.received
         FROM (VALUES (0), (1), (2)) levels CROSS JOIN event_ids x CROSS JOIN events e ON e.seq = x.event
         WHERE x.level = levels.column1 AND x.prefix = substr(?1, 2, 6) AND e.item = ?1",
        [item],
        |row| Ok((row.get(0)?, row.get(1)?)),
    )
}

pub(crate) fn row_of(db: &Connection, item: &str) -> Result<Option<i64>> {
    Ok(find(db, item)?.map(|(seq, _)| seq))
}

/// Whether a job may still send the item's files. One that was closed unsent can be reopened until it is
/// pruned, and so can one that a person confirmed.
pub(crate) fn needs_files(db: &Connection, item: &str) -> Result<bool> {
    db.value(
        "SELECT EXISTS (
             SELECT 1 FROM jobs JOIN texts ON texts.job = jobs.seq
             WHERE event = ? AND (+stage != 'delivered' OR receipt = ?)
         )",
        params![row_of(db, item)?, super::CONFIRMED],
    )
}

pub(crate) fn has_jobs(db: &Connection, item: &str) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM jobs WHERE event = ?)", [row_of(db, item)?])
}

/// The row and item id of events that stand for one item.
pub(crate) fn entries(db: &Connection, after: i64, limit: usize) -> Result<Vec<(i64, String)>> {
    let sql = "SELECT seq, item FROM events WHERE seq > ? AND source IS NOT NULL ORDER BY seq LIMIT ?";
    // An id that cannot be decoded reads as empty. The audit then finds its item without jobs.
    db.all(sql, params![after, limit], |row| Ok((row.get(0)?, Columns::of(row).get(1))))
}

/// The senders of the items that have a job which the allowlist dropped. `source` is the uid.
pub(crate) fn turned_away(db: &Connection) -> Result<Vec<TurnedAway>> {
    db.all(
        "SELECT e.source, e.sender, count(DISTINCT e.seq), max(e.received)
         FROM jobs j INDEXED BY jobs_closed_unsent CROSS JOIN events e ON e.seq = j.event
         WHERE (j.stage = 'dropped' OR j.stage = 'dismissed') AND j.stage = 'dropped' AND e.source IS NOT NULL
         AND instr(j.fault, ?) = 0 GROUP BY 1, 2",
        [DECLINED],
        |row| {
            let (source, sender) = (row.get(0).unwrap_or_default(), row.get(1).unwrap_or_default());
            Ok(TurnedAway { source, sender, count: row.get(2)?, last: row.get::<_, Time>(3)?.stamp() })
        },
    )
}
