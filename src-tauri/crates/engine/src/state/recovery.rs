//! What must happen when a store has been opened, at the start or after a failure.

use super::{Core, Loops, log};
use crate::Fault;
use crate::error::Reported;
use crate::store::Commit;
use crate::store::queue::{Stage, moves};
use crate::view::{ComponentKind, ComponentRef};

impl Core {
    /// Tries the stores that are down, and takes up what waited for them.
    pub fn reopen_stores(&mut self) {
        if self.activity.is_stopping() {
            return;
        }
        let (items, queue) = (self.items.reopen(), self.queue.reopen());
        if items {
            self.bind_sources();
        }
        if items || queue {
            self.epoch += 1;
            self.doubt_abandoned_jobs();
            // A drain would overwrite what the stores remember of each other, so this comes first.
            self.notice_restore().reported();
            self.log_items_to_review();
            self.follow_plan();
            self.upkeep.audit_soon();
            self.wake_all();
        }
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
        self.faults.add_panic(task, self.redactor.fault(fault), self.now());
        // An attempt that was cut short would count as running for ever.
        self.loops = Loops::default();
        match (task.kind, self.sources.get_mut(&task.name)) {
            (ComponentKind::Source, Some(source)) => source.note_panic(),
            (ComponentKind::Destination, _) => self.destinations.abandon_attempts(&task.name),
            _ => {}
        }
        self.doubt_abandoned_jobs();
    }
}
