//! Messages received in Apple Messages, read from its chat.db.

mod attachments;
mod body;
mod cursor;
mod database;
mod file;
mod message;
mod resume;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{
    Access, Batch, Checked, Content, Fault, Fetch, ItemRef, Offer, Payload, Presence, Source, SourceProfile,
    Standing,
};

use self::cursor::Age;
use self::file::DatabaseFile;
use self::message::Message;
use super::disk;
use super::watch::{Target, Watch};
use crate::saved::write_cursor;
use crate::{Context, PathWorker, SettingError, Settings};

const BATCH_MESSAGES: usize = 500;
/// Messages writes a row first, and its link to a chat a moment later. After this it goes on without.
const LINK_WAIT: SignedDuration = SignedDuration::from_secs(10);
/// The file's notification comes before the commit that it belongs to is visible.
const COMMIT_WAIT: Duration = Duration::from_millis(100);
/// The locator of a message that had a chat when it was read. Deleting it takes the chat away.
const LINKED: &str = "linked";

/// Messages that you receive in Apple Messages. Waybill needs Full Disk Access to read them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Apple Messages")]
pub struct MessagesSettings {
    /// The database of Messages, or a copy of it. It is only ever read.
    #[serde(default = "usual_path")]
    #[schemars(title = "Database", extend("x-path" = "file"))]
    path: String,
}

fn usual_path() -> String {
    "~/Library/Messages/chat.db".to_owned()
}

impl Settings for MessagesSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "imessage";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        let path = disk::configured(&self.path, context)?;
        Ok(Arc::new(Messages {
            watch: Watch::new(Target::Database(path.clone())),
            attachment_worker: PathWorker::new(&path.with_file_name(attachments::FOLDER)),
            file: DatabaseFile::new(path),
        }))
    }
}

struct Messages {
    file: DatabaseFile,
    attachment_worker: PathWorker,
    watch: Watch,
}

#[async_trait]
impl Access for Messages {
    async fn check(&self) -> Result<Checked, Fault> {
        self.file.read(|db| db.messages(0..=i64::MAX, 1)).await?;
        let proves = format!("Messages can be read from {}.", self.file.path.display());
        Ok(Checked::new(proves, "That Messages is signed in and receiving."))
    }
}

#[async_trait]
impl Source for Messages {
    fn profile(&self) -> SourceProfile {
        SourceProfile {
            private: true,
            closed: true,
            rereadable: true,
            fields: Some(message::FIELDS),
            ..SourceProfile::new(self.file.path.display().to_string(), Duration::from_secs(15))
        }
    }

    fn follows_moves(&self) -> bool {
        true
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        self.watch.reset();
        let mut batch = Batch::default();
        let mut cursor = resume::cursor(&self.file, fetch, &mut batch.remarks).await?;
        let (after, waiting) = (cursor.row, cursor.unlinked.keys().copied().collect::<Vec<_>>());
        let in_first_sync = after < cursor.found_until && cursor.replaced_at.is_none();
        let (mut messages, new, last, arrived) = self
            .file
            .read(move |db| {
                let mut waited = Vec::new();
                for row in waiting {
                    waited.extend(db.messages(row..=row, 1)?);
                }
                let new = db.messages(after + 1..=i64::MAX, BATCH_MESSAGES)?;
                let arrived = if in_first_sync { None } else { db.newest_after(after)? };
                Ok((waited, new, db.last_received(i64::MAX)?, arrived))
            })
            .await?;

        let before = cursor.clone();
        if let Some(newest) = new.last() {
            (cursor.row, cursor.guid) = (newest.row, newest.guid.clone());
        }
        if let Some((last, _)) = last.filter(|(last, _)| *last > cursor.row) {
            batch.more = true;
            batch.progress = Some(format!("{} of {last} messages", cursor.row));
        }
        messages.extend(new);
        cursor.unlinked.clear();
        for message in messages {
            cursor.newest = cursor.newest.max(message.time.map(|time| time.min(fetch.now)));
            let age = before.age(&message, arrived);
            let since = before.unlinked.get(&message.row).map_or(fetch.now, |since| *since.min(&fetch.now));
            let unlinked = age == Age::New && message.chat.is_none() && !message.is_gone();
            if unlinked && since.duration_until(fetch.now) < LINK_WAIT {
                cursor.unlinked.insert(message.row, since);
            } else {
                batch.offers.push(offer(message, age, fetch)?);
            }
        }
        batch.next_check = cursor.unlinked.values().min().and_then(|since| since.checked_add(LINK_WAIT).ok());
        batch.cursor = write_cursor(&cursor)?;
        Ok(batch)
    }

    async fn changed(&self, _cursor: Option<&str>) {
        self.watch.changed().await;
        tokio::time::sleep(COMMIT_WAIT).await;
    }

    async fn presence(&self, items: &[ItemRef]) -> Result<Vec<Presence>, Fault> {
        let items = items.to_vec();
        self.file
            .read(move |db| {
                let presence = |item| Ok(find(db, item)?.map_or(Presence::Gone, |_| Presence::Present));
                items.iter().map(presence).collect()
            })
            .await
    }

    async fn load(&self, item: &ItemRef) -> Result<Option<Content>, Fault> {
        let item = item.clone();
        let message = self.file.read(move |db| find(db, &item)).await?;
        if let Some(Message { text: Err(why), .. }) = message {
            return Err(Fault::setup(damaged(why), "Read it in Messages, and dismiss it here."));
        }
        Ok(message.map(Message::into_content))
    }

    async fn payload(&self, item: &ItemRef) -> Result<Payload, Fault> {
        let item = item.clone();
        let Some(message) = self.file.read(move |db| find(db, &item)).await? else {
            return Ok(Payload::Gone);
        };
        let database = self.file.path.clone();
        self.attachment_worker.run(move || attachments::read(&database, &message)).await?
    }

    fn payload_limit(&self) -> Option<u64> {
        Some(attachments::MOST_BYTES)
    }
}

/// The message, unless it was deleted or unsent.
fn find(db: &database::Database, item: &ItemRef) -> rusqlite::Result<Option<Message>> {
    let was_linked = item.locator.as_deref() == Some(LINKED);
    Ok(db.by_guid(&item.key)?.filter(|message| !message.is_gone() && (message.chat.is_some() || !was_linked)))
}

fn offer(message: Message, age: Age, fetch: Fetch) -> Result<Offer, Fault> {
    let likeness = message.likeness();
    let quiet = |why: &str| Standing::Quiet(why.to_owned());
    let standing = match (age, &message.text) {
        _ if message.is_gone() => quiet("It was deleted or unsent before Waybill read it."),
        (Age::BeforeFirstSync, text) if text.is_ok() || !fetch.backfill => Standing::Past,
        (Age::Restored, _) => quiet("It is an old message that iCloud or a restore brought back."),
        (_, Err(why)) => Standing::Unreadable(damaged(why)),
        _ if likeness.as_ref().map_or(Ok(false), |likeness| fetch.known.contains(likeness))? => {
            quiet("It is a copy of a message that was read before.")
        }
        _ => Standing::New,
    };
    let (key, locator) = (message.guid.clone(), message.chat.as_ref().map(|_| LINKED.to_owned()));
    Ok(Offer {
        locator,
        aliases: likeness.into_iter().collect(),
        standing,
        ..Offer::new(key, message.into_content())
    })
}

fn damaged(why: &str) -> String {
    format!("The message's attributedBody is damaged: {why}")
}
