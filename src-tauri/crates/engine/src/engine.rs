//! The engine's handle, and the life of its tasks.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{Notify, watch};
use tokio::task::AbortHandle;

use crate::clock::backoff;
use crate::error::Reported;
use crate::files::{Files, removal};
use crate::state::{Core, Run, Shared};
use crate::store::items::notices;
use crate::store::{Commit, Store};
use crate::upkeep::{self, monitor, retention};
use crate::view::{ComponentKind, ComponentRef, StoreName};
use crate::{Alerter, Clock, Fault, Plan, Redactor, dispatch, guard, health, intake};

/// How long a stop waits for messages that are on their way.
const GRACE: Duration = Duration::from_secs(5);

pub struct Options {
    /// Holds the stores. The caller makes sure that no other engine uses it.
    pub folder: PathBuf,
    pub clock: Arc<dyn Clock>,
    pub alerter: Option<Arc<dyn Alerter>>,
    pub redactor: Arc<Redactor>,
}

#[derive(Clone)]
pub struct Engine {
    pub(crate) shared: Arc<Shared>,
    /// Exists while automations are paused. A file, so that it works with both stores down.
    pub(crate) pause_marker: Arc<Path>,
    alerter: Option<Arc<dyn Alerter>>,
    on_store_failure: Arc<Notify>,
    tasks: Arc<Mutex<Tasks>>,
}

#[derive(Default)]
struct Tasks {
    runtime: Option<Handle>,
    running: BTreeMap<ComponentRef, AbortHandle>,
}

impl Engine {
    /// Never fails: a store that cannot be opened is a health reason. Nothing runs until [`Self::start`].
    pub fn open(Options { folder, clock, alerter, redactor }: Options) -> Self {
        let on_store_failure = Arc::new(Notify::new());
        let store = |name| Store::new(name, &folder, clock.clone(), on_store_failure.clone());
        let pause_marker = folder.join("paused");
        let paused = fs::read_to_string(&pause_marker)
            .ok()
            .map(|since| since.trim().parse().unwrap_or(clock.now()).into());
        let mut core = Core {
            items: store(StoreName::Items),
            queue: store(StoreName::Queue),
            epoch: 0,
            clock,
            redactor,
            plan: Arc::new(Plan::empty()),
            is_configured: false,
            config_fault: None,
            run: None,
            is_stopping: false,
            paused,
            sources: Default::default(),
            destinations: Default::default(),
            fetching_since: BTreeMap::new(),
            network: Default::default(),
            uptime: Default::default(),
            logged_items: Default::default(),
            panics: Vec::new(),
            last_audit: None,
            upkeep: Arc::default(),
            has_alerter: alerter.is_some(),
            alert_fault: None,
            removal_fault: None,
        };
        core.reopen_stores();
        let shared = Arc::new(Shared::new(core, Files::new(&folder)));
        Self { shared, pause_marker: pause_marker.into(), alerter, on_store_failure, tasks: Arc::default() }
    }

    /// Takes effect at once. A message that is on its way is not interrupted.
    pub fn apply(&self, plan: Plan) {
        let mut tasks = self.tasks.lock();
        self.shared.change(|core| {
            for (name, source) in &core.sources.by_name {
                if !plan.sources.get(name).is_some_and(|next| source.continues_as(next))
                    && let Some(task) = tasks.running.remove(&ComponentRef::source(name))
                {
                    task.abort();
                    core.fetching_since.remove(name);
                }
            }
            let now = core.now();
            core.sources.follow(&plan, now);
            core.bind();
            plan.destinations.keys().for_each(|name| core.destinations.add(name));
            (core.plan, core.is_configured) = (Arc::new(plan), true);
            core.forget_former_contacts();
            core.follow_plan();
            core.wake_all();
            core.upkeep.notify_one();
        });
        self.spawn_missing(&mut tasks);
    }

    /// Spawns the tasks on the current Tokio runtime.
    pub fn start(&self, run: Run) {
        let mut tasks = self.tasks.lock();
        tasks.runtime = Some(Handle::current());
        self.shared.change(|core| {
            (core.run, core.uptime.resumed) = (Some(run), core.now());
            core.items.probe();
            core.queue.probe();
            core.follow_plan();
            core.wake_all();
        });
        self.spawn_missing(&mut tasks);
    }

    /// One pass of every source, and delivery of what is due.
    pub async fn run_once(&self) {
        self.start(Run::Once);
        self.settled().await;
        self.run_audit().await;
        retention::run(self).await;
        removal::remove_unneeded(&self.shared).await;
    }

    /// Resolves when no task has anything to do right now.
    pub async fn settled(&self) {
        self.shared.until(|core| core.run.is_none() || core.is_stopping || core.is_settled()).await;
    }

    pub async fn shutdown(&self) {
        self.shared.change(|core| core.is_stopping = true);
        self.abort(|task| task.kind != ComponentKind::Destination);
        let landed = self.shared.until(|core| !core.destinations.are_sending());
        if tokio::time::timeout(GRACE, landed).await.is_err() {
            tracing::warn!("a message was still on its way, and is now in doubt");
        }
        self.abort(|_| true);
        if self.shared.look().run.is_some() {
            removal::remove_unneeded(&self.shared).await;
        }
        self.shared.change(|core| {
            core.items.reopen();
            core.queue.reopen();
            dispatch::record_last_outcomes(core);
            core.doubt_abandoned_jobs();
            if core.run == Some(Run::Everything) {
                core.items.write(Commit::Unsynced, |db| notices::set_alive(db, None)).reported();
            }
            core.items.close();
            core.queue.close();
        });
    }

    /// Fires when the status or the history may have changed, which can be thousands of times a second.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.shared.changes()
    }

    /// Why the configuration file cannot be used. The last plan goes on meanwhile.
    pub fn set_config_fault(&self, fault: Option<Fault>) {
        self.shared.change(|core| {
            let since = core.config_fault.as_ref().map_or(core.now(), |(_, since)| *since);
            core.config_fault = fault.map(|fault| (core.redactor.fault(fault), since));
        });
    }

    /// The operating system's view of the network has changed.
    pub fn set_network(&self, is_up: bool) {
        self.shared.change(|core| {
            core.network.set_link(is_up, core.now());
            core.review_network();
            if is_up {
                core.retry_failed();
            }
        });
    }

    fn abort(&self, which: impl Fn(&ComponentRef) -> bool) {
        self.tasks
            .lock()
            .running
            .extract_if(.., |task, _| which(task))
            .for_each(|(_, handle)| handle.abort());
    }

    fn spawn_missing(&self, Tasks { runtime, running }: &mut Tasks) {
        let core = self.shared.look();
        let Some(runtime) = runtime.as_ref().filter(|_| !core.is_stopping) else { return };
        let mut spawn = |task: ComponentRef, work: Work| {
            let supervised = |task: &ComponentRef| {
                runtime.spawn(self.clone().supervise(task.clone(), work)).abort_handle()
            };
            running.entry(task).or_insert_with_key(supervised);
        };
        for (name, _) in core.plan.sources.iter().filter(|(_, source)| source.enabled) {
            spawn(ComponentRef::source(name), |engine, name| intake::run(&engine.shared, name).boxed());
        }
        for name in core.destinations.names() {
            spawn(ComponentRef::destination(name), |engine, name| {
                dispatch::run(&engine.shared, name).boxed()
            });
        }
        if core.run == Some(Run::Everything) {
            spawn(ComponentRef::system("items"), |engine, _| {
                monitor::run(&engine.shared, &engine.on_store_failure).boxed()
            });
            spawn(ComponentRef::system("queue"), |engine, _| removal::run(&engine.shared).boxed());
            spawn(ComponentRef::system("audit"), |engine, _| upkeep::run(engine).boxed());
            spawn(ComponentRef::system("notifications"), |engine, _| {
                health::alerts::run(&engine.shared, engine.alerter.as_deref()).boxed()
            });
        }
    }

    /// A task that panics becomes a health reason, and starts again.
    async fn supervise(self, task: ComponentRef, work: Work) {
        for failures in 1.. {
            let Err(fault) = guard::caught(work(&self, &task.name)).await else { return };
            self.shared.change(|core| core.note_panic(&task, fault));
            tokio::time::sleep(backoff(failures)).await;
        }
    }
}

type Work = for<'a> fn(&'a Engine, &'a str) -> BoxFuture<'a, ()>;
