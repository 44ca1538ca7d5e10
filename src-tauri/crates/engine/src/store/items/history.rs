//! Reading items back.

use std::ops::ControlFlow;

use rusqlite::{Connection, ToSql, params};

use super::{COLUMNS, Stored};
use crate::clock::Time;
use crate::store::sql::{Json, Result, Sql, json};
use crate::view::v2::{ItemQuery, TurnedAway, Verdict};

/// The parts of a query that the caller has resolved.
pub(crate) struct Scan<'a> {
    pub query: &'a ItemQuery,
    pub source: Option<&'a str>,
    pub among: Option<&'a [String]>,
    /// Sees the sender and the stored JSON, so that most rows need no parsing in a search.
    pub may_match: &'a dyn Fn(&[u8], &[u8]) -> bool,
}

/// Newest first.
pub(crate) fn scan(
    db: &Connection,
    scan: &Scan,
    mut each: impl FnMut(Stored) -> ControlFlow<()>,
) -> Result<()> {
    let query = scan.query;
    let (since, until, among) =
        (query.since.map(Time::from), query.until.map(Time::from), scan.among.map(Json));
    let in_review = query.needs_review == Some(true);
    let filters = [
        (if in_review { "+i.source = ?" } else { "i.source = ?" }, given(&scan.source)),
        ("i.state = ?", given(&query.state)),
        ("(i.review IS NOT NULL) = ?", given(&query.needs_review)),
        ("i.received >= ?", given(&since)),
        ("i.received < ?", given(&until)),
        ("i.seq < (SELECT seq FROM items WHERE id = ?)", given(&query.before)),
        ("i.id IN (SELECT value FROM json_each(?))", given(&among)),
    ];
    let (mut clauses, values): (Vec<_>, Vec<_>) =
        filters.into_iter().filter_map(|(clause, value)| Some((clause, value?))).unzip();
    clauses.push(if in_review {
        "i.seq IN (SELECT seq FROM items INDEXED BY items_to_review WHERE review IS NOT NULL)"
    } else {
        "1"
    });
    let mut statement = db.prepare(&format!(
        "SELECT {COLUMNS} FROM items i LEFT JOIN contents c ON c.item = i.seq WHERE {} ORDER BY i.seq DESC",
        clauses.join(" AND ")
    ))?;
    let mut rows = statement.query(&*values)?;
    while let Some(row) = rows.next()? {
        let (sender, content) = (row.get_ref(5)?, row.get_ref(13)?);
        if (scan.may_match)(sender.as_bytes().unwrap_or_default(), content.as_bytes().unwrap_or_default())
            && each(Stored::read(row)?).is_break()
        {
            break;
        }
    }
    Ok(())
}

fn given<T: ToSql>(value: &Option<T>) -> Option<&dyn ToSql> {
    value.as_ref().map(|value| value as _)
}

pub(crate) fn verdicts(db: &Connection, item: i64) -> Result<Vec<Verdict>> {
    let found = db.maybe("SELECT verdicts FROM verdicts WHERE item = ?", [item], |row| json(row, 0))?;
    Ok(found.flatten().unwrap_or_default())
}

/// `source` is the uid. The most recent first.
pub(crate) fn turned_away(db: &Connection) -> Result<Vec<TurnedAway>> {
    db.all(
        "SELECT source, sender, count(*), max(received) FROM items INDEXED BY items_turned_away
         WHERE reason = 'not_allowed' GROUP BY 1, 2 ORDER BY 4 DESC",
        [],
        |row| {
            let last = row.get::<_, Time>(3)?.stamp();
            Ok(TurnedAway { source: row.get(0)?, sender: row.get(1)?, count: row.get(2)?, last })
        },
    )
}

/// The id and sender of each item that the allowlist dropped, oldest first.
pub(crate) fn not_allowed(db: &Connection, source: &str) -> Result<Vec<(String, Option<String>)>> {
    db.all(
        "SELECT id, sender FROM items INDEXED BY items_turned_away WHERE reason = 'not_allowed' AND source = ? ORDER BY seq",
        [source],
        |row| Ok((row.get(0)?, row.get(1)?)),
    )
}

pub(crate) fn drops_since(db: &Connection, since: Time) -> Result<Vec<(Time, u64)>> {
    db.all("SELECT slot * 900000, count FROM drops WHERE slot >= ? / 900000", params![since], |row| {
        Ok((row.get(0)?, row.get(1)?))
    })
}
