//! Narrows a search down to the items that may match it.
//!
//! A search finds parts of words, so the index holds every piece of three and of four characters of an item's
//! words. An item that contains a word has all of that word's pieces. Pieces of three alone would be of
//! little use, since a long mail has nearly all the common ones.
//!
//! Items are indexed some time after they are saved. Until then the table `unindexed` lists them.

use std::collections::HashSet;
use std::ops::ControlFlow;

use rusqlite::{Connection, params};

use super::search::{Search, searched_text};
use super::{content_size, get};
use crate::ids;
use crate::store::sql::{Json, Result, Sql};

/// One transaction indexes no more than this, which takes a few milliseconds.
const SLICE_ITEMS: usize = 400;
const SLICE_BYTES: usize = 40 << 10;
/// The pages that one transaction merges.
const MERGE_PAGES: i64 = 32;

/// An item with more content, or with more bytes of different words, would take too long for one transaction.
const MOST_CONTENT_BYTES: usize = 256 << 10;
const MOST_WORD_BYTES: usize = 32 << 10;
/// Stands in the index for the pieces of such an item, and makes it a candidate for every search.
/// It is longer than a piece, so no text can be taken for it.
const TOO_LARGE: &str = "too_large";

/// More pieces would slow a search down and rule out hardly any more items.
const MOST_PIECES_ASKED: usize = 24;

/// Rows to check, for a search that the index can help with.
pub(super) struct Candidates {
    expression: String,
    found_by_id: Vec<i64>,
}

impl Candidates {
    /// `None` if no word is long enough to have a piece.
    pub fn of(db: &Connection, search: &Search, source: Option<&str>) -> Result<Option<Self>> {
        let words: Vec<String> = search.words().map(without_punctuation).collect();
        let longest_pieces =
            |word| pieces(word, 4).chain(pieces(word, 3).filter(move |piece| *piece == word));
        let all: Vec<&str> = words.iter().map(String::as_str).flat_map(longest_pieces).collect();
        if all.is_empty() {
            return Ok(None);
        }
        let spread = all.iter().step_by(all.len().div_ceil(MOST_PIECES_ASKED));
        let asked: Vec<String> = spread.map(|piece| format!("\"{piece}\"")).collect();
        let mut expression = format!("({}) OR {TOO_LARGE}", asked.join(" AND "));
        if let Some(uid) = source {
            expression = format!("({expression}) AND {}", source_token(uid));
        }
        let mut found_by_id = Vec::new();
        for id in search.ids() {
            let sql = "SELECT item FROM item_ids WHERE level IN (0, 1, 2) AND prefix = substr(?, 2, 6)";
            found_by_id.extend(db.column::<i64>(sql, [id])?);
        }
        Ok(Some(Self { expression, found_by_id }))
    }

    /// Gives `each` the rows before `before`, newest first.
    pub fn visit(
        &self,
        db: &Connection,
        before: i64,
        mut each: impl FnMut(i64) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut statement = db.prepare(
            "SELECT rowid FROM search WHERE search MATCH ?1 AND rowid < ?2
             UNION SELECT item FROM unindexed WHERE item < ?2
             UNION SELECT value FROM json_each(?3) WHERE value < ?2
             ORDER BY 1 DESC",
        )?;
        let mut rows = statement.query(params![self.expression, before, Json(&self.found_by_id)])?;
        while let Some(row) = rows.next()?
            && each(row.get(0)?)?.is_continue()
        {}
        Ok(())
    }
}

/// Whether at least `count` items wait to be indexed.
pub(crate) fn has_unindexed(db: &Connection, count: usize) -> Result<bool> {
    db.value("SELECT count(*) = ?1 FROM (SELECT 1 FROM unindexed LIMIT ?1)", [count])
}

/// Indexes the oldest of the items that wait.
pub(crate) fn index_slice(db: &Connection) -> Result<()> {
    let (mut entries, mut bytes) = (Vec::new(), 0);
    for seq in db.column("SELECT item FROM unindexed ORDER BY item LIMIT ?", [SLICE_ITEMS])? {
        let tokens = tokens_of(db, seq, &mut bytes)?;
        entries.push((seq, tokens));
        if bytes >= SLICE_BYTES {
            break;
        }
    }
    // All deletions come first, since SQLite starts a new segment whenever a rowid is not above the last.
    for (seq, _) in &entries {
        db.run("DELETE FROM search WHERE rowid = ?", [seq])?;
    }
    for (seq, tokens) in &entries {
        db.run("INSERT INTO search (rowid, pieces) VALUES (?, ?)", params![seq, tokens])?;
    }
    db.run("DELETE FROM unindexed WHERE item <= ?", [entries.last().map(|(seq, _)| seq)]).map(drop)
}

/// Merges small segments of the index, or goes on with a rewrite. False if there was nothing to do.
pub(crate) fn merge_slice(db: &Connection) -> Result<bool> {
    merge(db, MERGE_PAGES)
}

/// Begins to write the index anew, since a deleted entry is only marked. [`merge_slice`] does the rest.
pub(crate) fn begin_rewrite(db: &Connection) -> Result<()> {
    merge(db, -MERGE_PAGES).map(drop)
}

/// A negative count of pages tells SQLite to merge all segments into one.
fn merge(db: &Connection, pages: i64) -> Result<bool> {
    let before = db.total_changes();
    db.run("INSERT INTO search (search, rank) VALUES ('merge', ?)", [pages])?;
    // The command itself counts as one change.
    Ok(db.total_changes() - before > 1)
}

/// What the index holds for an item, separated by spaces. Adds the size of what it has read to `bytes`.
fn tokens_of(db: &Connection, seq: i64, bytes: &mut usize) -> Result<String> {
    let size = content_size(db, seq)?;
    *bytes += size;
    let stored = match size > MOST_CONTENT_BYTES {
        true => super::get_without_content(db, seq)?,
        false => get(db, seq)?,
    };
    let Some(stored) = stored else { return Ok(String::new()) };
    let mut tokens = source_token(&stored.item.source);
    let text = searched_text(&stored);
    let mut seen = HashSet::new();
    let words: Vec<&str> = text.split_whitespace().filter(|word| seen.insert(*word)).collect();
    if size > MOST_CONTENT_BYTES || words.iter().map(|word| word.len()).sum::<usize>() > MOST_WORD_BYTES {
        return Ok(format!("{tokens} {TOO_LARGE}"));
    }
    for word in words.into_iter().map(without_punctuation) {
        for piece in pieces(&word, 3).chain(pieces(&word, 4)) {
            tokens.extend([" ", piece]);
        }
    }
    Ok(tokens)
}

/// Lets a search of one source pass over the items of all others.
fn source_token(uid: &str) -> String {
    format!("source_{}", ids::hash(&[uid], 8))
}

/// SQLite would cut a piece at ASCII punctuation, or read that as the syntax of a query.
fn without_punctuation(word: &str) -> String {
    word.replace(|character: char| character.is_ascii() && !character.is_ascii_alphanumeric(), "_")
}

/// Every run of so many characters in the word.
fn pieces(word: &str, length: usize) -> impl Iterator<Item = &str> {
    let boundaries = || word.char_indices().map(|(at, _)| at).chain([word.len()]);
    boundaries().zip(boundaries().skip(length)).map(|(start, end)| &word[start..end])
}
