//! From the configured address to a parsed feed: redirects, conditional requests and discovery.

use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::{ACCEPT, AUTHORIZATION, COOKIE, IF_MODIFIED_SINCE, IF_NONE_MATCH, SET_COOKIE};
use reqwest::{RequestBuilder, StatusCode};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use url::Url;
use waybill_engine::{Fault, FaultKind};

use super::document::{self, Document};
use super::entry::Feed;
use super::host::{Clock, Visit};
use crate::http::{self, Reply};

const MOST_REDIRECTS: usize = 10;
const ACCEPTED: &str =
    "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8";
const CHECK_ADDRESS: &str =
    "Open the address in a browser, and set the source's url to the site's RSS, Atom or JSON feed.";

/// A parse can take several times a feed's size in memory.
static PARSERS: Semaphore = Semaphore::const_new(2);

/// Where the feed was last found, and which version of it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// The feed that the configured page pointed to.
    pub discovered: Option<Url>,
    pub etag: Option<String>,
    pub modified: Option<String>,
}

impl Version {
    /// Makes the next request fetch the whole feed again.
    pub fn unconditional(&self) -> Self {
        Self { discovered: self.discovered.clone(), ..Self::default() }
    }
}

pub struct Download<'a> {
    /// As configured, with any user name and password.
    pub address: &'a Url,
    pub clock: Clock,
}

/// What the requests of one download share.
struct Session {
    visit: Visit,
    /// Some sites redirect until a cookie comes back. None outlives the download.
    cookies: Jar,
}

impl Session {
    async fn send(&self, url: &Url, mut request: RequestBuilder) -> Result<Reply, Fault> {
        if let Some(cookies) = self.cookies.cookies(url) {
            request = request.header(COOKIE, cookies);
        }
        let mut reply = self.visit.send(url, request).await?;
        self.cookies.set_cookies(&mut reply.headers.get_all(SET_COOKIE).iter(), url);
        // An error page is quoted in a fault, and may repeat a cookie.
        if !reply.status.is_success() && self.cookies.cookies(url).is_some() {
            reply.body.clear();
        }
        Ok(reply)
    }
}

enum Found {
    Unchanged,
    Feed(Feed, Version),
    Page { at: Url, feed: Option<Url> },
}

impl Download<'_> {
    /// `None` when the feed is still at the `last` version.
    pub async fn run(&self, last: Option<&Version>) -> Result<Option<(Feed, Version)>, Fault> {
        let session = &Session { visit: Visit::new(self.address, self.clock), cookies: Jar::default() };
        let discovered = last.and_then(|last| last.discovered.as_ref());
        let mut found = self.read(session, discovered, last).await;
        let moved = match &found {
            Ok(found) => matches!(found, Found::Page { .. }),
            Err(fault) => fault.kind == FaultKind::Setup,
        };
        if discovered.is_some() && moved {
            found = self.read(session, None, None).await;
        }
        // A page in place of what used to be the feed is a fault, whichever feed that page names.
        if let Ok(Found::Page { feed: Some(feed), .. }) = &found
            && (last.is_none() || discovered.is_some())
        {
            found = self.read(session, Some(&anonymous(feed)), None).await;
        }
        match found? {
            Found::Unchanged => Ok(None),
            Found::Feed(feed, version) => Ok(Some((feed, version))),
            Found::Page { at, .. } => Err(self.page_fault(&at)),
        }
    }

    async fn read(
        &self,
        session: &Session,
        discovered: Option<&Url>,
        last: Option<&Version>,
    ) -> Result<Found, Fault> {
        let (at, reply) = self.follow(session, anonymous(discovered.unwrap_or(self.address)), last).await?;
        if reply.status == StatusCode::NOT_MODIFIED && last.is_some() {
            return Ok(Found::Unchanged);
        }
        if !reply.status.is_success() {
            return Err(refusal(&at, &reply));
        }
        let header = |name| reply.header(name).map(str::to_owned);
        let (etag, modified) = (header("etag"), header("last-modified"));
        Ok(match parse(reply, at.clone()).await? {
            Document::Feed(feed) => {
                Found::Feed(feed, Version { discovered: discovered.cloned(), etag, modified })
            }
            Document::Page { feed } => Found::Page { at, feed },
        })
    }

    /// Even a permanent redirect is followed anew each time: sign-in pages send those too.
    async fn follow(
        &self,
        session: &Session,
        mut url: Url,
        last: Option<&Version>,
    ) -> Result<(Url, Reply), Fault> {
        for _ in 0..=MOST_REDIRECTS {
            let mut request = http::lone_request(url.clone())?.header(ACCEPT, ACCEPTED);
            if let Some(credentials) = self.credentials(&url)? {
                request = request.header(AUTHORIZATION, credentials);
            }
            if let Some(etag) = last.and_then(|last| last.etag.as_ref()) {
                request = request.header(IF_NONE_MATCH, etag);
            }
            if let Some(modified) = last.and_then(|last| last.modified.as_ref()) {
                request = request.header(IF_MODIFIED_SINCE, modified);
            }
            let reply = session.send(&url, request).await?;
            let location = reply.headers.get("location").filter(|_| reply.status.is_redirection());
            let Some(location) = location else { return Ok((url, reply)) };
            let target = url.join(&String::from_utf8_lossy(location.as_bytes())).ok();
            url = target
                .filter(|target| matches!(target.scheme(), "http" | "https"))
                .map(|to| anonymous(&to))
                .ok_or_else(|| {
                    Fault::setup("The feed redirects to something that is not a web address", CHECK_ADDRESS)
                })?;
        }
        Err(Fault::setup(format!("The feed redirects more than {MOST_REDIRECTS} times"), CHECK_ADDRESS))
    }

    /// The configured user name and password go to the configured scheme, host and port alone.
    fn credentials(&self, url: &Url) -> Result<Option<reqwest::header::HeaderValue>, Fault> {
        if url.origin() != self.address.origin() || self.address.authority() == url.authority() {
            return Ok(None);
        }
        let request = http::lone_request(self.address.clone())?.build();
        Ok(request.map_err(http::Failure::from)?.headers_mut().remove(AUTHORIZATION))
    }

    fn page_fault(&self, at: &Url) -> Fault {
        let host = at.host_str().unwrap_or_default();
        if at.path().trim_end_matches('/') == self.address.path().trim_end_matches('/') {
            return Fault::setup(
                format!("The address at {host} gives an HTML page, not a feed"),
                CHECK_ADDRESS,
            );
        }
        Fault::new(
            FaultKind::Passing,
            format!("The feed's address leads to an HTML page at {host}, perhaps a sign-in page"),
            "If this network has a sign-in page, sign in with a browser. Otherwise correct the source's url.",
        )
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

async fn parse(reply: Reply, at: Url) -> Result<Document, Fault> {
    let host = at.host_str().unwrap_or_default().to_owned();
    let permit = PARSERS.acquire().await;
    let parsing = tokio::task::spawn_blocking(move || {
        let _permit = permit;
        document::read(&reply.body, reply.header("content-type").unwrap_or_default(), &at)
    });
    let parsed = parsing.await.unwrap_or_else(|panic| Err(panic.to_string()));
    parsed.map_err(|why| Fault::setup(format!("The feed at {host} cannot be read: {why}"), CHECK_ADDRESS))
}

fn refusal(at: &Url, reply: &Reply) -> Fault {
    let fault = reply.fault(&format!("The server {}", at.host_str().unwrap_or_default()));
    match reply.status {
        StatusCode::UNAUTHORIZED => {
            Fault { remedy: "Put a valid user name and password in the source's url.".into(), ..fault }
        }
        _ if fault.kind.needs_human() => Fault { remedy: CHECK_ADDRESS.into(), ..fault },
        _ => fault,
    }
}
