//! Reading items back.

use std::ops::ControlFlow;

use rusqlite::{Connection, ToSql};

use super::search::Search;
use super::search_index::Candidates;
use super::{COLUMNS, Stored, row_of};
use crate::clock::Time;
use crate::store::sql::{Columns, Result, Sql};
use crate::view::v2::{ItemQuery, TurnedAway};

/// A query, with the parts of it that the caller has resolved.
pub(crate) struct Scan<'a> {
    pub query: &'a ItemQuery,
    /// The uid.
    pub source: Option<&'a str>,
    /// Only the items with these ids.
    pub among: Option<&'a [String]>,
}

/// Gives `each` the items that fit, in the order that the query asks for. It does not apply the query's `limit` or `job_state`.
pub(crate) fn scan(
    db: &Connection,
    scan: &Scan,
    mut each: impl FnMut(Stored) -> ControlFlow<()>,
) -> Result<()> {
    let query = scan.query;
    let Some(before) = query.before.as_ref().map_or(Ok(Some(i64::MAX)), |id| row_of(db, id))? else {
        return Ok(());
    };
    let after = query.after.as_ref().map(|id| row_of(db, id)).transpose()?.flatten();
    let oldest_first = query.oldest_first == Some(true);
    let search = Search::new(query.search.as_deref().unwrap_or_default());
    let (since, until) = (query.since.map(Time::from), query.until.map(Time::from));
    let filters = [
        ("i.seq > ?", given(&after)),
        ("i.source = ?", given(&scan.source)),
        ("i.state = ?", given(&query.state)),
        ("(i.review IS NOT NULL) = ?", given(&query.needs_review)),
        ("i.received >= ?", given(&since)),
        ("i.received < ?", given(&until)),
    ];
    let (clauses, values): (String, Vec<_>) =
        filters.into_iter().filter_map(|(clause, value)| Some((format!("{clause} AND "), value?))).unzip();
    // `rows` ends the statement, and `row` is its last value.
    let mut offer = |rows: &str, row: i64| {
        let mut statement = db.prepare_cached(&format!(
            "SELECT {COLUMNS} FROM items i LEFT JOIN contents c ON c.item = i.seq WHERE {clauses} {rows}"
        ))?;
        let mut found = statement.query(&*[&values[..], &[&row]].concat())?;
        while let Some(stored) = found.next()?.map(Stored::read).transpose()? {
            if search.matches(&stored) && each(stored).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    };

    if let Some(mut listed) = listed_rows(db, scan)? {
        if oldest_first {
            listed.reverse();
        }
        for row in listed.into_iter().filter(|row| *row < before) {
            if offer("i.seq = ?", row)?.is_break() {
                break;
            }
        }
        Ok(())
    } else if oldest_first {
        offer("i.seq < ? ORDER BY i.seq", before).map(drop)
    } else if let Some(candidates) = Candidates::of(db, &search, scan.source)? {
        candidates.visit(db, before, |row| offer("i.seq = ?", row))
    } else {
        offer("i.seq < ? ORDER BY i.seq DESC", before).map(drop)
    }
}

fn given<T: ToSql>(value: &Option<T>) -> Option<&dyn ToSql> {
    value.as_ref().map(|value| value as _)
}

/// The only rows that can fit, newest first, if they are known without a look at all items.
fn listed_rows(db: &Connection, scan: &Scan) -> Result<Option<Vec<i64>>> {
    let mut rows: Vec<i64> = match (scan.among, scan.query.needs_review) {
        (Some(ids), _) => ids.iter().filter_map(|id| row_of(db, id).transpose()).collect::<Result<_>>()?,
        (None, Some(true)) => {
            db.column("SELECT seq FROM items INDEXED BY items_to_review WHERE review IS NOT NULL", [])?
        }
        (None, _) => return Ok(None),
    };
    rows.sort_unstable_by(|a, b| b.cmp(a));
    rows.dedup();
    Ok(Some(rows))
}

/// `source` is the uid. The most recent first.
pub(crate) fn turned_away(db: &Connection) -> Result<Vec<TurnedAway>> {
    db.all(
        "SELECT source, sender, count(*), max(received) FROM items INDEXED BY items_turned_away
         WHERE reason = 'not_allowed' GROUP BY 1, 2 ORDER BY 4 DESC",
        [],
        |row| {
            let last = row.get::<_, Time>(3)?.stamp();
            let mut columns = Columns::of(row);
            Ok(TurnedAway { source: columns.get(0), sender: columns.get(1), count: row.get(2)?, last })
        },
    )
}

/// The id and sender of each item that the allowlist dropped, oldest first.
pub(crate) fn not_allowed(db: &Connection, source: &str) -> Result<Vec<(String, Option<String>)>> {
    db.all(
        "SELECT id, sender FROM items INDEXED BY items_turned_away WHERE reason = 'not_allowed' AND source = ? ORDER BY seq",
        [source],
        |row| Ok((Columns::of(row).get(0), Columns::of(row).get(1))),
    )
}
