use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;
use waybill_engine::{
    Access, Batch, Checked, Fault, Fetch, Offer, Remark, Source, SourceProfile, Standing, Warning,
};

use super::download::{Download, Version};
use super::entry::{FIELDS, Feed};
use super::identity::{self, History, Saving};
use crate::download::{self, Clock};
use crate::http::Address;
use crate::saved::{read_cursor, unchanged, write_cursor};
use crate::{Context, Secrets, SettingError, Settings};

const BATCH_ENTRIES: usize = 500;
const BATCH_BYTES: usize = 4 * 1024 * 1024;

/// New entries of an RSS, Atom or JSON feed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Feed")]
pub struct FeedSettings {
    /// The feed's address, or that of a site which announces its feed.
    #[schemars(title = "Address")]
    url: Address,
}

impl Settings for FeedSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "feed";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        Ok(Arc::new(FeedSource { url: self.url.0, secrets: context.secrets.clone(), rest: Mutex::new(None) }))
    }
}

struct FeedSource {
    url: Url,
    secrets: Arc<dyn Secrets>,
    /// What did not fit into the batch that had this cursor.
    rest: Mutex<Option<(String, Reading)>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Cursor {
    place: String,
    version: Version,
    /// How many entries the feed showed.
    entries: usize,
    /// Entries that are still to be offered, and whether they were there before the first sync.
    left: usize,
    past: bool,
    /// `None` in a cursor of format 1, whose entries have no fingerprints yet.
    history: Option<History>,
}

/// One download on its way into batches.
struct Reading {
    title: Option<String>,
    savings: VecDeque<Saving>,
    cursor: Cursor,
    cut_short: bool,
}

#[async_trait]
impl Access for FeedSource {
    async fn check(&self) -> Result<Checked, Fault> {
        let (feed, _) = self.download(None, Timestamp::now()).await?.unwrap_or_default();
        let title = feed.title.map_or("The feed".to_owned(), |title| format!("The feed \"{title}\""));
        let proves = format!("{title} can be read. Entries now: {}.", feed.entries.len());
        Ok(Checked::new(proves, "That the site still adds to it."))
    }
}

#[async_trait]
impl Source for FeedSource {
    fn profile(&self) -> SourceProfile {
        SourceProfile {
            remote: true,
            fields: Some(FIELDS),
            ..SourceProfile::new(self.place(), Duration::from_secs(15 * 60))
        }
    }

    fn can_be_put_aside(&self) -> bool {
        true
    }

    fn follows_moves(&self) -> bool {
        true
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        let rest = self.rest.lock().take().filter(|(cursor, _)| Some(cursor.as_str()) == fetch.cursor);
        if let Some((_, reading)) = rest {
            return self.next_batch(reading, Batch::default());
        }
        let last = read_cursor::<Cursor>(fetch.cursor)?.filter(|last| last.place == self.place());
        let version = last.as_ref().map(|last| match (last.left, last.history) {
            (0, Some(_)) => last.version.clone(),
            _ => last.version.unconditional(),
        });
        let Some((mut feed, version)) = self.download(version.as_ref(), fetch.now).await? else {
            return Ok(unchanged(fetch));
        };

        let (title, entries, cut_short) = (feed.title.take(), feed.entries.len(), feed.cut_short);
        let history = last.as_ref().and_then(|last| last.history).unwrap_or_default();
        let is_upgrade = last.as_ref().is_some_and(|last| last.history.is_none());
        let sorted = identity::sort(feed, history, is_upgrade, fetch)?;
        let mut batch = Batch::default();
        // A changed address that shares no entry with the old one is another feed.
        let past = last.as_ref().map_or(sorted.old == 0, |last| last.past);
        // A feed that only ever shows its newest entry never overlaps.
        if sorted.old == 0 && entries > 1 && last.as_ref().is_some_and(|last| last.entries > 0) {
            batch.remarks.push(gap(fetch));
        }
        // A feed that is empty for a moment must not hide a gap.
        let entries = if entries == 0 { last.map_or(0, |last| last.entries) } else { entries };
        let version = if cut_short { version.unconditional() } else { version };
        let cursor =
            Cursor { place: self.place(), version, entries, left: 0, past, history: Some(sorted.history) };
        self.next_batch(Reading { title, savings: sorted.savings.into(), cursor, cut_short }, batch)
    }
}

impl FeedSource {
    fn place(&self) -> String {
        download::place(&self.url)
    }

    async fn download(
        &self,
        last: Option<&Version>,
        now: Timestamp,
    ) -> Result<Option<(Feed, Version)>, Fault> {
        if let Some(password) = self.url.password() {
            self.secrets.conceal(password);
        }
        Download { address: &self.url, clock: Clock::starting_at(now) }.run(last).await
    }

    fn next_batch(&self, mut reading: Reading, mut batch: Batch) -> Result<Batch, Fault> {
        let usual = if reading.cursor.past { Standing::Past } else { Standing::New };
        let (mut entries, mut bytes) = (0, 0);
        while entries < BATCH_ENTRIES
            && bytes < BATCH_BYTES
            && let Some(saving) = reading.savings.pop_front()
        {
            entries += 1;
            match saving {
                Saving::Marks(marks) => batch.marks.extend(marks),
                Saving::Item { key, aliases, guess, entry } => {
                    bytes += entry.text.as_ref().map_or(0, String::len);
                    let standing = guess.map_or_else(|| usual.clone(), Standing::Quiet);
                    let offer = Offer::new(key, entry.into_content(reading.title.as_deref()));
                    batch.offers.push(Offer { aliases, standing, ..offer });
                }
            }
        }
        batch.warnings.extend(reading.cut_short.then(cut_short));
        batch.more = !reading.savings.is_empty();
        reading.cursor.left = reading.savings.len();
        reading.cursor.past &= batch.more;
        batch.cursor = write_cursor(&reading.cursor)?;
        *self.rest.lock() = batch.more.then(|| (batch.cursor.clone(), reading));
        Ok(batch)
    }
}

fn gap(fetch: Fetch) -> Remark {
    let before = fetch.last_success.map_or("the fetch before".to_owned(), |time| format!("{time:.0}"));
    Remark::Gap(format!(
        "Possible gap: at {:.0} the feed showed none of the entries that it had at {before}. Some may have \
         come and gone in between.",
        fetch.now
    ))
}

fn cut_short() -> Warning {
    Warning {
        fault: Fault::passing("The feed is cut off before its end"),
        consequence: "entries after the cut are not read".into(),
    }
}
