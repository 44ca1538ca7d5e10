//! What must happen when a store has been opened, at the start or after a failure.

use super::{Core, log};
use crate::Fault;
use crate::error::Reported;
use crate::store::Commit;
use crate::store::items::saving;
use crate::store::queue::{Stage, moves};
use crate::view::{ComponentKind, ComponentRef};

impl Core {
    /// Tries the stores that are down, and takes up what waited for them.
    pub fn reopen_stores(&mut self) {
        if self.is_stopping {
            return;
        }
        let (items, queue) = (self.items.reopen(), self.queue.reopen());
        if items {
            self.bind();
        }
        if items || queue {
            self.epoch += 1;
            self.doubt_abandoned_jobs();
            // A drain would overwrite what the stores remember of each other, so this comes first.
            self.notice_restore().reported();
            self.log_items_to_review();
            self.follow_plan();
            self.last_audit = None;
            self.upkeep.notify_one();
            self.wake_all();
        }
    }

    pub fn bind(&mut self) {
        self.sources.bind(self.items.read(saving::sources).reported());
    }

    /// A job that is `sending` with nobody sending it may have arrived.
    pub fn doubt_abandoned_jobs(&mut self) {
        let now = self.now();
        let mut orphans =
            self.queue.read(|db| moves::everywhere(db, Stage::Sending)).reported().unwrap_or_default();
        orphans.retain(|job| !self.destinations.will_record(job));
        if !orphans.is_empty() {
            let fault = Fault::passing("Waybill stopped while it was sending");
            let doubt = |db: &_| {
                orphans
                    .iter()
                    .try_for_each(|job| moves::fail(db, job, Stage::InDoubt, &fault, Some(now), now))
            };
            if self.queue.write(Commit::Synced, doubt).reported().is_some() {
                orphans.iter().for_each(|job| log::doubt(job, &fault));
                orphans.iter().for_each(|job| self.destinations.wake(&job.destination));
            }
        }
    }

    pub fn note_panic(&mut self, task: &ComponentRef, fault: Fault) {
        self.panics.retain(|(other, _)| other != task);
        self.panics.push((task.clone(), (self.redactor.fault(fault), self.now())));
        match (task.kind, self.sources.by_name.get_mut(&task.name)) {
            (ComponentKind::Source, Some(source)) => {
                (source.task.is_busy, source.wants_drain) = (false, true);
                self.fetching_since.remove(&task.name);
            }
            (ComponentKind::Destination, _) => self.destinations.abandon_attempts(&task.name),
            _ => {}
        }
        self.doubt_abandoned_jobs();
    }
}
