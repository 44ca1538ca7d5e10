//! Carries out requests, whether they come from the window, the tray or the socket.

mod access;
mod drafts;
mod editing;
mod import;
mod reload;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::Notify;
use waybill_connectors::PathWorker;
use waybill_engine::view::ComponentRef;
use waybill_engine::{Alerter, Engine, Options, Run, SystemClock};

use crate::config::{Text, Workshop, schema};
use crate::secrets::{REDACTOR, Vault};
use crate::{Home, Reply, Request, RequestError, private};
use access::PendingSignIn;
use reload::Loaded;

pub struct Service {
    pub home: Home,
    pub engine: Engine,
    vault: Arc<Vault>,
    workshop: Workshop,
    loaded: Mutex<Arc<Loaded>>,
    config_worker: PathWorker,
    /// Fires when the configuration's file could not be read.
    unreadable: Notify,
    /// Held from reading the file to writing it, so that edits follow one another.
    editing: tokio::sync::Mutex<()>,
    sign_ins: Mutex<BTreeMap<ComponentRef, PendingSignIn>>,
    started: AtomicBool,
}

impl Service {
    pub fn open(home: Home, alerter: Option<Arc<dyn Alerter>>) -> Self {
        let vault = Arc::new(Vault::new(home.config_folder()));
        let folder = home.data_folder().to_owned();
        let options = Options { folder, clock: Arc::new(SystemClock), alerter, redactor: REDACTOR.clone() };
        let service = Self {
            engine: Engine::open(options),
            workshop: Workshop { folder: home.config_folder().to_owned(), secrets: vault.clone() },
            config_worker: PathWorker::new(&home.config_path()),
            unreadable: Notify::new(),
            home,
            vault,
            loaded: Mutex::default(),
            editing: Default::default(),
            sign_ins: Mutex::default(),
            started: AtomicBool::new(false),
        };
        service.adopt(Text::read(&service.home.config_path()));
        service
    }

    /// Starts the engine's tasks, unless that is already done.
    pub fn start(&self, run: Run) {
        if !self.started.swap(true, Ordering::Relaxed) {
            self.engine.start(run);
        }
    }

    /// For a single pass, which does its own delivering.
    pub fn forgo_start(&self) {
        self.started.store(true, Ordering::Relaxed);
    }

    pub async fn handle(self: &Arc<Self>, request: Request) -> Reply {
        // A script that saves the file and runs a command at once must find its change applied.
        if !request.only_reads() {
            self.reload().await;
        }
        let makes_work = request.makes_work();
        if makes_work {
            self.loaded().config()?;
        }
        let reply = self.dispatch(request).await;
        if makes_work && reply.is_ok() {
            self.start(Run::Deliveries);
        }
        reply.map_err(|error| RequestError {
            message: REDACTOR.redact(&error.message),
            remedy: error.remedy.as_deref().map(|remedy| REDACTOR.redact(remedy)),
            ..error
        })
    }

    async fn dispatch(self: &Arc<Self>, request: Request) -> Reply {
        let engine = &self.engine;
        match request {
            Request::Status => reply(engine.status()),
            Request::Chart => reply(engine.chart()?),
            Request::Audit => reply(engine.audit().await),
            Request::Items { query } => reply(engine.items(&query)?),
            Request::Jobs { query } => reply(engine.jobs(&query)?),
            Request::Why { id } => reply(engine.why(&id)?),
            Request::TurnedAway => reply(engine.turned_away()?),
            Request::Preview { rule, draft, limit } => {
                self.loaded().config()?;
                reply(engine.preview(rule.as_deref(), draft.as_ref(), limit)?)
            }
            Request::RemovalEffect { source, senders } => reply(engine.removal_effect(&source, &senders)?),

            Request::Retry { target } => {
                self.vault.forget();
                reply(engine.retry(&target)?)
            }
            Request::Dismiss { ids } => reply(engine.dismiss(&ids)?),
            Request::Arrived { job } => reply(engine.arrived(&job)?),
            Request::Replay { items } => reply(engine.replay(&items).await?),
            Request::Send { to, text } => reply(engine.send(&to, &text)?),
            Request::SetPaused { paused } => reply(engine.set_paused(paused)?),
            Request::Recheck => {
                self.recheck();
                reply(())
            }
            Request::SetAside { store } => reply(engine.set_aside(store)?.to_string_lossy()),
            Request::Backup { folder } => {
                let (service, worker) = (self.clone(), PathWorker::new(Path::new(&folder)));
                reply(worker.run(move || service.backup(Path::new(&folder))).await??)
            }

            Request::Test { component, draft } => reply(self.test(&component, draft).await?),
            Request::SignIn { component } => reply(self.sign_in(component).await?),
            Request::AwaitSignIn { component } => reply(self.await_sign_in(&component).await?),
            Request::SetSecret { name, value } => {
                self.store_secret(&name, &value).await?;
                self.recheck();
                reply(())
            }

            Request::Configuration => reply(self.configuration()),
            Request::Catalog => reply(schema::catalog()),
            Request::Allow { source, senders, replay } => reply(self.allow(&source, &senders, replay).await?),
            Request::Disallow { source, senders } => reply(self.disallow(&source, &senders).await?),
            Request::Edit { revision, edits } => reply(self.edit(&revision, edits).await?),
            Request::Import { path } => reply(self.import(Path::new(&path)).await?),
        }
    }

    fn recheck(&self) {
        self.vault.forget();
        self.engine.recheck();
    }

    /// Copies the stores and the configuration into a folder, which then works as a home.
    fn backup(&self, folder: &Path) -> Result<(), RequestError> {
        let copy = folder.join("waybill.toml");
        if ["waybill.toml", "items.db", "queue.db"].iter().any(|name| folder.join(name).exists()) {
            let taken = RequestError::invalid(format!("{} already holds Waybill's files", folder.display()));
            return Err(taken.with_remedy("Name a new or empty folder."));
        }
        let failed =
            |error| RequestError::failed(format!("no backup was made in {}: {error}", folder.display()));
        let config = std::fs::read(self.home.config_path()).map_err(failed)?;
        private::create_folder(folder).map_err(failed)?;
        self.engine.backup(folder)?;
        private::stage(&copy, &config).and_then(|file| Ok(file.persist(&copy)?)).map(drop).map_err(failed)
    }
}

fn reply(value: impl Serialize) -> Reply {
    Ok(serde_json::to_value(value)?)
}
