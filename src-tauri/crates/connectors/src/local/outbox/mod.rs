//! A file to which other programs append one JSON object a line. It is only ever read.

mod cursor;
mod file;
mod keys;
mod path_edit;
mod position;
mod reader;
mod rotation;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{Access, Batch, Checked, Fault, Fetch, Source, SourceProfile, Warning};

use self::cursor::Cursor;
use self::file::{Opened, OutboxFile};
use self::keys::Keyed;
use self::path_edit::OldPath;
use self::reader::{Reading, Unfinished};
use self::rotation::Upheaval;
use super::disk::{self, Stamp};
use super::watch::{Target, Watch};
use crate::saved::{read_cursor, write_cursor};
use crate::{Context, PathWorker, SettingError, Settings};

/// How long a line may lack its newline before that is a problem.
const LINGER: SignedDuration = SignedDuration::from_secs(5);
/// An editor's save passes through an empty or missing file, which must not be taken at its word.
const QUIET: Duration = Duration::from_millis(250);
/// A file that is busy for this many quiet periods is being appended to, not saved.
const QUIET_TRIES: u32 = 4;

/// Lines that your scripts append to a file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Outbox file")]
pub struct OutboxSettings {
    /// A file with one JSON object a line, such as {"text": "Backup done"}. It need not exist yet.
    #[schemars(title = "File", extend("x-path" = "file"))]
    path: String,
    /// The only destinations that a line's "to" may name. Without any, a line can name every destination.
    #[schemars(title = "Destinations that lines may name", with = "Option<Vec<String>>")]
    #[schemars(extend("x-advanced" = true))]
    to: Option<Destinations>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "must be a destination's name in quotes, or a list of them")]
enum Destinations {
    One(String),
    Several(Vec<String>),
}

impl Settings for OutboxSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "outbox";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        let path = disk::configured(&self.path, context)?;
        Ok(Arc::new(Outbox {
            watch: Watch::new(Target::File(path.clone())),
            worker: PathWorker::new(&path),
            file: Arc::new(OutboxFile::new(path)),
            path_key: self.path,
            destinations: self.to.map(|to| match to {
                Destinations::One(name) => vec![name],
                Destinations::Several(names) => names,
            }),
            context: context.clone(),
        }))
    }
}

struct Outbox {
    file: Arc<OutboxFile>,
    worker: PathWorker,
    watch: Watch,
    /// The `path` key as it is written.
    path_key: String,
    destinations: Option<Vec<String>>,
    context: Context,
}

#[async_trait]
impl Access for Outbox {
    async fn check(&self) -> Result<Checked, Fault> {
        let path = self.file.path.display();
        let proves = match self.open().await? {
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
            reads: Some(self.file.path.clone()),
            ..SourceProfile::new(self.file.path.display().to_string(), Duration::from_secs(60))
        }
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        self.watch.reset();
        let saved: Cursor = read_cursor(fetch.cursor)?.unwrap_or_default();
        let (upheaval, (mut cursor, reading)) = match self.read_appended(saved.clone()).await? {
            Some(read) => (None, read),
            None => self.read_realigned(saved).await?,
        };
        if cursor.live.is_some() {
            cursor.path_key = Some(self.path_key.clone());
        }

        let Keyed { batch, repeats } = keys::assign(reading.lines, fetch.known)?;
        let remarks = upheaval.map(|upheaval| upheaval.remarks(&self.file.path, repeats)).unwrap_or_default();
        let mut batch = Batch { cursor: write_cursor(&cursor)?, more: reading.more, remarks, ..batch };
        if let Some(Unfinished { number, written }) = reading.unfinished {
            if fetch.now.duration_since(written).abs() >= LINGER {
                batch.warnings.push(self.half_written(number));
            } else {
                batch.next_check = fetch.now.checked_add(LINGER).ok();
                batch.progress = Some(format!("line {number} waits for its newline"));
            }
        }
        Ok(batch)
    }

    async fn is_successor(&self, cursor: &str) -> Result<bool, Fault> {
        // A cursor that this version cannot read shows nothing about the file.
        let Ok(Some(cursor)) = read_cursor::<Cursor>(Some(cursor)) else { return Ok(false) };
        let Some(opened) = self.open().await? else { return Ok(false) };
        self.on_disk(move |_| cursor.was_reading(&opened)).await
    }

    fn allowed_destinations(&self) -> Option<&[String]> {
        self.destinations.as_deref()
    }

    async fn changed(&self, _cursor: Option<&str>) {
        self.watch.changed().await;
    }
}

impl Outbox {
    async fn open(&self) -> Result<Option<Opened>, Fault> {
        let file = self.file.clone();
        self.worker.run_within(PathWorker::OPEN_LIMIT, move || Opened::at(&file.path)).await?
    }

    /// Has no limit of its own, since checking a large file takes long.
    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&OutboxFile) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Fault> {
        let file = self.file.clone();
        self.worker.run(move || work(&file).map_err(|error| disk::fault(&file.path, &error))).await?
    }

    /// `None` when more than appending has happened.
    async fn read_appended(&self, cursor: Cursor) -> Result<Option<(Cursor, Reading)>, Fault> {
        let opened = self.open().await?;
        self.on_disk(move |file| {
            let continues = file.continues(cursor.live.as_ref(), opened.as_ref())?;
            continues.then(|| file.read(cursor, opened.as_ref())).transpose()
        })
        .await
    }

    async fn read_realigned(
        &self,
        mut cursor: Cursor,
    ) -> Result<(Option<Upheaval>, (Cursor, Reading)), Fault> {
        if cursor.live.is_some() {
            self.settle().await?;
        }
        let old_path = self.old_path(&cursor).await;
        let opened = self.open().await?;
        self.on_disk(move |file| {
            let upheaval = match &old_path {
                Some(old_path) => cursor.follow_edit(old_path, &file.path, opened.as_ref())?,
                None => cursor.realign(&file.path, opened.as_ref())?,
            };
            Ok((upheaval, file.read(cursor, opened.as_ref())?))
        })
        .await
    }

    /// `None` unless `path` was edited.
    async fn old_path(&self, cursor: &Cursor) -> Option<OldPath> {
        let path = Some(self.context.path(cursor.path_key.as_ref()?)).filter(|old| *old != self.file.path)?;
        // The path may have been edited because its drive is gone. That is reported as a gap.
        let (worker, to_open) = (PathWorker::new(&path), path.clone());
        let opened = worker.run_within(PathWorker::OPEN_LIMIT, move || Opened::at(&to_open)).await;
        Some(OldPath { path, opened: opened.flatten().ok().flatten() })
    }

    async fn settle(&self) -> Result<(), Fault> {
        let stamp = || self.on_disk(|file| Ok(disk::look(&file.path)?.as_ref().map(Stamp::of)));
        for _ in 0..QUIET_TRIES {
            let before = stamp().await?;
            tokio::time::sleep(QUIET).await;
            if stamp().await? == before {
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
                    disk::name_of(&self.file.path)
                ),
                "End the line with a newline, and check the program that wrote it.",
            ),
            consequence: "that line waits until it is finished".into(),
        }
    }
}
