//! The statements of `items.db`: items, their debts, and the cursors of their sources.

pub(crate) mod debts;
pub(crate) mod history;
pub(crate) mod notices;
pub(crate) mod review;
pub(crate) mod saving;
pub(crate) mod sources;

use rusqlite::{Connection, Row, params};
use rusqlite_migration::M;

use super::file::Format;
use super::sql::{Result, Sql, json};
use crate::clock::Time;
use crate::view::{DropReason, ItemState};
use crate::{Content, Item, ItemRef, SourceProfile};

pub(super) const FORMAT: Format = Format {
    application_id: 0x5742_6931,
    page_size: 4096,
    migrations: &[M::up(include_str!("schema-1.sql"))],
};

/// What [`Stored::read`] expects first in a row, from `items i LEFT JOIN contents c`.
const COLUMNS: &str = "i.seq, i.id, i.source, i.key, i.locator, i.sender, i.time, i.received, i.direct, \
                       i.state, i.reason, i.detail, i.review, c.content";

#[derive(Debug, Clone)]
pub(crate) struct Stored {
    pub seq: i64,
    /// Its `source` is the uid.
    pub item: Item,
    pub has_content: bool,
    pub reference: ItemRef,
    pub direct: Option<String>,
    pub fate: Fate,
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
        let content: Option<Content> = json(row, 13)?;
        let time = row.get::<_, Option<Time>>(6)?.map(Time::stamp);
        let bare = Content { sender: row.get(5)?, time, ..Content::default() };
        Ok(Self {
            seq: row.get(0)?,
            has_content: content.is_some(),
            item: Item {
                id: row.get(1)?,
                source: row.get(2)?,
                received: row.get::<_, Time>(7)?.stamp(),
                content: content.unwrap_or(bare),
            },
            reference: ItemRef { key: row.get(3)?, locator: row.get(4)? },
            direct: row.get(8)?,
            fate: Fate {
                state: row.get(9)?,
                reason: row.get(10)?,
                detail: row.get(11)?,
                needs_review: row.get::<_, Option<Time>>(12)?.is_some(),
            },
        })
    }

    pub fn sender(&self) -> Option<&str> {
        self.item.content.sender.as_deref()
    }
}

pub(crate) fn find(db: &Connection, id: &str) -> Result<Option<Stored>> {
    let sql = format!("SELECT {COLUMNS} FROM items i LEFT JOIN contents c ON c.item = i.seq WHERE i.id = ?");
    db.maybe(&sql, [id], Stored::read)
}

pub(crate) fn set_fate(db: &Connection, seq: i64, fate: &Fate, now: Time) -> Result<()> {
    db.run(
        "UPDATE items SET state = ?, reason = ?, detail = ?, review = ? WHERE seq = ?",
        params![fate.state, fate.reason, fate.detail, fate.needs_review.then_some(now), seq],
    )?;
    count_drop(db, fate, now)
}

fn count_drop(db: &Connection, fate: &Fate, now: Time) -> Result<()> {
    if fate.state == ItemState::Dropped {
        db.run(
            "INSERT INTO drops VALUES (? / 900000, 1) ON CONFLICT DO UPDATE SET count = count + 1",
            [now],
        )?;
    }
    Ok(())
}

pub(crate) fn forget_content(db: &Connection, seq: i64) -> Result<()> {
    db.run("DELETE FROM contents WHERE item = ?", [seq]).map(drop)
}
