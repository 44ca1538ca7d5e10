//! Carries out requests, whether they come from the window, the tray or the socket.

mod access;
mod agents;
mod drafts;
mod editing;
mod entries;
mod history;
mod import;
mod invalid_file;
mod reload;
mod rename;
mod settings;
mod tail;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::{Notify, watch};
use waybill_connectors::{Context, PathWorker};
use waybill_engine::view::v2::{ComponentRef, Outgoing};
use waybill_engine::{Alerter, Engine, Options, RuleSpec, Run, SystemClock};

use crate::config::{ConnectorFactory, Text, rule_form, schema};
use crate::secrets::{REDACTOR, SecretStore};
use crate::{Home, Reply, Request, RequestError, v2};
use access::PendingSignIn;
use reload::Loaded;

pub struct Service {
    pub home: Home,
    pub engine: Engine,
    secrets: Arc<SecretStore>,
    factory: ConnectorFactory,
    loaded: Mutex<Arc<Loaded>>,
    config_worker: PathWorker,
    /// Fires when the configuration's file could not be read.
    unreadable: Notify,
    /// Held from reading the file to writing it, so that edits follow one another.
    editing: tokio::sync::Mutex<()>,
    sign_ins: Mutex<BTreeMap<ComponentRef, PendingSignIn>>,
    started: AtomicBool,
    is_stopping: watch::Sender<bool>,
}

impl Service {
    pub fn open(home: Home, alerter: Option<Arc<dyn Alerter>>) -> Self {
        let secrets = Arc::new(SecretStore::new(home.config_folder()));
        let folder = home.data_folder().to_owned();
        let options = Options { folder, clock: Arc::new(SystemClock), alerter, redactor: REDACTOR.clone() };
        let service = Self {
            engine: Engine::open(options),
            factory: ConnectorFactory { folder: home.config_folder().to_owned(), secrets: secrets.clone() },
            config_worker: PathWorker::new(&home.config_path()),
            unreadable: Notify::new(),
            home,
            secrets,
            loaded: Mutex::default(),
            editing: Default::default(),
            sign_ins: Mutex::default(),
            started: AtomicBool::new(false),
            is_stopping: watch::Sender::new(false),
        };
        service.apply_reading(Text::read(&service.home.config_path()));
        service
    }

    /// Starts the engine's tasks, unless that is already done.
    pub fn start(&self, run: Run) {
        if !self.started.swap(true, Ordering::Relaxed) {
            self.engine.start(run);
        }
    }

    /// Keeps requests from starting the engine, since a single pass does its own delivering.
    pub fn never_start(&self) {
        self.started.store(true, Ordering::Relaxed);
    }

    pub async fn handle(self: &Arc<Self>, request: v2::Request) -> Reply {
        // A script that saves the file and runs a command at once must find its change applied.
        if !request.only_reads() {
            self.reload().await;
        }
        if matches!(request, v2::Request::Agent { .. }) {
            self.check_grants_are_known()?;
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

    async fn dispatch(self: &Arc<Self>, request: v2::Request) -> Reply {
        let engine = &self.engine;
        match request {
            v2::Request::Items { query } => self.items(query).await,
            v2::Request::Jobs { query } => self.jobs(query).await,
            v2::Request::Rules => {
                self.loaded().config()?;
                self.read_history(|history| history.rules()).await
            }
            v2::Request::PreviewRule { draft, limit } => self.preview(None, Some(draft), limit).await,
            v2::Request::SaveRule { revision, replaces, rule } => {
                reply(self.save_rule(&revision, replaces.as_deref(), &rule).await?)
            }
            v2::Request::Approve { target } => reply(engine.approve(&target)?),
            v2::Request::DismissJobs { target } => reply(engine.dismiss_jobs(&target)?),
            v2::Request::Undo { ids } => reply(engine.undo(&ids)?),
            v2::Request::ReplayToRule { items, rule } => reply(engine.replay_to_rule(&items, &rule).await?),
            v2::Request::SendMessage { mut message } => {
                for file in &mut message.files {
                    *file = Context::expand_home(Path::new(file)).to_string_lossy().into_owned();
                }
                reply(engine.send_message(message).await?)
            }
            v2::Request::Rename { kind, old, new } => reply(self.rename(kind, old, new).await?),
            v2::Request::RemoveSecret { name } => reply(self.remove_secret(&name).await?),
            v2::Request::Agent { name, call } => self.answer_agent(name, call).await,
            v2::Request::Tail { call } => self.answer_tail(call).await,
            v2::Request::Settings(request) => self.answer_settings(request).await,
            v2::Request::Released(request) => self.dispatch_released(request).await,
        }
    }

    async fn dispatch_released(self: &Arc<Self>, request: Request) -> Reply {
        let engine = &self.engine;
        match request {
            Request::Status => reply(engine.status()),
            Request::Chart => self.read_history(|history| history.chart()).await,
            Request::Audit => reply(engine.run_audit().await),
            Request::Items { query } => self.items(history::upgrade(query)?).await,
            Request::Jobs { query } => self.jobs(history::upgrade(query)?).await,
            Request::Why { id } => self.read_history(move |history| history.why(&id)).await,
            Request::TurnedAway => self.read_history(|history| history.turned_away()).await,
            Request::Preview { rule, draft, limit } => {
                let config = self.loaded().config()?;
                let whole = |form: RuleSpec| {
                    let saved = config.rule(rule.as_ref().unwrap_or(&form.name));
                    rule_form::merge(form, saved)
                };
                let draft = draft.map(whole).transpose()?;
                self.preview(rule, draft, limit).await
            }
            Request::RemovalEffect { source, senders } => reply(engine.removal_effect(&source, &senders)?),

            Request::Retry { target } => {
                self.secrets.forget();
                reply(engine.retry(&target)?)
            }
            Request::Dismiss { ids } => reply(engine.dismiss(&ids)?),
            Request::Arrived { job } => reply(engine.arrived(&job)?),
            Request::Replay { items } => reply(engine.replay(&items).await?),
            Request::Send { to, text } => {
                reply(engine.send_message(Outgoing { to, text, ..Outgoing::default() }).await?)
            }
            Request::SetPaused { paused } => reply(engine.set_paused(paused)?),
            Request::Recheck => {
                self.recheck();
                reply(())
            }
            Request::SetAside { store } => reply(engine.set_aside(store)?.to_string_lossy()),
            Request::Backup { folder } => reply(self.backup(folder.into()).await?),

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
        self.secrets.forget();
        self.engine.recheck();
    }
}

fn reply(value: impl Serialize) -> Reply {
    Ok(serde_json::to_value(value)?)
}
