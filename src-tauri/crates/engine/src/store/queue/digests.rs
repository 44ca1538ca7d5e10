//! A digest is an event of its own. Its entries are jobs that point at that event, and end as its jobs do.

use rusqlite::{Connection, params};

use super::events::{self, Event};
use super::rule_copy::RuleCopy;
use super::{Job, select};
use crate::clock::Time;
use crate::rules::digest_content;
use crate::store::sql::{Result, Sql};
use crate::{Item, RuleDefinition};

/// The entries that go into one digest with `first`, oldest first.
pub(crate) fn due_with(db: &Connection, first: &Job, now: Time, limit: usize) -> Result<Vec<Job>> {
    select(
        db,
        "INDEXED BY jobs_open WHERE destination = ? AND stage = 'gathered' AND finished IS NULL
         AND due <= ? AND (rule, branch, rule_copy) IS (SELECT rule, branch, rule_copy FROM jobs WHERE seq = ?)
         ORDER BY seq LIMIT ?",
        params![first.destination, now, first.seq, limit],
    )
}

pub(crate) fn carry(db: &Connection, entry: &Job, digest: i64, now: Time) -> Result<()> {
    db.run(
        "UPDATE jobs SET stage = 'carried', updated = ?, due = NULL, digest = ? WHERE seq = ?",
        params![now, digest, entry.seq],
    )
    .map(drop)
}

/// Oldest first.
pub(crate) fn entries(db: &Connection, digest: i64) -> Result<Vec<Job>> {
    select(db, "WHERE digest = ? ORDER BY seq", [digest])
}

/// The item that stands for a digest, with the items of its entries. Its own event stores only its title,
/// since a second copy of them could be megabytes.
pub(crate) fn whole_item(db: &Connection, digest: i64) -> Result<Item> {
    let (event, entries) = (events::get(db, digest)?, entries(db, digest)?);
    let items = entries.iter().map(|entry| Ok(events::get(db, entry.event)?.item));
    Ok(with_items(event.item, &items.collect::<Result<Vec<_>>>()?))
}

/// Whether [`with_items`] has something to add. Format 1 stored a digest whole.
pub(crate) fn lacks_items(Event { uid, item, .. }: &Event) -> bool {
    uid.is_none() && item.content.title.is_some() && item.content.text.is_none()
}

/// Fills in a digest's item as its event stores it. A pruned one stays empty.
pub(crate) fn with_items(mut digest: Item, items: &[Item]) -> Item {
    if digest.content.title.is_some() && digest.content.text.is_none() {
        let whole = digest_content("", items);
        (digest.content.text, digest.content.fields) = (whole.text, whole.fields);
    }
    digest
}

/// The entries go into a new digest at once.
pub(crate) fn dissolve(db: &Connection, digest: i64, now: Time) -> Result<()> {
    db.run(
        "UPDATE jobs SET stage = 'gathered', updated = ?1, due = ?1, digest = NULL WHERE digest = ?2 AND +stage = 'carried'",
        params![now, digest],
    )
    .map(drop)
}

/// Once the last job of a digest has ended. Its entries count as delivered only if all of those were, and if a
/// branch took the answer of its steps.
pub(super) fn finish_entries(db: &Connection, ended: &Job, now: Time) -> Result<()> {
    if !ended.is_for_digest() && ended.damage.is_none() {
        return Ok(());
    }
    db.run(
        "UPDATE jobs SET stage = iif(whole, 'delivered', 'dismissed'), updated = ?1, finished = ?1,
             receipt = iif(whole, proof, NULL), note = remark
         FROM (SELECT min(stage = 'delivered' AND (role != 'step' OR note IS NULL)) AS whole, count(finished) = count(*) AS ended,
                   max(receipt) AS proof, max(iif(role = 'step', note, NULL)) AS remark
               FROM jobs WHERE event = ?2)
         WHERE digest = ?2 AND +stage = 'carried' AND ended",
        params![now, ended.event],
    )
    .map(drop)
}

/// Takes back [`finish_entries`] when one of a digest's jobs is retried.
pub(super) fn reopen_entries(db: &Connection, reopened: &Job, now: Time) -> Result<()> {
    db.run(
        "UPDATE jobs SET stage = 'carried', updated = ?, finished = NULL, receipt = NULL, note = NULL WHERE digest = ?",
        params![now, reopened.event],
    )
    .map(drop)
}

/// Differs for each digest, even one with the same entries as a dissolved one.
pub(crate) fn next_number(db: &Connection) -> Result<i64> {
    db.value("SELECT coalesce(max(seq), 0) + 1 FROM events", [])
}

/// The gathered entries of a rule that were made by another form of it, oldest first.
pub(crate) fn outdated_entries(db: &Connection, rule: &RuleDefinition) -> Result<Vec<Job>> {
    select(
        db,
        "INDEXED BY jobs_open WHERE destination IN (SELECT destination FROM tallies WHERE stage = 'gathered')
         AND stage = 'gathered' AND finished IS NULL AND rule = ? AND rule_copy IS NOT ? ORDER BY seq",
        params![rule.name, RuleCopy(rule)],
    )
}

/// All gathered entries of a rule, oldest first.
pub(crate) fn gathered_by(db: &Connection, rule: &str) -> Result<Vec<Job>> {
    select(
        db,
        "INDEXED BY jobs_open WHERE destination IN (SELECT destination FROM tallies WHERE stage = 'gathered')
         AND stage = 'gathered' AND finished IS NULL AND rule = ? ORDER BY seq",
        [rule],
    )
}

/// The names of the rules that have gathered entries.
pub(crate) fn gathering_rules(db: &Connection) -> Result<Vec<String>> {
    db.column(
        "SELECT name FROM rules WHERE name IN (
             SELECT rule FROM jobs INDEXED BY jobs_open
             WHERE destination IN (SELECT destination FROM tallies WHERE stage = 'gathered')
             AND stage = 'gathered' AND finished IS NULL
         )",
        [],
    )
}

/// Stores a gathered entry's new destination, branch, time and rule.
pub(crate) fn update_entry(db: &Connection, entry: &Job) -> Result<()> {
    db.run(
        "UPDATE jobs SET destination = ?, branch = ?, due = ?, rule_copy = ? WHERE seq = ?",
        params![
            entry.destination,
            entry.branch,
            entry.due,
            entry.rule_copy.as_ref().map(RuleCopy),
            entry.seq
        ],
    )
    .map(drop)
}

/// For a gathered entry whose destination the rule no longer has. The item keeps its other entries.
pub(crate) fn remove_entry(db: &Connection, entry: &Job) -> Result<()> {
    db.run("DELETE FROM texts WHERE job = ?", [entry.seq])?;
    db.run("DELETE FROM attempts WHERE job = ?", [entry.seq])?;
    db.run("DELETE FROM jobs WHERE seq = ?", [entry.seq]).map(drop)
}
