//! An item for each version of each file in a folder, once the file has stopped changing.

mod cursor;
mod ignored;
mod inventory;
mod locate;
mod record;
mod relation;
mod sample;
mod scan;
mod settling;
mod sync;

use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Map;
use url::Url;
use waybill_engine::{
    Access, Attachment, Batch, Checked, Content, Fault, Fetch, ItemRef, Payload, Presence, Source,
    SourceProfile,
};

use self::cursor::Cursor;
use self::inventory::Inventory;
use self::locate::{Located, locate};
use self::record::Record;
use self::scan::{Found, Scan, Scanner};
use self::settling::Settling;
use super::disk;
use super::watch::{Target, Watch};
use crate::saved::read_cursor;
use crate::{Context, Interval, PathWorker, SettingError, Settings};

const SETTLE: Duration = Duration::from_secs(5);
/// A file that is being written raises an event for every block. So the wait before the next scan is this
/// many times what the last one took, within these bounds.
const WAIT_PER_SCAN: u32 = 20;
const SHORTEST_WAIT: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Files that arrive in a folder, such as scans or downloads.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Watched folder")]
pub struct FolderSettings {
    /// The folder to watch. Hidden files and unfinished downloads are left out.
    #[schemars(title = "Folder", extend("x-path" = "folder"))]
    path: String,
    /// Only files that match, in any letter case, such as *.pdf or *.{jpg,png}.
    #[schemars(title = "File pattern")]
    glob: Option<String>,
    /// Also watch the folders inside it.
    #[serde(default)]
    #[schemars(title = "Include subfolders")]
    recursive: bool,
    /// How long a file must be unchanged before it counts as complete. 5s unless set.
    #[schemars(title = "Settle time", extend("x-advanced" = true))]
    settle: Option<Interval>,
}

impl Settings for FolderSettings {
    type Connector = dyn Source;
    const TYPE: &'static str = "folder";

    fn build(self, context: &Context) -> Result<Arc<dyn Source>, SettingError> {
        let path = disk::configured(&self.path, context)?;
        let scanner = Scanner::new(path.clone(), self.recursive, self.glob.as_deref())?;
        let watched = scanner.clone();
        let filter = Arc::new(move |path: &_, change| watched.is_affected_by(path, change));
        Ok(Arc::new(Folder {
            scanner,
            worker: PathWorker::new(&path),
            watch: Watch::new(Target::Folder { path, recursive: self.recursive, filter }),
            settle: self.settle.map_or(SETTLE, |settle| settle.0),
            settling: Mutex::default(),
            inventory: Mutex::default(),
            last_scan_took: Mutex::default(),
            was_mounted: AtomicBool::new(false),
        }))
    }
}

struct Folder {
    scanner: Scanner,
    worker: PathWorker,
    watch: Watch,
    settle: Duration,
    settling: Mutex<Settling>,
    /// With the cursor that it belongs to. It is read from the store when that is not the one committed.
    inventory: Mutex<Option<(String, Inventory)>>,
    last_scan_took: Mutex<Duration>,
    was_mounted: AtomicBool,
}

#[async_trait]
impl Access for Folder {
    async fn check(&self) -> Result<Checked, Fault> {
        let files = self.look(Scanner::scan).await?.files.len();
        let proves = format!("{} can be read. Matching files now: {files}.", self.scanner.root.display());
        Ok(Checked::new(proves, "That its files can be opened or moved."))
    }
}

#[async_trait]
impl Source for Folder {
    fn profile(&self) -> SourceProfile {
        SourceProfile {
            rereadable: true,
            fields: Some(&["path", "relative_path", "size"]),
            reads: Some(self.scanner.root.clone()),
            ..SourceProfile::new(self.scanner.place(), Duration::from_secs(60))
        }
    }

    fn follows_moves(&self) -> bool {
        true
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        self.watch.reset();
        let last = read_cursor::<Cursor>(fetch.cursor)?;
        let was_mounted =
            last.as_ref().is_some_and(|last| last.mounted && !last.has_other_path(&self.scanner));
        self.was_mounted.store(was_mounted, Ordering::Relaxed);
        sync::sync(self, fetch, last).await
    }

    async fn changed(&self, _cursor: Option<&str>) {
        self.watch.changed().await;
        let wait = *self.last_scan_took.lock() * WAIT_PER_SCAN;
        tokio::time::sleep(wait.clamp(SHORTEST_WAIT, LONGEST_WAIT)).await;
    }

    async fn presence(&self, items: &[ItemRef]) -> Result<Vec<Presence>, Fault> {
        let presence = |located| match located {
            Ok(Located::Same(_) | Located::Edited(_)) => Presence::Present,
            Ok(Located::Gone) => Presence::Gone,
            Err(_) => Presence::CannotTell,
        };
        Ok(self.locate(items).await?.into_iter().map(presence).collect())
    }

    async fn load(&self, item: &ItemRef) -> Result<Option<Content>, Fault> {
        Ok(match self.locate_one(item).await? {
            Located::Same(file) | Located::Edited(file) => Some(self.content(&file)),
            Located::Gone => None,
        })
    }

    async fn payload(&self, item: &ItemRef) -> Result<Payload, Fault> {
        Ok(match self.locate_one(item).await? {
            Located::Same(file) => Payload::File(self.scanner.root.join(file.path)),
            // What the file holds now belongs to the later item.
            Located::Edited(_) | Located::Gone => Payload::Gone,
        })
    }
}

impl Folder {
    async fn look(&self, read: fn(&Scanner) -> Result<Scan, Fault>) -> Result<Scan, Fault> {
        let (scanner, began) = (self.scanner.clone(), Instant::now());
        let scan = self.worker.run(move || read(&scanner)).await??;
        if !scan.files.is_empty() {
            *self.last_scan_took.lock() = began.elapsed();
        }
        if self.was_mounted.load(Ordering::Relaxed) && !scan.is_mount_point && scan.is_empty {
            return Err(Fault::setup(
                format!("The drive at {} is not mounted", self.scanner.root.display()),
                "Connect and mount it. If it is a plain folder from now on, put any file into it.",
            ));
        }
        Ok(scan)
    }

    async fn locate(&self, items: &[ItemRef]) -> Result<Vec<Result<Located, Fault>>, Fault> {
        self.look(Scanner::probe).await?;
        let (scanner, records): (_, Vec<_>) =
            (self.scanner.clone(), items.iter().cloned().map(Record::read).collect());
        self.worker.run(move || locate(&scanner, &records)).await
    }

    async fn locate_one(&self, item: &ItemRef) -> Result<Located, Fault> {
        self.locate(slice::from_ref(item)).await?.pop().unwrap_or(Ok(Located::Gone))
    }

    fn content(&self, file: &Found) -> Content {
        let (path, name) = (self.scanner.root.join(&file.path), disk::name_of(&file.path));
        let media_type = mime_guess::from_path(&path).first().map(|guess| guess.to_string());
        Content {
            title: Some(name.clone()),
            url: Url::from_file_path(&path).ok().map(String::from),
            time: file.stamp.modified,
            attachments: vec![Attachment { name, media_type, size: Some(file.stamp.size) }],
            fields: Map::from_iter([
                ("path".to_owned(), path.to_string_lossy().into()),
                ("relative_path".to_owned(), file.path.to_string_lossy().into()),
                ("size".to_owned(), file.stamp.size.into()),
            ]),
            ..Content::default()
        }
    }
}
