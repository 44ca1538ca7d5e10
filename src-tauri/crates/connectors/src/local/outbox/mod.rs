//! A file to which other programs append one JSON object a line. It is only ever read.

mod line;
mod position;
mod reader;
mod rotation;

use std::fs::{File, Metadata};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::SignedDuration;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::Instant;
use waybill_engine::{Access, Batch, Checked, Fault, Fetch, Source, SourceProfile, Warning};

use self::position::Position;
use self::reader::{Reader, Tail};
use self::rotation::Cursor;
use super::disk::{self, Stamp};
use super::watch::{Target, Watch};
use crate::saved::{read_cursor, write_cursor};
use crate::{Context, SettingError, Settings};

/// How long a line may lack its newline before that is a problem.
const LINGER: SignedDuration = SignedDuration::from_secs(5);
/// An editor's save passes through an empty or missing file, which must not be taken at its word.
const QUIET: Duration = Duration::from_millis(250);
/// A file that is busy for this many quiet periods is being appended to, not saved.
const QUIET_TRIES: u32 = 4;
/// Between checks of the whole file, only the bytes just before the position are compared.
const FULL_CHECK_EVERY: Duration = Duration::from_secs(30);

/// Lines that your scripts append to a file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Outbox file")]
pub struct OutboxSettings {
    /// A file with one JSON object a line, such as {"text": "Backup done"}. It need not exist yet.
    #[schemars(title = "File")]
    path: String,
}

impl Settings for OutboxSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "outbox";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        let path = disk::configured(&self.path, context)?;
        Ok(Arc::new(Outbox {
            watch: Watch::new(Target::File(path.clone())),
            path,
            checked: Mutex::new(None),
        }))
    }
}

struct Outbox {
    path: PathBuf,
    watch: Watch,
    /// The last check of the whole file.
    checked: Mutex<Option<(Instant, Stamp)>>,
}

struct Opened {
    file: File,
    metadata: Metadata,
}

#[async_trait]
impl Access for Outbox {
    async fn check(&self) -> Result<Checked, Fault> {
        let path = self.path.display();
        let proves = match self.open()? {
            Some(_) => format!("{path} can be read."),
            None => format!("{path} does not exist yet, but its folder does."),
        };
        Ok(Checked::new(proves, "That your scripts write to this file."))
    }
}

#[async_trait]
impl Source for Outbox {
    fn profile(&self) -> SourceProfile {
        SourceProfile {
            always_fires: true,
            reads: Some(self.path.clone()),
            ..SourceProfile::new(self.path.display().to_string(), Duration::from_secs(60))
        }
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        self.watch.reset();
        let unreadable = |error| disk::fault(&self.path, &error);
        let mut cursor: Cursor = read_cursor(fetch.cursor)?.unwrap_or_default();
        let mut opened = self.open()?;
        let mut upheaval = None;
        if !self.continues(cursor.live.as_ref(), opened.as_ref()).map_err(unreadable)? {
            if cursor.live.is_some() {
                self.settle().await.map_err(unreadable)?;
                opened = self.open()?;
            }
            upheaval = cursor.realign(&self.path, opened.as_ref()).map_err(unreadable)?;
        }

        let mut reader = Reader::new(&self.path, fetch.known);
        if let Some((file, position)) = cursor.rotated(&self.path).map_err(unreadable)? {
            reader.read(&file, position, Tail::Take)?;
        }
        let mut unfinished = None;
        if let (Some(opened), Some(position)) = (&opened, &mut cursor.live) {
            unfinished =
                reader.read(&opened.file, position, Tail::Wait)?.then_some((opened, position.line + 1));
        }

        let remarks = upheaval.map(|upheaval| upheaval.remarks(&self.path, reader.recognised));
        let mut batch =
            Batch { cursor: write_cursor(&cursor)?, remarks: remarks.unwrap_or_default(), ..reader.batch };
        if let Some((opened, line)) = unfinished {
            let written = disk::modified(&opened.metadata).unwrap_or_default();
            if fetch.now.duration_since(written).abs() >= LINGER {
                batch.warnings.push(self.half_written(line));
            } else {
                batch.next_check = fetch.now.checked_add(LINGER).ok();
                batch.progress = Some(format!("line {line} waits for its newline"));
            }
        }
        Ok(batch)
    }

    async fn changed(&self, _cursor: Option<&str>) {
        self.watch.changed().await;
    }
}

impl Outbox {
    /// `None` when the file is missing from a folder that exists.
    fn open(&self) -> Result<Option<Opened>, Fault> {
        let unreadable = |error| disk::fault(&self.path, &error);
        match disk::look(&self.path).map_err(unreadable)? {
            None => {
                let folder = disk::folder_of(&self.path);
                folder.metadata().map(|_| None).map_err(|error| disk::fault(folder, &error))
            }
            // Opening a pipe would block until somebody writes to it.
            Some(found) if !found.is_file() => Err(Fault::setup(
                format!("{} is not a regular file", self.path.display()),
                "Set the source's path to a file, such as outbox.jsonl.",
            )),
            Some(_) => {
                let file = File::open(&self.path).map_err(unreadable)?;
                Ok(Some(Opened { metadata: file.metadata().map_err(unreadable)?, file }))
            }
        }
    }

    /// Whether nothing but appending has happened since the position was saved.
    fn continues(&self, position: Option<&Position>, opened: Option<&Opened>) -> io::Result<bool> {
        let (Some(position), Some(opened)) = (position, opened) else {
            return Ok(position.is_none() && opened.is_none());
        };
        if position.file != disk::identity(&opened.metadata) || !position.edge_matches(&opened.file)? {
            return Ok(false);
        }
        let stamp = Stamp::of(&opened.metadata);
        let mut checked = self.checked.lock();
        let recent = |(at, seen): &(Instant, Stamp)| *seen == stamp || at.elapsed() < FULL_CHECK_EVERY;
        if !position.is_cheap_to_check() && checked.as_ref().is_some_and(recent) {
            return Ok(true);
        }
        let intact = position.all_matches(&opened.file)?;
        *checked = intact.then(|| (Instant::now(), stamp));
        Ok(intact)
    }

    async fn settle(&self) -> io::Result<()> {
        let stamp = || disk::look(&self.path).map(|found| found.as_ref().map(Stamp::of));
        for _ in 0..QUIET_TRIES {
            let before = stamp()?;
            tokio::time::sleep(QUIET).await;
            if stamp()? == before {
                break;
            }
        }
        Ok(())
    }

    fn half_written(&self, line: u64) -> Warning {
        Warning {
            fault: Fault::setup(
                format!(
                    "Line {line} of {} is half-written: it has no newline yet",
                    disk::name_of(&self.path)
                ),
                "End the line with a newline, and check the program that wrote it.",
            ),
            consequence: "that line waits until it is finished".into(),
        }
    }
}
