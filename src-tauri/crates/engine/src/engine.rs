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

use crate::away::{self, Away};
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
        let (items, queue) = (store(StoreName::Items), store(StoreName::Queue));
        let mut core = Core::new(items, queue, clock, redactor, alerter.is_some());
        core.activity.set_paused(paused);
        core.away = Away::load(&folder);
        core.reopen_stores();
        let shared = Arc::new(Shared::new(core, Files::new(&folder)));
        Self { shared, pause_marker: pause_marker.into(), alerter, on_store_failure, tasks: Arc::default() }
    }

    /// Takes effect at once. A message that is on its way is not interrupted.
    pub fn apply(&self, plan: Plan) {
        let mut tasks = self.tasks.lock();
        self.shared.change(|core| {
            for source in core.sources.iter() {
                let name = &source.plan.name;
                if !plan.sources.get(name).is_some_and(|next| source.continues_as(next))
                    && let Some(task) = tasks.running.remove(&ComponentRef::source(name))
                {
                    task.abort();
                }
            }
            let edited = [
                ("alerts", core.plan.alerts != plan.alerts),
                ("heartbeat", core.plan.heartbeat != plan.heartbeat),
            ];
            for (name, _) in edited.into_iter().filter(|(_, is_edited)| *is_edited) {
                tasks.running.remove(&ComponentRef::system(name)).inspect(|task| task.abort());
            }
            core.apply(plan);
        });
        self.spawn_missing(&mut tasks);
    }

    /// Spawns the tasks on the current Tokio runtime.
    pub fn start(&self, run: Run) {
        let mut tasks = self.tasks.lock();
        tasks.runtime = Some(Handle::current());
        self.shared.change(|core| core.start(run));
        self.spawn_missing(&mut tasks);
    }

    /// One pass of every source, delivery of what is due, and then the alerts and the heartbeat.
    pub async fn run_once(&self) {
        self.start(Run::Once);
        self.settled().await;
        self.run_audit().await;
        retention::run(self).await;
        removal::remove_unneeded(&self.shared).await;
        tokio::join!(away::alerts::run_once(&self.shared), away::heartbeat::run_once(&self.shared));
    }

    /// Resolves when no task has anything to do right now.
    pub async fn settled(&self) {
        self.shared
            .until(|core| core.activity.run().is_none() || core.activity.is_stopping() || core.is_settled())
            .await;
    }

    pub async fn shutdown(&self) {
        self.shared.change(|core| core.activity.begin_stopping());
        self.abort(|task| task.kind != ComponentKind::Destination && *task != ComponentRef::system("alerts"));
        let all_ended = self.shared.until(|core| !core.destinations.are_sending() && !core.away.is_sending());
        if tokio::time::timeout(GRACE, all_ended).await.is_err() {
            tracing::warn!("a message was still on its way, and is now in doubt");
        }
        self.abort(|_| true);
        if self.shared.look().activity.run().is_some() {
            removal::remove_unneeded(&self.shared).await;
        }
        self.shared.change(|core| {
            core.items.reopen();
            core.queue.reopen();
            dispatch::record_last_outcomes(core);
            core.doubt_abandoned_jobs();
            if core.activity.runs_everything() {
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
            core.faults.set_config(fault.map(|fault| core.redactor.fault(fault)), core.now());
        });
    }

    /// The operating system's view of the network has changed.
    pub fn set_network(&self, is_up: bool) {
        self.shared.change(|core| core.set_link(is_up));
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
        let Some(runtime) = runtime.as_ref().filter(|_| !core.activity.is_stopping()) else { return };
        let mut spawn = |task: ComponentRef, work: Work| {
            let supervised = |task: &ComponentRef| {
                runtime.spawn(self.clone().supervise(task.clone(), work)).abort_handle()
            };
            running.entry(task).or_insert_with_key(supervised);
        };
        for (name, _) in core.plan.sources.iter().filter(|(_, source)| source.enabled) {
            spawn(ComponentRef::source(name), |engine, name| intake::run(engine, name).boxed());
        }
        for name in core.destinations.names() {
            spawn(ComponentRef::destination(name), |engine, name| {
                dispatch::run(&engine.shared, name).boxed()
            });
        }
        if core.activity.runs_everything() {
            spawn(ComponentRef::system("items"), |engine, _| {
                monitor::run(&engine.shared, &engine.on_store_failure).boxed()
            });
            spawn(ComponentRef::system("queue"), |engine, _| removal::run(&engine.shared).boxed());
            spawn(ComponentRef::system("audit"), |engine, _| upkeep::run(engine).boxed());
            spawn(ComponentRef::system("notifications"), |engine, _| {
                health::alerts::run(&engine.shared, engine.alerter.as_deref()).boxed()
            });
            if !core.plan.alerts.is_empty() {
                spawn(ComponentRef::system("alerts"), |engine, _| away::alerts::run(&engine.shared).boxed());
            }
            if core.plan.heartbeat.is_some() {
                spawn(ComponentRef::system("heartbeat"), |engine, _| {
                    away::heartbeat::run(&engine.shared).boxed()
                });
            }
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
