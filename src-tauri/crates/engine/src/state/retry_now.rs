//! Making waits shorter when there is reason to think that things have changed.

use super::Core;
use crate::error::Reported;
use crate::store::Commit;
use crate::store::queue::{Stage, moves};
use crate::{Fault, FaultKind};

impl Core {
    /// After a sleep or a step of the clock. Waits that a service named, or that guard an account, stay.
    pub fn catch_up(&mut self) {
        self.sources.fetch_soon(|source| source.may_fetch_early());
        self.retry_jobs_now(|fault| fault.kind == FaultKind::Network);
    }

    /// When the network is back. What works keeps its own pace.
    pub fn retry_failed(&mut self) {
        self.sources.fetch_soon(|source| {
            source.plan.profile.remote && source.report().failure.is_some() && source.may_fetch_early()
        });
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
        self.away.retry_now();
    }
}
