//! A reply's recipient is worked out again before every attempt, since settings change while a job waits.

use rusqlite::Connection;

use super::{Effects, record};
use crate::Item;
use crate::clock::Time;
use crate::plan::{DestinationPlan, SourcePlan};
use crate::recipient::Recipient;
use crate::store::SqlResult;
use crate::store::queue::{Job, moves};

const CHANGED: &str = "Its recipient is no longer the one that you approved. Approve it again.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Finding {
    /// It goes to whom its row says.
    AsStored,
    /// Its row has changed, so it must be picked again.
    JobChanged,
}

pub(super) fn today(
    destination: &DestinationPlan,
    source: Option<&SourcePlan>,
    job: &Job,
    item: &Item,
) -> Recipient {
    // Removing a source takes back nothing that it had queued, and its type was right when the job was made.
    let type_when_made = job.recipient.as_ref().and(destination.connector.replies_to());
    destination.recipient(source.map(|source| source.type_name.as_str()).or(type_when_made), item)
}

/// Brings the job into line with its recipient of [`today`].
pub(super) fn check(
    db: &Connection,
    job: &Job,
    today: Recipient,
    now: Time,
    effects: &mut Effects,
) -> SqlResult<Finding> {
    match today {
        Recipient::Declined(why) => record::record_declined(db, job, &why, now, effects)?,
        Recipient::Unknown(fault) => {
            moves::refuse_unsent(db, job, &fault, now)?;
            effects.refusals.push((job.clone(), fault));
        }
        known if known.name() == job.recipient.as_deref() => return Ok(Finding::AsStored),
        other => {
            moves::set_recipient(db, job, other.name())?;
            if job.approved.is_some() {
                moves::withdraw_approval(db, job, CHANGED, now)?;
            }
        }
    }
    Ok(Finding::JobChanged)
}
