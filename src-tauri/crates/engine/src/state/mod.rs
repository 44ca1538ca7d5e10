//! All that the engine holds in memory, behind one lock that is never held across an await.

mod contact;
mod destinations;
mod edits;
pub(crate) mod log;
mod network;
mod recovery;
mod restore;
mod retry_now;
mod sources;
mod uptime;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use destinations::{Attempt, Destinations, Ended};
use log::LoggedItems;
use network::Network;
use parking_lot::{Mutex, MutexGuard};
pub(crate) use sources::{Failure, Fetched, SourceState, Sources};
use tokio::sync::{Notify, watch};
pub(crate) use uptime::Uptime;

use crate::clock::{DAY, Time};
use crate::files::Files;
use crate::store::Store;
use crate::view::{ComponentRef, StoreName};
use crate::{Clock, Fault, Plan, Redactor};

/// How much the engine does once it is started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Run {
    Everything,
    /// Fetches from each source once, and delivers.
    Once,
    /// Drains and delivers, but fetches nothing.
    Deliveries,
}

/// A fault, and when it was first seen.
pub(crate) type Lasting = (Fault, Time);

pub(crate) struct Core {
    pub items: Store,
    pub queue: Store,
    /// Changes when a store is opened again, after which row numbers may mean other rows.
    pub epoch: u64,
    pub clock: Arc<dyn Clock>,
    pub redactor: Arc<Redactor>,
    pub plan: Arc<Plan>,
    pub is_configured: bool,
    pub config_fault: Option<Lasting>,
    pub run: Option<Run>,
    pub is_stopping: bool,
    pub paused: Option<Time>,
    pub sources: Sources,
    pub destinations: Destinations,
    /// When each source's unfinished fetch began.
    pub fetching_since: BTreeMap<String, Time>,
    pub network: Network,
    pub uptime: Uptime,
    pub logged_items: LoggedItems,
    pub panics: Vec<(ComponentRef, Lasting)>,
    pub last_audit: Option<Time>,
    /// Wakes the task that audits and prunes.
    pub upkeep: Arc<Notify>,
    pub has_alerter: bool,
    pub alert_fault: Option<Lasting>,
    /// Why copies of files could not be removed.
    pub removal_fault: Option<Lasting>,
}

impl Core {
    pub fn now(&self) -> Time {
        self.clock.now().into()
    }

    pub fn store(&mut self, name: StoreName) -> &mut Store {
        match name {
            StoreName::Items => &mut self.items,
            StoreName::Queue => &mut self.queue,
        }
    }

    pub fn both_up(&self) -> bool {
        self.items.is_up() && self.queue.is_up()
    }

    /// Makes every task look for work.
    pub fn wake_all(&mut self) {
        self.sources.by_name.values_mut().for_each(SourceState::drain_soon);
        self.destinations.wake_all();
    }

    pub fn is_settled(&self) -> bool {
        let sources =
            self.sources.by_name.values().filter(|source| source.plan.enabled).map(|source| &source.task);
        self.destinations.are_idle() && !{ sources }.any(|task| task.is_busy)
    }
}

/// Wakes a task that waits for work, and tells whether it has any.
#[derive(Default)]
pub(crate) struct Wakeup {
    pub notify: Arc<Notify>,
    /// From a wake until the task has found nothing more to do.
    pub is_busy: bool,
}

impl Wakeup {
    pub fn wake(&mut self) {
        self.is_busy = true;
        self.notify.notify_one();
    }
}

/// Returns when `notify` is notified, or after the wait.
pub(crate) async fn sleep_or_wake(notify: &Notify, wait: Duration) {
    tokio::select! {
        biased;
        () = notify.notified() => {}
        () = tokio::time::sleep(wait.min(DAY)) => {}
    }
}

pub(crate) struct Shared {
    core: Mutex<Core>,
    pub files: Files,
    changed: watch::Sender<()>,
}

impl Shared {
    pub fn new(core: Core, files: Files) -> Self {
        Self { core: Mutex::new(core), files, changed: watch::Sender::new(()) }
    }

    /// For a step that watchers should hear of.
    pub fn change<T>(&self, step: impl FnOnce(&mut Core) -> T) -> T {
        let result = step(&mut self.core.lock());
        self.changed.send_replace(());
        result
    }

    pub fn look(&self) -> MutexGuard<'_, Core> {
        self.core.lock()
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub async fn until(&self, holds: impl Fn(&Core) -> bool) {
        let mut changes = self.changes();
        while !holds(&self.look()) && changes.changed().await.is_ok() {}
    }
}
