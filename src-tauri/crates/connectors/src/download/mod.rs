//! How sources download: politely, only what has changed, and with credentials kept to their own server.

mod host;
mod remote;

use reqwest::StatusCode;
use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::{
    ACCEPT, AUTHORIZATION, COOKIE, HeaderMap, HeaderValue, IF_MODIFIED_SINCE, IF_NONE_MATCH, SET_COOKIE,
};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use url::Url;
use waybill_engine::Fault;

use crate::http::{self, Reply};
use crate::saved::digest;
use host::Visit;
pub use host::{Clock, LARGEST_DOWNLOAD};
pub use remote::{Location, Remote};

const MOST_REDIRECTS: usize = 10;

/// What is being downloaded.
pub struct Wanted {
    /// Such as "feed".
    pub noun: &'static str,
    /// The `Accept` header.
    pub media_types: &'static str,
    /// The remedy when the address gives something else.
    pub remedy: &'static str,
}

/// What lets a server answer that nothing has changed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Validators {
    pub etag: Option<String>,
    pub modified: Option<String>,
    /// The digest of the only address that is told them. Without one, every address on the way is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only_for: Option<String>,
}

impl Validators {
    fn apply_to(&self, url: &Url) -> bool {
        self.only_for.as_ref().is_none_or(|only| *only == digest(&[url.as_str()]))
    }
}

/// A successful reply, and the address at which the redirects ended.
pub struct Downloaded {
    pub at: Url,
    pub reply: Reply,
    /// Whether a redirect on the way was not a permanent one.
    pub is_temporary: bool,
}

impl Downloaded {
    pub fn content_type(&self) -> &str {
        self.reply.header("content-type").unwrap_or_default()
    }

    pub fn validators(&self) -> Validators {
        let header = |name| self.reply.header(name).map(str::to_owned);
        Validators { etag: header("etag"), modified: header("last-modified"), only_for: None }
    }

    /// Validators that cannot hide a change. A sign-in page would answer "not modified" to another page's
    /// date, and a page that is written twice in one second keeps its date.
    pub fn strict_validators(&self) -> Validators {
        let Validators { etag, modified, .. } = self.validators();
        let modified = modified.filter(|modified| Some(modified.as_str()) != self.reply.header("date"));
        Validators { etag, modified, only_for: Some(digest(&[self.at.as_str()])) }
    }
}

/// The requests of one fetch.
pub struct Session<'a> {
    wanted: &'a Wanted,
    /// As configured, with any user name and password.
    address: &'a Url,
    /// Like the user name and password, these go to the configured scheme, host and port alone.
    headers: HeaderMap,
    visit: Visit,
    /// Some sites redirect until a cookie comes back. None outlives the session.
    cookies: Jar,
}

impl<'a> Session<'a> {
    pub fn new(wanted: &'a Wanted, address: &'a Url, headers: HeaderMap, clock: Clock) -> Self {
        Self { wanted, address, headers, visit: Visit::new(address, clock), cookies: Jar::default() }
    }

    /// `None` when it is still as it was `last`.
    ///
    /// Even a permanent redirect is followed anew each time: sign-in pages send those too.
    pub async fn get(&self, url: &Url, last: Option<&Validators>) -> Result<Option<Downloaded>, Fault> {
        let Wanted { noun, remedy, .. } = *self.wanted;
        let (mut url, mut is_temporary) = (anonymous(url), false);
        for _ in 0..=MOST_REDIRECTS {
            let last = last.filter(|last| last.apply_to(&url));
            let reply = self.send(&url, last).await?;
            let location = reply.headers.get("location").filter(|_| reply.status.is_redirection());
            let Some(location) = location else {
                return match reply.status {
                    StatusCode::NOT_MODIFIED if last.is_some() => Ok(None),
                    status if status.is_success() => Ok(Some(Downloaded { at: url, reply, is_temporary })),
                    _ => Err(self.refusal(&url, &reply)),
                };
            };
            let target = url.join(&String::from_utf8_lossy(location.as_bytes())).ok();
            let Some(target) = target.filter(|target| matches!(target.scheme(), "http" | "https")) else {
                let cause = format!("The {noun} redirects to something that is not a web address");
                return Err(Fault::setup(cause, remedy));
            };
            url = anonymous(&target);
            is_temporary |= !matches!(reply.status.as_u16(), 301 | 308);
        }
        Err(Fault::setup(format!("The {noun} redirects more than {MOST_REDIRECTS} times"), remedy))
    }

    async fn send(&self, url: &Url, last: Option<&Validators>) -> Result<Reply, Fault> {
        let mut request = http::lone_request(url.clone())?.header(ACCEPT, self.wanted.media_types);
        if let Some(etag) = last.and_then(|last| last.etag.as_ref()) {
            request = request.header(IF_NONE_MATCH, etag);
        }
        if let Some(modified) = last.and_then(|last| last.modified.as_ref()) {
            request = request.header(IF_MODIFIED_SINCE, modified);
        }
        let mut reply = self.visit.send(url, request.headers(self.private_headers(url)?)).await?;
        self.cookies.set_cookies(&mut reply.headers.get_all(SET_COOKIE).iter(), url);
        // An error page is quoted in a fault, and may repeat a cookie.
        if !reply.status.is_success() && self.cookies.cookies(url).is_some() {
            reply.body.clear();
        }
        Ok(reply)
    }

    /// The credentials, configured headers and cookies that this address may see.
    fn private_headers(&self, url: &Url) -> Result<HeaderMap, Fault> {
        let mut headers = HeaderMap::new();
        if url.origin() == self.address.origin() {
            let request = http::lone_request(self.address.clone())?.build().map_err(http::Failure::from)?;
            headers.extend(request.headers().get(AUTHORIZATION).map(|basic| (AUTHORIZATION, basic.clone())));
            headers.extend(self.headers.clone());
        }
        if let Some(received) = self.cookies.cookies(url) {
            // A request may have only one Cookie header.
            let both = headers.get(COOKIE).map(|own| [own.as_bytes(), b"; ", received.as_bytes()].concat());
            headers
                .insert(COOKIE, both.and_then(|both| HeaderValue::try_from(both).ok()).unwrap_or(received));
        }
        Ok(headers)
    }

    fn refusal(&self, at: &Url, reply: &Reply) -> Fault {
        let fault = reply.fault(&format!("The server {}", at.host_str().unwrap_or_default()));
        let remedy = match reply.status {
            StatusCode::UNAUTHORIZED if self.headers.is_empty() => {
                "Put a valid user name and password in the source's `url`."
            }
            StatusCode::UNAUTHORIZED => "Put a valid token in the source's headers.",
            _ if fault.kind.needs_human() => self.wanted.remedy,
            _ => return fault,
        };
        Fault { remedy: remedy.into(), ..fault }
    }
}

pub fn anonymous(url: &Url) -> Url {
    let mut bare = url.clone();
    // Both fail only for addresses that can have no user name.
    match bare.set_username("").and(bare.set_password(None)) {
        Ok(()) => bare,
        Err(()) => url.clone(),
    }
}

/// An address as a source's place. The query can hold a token, so only its digest is shown.
pub fn place(url: &Url) -> String {
    let url = anonymous(url);
    let query = url.query().map(|query| format!("?{}", digest(&[query]))).unwrap_or_default();
    format!("{}{query}", &url[..url::Position::AfterPath])
}

/// Reads a download on another thread. Few do so at once, since it can take several times its size in memory.
pub async fn parse<T: Send + 'static>(
    read: impl FnOnce() -> Result<T, Fault> + Send + 'static,
) -> Result<T, Fault> {
    static PARSERS: Semaphore = Semaphore::const_new(2);

    let permit = PARSERS.acquire().await;
    let parsing = tokio::task::spawn_blocking(move || {
        let _permit = permit;
        read()
    });
    parsing
        .await
        .map_err(|panic| Fault::passing("Reading the download stopped unexpectedly").with_detail(panic))?
}
