//! Tells a watcher which of the engine's views have changed.
//!
//! Nothing has to report a change. A tracker compares the stores' counts of changed rows, the plan and the
//! status with those at its last look, so delivering costs nothing extra.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use crate::error::Reported;
use crate::plan::DestinationPlan;
use crate::store::Store;
use crate::view::Status;
use crate::{Engine, Fault, Plan};

/// What a watcher should read again.
///
/// `items` and `jobs` are also set by a write that no view shows, such as the item store's note of how far
/// the queue has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, TS)]
#[non_exhaustive]
pub struct Changed {
    pub status: bool,
    /// Items and their verdicts. A view that shows an item's jobs depends on `jobs` too.
    pub items: bool,
    /// Jobs and their attempts.
    pub jobs: bool,
    /// The plan, or the reason why the configuration cannot be used.
    pub configuration: bool,
}

impl Changed {
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

/// Remembers what its watcher has been told. See [`Engine::track_changes`].
pub struct ChangeTracker {
    engine: Engine,
    last: Snapshot,
}

impl Engine {
    /// Starts from the present state. [`Self::changes`] says when to ask the tracker.
    pub fn track_changes(&self) -> ChangeTracker {
        ChangeTracker { engine: self.clone(), last: Snapshot::of(self) }
    }
}

impl ChangeTracker {
    /// What has changed since the last call. It works out the status, so call it a few times a second at most.
    pub fn take(&mut self) -> Changed {
        let now = Snapshot::of(&self.engine);
        let changed = now.compared_with(&self.last);
        self.last = now;
        changed
    }
}

/// Counts the different statuses that the engine has given out, to anybody.
///
/// A watcher may read the status at a passing moment, after which it is again what the tracker saw last.
/// Comparing the tracker's own two readings would leave that watcher with the passing status.
#[derive(Default)]
pub(crate) struct StatusVersion(Mutex<(u64, Option<Status>)>);

impl StatusVersion {
    pub fn note(&self, status: &Status) {
        let (version, latest) = &mut *self.0.lock();
        if latest.as_ref() != Some(status) {
            (*version, *latest) = (*version + 1, Some(status.clone()));
        }
    }

    fn get(&self) -> u64 {
        self.0.lock().0
    }
}

struct Snapshot {
    status_version: u64,
    items: StoreVersion,
    queue: StoreVersion,
    /// Only its address is compared. A weak pointer keeps that from being reused, and keeps no connector alive.
    plan: Weak<Plan>,
    config_fault: Option<Fault>,
    /// The destinations in their quiet hours, which put jobs on hold without any write.
    quiet: Vec<String>,
}

#[derive(PartialEq)]
enum StoreVersion {
    Unreadable,
    /// SQLite counts for each connection, so the count starts again with each `epoch`.
    Readable {
        epoch: u64,
        changed_rows: u64,
    },
}

impl Snapshot {
    fn of(engine: &Engine) -> Self {
        // First, because working out the status may be what finds that a store is down.
        engine.status();
        let core = engine.shared.look();
        let now = core.now();
        let is_quiet = |destination: &DestinationPlan| {
            destination.quiet.is_some_and(|hours| hours.around(now).is_some())
        };
        let quiet = core.plan.destinations.iter().filter(|(_, destination)| is_quiet(destination));
        Self {
            status_version: engine.shared.status_version.get(),
            quiet: quiet.map(|(name, _)| name.clone()).collect(),
            items: StoreVersion::of(&core.items, core.epoch()),
            queue: StoreVersion::of(&core.queue, core.epoch()),
            plan: Arc::downgrade(&core.plan),
            config_fault: core.faults.config().map(|(fault, _)| fault.clone()),
        }
    }

    fn compared_with(&self, earlier: &Self) -> Changed {
        // The plan gives stored rows their names and some of their states.
        let has_new_plan = !self.plan.ptr_eq(&earlier.plan);
        Changed {
            status: self.status_version != earlier.status_version,
            items: has_new_plan || self.items != earlier.items,
            jobs: has_new_plan || self.queue != earlier.queue || self.quiet != earlier.quiet,
            configuration: has_new_plan || self.config_fault != earlier.config_fault,
        }
    }
}

impl StoreVersion {
    fn of(store: &Store, epoch: u64) -> Self {
        let changed_rows = store.read(|db| Ok(db.total_changes())).reported();
        changed_rows.map_or(Self::Unreadable, |changed_rows| Self::Readable { epoch, changed_rows })
    }
}
