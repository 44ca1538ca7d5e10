//! An address that a source reads again and again, with the secrets that it takes.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use reqwest::header::{HeaderMap, HeaderName};
use url::Url;
use waybill_engine::{Fault, FaultKind, is_loopback};

use super::{Clock, Downloaded, Session, Validators, Wanted, anonymous};
use crate::actions::headers;
use crate::http::{self, Caller};
use crate::saved::digest;
use crate::{Context, Secret, Secrets, SettingError};

pub enum Location {
    /// May be shown, except for its password and the keys in its query.
    Open(Url),
    /// Only its host may be shown.
    Secret(Secret),
}

pub struct Remote {
    wanted: &'static Wanted,
    location: Location,
    headers: Vec<(HeaderName, Secret)>,
    caller: Caller,
    secrets: Arc<dyn Secrets>,
}

impl Remote {
    pub fn new(
        wanted: &'static Wanted,
        location: Location,
        headers: BTreeMap<String, Secret>,
        context: &Context,
    ) -> Result<Self, SettingError> {
        if let Location::Secret(Secret::Plain(text)) = &location {
            http::parse_url(&without_webcal(text)).map_err(|error| SettingError::new("url", error))?;
        }
        let headers = headers::with_secrets(headers, &["if-none-match", "if-modified-since"])?;
        Ok(Self { wanted, location, headers, caller: Caller::new(context), secrets: context.secrets.clone() })
    }

    /// Differs between addresses, and holds no secret.
    pub fn place(&self) -> String {
        match &self.location {
            Location::Open(url) => super::place(url),
            Location::Secret(Secret::Plain(text)) => {
                let Ok(url) = Url::parse(&without_webcal(text)) else { return String::new() };
                format!("{}/{}", url.origin().ascii_serialization(), digest(&[anonymous(&url).as_str()]))
            }
            Location::Secret(Secret::Keyring { keyring }) => format!("keyring {keyring}"),
            Location::Secret(Secret::Env { env }) => format!("env {env}"),
            Location::Secret(Secret::Command { command }) => format!("command {}", digest(command)),
        }
    }

    /// The address for an item to link to.
    pub fn link(&self) -> Option<String> {
        let Location::Open(url) = &self.location else { return None };
        let mut link = anonymous(url);
        if url.query_pairs().any(|(name, value)| is_key(&name, &value)) {
            let others = url.query_pairs().filter(|(name, value)| !is_key(name, value));
            link.query_pairs_mut().clear().extend_pairs(others);
        }
        Some(link.as_str().trim_end_matches('?').to_owned())
    }

    /// The address that was asked for, and what came. `None` when it is still as it was `last`.
    pub async fn get(
        &self,
        last: Option<&Validators>,
        now: Timestamp,
    ) -> Result<Option<(Url, Downloaded)>, Fault> {
        let clock = Clock::starting_at(now);
        self.caller.read(|| self.attempt(last, clock)).await
    }

    async fn attempt(
        &self,
        last: Option<&Validators>,
        clock: Clock,
    ) -> Result<Option<(Url, Downloaded)>, Fault> {
        let (url, headers) = (self.reveal().await?, self.reveal_headers().await?);
        let can_be_locked_out = !headers.is_empty() || url != anonymous(&url);
        let found = Session::new(self.wanted, &url, headers, clock).get(&url, last).await;
        let found = found.map_err(|mut fault| {
            if fault.kind == FaultKind::Credentials && !can_be_locked_out {
                fault.kind = FaultKind::Setup;
            }
            // An error page may repeat any piece of the address, even one too short to be known for a secret.
            if matches!(self.location, Location::Secret(_))
                && let Some(words) = fault.detail.as_mut().filter(|words| words.starts_with("HTTP "))
            {
                words.truncate(words.find(": ").unwrap_or(words.len()));
            }
            fault
        })?;
        Ok(found.map(|found| (url, found)))
    }

    async fn reveal_headers(&self) -> Result<HeaderMap, Fault> {
        let mut revealed = HeaderMap::new();
        for (name, secret) in &self.headers {
            revealed.insert(
                name,
                headers::value(name, &self.caller.reveal_header(name.as_str(), secret).await?)?,
            );
        }
        Ok(revealed)
    }

    async fn reveal(&self) -> Result<Url, Fault> {
        let text = match &self.location {
            Location::Open(url) => {
                let keys = url.query_pairs().filter(|(name, value)| is_key(name, value)).map(|(_, key)| key);
                keys.chain(url.password().map(Into::into)).for_each(|key| self.secrets.conceal(&key));
                return Ok(url.clone());
            }
            Location::Secret(Secret::Plain(text)) => text.clone(),
            Location::Secret(stored) => self.caller.reveal(stored).await?,
        };
        Ok(self.caller.reveal_url(&Secret::Plain(without_webcal(&text))).await?)
    }
}

/// A parameter of a query is told for a credential in the same way as a header.
fn is_key(name: &str, value: &str) -> bool {
    http::is_written_secret(&["headers", name], value)
}

/// `webcal:` does not say whether to encrypt. Such an address is a password, so it never leaves in the clear.
fn without_webcal(text: &str) -> String {
    let text = text.trim();
    let Some((scheme, rest)) = text.split_once(':') else { return text.to_owned() };
    let is_local = || Url::parse(text).is_ok_and(|url| url.host_str().is_some_and(is_loopback));
    match scheme.to_ascii_lowercase().as_str() {
        "webcal" if is_local() => format!("http:{rest}"),
        "webcal" | "webcals" => format!("https:{rest}"),
        _ => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::without_webcal;

    #[test]
    fn webcal_is_encrypted_unless_it_stays_on_this_computer() {
        for (written, used) in [
            ("webcal://example.org/a.ics?k=1", "https://example.org/a.ics?k=1"),
            (" WEBCALS://127.0.0.1/a.ics\n", "https://127.0.0.1/a.ics"),
            ("webcal://127.0.0.1:8080/a.ics", "http://127.0.0.1:8080/a.ics"),
            ("http://example.org/a.ics", "http://example.org/a.ics"),
        ] {
            assert_eq!(without_webcal(written), used);
        }
    }
}
