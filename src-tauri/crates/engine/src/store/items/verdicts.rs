//! What each rule made of an item.
//!
//! Most items get nearly the same verdicts. So the rules' names and conditions are stored once, in a shared
//! list, and an item's row holds only where its verdicts differ from that list.

use std::ops::Range;

use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};

use crate::ids;
use crate::store::sql::{Json, Result, Sql};
use crate::view::v2::{Verdict, VerdictResult};

/// The values of the column `version`.
const WHOLE_LIST: i64 = 1;
const DIFFERENCES: i64 = 2;

const HASH_LENGTH: usize = 16;

/// How one of an item's verdicts differs from the shared one at this position.
///
/// After the result come the failed part, the detail if it is not the shared one, and the earlier item.
#[derive(Serialize, Deserialize)]
struct Difference(usize, VerdictResult, Option<FailedPart>, Option<String>, Option<String>);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum FailedPart {
    /// The first byte and the end of the part within the condition.
    Within(usize, usize),
    Text(String),
}

struct SharedList {
    seq: i64,
    verdicts: Vec<Verdict>,
}

/// Use one for all the items of a transaction, since it remembers the shared lists that it has read.
pub(crate) struct Writer<'a> {
    db: &'a Connection,
    lists: Vec<SharedList>,
}

impl<'a> Writer<'a> {
    pub fn new(db: &'a Connection) -> Self {
        Self { db, lists: Vec::new() }
    }

    /// Replaces any that the item had.
    pub fn put(&mut self, item: i64, verdicts: &[Verdict]) -> Result<()> {
        let position = match self.lists.iter().position(|list| fits(&list.verdicts, verdicts)) {
            Some(position) => position,
            None => {
                self.lists.push(find_or_add_list(self.db, verdicts)?);
                self.lists.len() - 1
            }
        };
        let list = &self.lists[position];
        let differences: Vec<Difference> = (verdicts.iter().zip(&list.verdicts).enumerate())
            .filter(|(_, (own, shared))| own != shared)
            .map(|(position, (own, shared))| Difference::between(position, own, shared))
            .collect();
        let sql = "INSERT OR REPLACE INTO verdicts (item, verdicts, version, list) VALUES (?, ?, ?, ?)";
        self.db.run(sql, params![item, Json(differences), DIFFERENCES, list.seq]).map(drop)
    }
}

/// Empty for an item that has none. `None` if they cannot be decoded.
pub(crate) fn get(db: &Connection, item: i64) -> Result<Option<Vec<Verdict>>> {
    let sql = "SELECT v.version, v.verdicts, l.verdicts
               FROM verdicts v LEFT JOIN verdict_lists l ON l.seq = v.list WHERE v.item = ?";
    Ok(db.maybe(sql, [item], |row| Ok(decode(row)))?.unwrap_or(Some(Vec::new())))
}

fn decode(row: &Row) -> Option<Vec<Verdict>> {
    match row.get(0).ok()? {
        WHOLE_LIST => Some(row.get::<_, Json<_>>(1).ok()?.0),
        DIFFERENCES => {
            let Json::<Vec<Verdict>>(mut verdicts) = row.get(2).ok()?;
            for difference in row.get::<_, Json<Vec<Difference>>>(1).ok()?.0 {
                difference.apply(&mut verdicts)?;
            }
            Some(verdicts)
        }
        _ => None,
    }
}

/// The detail, if it comes from the configuration alone. An error may quote the item, and must be pruned with it.
fn shared_detail(verdict: &Verdict) -> Option<&str> {
    use VerdictResult::{Matched, NotMatched, Stopped};
    verdict.detail.as_deref().filter(|_| matches!(verdict.result, Matched | NotMatched | Stopped))
}

fn fits(list: &[Verdict], verdicts: &[Verdict]) -> bool {
    let is_alike = |(shared, own): (&Verdict, &Verdict)| {
        shared.rule == own.rule && shared.detail.as_deref() == shared_detail(own)
    };
    list.len() == verdicts.len() && list.iter().zip(verdicts).all(is_alike)
}

fn find_or_add_list(db: &Connection, verdicts: &[Verdict]) -> Result<SharedList> {
    let texts =
        verdicts.iter().flat_map(|verdict| [&verdict.rule, shared_detail(verdict).unwrap_or_default()]);
    let hash = ids::hash(&texts.collect::<Vec<_>>(), HASH_LENGTH);
    let stored = db.all("SELECT seq, verdicts FROM verdict_lists WHERE hash = ?", [&hash], |row| {
        let seq = row.get(0)?;
        // One that cannot be decoded is passed over, and a new one takes its place.
        Ok(row.get(1).ok().map(|Json(verdicts)| SharedList { seq, verdicts }))
    })?;
    if let Some(list) = stored.into_iter().flatten().find(|list| fits(&list.verdicts, verdicts)) {
        return Ok(list);
    }
    let without_item = |verdict: &Verdict| Verdict {
        detail: shared_detail(verdict).map(str::to_owned),
        duplicate_of: None,
        ..verdict.clone()
    };
    let verdicts: Vec<Verdict> = verdicts.iter().map(without_item).collect();
    db.run("INSERT INTO verdict_lists (hash, verdicts) VALUES (?, ?)", params![hash, Json(&verdicts)])?;
    Ok(SharedList { seq: db.last_insert_rowid(), verdicts })
}

impl Difference {
    fn between(position: usize, own: &Verdict, shared: &Verdict) -> Self {
        let condition = shared.detail.as_deref().unwrap_or_default();
        let failed_part = own.failed_part.as_ref().map(|part| match condition.find(part) {
            Some(start) => FailedPart::Within(start, start + part.len()),
            None => FailedPart::Text(part.clone()),
        });
        let detail = own.detail.clone().filter(|_| own.detail != shared.detail);
        Self(position, own.result, failed_part, detail, own.duplicate_of.clone())
    }

    /// `None` if it does not belong to this list.
    fn apply(self, verdicts: &mut [Verdict]) -> Option<()> {
        let Self(position, result, failed_part, detail, duplicate_of) = self;
        let verdict = verdicts.get_mut(position)?;
        verdict.failed_part = match failed_part {
            Some(FailedPart::Within(start, end)) => {
                Some(verdict.detail.as_ref()?.get(Range { start, end })?.to_owned())
            }
            Some(FailedPart::Text(part)) => Some(part),
            None => None,
        };
        (verdict.result, verdict.duplicate_of) = (result, duplicate_of);
        verdict.detail = detail.or(verdict.detail.take());
        Some(())
    }
}
