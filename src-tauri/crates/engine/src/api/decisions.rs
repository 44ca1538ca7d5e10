//! What a person's decisions have in common. Each request is carried out whole, or not at all.

use rusqlite::Connection;

use super::unknown_id;
use crate::clock::Time;
use crate::next_jobs::{next_digest, rule_for};
use crate::state::Core;
use crate::store::SqlResult;
use crate::store::items::{self, Stored};
use crate::store::queue::{self, Job, Stage, moves};
use crate::view::v2::JobRole;
use crate::{Error, Plan, digest_edits};

pub(super) fn find_item(core: &Core, id: &str) -> Result<Stored, Error> {
    core.items.read(|db| items::find(db, id))?.ok_or_else(|| unknown_id(id))
}

pub(super) fn find_job(core: &Core, id: &str) -> Result<Job, Error> {
    core.queue.read(|db| queue::find_job(db, id))?.ok_or_else(|| unknown_id(id))
}

/// The jobs that a decision on these ids concerns, each once and oldest first. An entry of a digest stands for
/// that digest's jobs. `check` says why the decision does not apply to a job.
pub(super) fn jobs_for(
    core: &Core,
    ids: &[String],
    check: impl Fn(&Job) -> Result<(), String>,
) -> Result<Vec<Job>, Error> {
    let mut jobs = Vec::new();
    for id in ids {
        let named = find_job(core, id)?;
        let mut found = match named.digest {
            Some(digest) => core.queue.read(|db| queue::jobs_of_event(db, digest))?,
            None => vec![named],
        };
        let last_objection = found.last().and_then(|job| check(job).err());
        found.retain(|job| check(job).is_ok());
        if let Some(why) = last_objection.filter(|_| found.is_empty()) {
            return Err(Error::Refused(format!("{id} {why}")));
        }
        jobs.extend(found);
    }
    jobs.sort_by_key(|job| job.seq);
    jobs.dedup_by_key(|job| job.seq);
    Ok(jobs)
}

/// Digest entries that are gathered again go with the next digest of today's rule.
pub(super) fn schedule_entries(db: &Connection, plan: &Plan, jobs: &[Job], now: Time) -> SqlResult<()> {
    let entries: Vec<_> = jobs.iter().filter(|job| job.role == JobRole::DigestEntry).collect();
    for entry in &entries {
        if let Ok(rule) = rule_for(plan, entry, |_| true) {
            moves::set_due(db, entry, next_digest(&rule, now))?;
        }
    }
    if entries.is_empty() { Ok(()) } else { digest_edits::follow(db, plan, now) }
}

/// Jobs of any destination may have waited for one that was decided.
pub(super) fn after_decision(core: &mut Core, jobs: &[Job]) {
    core.remember_queue();
    for job in jobs.iter().filter(|job| job.stage == Stage::InDoubt) {
        core.destinations.forget_doubts(&job.destination);
    }
    core.destinations.wake_all();
}
