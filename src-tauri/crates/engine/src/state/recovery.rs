//! What must happen when a store has been opened, at the start or after a failure.

use super::Core;
use crate::error::Reported;
use crate::store::Commit;
use crate::store::items::{notices, saving};
use crate::store::lineage::{self, Mark};
use crate::store::queue::{Stage, lanes, moves};
use crate::view::{ComponentKind, ComponentRef};
use crate::{Error, Fault};

impl Core {
    /// Tries the stores that are down, and takes up what waited for them.
    pub fn revive(&mut self) {
        if self.is_stopping {
            return;
        }
        let (items, queue) = (self.items.revive(), self.queue.revive());
        if items {
            self.bind();
        }
        if items || queue {
            self.epoch += 1;
            self.rescue();
            // A drain would overwrite what the stores remember of each other, so this comes first.
            self.compare_lineage().reported();
            self.enrol();
            self.last_audit = None;
            self.chores.notify_one();
            self.wake_all();
        }
    }

    pub fn bind(&mut self) {
        self.sources.bind(self.items.read(saving::sources).reported());
    }

    /// Records since when each destination exists, which is where its silence counts from.
    pub fn enrol(&mut self) {
        let (now, mut names) = (self.now(), self.plan.destinations.keys());
        if self.run.is_some() {
            self.queue
                .write(Commit::Unsynced, |db| names.try_for_each(|name| lanes::add(db, name, now)))
                .reported();
        }
    }

    /// A job that is `sending` with nobody sending it may have arrived.
    pub fn rescue(&mut self) {
        let now = self.now();
        let mut orphans =
            self.queue.read(|db| moves::everywhere(db, Stage::Sending)).reported().unwrap_or_default();
        orphans.retain(|job| !self.lanes.get(&job.destination).is_some_and(|lane| lane.owns(job)));
        if !orphans.is_empty() {
            let fault = Fault::passing("Waybill stopped while it was sending");
            let doubt = |db: &_| {
                orphans
                    .iter()
                    .try_for_each(|job| moves::fail(db, job, Stage::InDoubt, &fault, Some(now), now))
            };
            self.queue.write(Commit::Synced, doubt).reported();
        }
    }

    pub fn note_panic(&mut self, task: &ComponentRef, fault: Fault) {
        self.panics.retain(|(other, _)| other != task);
        self.panics.push((task.clone(), (self.redactor.fault(fault), self.now())));
        match (task.kind, self.sources.by_name.get_mut(&task.name), self.lanes.get_mut(&task.name)) {
            (ComponentKind::Source, Some(source), _) => {
                (source.task.is_busy, source.wants_drain) = (false, true)
            }
            (ComponentKind::Destination, _, Some(lane)) => {
                (lane.task.is_busy, lane.in_flight) = (false, None)
            }
            _ => {}
        }
        self.rescue();
    }

    /// A store that is older than the other remembers has forgotten deliveries, which could now be made twice.
    fn compare_lineage(&mut self) -> Result<(), Error> {
        if !self.both_up() {
            return Ok(());
        }
        let now = self.now();
        let items = self.items.opened_at.clone().zip(self.queue.read(lineage::remembered)?);
        let queue = self.queue.opened_at.clone().zip(self.items.read(lineage::remembered)?);
        let is_older =
            |(found, known): &(Mark, Mark)| found.id == known.id && found.generation < known.generation;
        let is_restored = items.iter().chain(&queue).any(is_older);
        let has_new_items = items.is_some_and(|(found, known)| found.id != known.id);
        if has_new_items {
            let text = "items.db is a new one, so what arrived while it was gone may not have fired";
            self.items.write(Commit::Synced, |db| notices::add(db, None, text, true, now))?;
        }
        if is_restored || has_new_items {
            let mark = self.items.read(lineage::own)?;
            self.queue.write(Commit::Synced, |db| {
                is_restored.then(|| lanes::hold_all(db, now)).transpose()?;
                lineage::remember(db, &mark)
            })?;
            let mark = self.queue.read(lineage::own)?;
            self.items.write(Commit::Synced, |db| lineage::remember(db, &mark))?;
        }
        (self.items.opened_at, self.queue.opened_at) = (None, None);
        Ok(())
    }

    /// Lets the item store know how far the queue has come, so that an older copy of it is recognised.
    pub fn remember_queue(&mut self) {
        if self.both_up()
            && let Some(mark) = self.queue.read(lineage::own).reported()
        {
            self.items.write(Commit::Unsynced, |db| lineage::remember(db, &mark)).reported();
        }
    }
}
