use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder};
use url::Url;
use waybill_engine::{
    Checked, DestinationProfile, Fault, FaultKind, OnDoubt, Outcome, Receipt, Redactor, Scope,
};

use super::secrecy::{self, Secrecy};
use super::{Failure, TIMEOUT, outcome, parse_url, probe};
use crate::{Context, Secret, Secrets, SettingError};

/// What a connector needs to call a web service: its secrets and its time limit.
#[derive(Clone)]
pub struct Caller {
    secrets: Arc<dyn Secrets>,
    timeout: Duration,
    /// The value that each secret had at its last use.
    used: Arc<Mutex<HashMap<Secret, String>>>,
    /// Blanks what is [`Secrecy::Possible`] in this service's own replies.
    echoes: Arc<Redactor>,
    /// Known only once a request is made, since an address can be a secret.
    last_host: Arc<Mutex<Option<String>>>,
    /// An address that is written in the configuration never changes, so it is parsed and checked once.
    written_url: Arc<OnceLock<(Secret, Url)>>,
}

impl Caller {
    pub fn new(context: &Context) -> Self {
        Self::with_default_timeout(context, TIMEOUT)
    }

    pub fn with_default_timeout(context: &Context, default: Duration) -> Self {
        Self {
            secrets: context.secrets.clone(),
            timeout: context.timeout.unwrap_or(default),
            used: Arc::default(),
            echoes: Arc::default(),
            last_host: Arc::default(),
            written_url: Arc::default(),
        }
    }

    pub fn profile(&self, on_doubt: OnDoubt) -> DestinationProfile {
        DestinationProfile { remote: true, ..DestinationProfile::new(on_doubt, self.timeout) }
    }

    pub fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, Fault> {
        *self.last_host.lock() = url.host_str().map(str::to_owned);
        super::request(method, url, self.timeout)
    }

    pub fn last_host(&self) -> Option<String> {
        self.last_host.lock().clone()
    }

    /// For a long poll, whose reply the service holds back by up to `wait`.
    pub fn with_extra_time(&self, wait: Duration) -> Self {
        Self { timeout: self.timeout + wait, ..self.clone() }
    }

    /// Makes a destination's attempt, and another if rejected credentials have been replaced meanwhile.
    pub async fn deliver<F>(&self, attempt: impl Fn() -> F) -> Outcome
    where
        F: Future<Output = Result<Receipt, Failure>>,
    {
        let mut result = attempt().await;
        if let Err(Failure::Refused(_, fault)) = &result {
            match self.has_new_credentials(fault).await {
                Ok(true) => result = attempt().await,
                Ok(false) => {}
                Err(unread) => result = Err(Failure::Later(unread)),
            }
        }
        outcome(match result {
            Ok(receipt) => Ok(Receipt { proof: self.echoes.redact(&receipt.proof), ..receipt }),
            Err(Failure::Later(fault)) => Err(Failure::Later(self.without_echoes(fault))),
            Err(Failure::Refused(scope, fault)) => Err(Failure::Refused(scope, self.without_echoes(fault))),
            Err(Failure::InDoubt(fault)) => Err(Failure::InDoubt(self.without_echoes(fault))),
        })
    }

    /// The same as [`Self::deliver`], for what only reads.
    pub async fn read<T, F>(&self, attempt: impl Fn() -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let fault = match attempt().await {
            Ok(found) => return Ok(found),
            Err(fault) => fault,
        };
        let result = if self.has_new_credentials(&fault).await? { attempt().await } else { Err(fault) };
        result.map_err(|fault| self.without_echoes(fault))
    }

    /// A token that a command prints may have expired since it was read. The same one is never sent
    /// twice, which could lock the account.
    async fn has_new_credentials(&self, fault: &Fault) -> Result<bool, Fault> {
        if fault.kind != FaultKind::Credentials {
            return Ok(false);
        }
        let (used, mut has_new) = (self.used.lock().clone(), false);
        for (secret, rejected) in used {
            has_new |= self.secrets.reveal_again(&secret).await? != rejected;
        }
        Ok(has_new)
    }

    fn without_echoes(&self, fault: Fault) -> Fault {
        Fault { detail: fault.detail.as_deref().map(|detail| self.echoes.redact(detail)), ..fault }
    }

    /// Adds a bearer token, if there is one.
    pub async fn authorize(
        &self,
        request: RequestBuilder,
        token: Option<&Secret>,
    ) -> Result<RequestBuilder, Fault> {
        let Some(token) = token else { return Ok(request) };
        Ok(request.bearer_auth(self.reveal(token).await?))
    }

    /// Without the white space that pasting adds.
    pub async fn reveal(&self, secret: &Secret) -> Result<String, Fault> {
        let value = self.whole(secret).await?;
        self.conceal(secrecy::of_credential(&value));
        Ok(value.trim().to_owned())
    }

    /// Also has it blanked as JSON and a form spell it, since an error page may repeat the body.
    pub async fn reveal_for_body(&self, secret: &Secret) -> Result<String, Fault> {
        let value = self.reveal(secret).await?;
        let quoted = serde_json::Value::from(value.as_str()).to_string();
        self.secrets.conceal(&quoted[1..quoted.len() - 1]);
        self.secrets.conceal(&url::form_urlencoded::byte_serialize(value.as_bytes()).collect::<String>());
        Ok(value)
    }

    /// For a header that is no secret as a whole. `name` is in lower case.
    pub fn conceal_in_header(&self, name: &str, text: &str) {
        self.conceal(secrecy::of_header(name, text));
    }

    /// For an address that is no secret as a whole.
    pub fn conceal_in_url(&self, url: &Url) {
        self.conceal(secrecy::of_api_url(url));
    }

    /// A value that is written out in the configuration is a secret only if it or its header looks like one.
    pub async fn reveal_header(&self, name: &str, value: &Secret) -> Result<String, Fault> {
        match value {
            Secret::Plain(text) if !secrecy::names_a_credential(name) => {
                self.conceal_in_header(name, text);
                Ok(text.trim().to_owned())
            }
            _ => self.reveal(value).await,
        }
    }

    pub async fn reveal_url(&self, secret: &Secret) -> Result<Url, Failure> {
        if let Some((_, url)) = self.written_url.get().filter(|(known, _)| known == secret) {
            return Ok(url.clone());
        }
        let text = match secret {
            Secret::Plain(text) if !secrecy::is_written_secret(&["url"], text) => text.clone(),
            _ => self.whole(secret).await?,
        };
        let url = parse_url(&text).map_err(|error| {
            let fault = Fault::setup("The stored address cannot be used", "Store the whole address again.");
            Failure::Refused(Scope::Destination, fault.with_detail(error))
        })?;
        self.conceal(secrecy::of_url(&url));
        if matches!(secret, Secret::Plain(_)) {
            self.written_url.get_or_init(|| (secret.clone(), url.clone()));
        }
        Ok(url)
    }

    async fn whole(&self, secret: &Secret) -> Result<String, Fault> {
        let value = self.secrets.reveal(secret).await?;
        self.used.lock().insert(secret.clone(), value.clone());
        Ok(value)
    }

    fn conceal(&self, pieces: Vec<(impl AsRef<str>, Secrecy)>) {
        for (piece, secrecy) in pieces {
            match secrecy {
                Secrecy::Certain => self.secrets.conceal(piece.as_ref()),
                Secrecy::Possible => self.echoes.add(piece.as_ref()),
                Secrecy::Ordinary => {}
            }
        }
    }

    /// The access check of an address at which any request could set something off.
    pub async fn check_connection(&self, url: &Url) -> Result<Checked, Fault> {
        let proves = probe::connect(url, self.timeout).await?;
        Ok(Checked::new(proves, "No request was made, so the path and the credentials are untested."))
    }
}

/// Validates an address that is written out in the configuration. A stored one is checked at use.
pub fn check_secret_url(key: &str, secret: &Secret) -> Result<Option<Url>, SettingError> {
    let Secret::Plain(text) = secret else { return Ok(None) };
    parse_url(text).map(Some).map_err(|error| SettingError::new(key, error))
}
