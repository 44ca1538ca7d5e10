//! Reading the stores beside the engine's work, on connections of its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rusqlite::Connection;

use super::unknown_source;
use super::viewer::Viewer;
use crate::clock::Time;
use crate::store::{Reader, SqlResult, remove_backup};
use crate::view::v2::{JobState, StoreName};
use crate::{Engine, Error, Plan, guard};

/// Reads what the stores hold, without holding up deliveries.
///
/// Its methods block, so call them with `spawn_blocking`. Each opens the connections that it needs and closes
/// them again. Get a new one for each request, since it keeps the configuration and the time of its making.
#[derive(Clone)]
pub struct History {
    pub(crate) engine: Engine,
    pub(crate) plan: Arc<Plan>,
    pub(crate) now: Time,
}

impl Engine {
    pub fn history(&self) -> History {
        let core = self.shared.look();
        History { engine: self.clone(), plan: core.plan.clone(), now: core.now() }
    }

    /// Runs `read` on another thread. Its panic goes on in the caller.
    pub(crate) async fn in_background<T: Send + 'static>(
        &self,
        read: impl FnOnce(&History) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let history = self.history();
        guard::off_thread(move || read(&history)).await
    }
}

impl History {
    /// Copies both stores, as they were at one moment, into `folder`. A failure leaves neither copy.
    pub fn backup(&self, folder: &Path) -> Result<(), Error> {
        let (items, queue) = (self.reader(StoreName::Items)?, self.reader(StoreName::Queue)?);
        {
            // Nothing is written while the lock is held.
            let core = self.engine.shared.look();
            items.begin().map_err(|error| core.items.note_read_failure(error))?;
            queue.begin().map_err(|error| core.queue.note_read_failure(error))?;
        }
        let items_copy = items.back_up(folder)?;
        drop(items);
        queue.back_up(folder).map(drop).inspect_err(|_| remove_backup(&items_copy))
    }

    pub(crate) fn job_counts(&self) -> Result<BTreeMap<JobState, u64>, Error> {
        self.read_queue(|db| Viewer::new(db, &self.plan, self.now).counts())
    }

    /// Runs `read` in one read transaction of the item store.
    pub(crate) fn read_items<T>(&self, read: impl FnOnce(&Connection) -> SqlResult<T>) -> Result<T, Error> {
        self.read(StoreName::Items, read)
    }

    /// Runs `read` in one read transaction of the queue.
    pub(crate) fn read_queue<T>(&self, read: impl FnOnce(&Connection) -> SqlResult<T>) -> Result<T, Error> {
        self.read(StoreName::Queue, read)
    }

    /// Today's name of a stored source, or its last one if it is no longer configured.
    pub(crate) fn source_name(&self, uid: &str) -> String {
        self.engine.shared.look().sources.name_of(uid).to_owned()
    }

    /// Also finds a source that is no longer configured.
    pub(crate) fn source_uid(&self, name: &str) -> Result<String, Error> {
        let core = self.engine.shared.look();
        match core.sources.uid_of(name) {
            Some(uid) => Ok(uid.to_owned()),
            None if core.sources.is_bound() => Err(unknown_source(name)),
            None => Err(core.items.error()),
        }
    }

    fn reader(&self, name: StoreName) -> Result<Reader, Error> {
        let permit = self.engine.shared.look().store(name).permit_reading()?;
        permit.open()
    }

    pub(crate) fn read<T>(
        &self,
        name: StoreName,
        read: impl FnOnce(&Connection) -> SqlResult<T>,
    ) -> Result<T, Error> {
        // Open until the failure is noted, so that the store has not turned to another file meanwhile.
        let reader = self.reader(name)?;
        let result = reader.begin().and_then(read);
        result.map_err(|error| self.engine.shared.change(|core| core.store(name).note_read_failure(error)))
    }
}
