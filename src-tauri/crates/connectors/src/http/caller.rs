use std::io;
use std::sync::Arc;
use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use url::Url;
use waybill_engine::{Checked, DestinationProfile, Fault, OnDoubt, Scope};

use super::failure::unconnected;
use super::{Failure, TIMEOUT, parse_url, tls};
use crate::{Context, Secret, Secrets, SettingError};

/// A shorter piece of a secret is an ordinary word, such as `hooks` or `Bearer`.
const SHORTEST_KEY: usize = 12;

/// What a connector needs to call a web service: its secrets and its time limit.
#[derive(Clone)]
pub struct Caller {
    secrets: Arc<dyn Secrets>,
    timeout: Duration,
}

impl Caller {
    pub fn new(context: &Context) -> Self {
        Self { secrets: context.secrets.clone(), timeout: context.timeout.unwrap_or(TIMEOUT) }
    }

    pub fn profile(&self, on_doubt: OnDoubt) -> DestinationProfile {
        DestinationProfile { remote: true, ..DestinationProfile::new(on_doubt, self.timeout) }
    }

    pub fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, Fault> {
        super::request(method, url, self.timeout)
    }

    /// For a long poll, whose reply the service holds back by up to `wait`.
    pub fn patient(&self, wait: Duration) -> Self {
        Self { timeout: self.timeout + wait, ..self.clone() }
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
        let value = self.secrets.reveal(secret).await?;
        self.conceal_keys(value.split_whitespace());
        Ok(value.trim().to_owned())
    }

    pub async fn reveal_url(&self, secret: &Secret) -> Result<Url, Failure> {
        let url = parse_url(&self.secrets.reveal(secret).await?).map_err(|error| {
            let fault = Fault::setup("The stored address cannot be used", "Store the whole address again.");
            Failure::Refused(Scope::Destination, fault.with_detail(error))
        })?;
        let query = url.query().unwrap_or_default().split(['&', '=']);
        self.conceal_keys(url.path().split('/').chain(query).chain(url.password()));
        Ok(url)
    }

    /// Error pages repeat pieces of a request, which blanking the whole secret would miss.
    fn conceal_keys<'a>(&self, pieces: impl Iterator<Item = &'a str>) {
        pieces.filter(|piece| piece.len() >= SHORTEST_KEY).for_each(|key| self.secrets.conceal(key));
    }

    /// The access check of an address at which any request could set something off.
    pub async fn check_connection(&self, url: &Url) -> Result<Checked, Fault> {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let tls = (url.scheme() == "https").then(|| tls::config(None)).transpose()?;
        let connect = async {
            let stream = TcpStream::connect((host, url.port_or_known_default().unwrap_or_default())).await?;
            let Some(tls) = tls else { return Ok(format!("{host} accepts connections, unencrypted.")) };
            let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
            TlsConnector::from(tls).connect(name, stream).await?;
            Ok(format!("{host} accepts connections, and its certificate is valid."))
        };
        let connected: io::Result<String> =
            tokio::time::timeout(self.timeout, connect).await.unwrap_or_else(|late| Err(late.into()));
        let proves = connected.map_err(|error| unconnected(host, &error))?;
        Ok(Checked::new(proves, "No request was made, so the path and the credentials are untested."))
    }
}

/// Validates an address that is written out in the configuration. A stored one is checked at use.
pub fn check_secret_url(key: &str, secret: &Secret) -> Result<Option<Url>, SettingError> {
    let Secret::Plain(text) = secret else { return Ok(None) };
    parse_url(text).map(Some).map_err(|error| SettingError::new(key, error))
}
