//! The statements of `items.db`: items, their debts, and the cursors of their sources.

pub(crate) mod commands;
pub(crate) mod debts;
pub(crate) mod history;
pub(crate) mod notices;
pub(crate) mod retention;
pub(crate) mod review;
pub(crate) mod saving;
pub(crate) mod search;
pub(crate) mod search_index;
pub(crate) mod source_notes;
pub(crate) mod sources;
pub(crate) mod verdicts;

use rusqlite::{Connection, Row, params};
use rusqlite_migration::M;

use super::file::Format;
use super::sql::{Columns, Json, Result, Sql};
use crate::clock::Time;
use crate::view::{DropReason, ItemState};
use crate::{Content, Item, ItemRef, SourceProfile};

pub(super) const FORMAT: Format = Format {
    application_id: 0x5742_6931,
    page_size: 4096,
    migrations: &[M::up(include_str!("schema-1.sql")), M::up(include_str!("schema-2.sql"))],
};

/// What [`Stored::read`] expects first in a row, from `items i LEFT JOIN contents c`.
const COLUMNS: &str = "i.seq, i.id, i.source, i.key, i.locator, i.sender, i.time, i.received, i.direct, \
                       i.state, i.reason, i.detail, i.review, c.content, c.version";
/// Where `c.content` is among them, and where the first column after them is.
const CONTENT_COLUMN: usize = 13;
const NEXT_COLUMN: usize = 15;

/// Raise it when a change to [`Content`] gives stored JSON another meaning, and go on reading the earlier ones.
const CONTENT_VERSION: i64 = 1;

/// Ends the stored detail of an item that was dropped for its destination, and not for its sender.
const UNLISTED: &str = "which is not in its source's `to`";
const LONGEST_QUOTED_NAME: usize = 100;

#[derive(Debug, Clone)]
pub(crate) struct Stored {
    pub seq: i64,
    /// Its `source` is the uid.
    pub item: Item,
    pub has_content: bool,
    pub reference: ItemRef,
    pub direct: Option<String>,
    pub fate: Fate,
    /// Its row could not be decoded. It then has no content, and its fate is `unaccounted` with the cause.
    pub is_damaged: bool,
}

/// An item's state, and what goes with it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Fate {
    pub state: ItemState,
    pub reason: Option<DropReason>,
    pub detail: Option<String>,
    pub needs_review: bool,
}

impl Fate {
    pub fn plain(state: ItemState) -> Self {
        Self { state, reason: None, detail: None, needs_review: false }
    }

    /// Only the allowlist drops what the person asked it to.
    pub fn dropped(reason: DropReason) -> Self {
        let needs_review = reason != DropReason::NotAllowed;
        Self { reason: Some(reason), needs_review, ..Self::plain(ItemState::Dropped) }
    }

    /// The item names a destination that its source's `to` does not list.
    pub fn of_unlisted_destination(name: &str) -> Self {
        let name: String = name.chars().take(LONGEST_QUOTED_NAME).collect();
        let fate = Self::dropped(DropReason::NotAllowed).because(format!("it names \"{name}\", {UNLISTED}"));
        Self { needs_review: true, ..fate }
    }

    pub fn is_of_unlisted_destination(&self) -> bool {
        self.reason == Some(DropReason::NotAllowed)
            && self.detail.as_ref().is_some_and(|detail| detail.ends_with(UNLISTED))
    }

    pub fn for_review(state: ItemState, detail: impl Into<String>) -> Self {
        Self { needs_review: true, ..Self::plain(state).because(detail) }
    }

    /// A baseline of mail or messages keeps no text, unless it was held back for a reason and its source
    /// could not give the text again for a replay.
    pub fn is_without_text(&self, source: &SourceProfile) -> bool {
        self.state == ItemState::Baseline && source.private && (source.rereadable || self.detail.is_none())
    }

    pub fn because(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }
}

impl Stored {
    fn read(row: &Row) -> Result<Self> {
        let mut columns = Columns::of(row);
        let content = columns.get::<Option<Json<Content>>>(CONTENT_COLUMN);
        if columns.get::<Option<i64>>(14).is_some_and(|version| version != CONTENT_VERSION) {
            columns.note_damage(CONTENT_COLUMN);
        }
        let time = columns.get::<Option<Time>>(6).map(Time::stamp);
        let bare = Content { sender: columns.get(5), time, ..Content::default() };
        let (id, source, received) = (columns.get(1), columns.get(2), columns.get::<Time>(7).stamp());
        let reference = ItemRef { key: columns.get(3), locator: columns.get(4) };
        let direct = columns.get(8);
        let mut fate = Fate {
            state: columns.get_or(9, ItemState::Held),
            reason: columns.get(10),
            detail: columns.get(11),
            needs_review: columns.get::<Option<Time>>(12).is_some(),
        };
        // Retention never prunes a held item, and without its content it would be sent as an empty message.
        if fate.state == ItemState::Held && content.is_none() {
            columns.damage.get_or_insert_with(|| "its content is missing".to_owned());
        }
        if let Some(damage) = &columns.damage {
            let was_dismissed = fate.state == ItemState::Unaccounted && !fate.needs_review;
            let cause = format!("its record in items.db is damaged: {damage}");
            fate =
                Fate { needs_review: !was_dismissed, ..Fate::plain(ItemState::Unaccounted).because(cause) };
        }
        let is_damaged = columns.damage.is_some();
        let content = content.filter(|_| !is_damaged);
        Ok(Self {
            seq: row.get(0)?,
            has_content: content.is_some(),
            item: Item { id, source, received, content: content.map_or(bare, |json| json.0) },
            reference,
            direct,
            fate,
            is_damaged,
        })
    }

    pub fn sender(&self) -> Option<&str> {
        self.item.content.sender.as_deref()
    }
}

pub(crate) fn row_of(db: &Connection, id: &str) -> Result<Option<i64>> {
    db.maybe(
        "SELECT i.seq
         FROM (VALUES (0), (1), (2)) levels CROSS JOIN item_ids x CROSS JOIN items i ON i.seq = x.item
         WHERE x.level = levels.column1 AND x.prefix = substr(?1, 2, 6) AND i.id = ?1",
        [id],
        |row| row.get(0),
    )
}

pub(crate) fn find(db: &Connection, id: &str) -> Result<Option<Stored>> {
    row_of(db, id)?.map_or(Ok(None), |seq| get(db, seq))
}

pub(crate) fn get(db: &Connection, seq: i64) -> Result<Option<Stored>> {
    let sql = format!("SELECT {COLUMNS} FROM items i LEFT JOIN contents c ON c.item = i.seq WHERE i.seq = ?");
    db.maybe(&sql, [seq], Stored::read)
}

fn get_without_content(db: &Connection, seq: i64) -> Result<Option<Stored>> {
    let sql = format!("SELECT {COLUMNS} FROM items i LEFT JOIN contents c ON c.item = NULL WHERE i.seq = ?");
    db.maybe(&sql, [seq], Stored::read)
}

/// How many bytes of JSON an item's content is.
fn content_size(db: &Connection, seq: i64) -> Result<usize> {
    db.value("SELECT coalesce((SELECT octet_length(content) FROM contents WHERE item = ?), 0)", [seq])
}

pub(crate) fn set_fate(db: &Connection, seq: i64, fate: &Fate, now: Time) -> Result<()> {
    db.run(
        "UPDATE items SET state = ?, reason = ?, detail = ?, review = ? WHERE seq = ?",
        params![fate.state, fate.reason, fate.detail, fate.needs_review.then_some(now), seq],
    )
    .map(drop)
}

pub(crate) fn forget_content(db: &Connection, seq: i64) -> Result<()> {
    db.run("DELETE FROM contents WHERE item = ?", [seq]).map(drop)
}
