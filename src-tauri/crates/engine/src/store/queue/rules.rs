//! What is remembered of each rule: its matches, for `limit` and for people, and its `dedupe` values.

use rusqlite::{Connection, params};

use super::{Job, jobs_of_event};
use crate::clock::{MINUTE, Time};
use crate::rules::Limit;
use crate::store::sql::{Result, Sql};
use crate::view::v2::JobRole;

pub(crate) fn count_matches(db: &Connection, rule: &str, matches: u64, now: Time) -> Result<()> {
    db.run(
        "INSERT INTO rules (name, matched, last_match) VALUES (?1, ?2, ?3)
         ON CONFLICT DO UPDATE SET matched = matched + ?2, last_match = ?3",
        params![rule, matches, now],
    )
    .map(drop)
}

/// How many items the rule has made jobs for, and when it last did.
pub(crate) fn matches(db: &Connection, rule: &str) -> Result<(u64, Option<Time>)> {
    let sql = "SELECT matched, last_match FROM rules WHERE name = ?";
    Ok(db.maybe(sql, [rule], |row| Ok((row.get(0)?, row.get(1)?)))?.unwrap_or_default())
}

/// Counts a match against the rule's limit. False if it is past the limit, or behind matches that are.
pub(crate) fn pass_limit(db: &Connection, rule: &str, limit: Limit, now: Time) -> Result<bool> {
    let sql = "SELECT EXISTS (
                   SELECT 1 FROM jobs INDEXED BY jobs_held
                   WHERE (stage = 'awaiting_approval' OR stage = 'over_limit') AND rule = ? AND stage = 'over_limit'
               )";
    if db.value(sql, [rule])? {
        return Ok(false);
    }
    let number: i64 =
        db.value("SELECT coalesce(max(number), 0) + 1 FROM limit_matches WHERE rule = ?", [rule])?;
    // The period is full if it still holds the match that came `count` matches ago.
    let earlier = number - i64::from(limit.count);
    let sql = "SELECT at FROM limit_matches WHERE rule = ? AND number = ?";
    let at: Option<Time> = db.maybe(sql, params![rule, earlier], |row| row.get(0))?;
    // A match in the future says nothing, as the clock was set back since.
    if at.is_some_and(|at| now - limit.period < at && at <= now + MINUTE) {
        return Ok(false);
    }
    db.run("DELETE FROM limit_matches WHERE rule = ? AND number <= ?", params![rule, earlier])?;
    db.run("INSERT INTO limit_matches (rule, number, at) VALUES (?, ?, ?)", params![rule, number, now])?;
    Ok(true)
}

/// The item for which a rule took a `dedupe` value.
pub(crate) struct Taken {
    pub item: String,
    /// The rule's jobs for it.
    pub jobs: Vec<Job>,
}

/// An item that is finished counts from `cutoff` on.
pub(crate) fn taken_by(db: &Connection, rule: &str, hash: &str, cutoff: Time) -> Result<Option<Taken>> {
    let sql =
        "SELECT event, item, at FROM dedupe JOIN events ON events.seq = event WHERE rule = ? AND hash = ?";
    let found = db.maybe(sql, [rule, hash], |row| {
        Ok((row.get(0)?, row.get(1).unwrap_or_default(), row.get::<_, Time>(2)?))
    })?;
    let Some((event, item, at)) = found else { return Ok(None) };
    let mut jobs = jobs_of_event(db, event)?;
    jobs.retain(|job| job.is_of(rule));
    let is_recent = at >= cutoff || jobs.iter().any(|job| !job.stage.is_finished());
    Ok((is_recent && !were_given_up(&jobs)).then_some(Taken { item, jobs }))
}

/// Whether all that one rule would still have sent for one item was dismissed or dropped.
fn were_given_up(jobs: &[Job]) -> bool {
    let is_spent_step = |job: &&Job| job.role == JobRole::Step && job.stage.is_finished();
    let is_closed = |job: &Job| job.stage.is_closed_unsent();
    jobs.iter().any(is_closed) && jobs.iter().filter(|job| !is_spent_step(job)).all(is_closed)
}

pub(crate) fn take(db: &Connection, rule: &str, hash: &str, event: i64, now: Time) -> Result<()> {
    db.run(
        "INSERT OR REPLACE INTO dedupe (rule, hash, event, at) VALUES (?, ?, ?, ?)",
        params![rule, hash, event, now],
    )
    .map(drop)
}

/// Forgets the `dedupe` values that [`taken_by`] no longer counts.
pub(crate) fn prune(db: &Connection, cutoff: Time) -> Result<()> {
    db.run(
        "DELETE FROM dedupe WHERE at < ?
         AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.event = dedupe.event AND +finished IS NULL)",
        [cutoff],
    )
    .map(drop)
}
