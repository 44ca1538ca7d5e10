//! The allowlist is checked again before every attempt, since a job can wait for days.

use std::sync::Arc;

use rusqlite::Connection;

use super::Effects;
use crate::Fault;
use crate::clock::Time;
use crate::plan::SourcePlan;
use crate::state::Sources;
use crate::store::SqlResult;
use crate::store::queue::events::Event;
use crate::store::queue::{self, Job, Stage, digests, moves};
use crate::view::v2::JobRole;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Permission {
    Allowed,
    Refused,
    /// The item store is down and the source may have been renamed, so its allowlist cannot be found.
    Unknown,
}

/// Drops the job if its sender has left the allowlist, or if its item may no longer name its destination.
pub(super) fn check(
    db: &Connection,
    sources: &Sources,
    job: &Job,
    event: &Event,
    now: Time,
    effects: &mut Effects,
) -> SqlResult<Permission> {
    if event.uid.is_none() {
        return check_digest(db, sources, job, now, effects);
    }
    let permission = permission(sources, event);
    let is_unlisted =
        job.rule.is_none() && source_of(sources, event).is_some_and(|it| !it.may_name(&job.destination));
    if permission == Permission::Refused {
        drop_job(db, job, now)?;
    } else if is_unlisted {
        let cause = "The destination is no longer in the source's `to`";
        let why = Fault::setup(cause, "Add it there again, then replay the item.");
        moves::close(db, job, Stage::Dropped, Some(&why), now)?;
    } else {
        return Ok(permission);
    }
    super::record::wake_others_of_item(db, job, effects)?;
    Ok(Permission::Refused)
}

/// If a sender has left, the digest is dropped and made again from the other entries. If some of it
/// has gone, that would repeat it, so the person decides.
fn check_digest(
    db: &Connection,
    sources: &Sources,
    job: &Job,
    now: Time,
    effects: &mut Effects,
) -> SqlResult<Permission> {
    let digest = job.event;
    let (entries, mut strangers) = (digests::entries(db, digest)?, Vec::new());
    for entry in &entries {
        match permission(sources, &queue::events::get_without_content(db, entry.event)?) {
            Permission::Allowed => {}
            Permission::Refused => strangers.push(entry),
            Permission::Unknown => return Ok(Permission::Unknown),
        }
    }
    if strangers.is_empty() {
        return Ok(Permission::Allowed);
    }
    let jobs = queue::jobs_of_event(db, digest)?;
    let has_gone = |job: &Job| matches!(job.stage, Stage::Sending | Stage::Delivered) || job.part > 0;
    if jobs.iter().any(|job| job.role == JobRole::Message && has_gone(job)) {
        let fault = Fault::setup(
            "A digest that has partly gone holds an item of a sender who is no longer allowed",
            "Allow the sender again and retry, or dismiss the rest of the digest.",
        );
        moves::refuse_unsent(db, job, &fault, now)?;
        effects.refusals.push((job.clone(), fault));
        return Ok(Permission::Refused);
    }
    strangers.into_iter().try_for_each(|entry| drop_job(db, entry, now))?;
    digests::dissolve(db, digest, now)?;
    for job in jobs {
        // One that is on its way will record its own outcome.
        if !job.stage.is_finished() && job.stage != Stage::Sending {
            drop_job(db, &job, now)?;
        }
        effects.to_wake.insert(job.destination);
    }
    effects.to_wake.extend(entries.into_iter().map(|entry| entry.destination));
    Ok(Permission::Refused)
}

pub(super) fn permission(sources: &Sources, event: &Event) -> Permission {
    match source_of(sources, event) {
        Some(source) if source.allowlist.allows(event.item.content.sender.as_deref()) => Permission::Allowed,
        Some(_) => Permission::Refused,
        // Removing a source stops its reading, and takes back nothing that it had queued.
        None if sources.is_bound() => Permission::Allowed,
        None => Permission::Unknown,
    }
}

/// `None` for a digest, and for a source that is no longer configured.
pub(super) fn source_of<'a>(sources: &'a Sources, event: &Event) -> Option<&'a Arc<SourcePlan>> {
    let by_name = || sources.get(&event.item.source).filter(|_| !sources.is_bound());
    sources.of(event.uid.as_ref()?).or_else(by_name).map(|source| &source.plan)
}

pub(super) fn drop_job(db: &Connection, job: &Job, now: Time) -> SqlResult<()> {
    let why =
        Fault::setup("The sender is no longer allowed", "Allow the sender again, then replay the item.");
    moves::close(db, job, Stage::Dropped, Some(&why), now)
}
