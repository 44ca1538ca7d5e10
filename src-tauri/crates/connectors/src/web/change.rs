//! A source whose items are the changes of one value.

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use waybill_engine::{Access, Batch, Checked, Content, Fault, Fetch, Offer, Source, SourceProfile, Standing};

use super::signs::Signs;
use super::site::{self, Selected, Site};
use crate::download::{self, Downloaded, Validators};
use crate::saved::{read_cursor, unchanged, write_cursor};

/// Finds the value in a download. It runs on another thread.
pub trait Selector: Clone + Send + Sync + 'static {
    const FIELDS: &'static [&'static str];
    /// What `waybill test` cannot show.
    const UNTESTED: &'static str;

    /// The value, written so that equal values have equal texts.
    fn select(&self, downloaded: &Downloaded, signs: &mut Signs) -> Result<String, Fault>;

    fn describe(before: Option<&str>, now: &str) -> Content;
}

pub struct ChangeSource<S> {
    pub site: Site,
    pub selector: S,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Cursor {
    place: String,
    validators: Validators,
    signs: Signs,
    /// `None` in the cursor of a list, from before `id` was taken out.
    value: Option<String>,
}

impl<S: Selector> ChangeSource<S> {
    fn select(&self) -> impl FnOnce(&Downloaded, &mut Signs) -> Result<String, Fault> + use<S> {
        let selector = self.selector.clone();
        move |downloaded, signs| match selector.select(downloaded, signs)? {
            value if value.len() > site::LARGEST_SELECTION => Err(site::too_large()),
            value => Ok(value),
        }
    }
}

#[async_trait]
impl<S: Selector> Access for ChangeSource<S> {
    async fn check(&self) -> Result<Checked, Fault> {
        let value = self.site.read_now(self.select()).await?;
        Ok(Checked::new(format!("Selected now: {}", site::beginning(&value)), S::UNTESTED))
    }
}

#[async_trait]
impl<S: Selector> Source for ChangeSource<S> {
    fn profile(&self) -> SourceProfile {
        SourceProfile { fields: Some(S::FIELDS), ..self.site.profile() }
    }

    fn follows_moves(&self) -> bool {
        true
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        let last: Cursor = read_cursor(fetch.cursor)?.unwrap_or_default();
        let is_same_place = last.place == self.site.place();
        let differs = |value: &String| last.value.as_ref() != Some(value);
        let earlier = |value: &String| (is_same_place && differs(value)).then(|| last.signs.clone());
        let validators = is_same_place.then_some(&last.validators);
        let Some(selected) = self.site.read(validators, fetch.now, self.select(), earlier).await? else {
            return Ok(unchanged(fetch));
        };

        let Selected { value, signs, validators } = selected;
        let mut offers = Vec::new();
        if differs(&value) {
            let (before, now) = (last.value.clone(), value.clone());
            let content = download::parse(move || Ok(S::describe(before.as_deref(), &now))).await?;
            // Another value at another place may be another thing altogether.
            let standing = if is_same_place { Standing::New } else { Standing::Past };
            let offer = Offer::new(key(fetch.now), Content { url: self.site.remote.link(), ..content });
            offers.push(Offer { standing, ..offer });
        }
        let cursor = Cursor { place: self.site.place().to_owned(), validators, signs, value: Some(value) };
        Ok(Batch { offers, cursor: write_cursor(&cursor)?, ..Batch::default() })
    }
}

/// The cursor is committed with the item, so it alone keeps a change from firing twice. A key that was made of
/// the value would hide a change back, and one that counted would be used twice once a store is restored.
fn key(now: Timestamp) -> String {
    format!("{now:.0}-{:016x}", fastrand::u64(..))
}
