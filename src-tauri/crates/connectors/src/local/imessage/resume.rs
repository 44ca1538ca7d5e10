//! Where to go on reading, when the database may have been replaced, renumbered or exchanged for another.

use waybill_engine::{Fault, Fetch, Known, Remark};

use super::BATCH_MESSAGES;
use super::cursor::Cursor;
use super::file::DatabaseFile;
use crate::saved::read_cursor;

const REBUILT: &str =
    "The Messages database was replaced or rebuilt. It was read again, and only new messages count.";

/// The saved cursor, set back if the rows are no longer numbered as it remembers.
pub async fn cursor(
    file: &DatabaseFile,
    fetch: Fetch<'_>,
    remarks: &mut Vec<Remark>,
) -> Result<Cursor, Fault> {
    let place = file.path.display().to_string();
    let mut saved: Option<Cursor> = read_cursor(fetch.cursor)?;
    let has_moved = saved.as_ref().and_then(|cursor| cursor.place.as_ref()).is_some_and(|old| *old != place);
    if has_moved && !overlaps(file, fetch.known).await? {
        saved = None;
    }
    let cursor = match saved {
        None => Cursor { first_sync: fetch.now, found_until: last_row(file).await?, ..Cursor::default() },
        Some(mut cursor) => {
            if !find_position(file, &mut cursor, fetch.known).await? {
                cursor.start_over(last_row(file).await?);
                remarks.push(Remark::Note(REBUILT.to_owned()));
            }
            cursor
        }
    };
    Ok(Cursor { place: Some(place), ..cursor })
}

async fn last_row(file: &DatabaseFile) -> Result<i64, Fault> {
    file.read(|db| Ok(db.last_row(i64::MAX)?.map_or(0, |(row, _)| row))).await
}

/// False when the rows are numbered differently. Steps back if the cursor's own message was deleted.
async fn find_position(file: &DatabaseFile, cursor: &mut Cursor, known: &dyn Known) -> Result<bool, Fault> {
    // While a history is being read, looking for its latest message at each batch would take too long.
    let (row, is_caught_up) = (cursor.row, cursor.row >= cursor.found_until);
    let (at_cursor, latest, sequence) = file
        .read(move |db| {
            let is_caught_up =
                is_caught_up || db.last_received(i64::MAX)?.is_none_or(|(last, _)| last <= row);
            let latest = if is_caught_up { db.latest_received(row)? } else { None };
            Ok((db.last_received(row)?, latest, db.sequence()?))
        })
        .await?;
    let was_read = |(row, guid): &(i64, String)| -> Result<bool, Fault> {
        Ok(cursor.unlinked.contains_key(row) || known.contains(guid)?)
    };
    // A renumbering can put a new message before the cursor, and a known one just at it.
    if !latest.as_ref().map_or(Ok(true), was_read)? {
        return Ok(false);
    }
    let (found, guid) = at_cursor.clone().unwrap_or_default();
    if (found, &guid) == (row, &cursor.guid) {
        return Ok(true);
    }
    // Row numbers are not reused within one file, so a deleted message leaves a hole after known ones.
    let is_hole = found < row && sequence >= row && at_cursor.as_ref().map_or(Ok(true), was_read)?;
    if is_hole {
        (cursor.row, cursor.guid) = (found, guid);
        cursor.unlinked.retain(|row, _| *row <= found);
    }
    Ok(is_hole)
}

/// Whether the database holds any message that was read before.
async fn overlaps(file: &DatabaseFile, known: &dyn Known) -> Result<bool, Fault> {
    let mut after = 0;
    loop {
        let messages = file.read(move |db| db.messages(after + 1..=i64::MAX, BATCH_MESSAGES)).await?;
        let Some(last) = messages.last() else { return Ok(false) };
        after = last.row;
        for key in
            messages.iter().flat_map(|message| [Some(message.guid.clone()), message.likeness()]).flatten()
        {
            if known.contains(&key)? {
                return Ok(true);
            }
        }
    }
}
