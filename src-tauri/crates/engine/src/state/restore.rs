//! A store that was put back from a copy has forgotten deliveries, which could be made twice.

use super::Core;
use crate::Error;
use crate::error::Reported;
use crate::store::Commit;
use crate::store::items::notices;
use crate::store::lineage::{self, Mark};
use crate::store::queue::destinations;

impl Core {
    /// Makes destinations wait for a go-ahead if a store is a backup, or older than the other remembers.
    pub(super) fn notice_restore(&mut self) -> Result<(), Error> {
        let now = self.now();
        // The queue delivers even while the item store is down, so it cannot wait for the comparison.
        if self.queue.is_up() && self.queue.read(lineage::is_backup)? {
            self.queue.write(Commit::Synced, |db| {
                destinations::hold_all(db, now)?;
                lineage::take_into_use(db)
            })?;
        }
        if !self.both_up() {
            return Ok(());
        }
        if self.items.read(lineage::is_backup)? {
            self.queue.write(Commit::Synced, |db| destinations::hold_all(db, now))?;
            self.items.write(Commit::Synced, lineage::take_into_use)?;
        }
        self.compare_lineage()
    }

    fn compare_lineage(&mut self) -> Result<(), Error> {
        let now = self.now();
        let items = self.items.opened_at.clone().zip(self.queue.read(lineage::remembered)?);
        let queue = self.queue.opened_at.clone().zip(self.items.read(lineage::remembered)?);
        let is_older =
            |(found, known): &(Mark, Mark)| found.id == known.id && found.generation < known.generation;
        let is_restored = items.iter().chain(&queue).any(is_older);
        let has_new_items = items.is_some_and(|(found, known)| found.id != known.id);
        if has_new_items {
            let text =
                "The file items.db is a new one, so what arrived while it was gone may have run no rule";
            self.items.write(Commit::Synced, |db| notices::add(db, None, text, true, now))?;
        }
        if is_restored || has_new_items {
            let mark = self.items.read(lineage::own)?;
            self.queue.write(Commit::Synced, |db| {
                is_restored.then(|| destinations::hold_all(db, now)).transpose()?;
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
