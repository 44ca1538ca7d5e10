//! Making waits shorter when there is reason to think that things have changed.

use super::{Core, Failure};
use crate::error::Reported;
use crate::store::Commit;
use crate::store::queue::{Stage, moves};
use crate::{Fault, FaultKind};

impl Core {
    /// After a sleep or a step of the clock. Waits that a service named, or that guard an account, stay.
    pub fn catch_up(&mut self) {
        for source in self.sources.by_name.values_mut() {
            if source.failure.as_ref().is_none_or(may_end_early) {
                source.fetch_soon();
            }
        }
        self.retry_jobs_now(|fault| fault.kind == FaultKind::Network);
    }

    /// When the network is back. What works keeps its own pace.
    pub fn retry_failed(&mut self) {
        for source in self.sources.by_name.values_mut().filter(|source| source.plan.profile.remote) {
            if source.failure.as_ref().is_some_and(may_end_early) {
                source.fetch_soon();
            }
        }
        self.retry_jobs_now(|fault| fault.kind == FaultKind::Network);
    }

    pub fn retry_jobs_now(&mut self, wanted: impl Fn(&Fault) -> bool) {
        let now = self.now();
        let make_due = |db: &_| {
            for stage in [Stage::Retrying, Stage::Aside] {
                for job in
                    moves::everywhere(db, stage)?.iter().filter(|job| job.fault.as_ref().is_some_and(&wanted))
                {
                    moves::set_due(db, job, now)?;
                }
            }
            Ok(())
        };
        self.queue.write(Commit::Unsynced, make_due).reported();
        self.destinations.end_waits_after_doubts();
    }
}

fn may_end_early(failure: &Failure) -> bool {
    failure.fault.wait.is_none() && !failure.is_lockout_risk()
}
