//! Every reason for which a job waits for something other than its place in line.
//!
//! The dispatcher, the status and the history all ask here, so they cannot disagree. A rule's holds are
//! stored as stages of its jobs. A destination's are worked out when they are needed, so that one write
//! holds or releases any number of jobs.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::clock::{MINUTE, Time};
use crate::plan::DestinationPlan;
use crate::store::queue::destinations::DestinationRow;
use crate::store::queue::{Job, Stage};
use crate::view::v2::{JobHold, JobState};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    /// The rule has `approve`. A person releases the job.
    Approval,
    /// The rule matched more often than its `limit`. A person releases the job.
    Limit,
    /// A person paused all automations, and resumes them.
    Paused,
    /// The destination refused a job. A person retries or dismisses that one.
    Blocked,
    /// A store was restored from an older copy, and the destination asks about doubts. A person retries it.
    Restored,
    /// The destination's quiet hours.
    Quiet,
    /// The service asked for a wait. A retry ends it early.
    ServiceWait,
    /// Several attempts in a row ended in doubt. A decision on one of them ends the wait early.
    AfterDoubts,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Hold {
    pub reason: Reason,
    pub since: Time,
    /// [`Time::NEVER`] if only a person releases it.
    pub until: Time,
}

/// A span of time in which a destination is sent nothing.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Wait {
    pub from: Time,
    pub until: Time,
}

impl Wait {
    pub fn new(from: Time, length: Duration) -> Self {
        Self { from, until: from + length }
    }

    /// `None` once it is over.
    pub fn left(&self, now: Time) -> Option<Duration> {
        self.lasts_at(now).then(|| self.until.since(now))
    }

    /// One that began in the future says nothing, as the clock was set back since.
    fn lasts_at(&self, now: Time) -> bool {
        now < self.until && self.from <= now + MINUTE
    }
}

/// The holds that are known in memory only. They leave a job's state as it is.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Unstored {
    pub paused: Option<Time>,
    pub after_doubts: Option<Wait>,
}

impl Hold {
    pub fn of_job(job: &Job) -> Option<Self> {
        let reason = match job.stage {
            Stage::AwaitingApproval => Reason::Approval,
            Stage::OverLimit => Reason::Limit,
            _ => return None,
        };
        Some(Self { reason, since: job.updated, until: Time::NEVER })
    }

    /// What keeps all of a destination's jobs back. Of several holds, one that needs a person comes first.
    pub fn of_destination(
        plan: Option<&DestinationPlan>,
        row: &DestinationRow,
        unstored: Unstored,
        now: Time,
    ) -> Option<Self> {
        let for_person =
            |reason, since: Option<Time>| Some(Self { reason, since: since?, until: Time::NEVER });
        let for_time = |reason, wait: Option<Wait>| {
            let Wait { from, until } = wait.filter(|wait| wait.lasts_at(now))?;
            Some(Self { reason, since: from, until })
        };
        let quiet = || plan?.quiet.as_ref()?.around(now).map(|(from, until)| Wait { from, until });
        for_person(Reason::Paused, unstored.paused)
            .or(for_person(Reason::Blocked, row.blocker.as_ref().map(|job| job.updated)))
            .or(for_person(Reason::Restored, row.restored.filter(|_| !plan.is_some_and(|it| it.resends()))))
            .or_else(|| for_time(Reason::Quiet, quiet()))
            .or(for_time(Reason::ServiceWait, row.service_wait))
            .or(for_time(Reason::AfterDoubts, unstored.after_doubts))
    }

    /// The state that people see of a job that would otherwise be `waiting`.
    pub fn state(&self) -> JobState {
        match self.reason {
            Reason::Approval | Reason::Limit | Reason::Quiet => JobState::OnHold,
            Reason::Blocked | Reason::Restored => JobState::Blocked,
            Reason::Paused | Reason::ServiceWait | Reason::AfterDoubts => JobState::Waiting,
        }
    }

    /// Only for the holds whose state is `on_hold`.
    pub fn name(&self) -> Option<JobHold> {
        match self.reason {
            Reason::Approval => Some(JobHold::Approval),
            Reason::Limit => Some(JobHold::Limit),
            Reason::Quiet => Some(JobHold::Quiet),
            _ => None,
        }
    }
}
