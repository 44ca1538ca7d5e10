//! The engine and its surroundings, on a thread of their own.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::runtime::{self, Handle};
use tokio::sync::{mpsc, oneshot, watch};
use waybill_engine::view::Status;
use waybill_engine::{Alerter, Changed, Run};

use crate::control::Server;
use crate::lock::Lock;
use crate::service::Service;
use crate::{Home, Request, RequestError, StartError, follow, network, open_files, private, v2};

/// The owner of a home. It stops when `shutdown` is called, or its last clone is dropped.
#[derive(Clone)]
pub struct Hub {
    service: Arc<Service>,
    runtime: Handle,
    worker: Arc<Mutex<Option<Worker>>>,
}

struct Worker {
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

impl Hub {
    /// Runs every automation. An invalid configuration or a bad store is a health reason, not an error.
    pub fn start(home: Home, alerter: Option<Arc<dyn Alerter>>) -> Result<Self, StartError> {
        let hub = Self::claim(home, alerter)?;
        let _context = hub.runtime.enter();
        waybill_connectors::desktop::set_keeps_running();
        hub.service.start(Run::Everything);
        tokio::spawn(hub.service.clone().follow_config());
        tokio::spawn(network::follow(hub.service.engine.clone()));
        hub.await_first_steps();
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "started");
        Ok(hub.clone())
    }

    /// Tasks begin in the order in which they were spawned, so after this one the webhooks listen.
    fn await_first_steps(&self) {
        let (begun, has_begun) = std::sync::mpsc::channel::<()>();
        self.runtime.spawn(async move { drop(begun) });
        // Either way it ends with an error, which says only that the task has run or is late.
        let _ended = has_begun.recv_timeout(Duration::from_secs(1));
    }

    /// Takes the home as `start` does, but runs nothing until [`Hub::run_once`].
    pub fn for_one_pass(home: Home) -> Result<Self, StartError> {
        let hub = Self::claim(home, None)?;
        hub.service.never_start();
        Ok(hub)
    }

    fn claim(home: Home, alerter: Option<Arc<dyn Alerter>>) -> Result<Self, StartError> {
        let lock = Lock::for_hub(&home)?;
        // If this fails, the missing file becomes a health reason.
        if let Err(error) = home.furnish() {
            tracing::warn!(%error, "the starter configuration was not written");
        }
        // A file that belongs to another user cannot be changed, and can still be used.
        if let Err(error) = private::restrict(&home.config_path()) {
            tracing::warn!(%error, "the configuration could not be made private");
        }
        Self::open(home, lock, alerter)
    }

    /// Opens the stores and answers requests, but fetches and sends nothing.
    pub(crate) fn open(
        home: Home,
        lock: Lock,
        alerter: Option<Arc<dyn Alerter>>,
    ) -> Result<Self, StartError> {
        open_files::raise_limit();
        let folder = home.run_folder();
        let runtime =
            runtime::Builder::new_current_thread().enable_all().build().map_err(StartError::at(&folder))?;
        let handle = runtime.handle().clone();
        let _context = handle.enter();
        let server = match Server::bind(&home) {
            Ok(server) => server,
            Err(source) => {
                // A plain drop would panic when the caller is itself on a runtime.
                runtime.shutdown_background();
                return Err(StartError::Io { path: folder, source });
            }
        };
        let service = Arc::new(Service::open(home, alerter));

        let (stop, stopped) = oneshot::channel();
        let served = service.clone();
        let work = move || {
            runtime.block_on(async {
                server.serve(served.clone(), stopped).await;
                served.engine.shutdown().await;
            });
            // A call into a locked keyring may never return.
            runtime.shutdown_timeout(Duration::from_millis(200));
            drop(lock);
        };
        let thread =
            thread::Builder::new().name("hub".into()).spawn(work).map_err(StartError::at(&folder))?;
        Ok(Self {
            service,
            runtime: handle.clone(),
            worker: Arc::new(Mutex::new(Some(Worker { stop, thread }))),
        })
    }

    /// Can be awaited on any runtime. The request is carried out even if this future is dropped.
    pub async fn request(&self, request: Request) -> Result<Value, RequestError> {
        self.ask(request.into()).await
    }

    /// Like [`Hub::request`], and also takes the newer requests.
    pub async fn ask(&self, request: v2::Request) -> Result<Value, RequestError> {
        self.call(|service| async move { service.handle(request).await }).await?
    }

    /// One pass of every source, and delivery of what is due.
    pub async fn run_once(&self) -> Result<(), RequestError> {
        self.call(|service| async move { service.engine.run_once().await }).await
    }

    /// Starts delivering, without fetching.
    pub(crate) fn deliver(&self) {
        let _context = self.runtime.enter();
        self.service.start(Run::Deliveries);
    }

    /// Resolves when nothing that is due is left to deliver.
    pub(crate) async fn settled(&self) -> Result<(), RequestError> {
        self.call(|service| async move { service.engine.settled().await }).await
    }

    async fn call<F>(&self, work: impl FnOnce(Arc<Service>) -> F) -> Result<F::Output, RequestError>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        Ok(self.runtime.spawn(work(self.service.clone())).await?)
    }

    pub fn status(&self) -> Status {
        self.service.engine.status()
    }

    /// Fires when the status, the history or the configuration may have changed, which can be
    /// thousands of times a second.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.service.engine.changes()
    }

    /// Says what has changed since this call, five times a second at most. A slow reader misses nothing.
    pub fn follow_changes(&self) -> mpsc::Receiver<Changed> {
        let (watcher, receiver) = mpsc::channel(1);
        let engine = &self.service.engine;
        self.runtime.spawn(follow::changes(engine.clone(), engine.track_changes(), watcher));
        receiver
    }

    /// The status, which fires only when a problem has come or gone.
    pub fn problems(&self) -> watch::Receiver<Status> {
        self.follow(|status| status.problems.iter().map(|problem| problem.id.clone()).collect::<Vec<_>>())
    }

    /// The status, which fires only when `view` of it has changed.
    pub fn follow<T: PartialEq + 'static>(&self, view: fn(&Status) -> T) -> watch::Receiver<Status> {
        let (latest, receiver) = watch::channel(self.status());
        self.runtime.spawn(follow::status(self.service.engine.clone(), latest, view));
        receiver
    }

    pub fn config_path(&self) -> PathBuf {
        self.service.home.config_path()
    }

    /// Gives sends in flight a few seconds, closes the stores and releases the home. Blocks.
    pub fn shutdown(&self) {
        // Held throughout, so that a second caller waits too.
        let mut worker = self.worker.lock();
        if let Some(Worker { stop, thread }) = worker.take() {
            drop(stop);
            if thread.join().is_err() {
                tracing::error!("the hub's thread ended in a panic");
            }
        }
    }
}
