//! All that the engine holds in memory, behind one lock.

mod activity;
mod contact;
mod destinations;
mod edits;
mod faults;
pub(crate) mod log;
mod loops;
mod network;
mod recovery;
mod restore;
mod retry_now;
mod shared;
mod sources;
mod upkeep;
mod uptime;

use std::sync::Arc;

use activity::Activity;
pub use activity::Run;
pub(crate) use destinations::{Attempt, Destinations, Ended};
use faults::Faults;
pub(crate) use faults::{Lasting, lasting};
use jiff::Timestamp;
use log::LoggedItems;
pub(crate) use loops::Loop;
use loops::Loops;
use network::Network;
use shared::Wakeup;
pub(crate) use shared::{Shared, sleep_or_wake};
pub(crate) use sources::{Duty, Fetched, Fetching, SourceState, Sources};
use upkeep::Upkeep;
use uptime::Uptime;

use crate::away::Away;
use crate::clock::Time;
use crate::error::Reported;
use crate::store::Store;
use crate::view::StoreName;
use crate::{Clock, Plan, Redactor};

/// Each public part keeps its own state private. They are fields so that several can be borrowed at once.
pub(crate) struct Core {
    pub items: Store,
    pub queue: Store,
    /// A new `Arc` for each plan that is applied, so that work can tell whether its plan is still the current one.
    pub plan: Arc<Plan>,
    pub redactor: Arc<Redactor>,
    pub activity: Activity,
    pub sources: Sources,
    pub destinations: Destinations,
    pub loops: Loops,
    pub faults: Faults,
    pub away: Away,
    pub uptime: Uptime,
    pub upkeep: Upkeep,
    clock: Arc<dyn Clock>,
    epoch: u64,
    is_configured: bool,
    has_alerter: bool,
    network: Network,
    logged_items: LoggedItems,
}

impl Core {
    /// The stores are not opened yet.
    pub fn new(
        items: Store,
        queue: Store,
        clock: Arc<dyn Clock>,
        redactor: Arc<Redactor>,
        has_alerter: bool,
    ) -> Self {
        Self {
            items,
            queue,
            plan: Arc::new(Plan::empty()),
            redactor,
            activity: Activity::default(),
            sources: Sources::default(),
            destinations: Destinations::default(),
            loops: Loops::default(),
            faults: Faults::default(),
            away: Away::default(),
            uptime: Uptime::default(),
            upkeep: Upkeep::default(),
            clock,
            epoch: 0,
            is_configured: false,
            has_alerter,
            network: Network::default(),
            logged_items: LoggedItems::default(),
        }
    }

    pub fn apply(&mut self, plan: Plan) {
        self.sources.follow(&plan, self.now());
        self.bind_sources();
        plan.destinations.keys().for_each(|name| self.destinations.add(name));
        self.away.follow(&self.plan, &plan);
        (self.plan, self.is_configured) = (Arc::new(plan), true);
        // The edit may have fixed a loop. If not, the loop is found again.
        self.loops = Loops::default();
        self.forget_former_contacts();
        self.follow_plan();
        self.wake_all();
        self.upkeep.wake();
    }

    pub fn start(&mut self, run: Run) {
        self.activity.start(run);
        self.uptime.note_start(self.now());
        self.items.probe();
        self.queue.probe();
        self.update_source_rows().reported();
        self.follow_plan();
        self.wake_all();
    }

    pub fn now(&self) -> Time {
        self.clock_time().into()
    }

    /// [`Self::now`] as connectors get it, not rounded to a millisecond.
    pub fn clock_time(&self) -> Timestamp {
        self.clock.now()
    }

    /// Changes when a store is opened again, after which row numbers may mean other rows.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Whether work that began with this epoch and plan may still be stored.
    pub fn is_current(&self, epoch: u64, plan: &Arc<Plan>) -> bool {
        self.epoch == epoch && Arc::ptr_eq(&self.plan, plan)
    }

    /// Whether a plan has been applied.
    pub fn is_configured(&self) -> bool {
        self.is_configured
    }

    /// Whether there is a desktop to show notifications on.
    pub fn has_alerter(&self) -> bool {
        self.has_alerter
    }

    pub fn store(&self, name: StoreName) -> &Store {
        match name {
            StoreName::Items => &self.items,
            StoreName::Queue => &self.queue,
        }
    }

    pub fn store_mut(&mut self, name: StoreName) -> &mut Store {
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
        self.sources.drain_all_soon();
        self.destinations.wake_all();
    }

    pub fn is_settled(&self) -> bool {
        self.sources.are_idle() && self.destinations.are_idle()
    }
}
