//! One destination's line of jobs, and what is stored about the destination itself.

use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, params};

use super::{Job, Stage, select};
use crate::clock::Time;
use crate::holds::Wait;
use crate::store::sql::{Result, Sql};

/// After a restore, the row of this name holds every destination that has no row yet. No real name starts
/// with a space.
const NEWCOMERS: &str = " newcomers";

#[derive(Debug, Clone, Default)]
pub(crate) struct DestinationRow {
    pub added: Option<Time>,
    /// A wait that the service named.
    pub service_wait: Option<Wait>,
    /// Since when it has waited for a go-ahead, after a store was restored from an older copy.
    pub restored: Option<Time>,
    /// The oldest job whose refusal concerns the whole destination.
    pub blocker: Option<Job>,
    /// The stages that have unfinished jobs.
    tallies: Vec<(Stage, u64)>,
}

impl DestinationRow {
    pub fn count(&self, stages: &[Stage]) -> u64 {
        self.tallies.iter().filter(|(stage, _)| stages.contains(stage)).map(|(_, count)| count).sum()
    }

    pub fn has(&self, stage: Stage) -> bool {
        self.count(&[stage]) > 0
    }

    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        self.tallies.iter().map(|(stage, _)| *stage)
    }

    pub fn unfinished(&self) -> u64 {
        self.tallies.iter().map(|(_, count)| count).sum()
    }
}

pub(crate) fn get(db: &Connection, name: &str) -> Result<DestinationRow> {
    let sql = "SELECT added, wait_from, wait_until, restored FROM destinations
               WHERE name = coalesce((SELECT name FROM destinations WHERE name = ?1), ?2)";
    let stored = db.maybe(sql, [name, NEWCOMERS], |row| {
        let wait = row.get::<_, Option<Time>>(1)?.zip(row.get(2)?);
        let service_wait = wait.map(|(from, until)| Wait { from, until });
        Ok(DestinationRow { added: row.get(0)?, service_wait, restored: row.get(3)?, ..Default::default() })
    })?;
    let sql = "SELECT stage, count FROM tallies WHERE destination = ? AND count > 0";
    let tallies = db.all(sql, [name], |row| Ok((Stage::read(row, 0), row.get(1)?)))?;
    let mut row = DestinationRow { tallies, ..stored.unwrap_or_default() };
    if row.has(Stage::Blocking) {
        row.blocker = first(db, name, Stage::Blocking)?;
    }
    Ok(row)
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

pub(crate) fn begin_service_wait(db: &Connection, name: &str, now: Time, until: Time) -> Result<()> {
    add(db, name, now)?;
    db.run("UPDATE destinations SET wait_from = ?, wait_until = ? WHERE name = ?", params![now, until, name])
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
        "UPDATE destinations SET wait_from = NULL, wait_until = NULL, restored = NULL WHERE name = ?",
        [name],
    )
    .map(drop)
}

/// Its unfinished jobs in one stage, oldest first.
pub(crate) fn jobs(db: &Connection, name: &str, stage: Stage) -> Result<Vec<Job>> {
    oldest(db, name, stage, -1)
}

pub(crate) fn first(db: &Connection, name: &str, stage: Stage) -> Result<Option<Job>> {
    Ok(oldest(db, name, stage, 1)?.into_iter().next())
}

/// A negative limit gives all.
fn oldest(db: &Connection, name: &str, stage: Stage, limit: i64) -> Result<Vec<Job>> {
    let rest =
        "INDEXED BY jobs_open WHERE destination = ? AND stage = ? AND finished IS NULL ORDER BY seq LIMIT ?";
    if stage != Stage::Unreadable {
        return select(db, rest, params![name, stage, limit]);
    }
    // The tallies know the words that are stored in place of a stage.
    let stored = db.all("SELECT stage FROM tallies WHERE destination = ? AND count > 0", [name], |row| {
        Ok((Stage::read(row, 0), row.get_ref(0)?.as_bytes().unwrap_or_default().to_vec()))
    })?;
    let mut jobs = Vec::new();
    for (_, word) in stored.iter().filter(|(stage, _)| *stage == Stage::Unreadable) {
        let word = ToSqlOutput::Borrowed(ValueRef::Text(word));
        jobs.extend(select(db, rest, params![name, word, limit])?);
    }
    Ok(jobs)
}

/// The oldest waiting job that waits for no other job of its item, as [`Job::waits_for`] defines that.
pub(crate) fn first_ready(db: &Connection, name: &str) -> Result<Option<Job>> {
    let rest = "INDEXED BY jobs_open WHERE destination = ? AND stage = 'waiting' AND finished IS NULL
        AND (handling <= 1 OR NOT EXISTS (
            SELECT 1 FROM jobs other
            WHERE other.event = jobs.event AND +other.finished IS NULL
                AND other.handling BETWEEN 1 AND jobs.handling - 1
                AND (+other.stage NOT IN ('awaiting_approval', 'over_limit') OR other.rule IS jobs.rule)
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
