//! Testing a component's access, signing in, and storing and removing secrets.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use serde_json::{Map, Value};
use tokio::task::AbortHandle;
use waybill_connectors::Secrets;
use waybill_engine::view::{ComponentKind, ComponentRef};
use waybill_engine::{Access, Checked, Fault};

use super::{Service, drafts};
use crate::config::{ConfigError, suggest};
use crate::secrets::REDACTOR;
use crate::{ComponentDraft, ErrorCode, RequestError};

/// A backstop behind the connectors' own time-outs.
const TEST_TIMEOUT: Duration = Duration::from_secs(90);

pub struct PendingSignIn {
    task: AbortHandle,
    outcome: Shared<BoxFuture<'static, Result<(), RequestError>>>,
}

impl Service {
    pub(super) async fn test(
        &self,
        component: &ComponentRef,
        draft: Option<ComponentDraft>,
    ) -> Result<Checked, RequestError> {
        let is_draft = draft.is_some();
        let config = self.loaded().last_good.clone().unwrap_or_default();
        let connector = match draft {
            Some(draft) => self.drafted(component, draft, drafts::saved_settings(&config, component))?,
            None => self.saved(component)?,
        };
        self.secrets.forget();
        let late =
            |_| RequestError::failed(format!("the test of \"{}\" did not finish in time", component.name));
        let checked = tokio::time::timeout(TEST_TIMEOUT, connector.check()).await.map_err(late)?;
        let checked = checked.map_err(|fault| if is_draft { tried_once(fault) } else { fault })?;
        Ok(Checked::new(REDACTOR.redact(&checked.proves), REDACTOR.redact(&checked.does_not_prove)))
    }

    fn saved(&self, ComponentRef { kind, name }: &ComponentRef) -> Result<Arc<dyn Access>, RequestError> {
        let config = self.loaded().config()?;
        let found: Option<Arc<dyn Access>> = match kind {
            ComponentKind::Source => config.source(name).map(|source| source.connector.clone() as _),
            _ => config.destination(name).map(|destination| destination.connector.clone() as _),
        };
        found.ok_or_else(|| {
            let sources = config.sources.iter().map(|source| source.name.as_str());
            let advice =
                suggest(name, sources.chain(config.destinations.iter().map(|each| each.name.as_str())));
            RequestError::invalid(format!("there is no source or destination named \"{name}\"; {advice}"))
        })
    }

    /// Newly typed secrets are used as they are, so that a test stores nothing.
    pub(super) fn drafted(
        &self,
        component: &ComponentRef,
        mut draft: ComponentDraft,
        saved: Option<&Map<String, Value>>,
    ) -> Result<Arc<dyn Access>, RequestError> {
        drafts::resolve(&mut draft, component.kind, saved, |_, typed| typed.into())?;
        let (name, table) = (&component.name, draft.table().into());
        let built = match component.kind {
            ComponentKind::Source => {
                self.factory.source(name, table, None).map(|(built, ..)| built.connector as _)
            }
            _ => self.factory.destination(name, table, None).map(|(built, ..)| built.connector as _),
        };
        built.map_err(|error| ConfigError::in_table(&[], error).unsaved())
    }

    /// The sign-in goes on whether or not anybody awaits it, until another takes its place.
    pub(super) async fn sign_in(self: &Arc<Self>, component: ComponentRef) -> Result<String, RequestError> {
        let started = self.saved(&component)?.sign_in().await?;
        let service = self.clone();
        let task = tokio::spawn(async move {
            started.done.await?;
            service.recheck();
            Ok(())
        });
        let replaced = |_| Err(RequestError::failed("this sign-in was replaced by a newer one"));
        let pending = PendingSignIn {
            task: task.abort_handle(),
            outcome: task.map(move |ended| ended.unwrap_or_else(replaced)).boxed().shared(),
        };
        if let Some(earlier) = self.sign_ins.lock().insert(component, pending) {
            earlier.task.abort();
        }
        Ok(started.url)
    }

    pub(super) async fn await_sign_in(&self, component: &ComponentRef) -> Result<(), RequestError> {
        let outcome = self.sign_ins.lock().get(component).map(|pending| pending.outcome.clone());
        outcome
            .ok_or_else(|| RequestError::failed("no sign-in is under way").with_remedy("Start it again."))?
            .await
    }

    /// Returns whether the configuration still names it.
    pub(super) async fn remove_secret(&self, name: &str) -> Result<bool, RequestError> {
        if name.trim().is_empty() {
            return Err(RequestError::invalid("a secret's name cannot be empty"));
        }
        let removed = self.secrets.remove(name).await;
        match removed.map_err(|fault| RequestError { code: ErrorCode::Keyring, ..fault.into() })? {
            true => Ok(self.loaded().text().is_some_and(|text| text.names_secret(name))),
            false => Err(RequestError::invalid(format!("the keyring has no secret named \"{name}\""))),
        }
    }

    pub(super) async fn store_secret(&self, name: &str, value: &str) -> Result<(), RequestError> {
        if name.trim().is_empty() || value.is_empty() {
            return Err(RequestError::invalid("neither a secret nor its name can be empty"));
        }
        let stored = self.secrets.store(name, value).await;
        stored.map_err(|fault| RequestError { code: ErrorCode::Keyring, ..fault.into() })
    }
}

/// A remedy is written for a running source or a queued message. Nothing repeats a test, so its promise goes.
pub(super) fn tried_once(fault: Fault) -> Fault {
    let is_promise =
        |sentence: &&str| ["Waybill keeps ", "Waybill tries "].iter().any(|it| sentence.starts_with(it));
    let advice: String =
        fault.remedy.split_inclusive(". ").filter(|sentence| !is_promise(sentence)).collect();
    let remedy =
        if advice.is_empty() { "Check the settings, or test again later." } else { advice.trim_end() };
    Fault { remedy: remedy.to_owned(), ..fault }
}
