mod batch;
mod listening;

use std::any::Any;
use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
pub use batch::*;
use jiff::Timestamp;
pub use listening::*;

use crate::{Access, Content, Control, Fault, ItemRef};

/// Somewhere items come from. Any of these futures may be dropped half-way.
#[async_trait]
pub trait Source: Access + Any {
    fn profile(&self) -> SourceProfile;

    /// Returns the items that come after the cursor.
    ///
    /// The engine may fail to save the batch. So do not confirm its items to the service, or forget them,
    /// until a later call is given this batch's cursor.
    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault>;

    /// Whether the source still gets its cursor after its [`SourceProfile::place`] was edited.
    ///
    /// If so, it must compare the two places itself. Where the new one holds items that it has seen, the rest
    /// are new. Otherwise it offers everything as [`Standing::Past`]. If not, it starts again without a cursor.
    fn follows_moves(&self) -> bool {
        false
    }

    /// Whether this source reads what the source that saved `cursor` was reading, although its name and its
    /// place are both different. It then takes over that source's history and cursor.
    ///
    /// The engine asks a source that has no items yet about each removed source of the same type. A wrong yes
    /// can lose items, and a wrong no only repeats them.
    async fn is_successor(&self, _cursor: &str) -> Result<bool, Fault> {
        Ok(false)
    }

    /// Why the sender that an item claims was not believed, such as "it did not pass DMARC". The history
    /// shows it when the allowlist drops the item.
    fn why_no_sender(&self, _content: &Content) -> Option<String> {
        None
    }

    /// Resolves when something may have arrived since the last fetch began. Only a hint: the engine
    /// also polls, and a failure here is left for the fetch that follows to report.
    async fn changed(&self, _cursor: Option<&str>) {
        std::future::pending().await
    }

    /// Says of each item, in order, whether it is still there. An error means "cannot tell" for all.
    async fn presence(&self, items: &[ItemRef]) -> Result<Vec<Presence>, Fault> {
        Ok(vec![Presence::Present; items.len()])
    }

    /// Reads an item again for a replay. `None` when the source no longer has it.
    async fn load(&self, _item: &ItemRef) -> Result<Option<Content>, Fault> {
        Ok(None)
    }

    /// The files that belong to an item.
    async fn payload(&self, _item: &ItemRef) -> Result<Payload, Fault> {
        Ok(Payload::Nothing)
    }

    /// Who may steer Waybill from this chat, if anybody.
    fn control(&self) -> Option<&Control> {
        None
    }

    /// The most bytes that [`Self::payload`] can give for one item. A message that needs more is refused.
    fn payload_limit(&self) -> Option<u64> {
        None
    }

    /// The only destinations that an [`Offer::to`] may name. `None` allows any.
    fn allowed_destinations(&self) -> Option<&[String]> {
        None
    }

    /// For a source whose fetch runs a program: how long that may take. Such a fetch is not reported as slow,
    /// and is not repeated to look for a loop. Secrets are blanked in its items.
    fn run_limit(&self) -> Option<Duration> {
        None
    }

    /// Whether it is a feed: one of many, whose failure a person may put aside until it works again.
    fn can_be_put_aside(&self) -> bool {
        false
    }

    /// Where others send it items. The engine calls the next three methods only on a source that has one.
    fn endpoint(&self) -> Option<Endpoint> {
        None
    }

    /// Takes in items for the next fetch, until the future is dropped. Only an engine that runs everything
    /// calls it. A failure is left for the next fetch to report.
    async fn listen(&self) {}

    /// What it has refused since the last batch that was saved. This is committed with the batch.
    fn refusals(&self) -> Refusals {
        Refusals::default()
    }

    /// What became of the last fetch, so that the senders can be answered. While the item store is down there
    /// is no fetch, and each [`Self::changed`] is followed by [`BatchFate::NotSaved`] instead.
    fn note_fate(&self, _fate: BatchFate) {}
}

#[derive(Debug, Clone)]
pub struct SourceProfile {
    /// What the source reads, such as its path or address, free of secrets. The engine recognises a
    /// renamed source by it.
    pub place: String,
    /// How often to poll when the configuration does not say.
    pub every: Duration,
    /// Even the items that the first sync finds run rules, so the source has no baseline.
    pub always_fires: bool,
    /// It holds mail or messages. The text of its baseline items is not stored.
    pub private: bool,
    /// Allows nobody unless it has an allowlist.
    pub closed: bool,
    /// [`Source::load`] works, so a closed source need not store a stranger's text.
    pub rereadable: bool,
    /// Senders are service ids, not to be read as phone numbers.
    pub sender_ids: bool,
    /// Is reached over the network.
    pub remote: bool,
    /// Every name that `fields` can hold, so that a mistyped one is an error. `None` when any can occur.
    pub fields: Option<&'static [&'static str]>,
    /// The file or folder that it reads, so that a rule that feeds it can be refused.
    pub reads: Option<PathBuf>,
}

impl SourceProfile {
    pub fn new(place: impl Into<String>, every: Duration) -> Self {
        Self {
            place: place.into(),
            every,
            always_fires: false,
            private: false,
            closed: false,
            rereadable: false,
            sender_ids: false,
            remote: false,
            fields: None,
            reads: None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Fetch<'a> {
    /// The last committed cursor. `None` at the first sync.
    pub cursor: Option<&'a str>,
    pub now: Timestamp,
    /// When the last successful fetch began. After a restart this can be up to an hour too early, since a
    /// fetch that brings nothing is recorded only once an hour.
    pub last_success: Option<Timestamp>,
    /// The source has `backfill`, so items from before the first sync run rules and need their whole content.
    pub backfill: bool,
    pub known: &'a dyn Known,
}

/// Tells a source which of its keys and aliases were ever committed.
pub trait Known: Send + Sync {
    fn contains(&self, key: &str) -> Result<bool, Fault>;

    /// Calls `each` for every saved item that has a locator, oldest first. It reads the source's whole
    /// history, so a source asks once and keeps what it needs.
    fn each_located(&self, _each: &mut dyn FnMut(ItemRef)) -> Result<(), Fault> {
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Present,
    Gone,
    CannotTell,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Payload {
    /// This kind of source has no files.
    Nothing,
    Gone,
    Attachments(Vec<Attached>),
    /// The item is this file, which may have been moved since.
    File(PathBuf),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Attached {
    /// As the sender wrote it: not safe as a path.
    pub name: String,
    pub bytes: Vec<u8>,
}
