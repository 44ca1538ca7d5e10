//! Commands from a chat. Each is an `unmatched` item with no debt, whose `detail` says how far it has come.

use rusqlite::{Connection, params};

use super::{Fate, Stored, get};
use crate::store::sql::{Result, Sql};
use crate::view::ItemState;

const ENDED: &str = "a command from the chat: ";
const UNFINISHED: &str = "a command from the chat, not yet ";
const SAVED: &str = "a command from the chat, not yet obeyed";
const UNANSWERED: &str = "a command from the chat, not yet answered: ";

/// A command is obeyed before its source fetches again, so it is among the source's latest items.
const LATEST_ITEMS: usize = 5000;

/// Each of the later stages has what came of the command, in sentences.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Stage {
    Saved,
    Unanswered(String),
    Ended(String),
}

impl Stage {
    /// `None` for an item that is no command.
    pub fn of(fate: &Fate) -> Option<Self> {
        let detail = fate.detail.as_deref().filter(|_| fate.state == ItemState::Unmatched)?;
        let after = |start| detail.strip_prefix(start).map(str::to_owned);
        (detail == SAVED)
            .then_some(Self::Saved)
            .or(after(UNANSWERED).map(Self::Unanswered))
            .or(after(ENDED).map(Self::Ended))
    }

    pub fn fate(&self) -> Fate {
        Fate::plain(ItemState::Unmatched).because(match self {
            Self::Saved => SAVED.to_owned(),
            Self::Unanswered(result) => format!("{UNANSWERED}{result}"),
            Self::Ended(result) => format!("{ENDED}{result}"),
        })
    }
}

/// Oldest first.
pub(crate) fn unfinished(db: &Connection, uid: &str) -> Result<Vec<(Stored, Stage)>> {
    let rows: Vec<i64> = db.all(
        "SELECT seq FROM (SELECT seq, detail FROM items INDEXED BY items_by_source WHERE source = ? ORDER BY seq DESC LIMIT ?)
         WHERE instr(detail, ?) = 1 ORDER BY seq",
        params![uid, LATEST_ITEMS, UNFINISHED],
        |row| row.get(0),
    )?;
    let mut found = Vec::new();
    for seq in rows {
        found.extend(get(db, seq)?.and_then(|stored| Stage::of(&stored.fate).map(|stage| (stored, stage))));
    }
    Ok(found)
}

/// By id, since the store may have been replaced while an answer was on its way.
pub(crate) fn set_stage(db: &Connection, id: &str, stage: &Stage) -> Result<()> {
    let sql = "UPDATE items SET detail = ? WHERE seq = ? AND state = 'unmatched'";
    db.run(sql, params![stage.fate().detail, super::row_of(db, id)?]).map(drop)
}
