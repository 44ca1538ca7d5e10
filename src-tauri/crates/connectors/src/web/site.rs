//! What `page` and `json` share: one address, and one selection from what it gives.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use url::Url;
use waybill_engine::{Fault, SourceProfile};

use super::signs::Signs;
use crate::download::{self, Downloaded, Remote, Validators};
use crate::markup::shorten;
use crate::saved::digest;

/// A selection is kept in the cursor, and twice in each item.
pub const LARGEST_SELECTION: usize = 1024 * 1024;
const SHOWN_CHARACTERS: usize = 1000;

/// What was selected from one download.
pub struct Selected<T> {
    pub value: T,
    pub signs: Signs,
    pub validators: Validators,
}

pub struct Site {
    pub remote: Remote,
    place: String,
    /// Whether to take even a reply that looks like a sign-in or error page.
    accepts_any: bool,
    /// "Not modified" says nothing about whether a fault is over, so the next request is unconditional.
    has_failed: AtomicBool,
}

impl Site {
    /// Sources that differ in `selection` are at different places, although they read one address.
    pub fn new(remote: Remote, selection: &[&str], accepts_any: bool) -> Self {
        let place = format!("{}#{}", remote.place(), digest(selection));
        Self { remote, place, accepts_any, has_failed: AtomicBool::new(false) }
    }

    pub fn place(&self) -> &str {
        &self.place
    }

    pub fn profile(&self) -> SourceProfile {
        SourceProfile { remote: true, ..SourceProfile::new(&self.place, Duration::from_secs(15 * 60)) }
    }

    /// `None` when nothing has changed since `last`. `select` runs on another thread, and notes in the signs
    /// what it sees. `earlier` gives the signs of the last good reply, if the value differs from that one's.
    pub async fn read<T: Send + 'static>(
        &self,
        last: Option<&Validators>,
        now: Timestamp,
        select: impl FnOnce(&Downloaded, &mut Signs) -> Result<T, Fault> + Send + 'static,
        earlier: impl FnOnce(&T) -> Option<Signs>,
    ) -> Result<Option<Selected<T>>, Fault> {
        let had_failed = self.has_failed.swap(true, Ordering::Relaxed);
        let last = last.filter(|_| !had_failed);
        let mut selected = None;
        if let Some((asked, downloaded)) = self.remote.get(last, now).await? {
            let (host, validators) = (host(&downloaded.at), downloaded.strict_validators());
            let mut signs = Signs::of_redirects(&asked, &downloaded);
            let (value, signs) =
                download::parse(move || Ok((select(&downloaded, &mut signs), signs))).await?;
            if !self.accepts_any {
                // A sign-in page explains better than the selection that it lacks.
                signs.check(value.as_ref().ok().and_then(earlier).as_ref(), &host)?;
            }
            selected = Some(Selected { value: value?, signs, validators });
        }
        self.has_failed.store(false, Ordering::Relaxed);
        Ok(selected)
    }

    /// Reads with no regard to what came before.
    pub async fn read_now<T: Send + 'static>(
        &self,
        select: impl FnOnce(&Downloaded, &mut Signs) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Fault> {
        let selected = self.read(None, Timestamp::now(), select, |_| None).await?;
        Ok(selected.ok_or_else(|| Fault::passing("The server sent nothing"))?.value)
    }
}

pub fn host(url: &Url) -> String {
    url.host_str().unwrap_or_default().to_owned()
}

pub fn too_large() -> Fault {
    Fault::setup("The selection is larger than the limit of 1 MB", "Make `select` choose less.")
}

/// As much of a selection as `waybill test` shows.
pub fn beginning(text: &str) -> String {
    shorten(text, SHOWN_CHARACTERS)
}
