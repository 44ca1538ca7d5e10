//! From the configured address to a parsed feed, which a page at that address may announce.

use reqwest::header::HeaderMap;
use serde::{Deserialize, Serialize};
use url::Url;
use waybill_engine::{Fault, FaultKind};

use super::document::{self, Document};
use super::entry::Feed;
use crate::download::{self, Clock, Downloaded, Session, Validators, Wanted, anonymous};

const CHECK_ADDRESS: &str =
    "Open the address in a browser, and set the source's `url` to the site's RSS, Atom or JSON feed.";
const FEED: Wanted = Wanted {
    noun: "feed",
    media_types: "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, \
                  */*;q=0.8",
    remedy: CHECK_ADDRESS,
};

/// Where the feed was last found, and which version of it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// The feed that the configured page pointed to.
    pub discovered: Option<Url>,
    #[serde(flatten)]
    pub validators: Validators,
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

enum Found {
    Unchanged,
    Feed(Feed, Version),
    Page { at: Url, feed: Option<Url> },
}

impl Download<'_> {
    /// `None` when the feed is still at the `last` version.
    pub async fn run(&self, last: Option<&Version>) -> Result<Option<(Feed, Version)>, Fault> {
        let session = &Session::new(&FEED, self.address, HeaderMap::new(), self.clock);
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
        session: &Session<'_>,
        discovered: Option<&Url>,
        last: Option<&Version>,
    ) -> Result<Found, Fault> {
        let (url, last) = (discovered.unwrap_or(self.address), last.map(|last| &last.validators));
        let Some(downloaded) = session.get(url, last).await? else { return Ok(Found::Unchanged) };
        let (at, validators) = (downloaded.at.clone(), downloaded.validators());
        Ok(match download::parse(move || read_document(&downloaded)).await? {
            Document::Feed(feed) => {
                Found::Feed(feed, Version { discovered: discovered.cloned(), validators })
            }
            Document::Page { feed } => Found::Page { at, feed },
        })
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
            "If this network has a sign-in page, sign in with a browser. Otherwise correct the source's `url`.",
        )
    }
}

fn read_document(downloaded: &Downloaded) -> Result<Document, Fault> {
    let host = downloaded.at.host_str().unwrap_or_default();
    document::read(&downloaded.reply.body, downloaded.content_type(), &downloaded.at)
        .map_err(|why| Fault::setup(format!("The feed at {host} cannot be read: {why}"), CHECK_ADDRESS))
}
