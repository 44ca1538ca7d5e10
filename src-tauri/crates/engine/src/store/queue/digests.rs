//! A digest is an event of its own, the carrier. The gathered jobs point at it and end as it does.

use rusqlite::{Connection, params};

use super::{Job, select};
use crate::clock::Time;
use crate::store::sql::{Result, Sql};

/// Those that are due with `first`, oldest first.
pub(crate) fn due_with(db: &Connection, first: &Job, now: Time, limit: usize) -> Result<Vec<Job>> {
    select(
        db,
        "INDEXED BY jobs_open WHERE destination = ? AND stage = 'gathered' AND finished IS NULL AND rule = ? AND due <= ?
         ORDER BY seq LIMIT ?",
        params![first.destination, first.rule, now, limit],
    )
}

pub(crate) fn carry(db: &Connection, member: &Job, carrier: i64, now: Time) -> Result<()> {
    db.run(
        "UPDATE jobs SET stage = 'carried', updated = ?, due = NULL, carrier = ? WHERE seq = ?",
        params![now, carrier, member.seq],
    )
    .map(drop)
}

pub(crate) fn members(db: &Connection, carrier: i64) -> Result<Vec<Job>> {
    select(db, "WHERE carrier = ? AND +stage = 'carried' ORDER BY seq", [carrier])
}

/// The members go into a new digest at once.
pub(crate) fn dissolve(db: &Connection, carrier: i64, now: Time) -> Result<()> {
    db.run(
        "UPDATE jobs SET stage = 'gathered', updated = ?1, due = ?1, carrier = NULL WHERE carrier = ?2 AND +stage = 'carried'",
        params![now, carrier],
    )
    .map(drop)
}

/// Once the last job of a carrier has ended. Members count as delivered only if all of those were.
pub(super) fn finish_members(db: &Connection, ended: &Job, now: Time) -> Result<()> {
    if !ended.is_for_digest() {
        return Ok(());
    }
    db.run(
        "UPDATE jobs SET stage = iif(whole, 'delivered', 'dismissed'), updated = ?1, finished = ?1,
             receipt = iif(whole, proof, NULL)
         FROM (SELECT min(stage = 'delivered') AS whole, count(finished) = count(*) AS ended, max(receipt) AS proof
               FROM jobs WHERE event = ?2)
         WHERE carrier = ?2 AND +stage = 'carried' AND ended",
        params![now, ended.event],
    )
    .map(drop)
}

/// Differs for each carrier, even one with the same members as a dissolved one.
pub(crate) fn next_number(db: &Connection) -> Result<i64> {
    db.value("SELECT coalesce(max(seq), 0) + 1 FROM events", [])
}
