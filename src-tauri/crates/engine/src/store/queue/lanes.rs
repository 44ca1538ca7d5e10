//! One destination's line of jobs, and what holds it up.

use rusqlite::{Connection, params};

use super::{Job, Stage, select};
use crate::clock::Time;
use crate::state::Wait;
use crate::store::sql::{Result, Sql};

/// After a restore, the row of this name holds every destination that has no row yet. No real name starts
/// with a space.
const NEWCOMERS: &str = " newcomers";

#[derive(Debug, Clone, Default)]
pub(crate) struct LaneRow {
    pub added: Option<Time>,
    /// A wait that the service named.
    pub rest: Option<Wait>,
    pub restored: Option<Time>,
    /// The stages that have unfinished jobs.
    tallies: Vec<(Stage, u64)>,
}

impl LaneRow {
    pub fn count(&self, stages: &[Stage]) -> u64 {
        self.tallies.iter().filter(|(stage, _)| stages.contains(stage)).map(|(_, count)| count).sum()
    }

    pub fn has(&self, stage: Stage) -> bool {
        self.count(&[stage]) > 0
    }

    /// Its waiting jobs go only after a person has acted.
    pub fn is_blocked(&self, resends: bool) -> bool {
        self.has(Stage::Blocking) || (self.restored.is_some() && !resends)
    }

    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        self.tallies.iter().map(|(stage, _)| *stage)
    }

    pub fn unfinished(&self) -> u64 {
        self.tallies.iter().map(|(_, count)| count).sum()
    }
}

pub(crate) fn get(db: &Connection, name: &str) -> Result<LaneRow> {
    let sql = "SELECT added, rest_from, rest_until, restored FROM destinations
               WHERE name = coalesce((SELECT name FROM destinations WHERE name = ?1), ?2)";
    let lane = db.maybe(sql, [name, NEWCOMERS], |row| {
        let rest = row.get::<_, Option<Time>>(1)?.zip(row.get(2)?).map(|(from, until)| Wait { from, until });
        Ok(LaneRow { added: row.get(0)?, rest, restored: row.get(3)?, tallies: Vec::new() })
    })?;
    let sql = "SELECT stage, count FROM tallies WHERE destination = ? AND count > 0";
    let tallies = db.all(sql, [name], |row| Ok((row.get(0)?, row.get(1)?)))?;
    Ok(LaneRow { tallies, ..lane.unwrap_or_default() })
}

/// The destinations that have unfinished jobs.
pub(crate) fn in_use(db: &Connection) -> Result<Vec<String>> {
    db.column("SELECT DISTINCT destination FROM tallies WHERE count > 0", [])
}

pub(crate) fn add(db: &Connection, name: &str, now: Time) -> Result<()> {
    db.run(
        "INSERT INTO destinations (name, added, restored)
         VALUES (?, ?, (SELECT restored FROM destinations WHERE name = ?)) ON CONFLICT DO NOTHING",
        params![name, now, NEWCOMERS],
    )
    .map(drop)
}

pub(crate) fn rest(db: &Connection, name: &str, now: Time, until: Time) -> Result<()> {
    add(db, name, now)?;
    db.run("UPDATE destinations SET rest_from = ?, rest_until = ? WHERE name = ?", params![now, until, name])
        .map(drop)
}

/// Makes every destination wait for a go-ahead, also those that are added before the first one is given.
pub(crate) fn hold_all(db: &Connection, now: Time) -> Result<()> {
    add(db, NEWCOMERS, now)?;
    db.run("UPDATE destinations SET restored = coalesce(restored, ?)", [now]).map(drop)
}

/// Destinations that are added from here on need no go-ahead. `present` and those with jobs still do.
pub(crate) fn stop_holding_newcomers<'a>(
    db: &Connection,
    mut present: impl Iterator<Item = &'a String>,
    now: Time,
) -> Result<()> {
    if get(db, NEWCOMERS)?.restored.is_some() {
        present.try_for_each(|name| add(db, name, now))?;
        in_use(db)?.iter().try_for_each(|name| add(db, name, now))?;
        db.run("DELETE FROM destinations WHERE name = ?", [NEWCOMERS])?;
    }
    Ok(())
}

/// The person's go-ahead, which also ends a wait.
pub(crate) fn release(db: &Connection, name: &str) -> Result<()> {
    db.run(
        "UPDATE destinations SET rest_from = NULL, rest_until = NULL, restored = NULL WHERE name = ?",
        [name],
    )
    .map(drop)
}

/// Oldest first. A negative limit gives all.
pub(crate) fn jobs(db: &Connection, name: &str, stage: Stage, limit: i64) -> Result<Vec<Job>> {
    select(
        db,
        "INDEXED BY jobs_open WHERE destination = ? AND stage = ? AND finished IS NULL ORDER BY seq LIMIT ?",
        params![name, stage, limit],
    )
}

pub(crate) fn first(db: &Connection, name: &str, stage: Stage) -> Result<Option<Job>> {
    Ok(jobs(db, name, stage, 1)?.pop())
}

/// The oldest waiting job that does not wait for an earlier turn at its item's mail or file.
pub(crate) fn first_ready(db: &Connection, name: &str) -> Result<Option<Job>> {
    let rest = "INDEXED BY jobs_open WHERE destination = ? AND stage = 'waiting' AND finished IS NULL
        AND (turn <= 1 OR NOT EXISTS (
            SELECT 1 FROM jobs earlier
            WHERE earlier.event = jobs.event AND +earlier.finished IS NULL AND earlier.turn BETWEEN 1 AND jobs.turn - 1
        )) ORDER BY seq LIMIT 1";
    Ok(select(db, rest, [name])?.pop())
}

pub(crate) fn first_due(db: &Connection, name: &str, stage: Stage) -> Result<Option<Job>> {
    let rest = "INDEXED BY jobs_due WHERE destination = ? AND stage = ? AND due IS NOT NULL ORDER BY due, seq LIMIT 1";
    Ok(select(db, rest, params![name, stage])?.pop())
}

pub(crate) fn last_delivery(db: &Connection, name: &str) -> Result<Option<Time>> {
    let sql = "SELECT latest FROM activity WHERE destination = ? AND stage = 'delivered' ORDER BY slot DESC LIMIT 1";
    db.maybe(sql, [name], |row| row.get(0))
}
