//! An item for each version of each file in a folder, once the file has stopped changing.

mod scan;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Map;
use url::Url;
use waybill_engine::{
    Access, Attachment, Batch, Checked, Content, Fault, Fetch, ItemRef, Offer, Payload, Presence, Source,
    SourceProfile, Standing,
};

use self::scan::{Found, Scan, Scanner};
use super::disk::{self, Stamp};
use super::watch::{Target, Watch};
use crate::saved::{digest, read_cursor, write_cursor};
use crate::{Context, Interval, SettingError, Settings};

const SETTLE: Duration = Duration::from_secs(5);
/// Each batch costs a scan, and a file's item is small.
const BATCH_FILES: usize = 5000;
/// A file that is being written raises an event for every block.
const BETWEEN_SCANS: Duration = Duration::from_millis(200);

/// Files that arrive in a folder, such as scans or downloads.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Watched folder")]
pub struct FolderSettings {
    /// The folder to watch. Hidden files and unfinished downloads are left out.
    #[schemars(title = "Folder")]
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
        Ok(Arc::new(Folder {
            scanner: Scanner::new(path.clone(), self.recursive, self.glob.as_deref())?,
            place: format!("{}", path.join(self.glob.unwrap_or_default()).display()),
            watch: Watch::new(Target::Folder { path, recursive: self.recursive }),
            settle: self.settle.map_or(SETTLE, |settle| settle.0),
            settling: Mutex::default(),
            was_mounted: AtomicBool::new(false),
        }))
    }
}

struct Folder {
    scanner: Scanner,
    place: String,
    watch: Watch,
    settle: Duration,
    /// Since when each new file has looked as it does. `None` before the first scan.
    settling: Mutex<Option<HashMap<PathBuf, (Stamp, Timestamp)>>>,
    was_mounted: AtomicBool,
}

#[derive(Serialize, Deserialize)]
struct Cursor {
    /// The folder and the pattern. What a change of them brings into view is not new.
    place: String,
    recursive: bool,
    /// While the first sync lasts, when it began.
    first_sync: Option<Timestamp>,
    mounted: bool,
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
            ..SourceProfile::new(&self.place, Duration::from_secs(60))
        }
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        self.watch.reset();
        let (place, recursive) = (self.place.clone(), self.scanner.recursive);
        let mut cursor = read_cursor::<Cursor>(fetch.cursor)?
            .filter(|last| last.place == place && last.recursive == recursive)
            .unwrap_or(Cursor { place, recursive, first_sync: Some(fetch.now), mounted: false });
        self.was_mounted.store(cursor.mounted, Ordering::Relaxed);
        let scan = self.look(Scanner::scan).await?;
        cursor.mounted = scan.is_mount_point;

        let mut batch = Batch { warnings: scan.warnings, ..Batch::default() };
        let mut ready = Vec::new();
        let (earlier, mut settling) = (self.settling.lock().clone(), HashMap::new());
        for file in scan.files {
            if fetch.known.contains(&key(&file))? {
                continue;
            }
            let since = match earlier.as_ref().map(|earlier| earlier.get(&file.path)) {
                Some(Some((stamp, since))) if *stamp == file.stamp => *since.min(&fetch.now),
                Some(_) => fetch.now,
                // A network drive's clock may be far off, so it counts only for the time nobody watched.
                None => file.touched.map_or(fetch.now, |touched| touched.min(fetch.now)),
            };
            let past = cursor.first_sync.is_some_and(|began| since <= began);
            let settled = since.checked_add(self.settle).unwrap_or(Timestamp::MAX);
            settling.insert(file.path.clone(), (file.stamp.clone(), since));
            // A baseline need not wait: if the file goes on growing, that is a new version.
            if settled <= fetch.now || (past && !fetch.backfill) {
                ready.push((past, file));
            } else {
                batch.next_check = Some(batch.next_check.map_or(settled, |other| other.min(settled)));
            }
        }
        *self.settling.lock() = Some(settling);
        ready.sort_by(|(_, a), (_, b)| (a.touched, &a.path).cmp(&(b.touched, &b.path)));
        batch.more = ready.len() > BATCH_FILES;
        batch.offers = ready.iter().take(BATCH_FILES).map(|(past, file)| self.offer(file, *past)).collect();
        cursor.first_sync = cursor.first_sync.filter(|_| batch.more);
        batch.cursor = write_cursor(&cursor)?;
        Ok(batch)
    }

    async fn changed(&self, _cursor: Option<&str>) {
        self.watch.changed().await;
        tokio::time::sleep(BETWEEN_SCANS).await;
    }

    async fn presence(&self, items: &[ItemRef]) -> Result<Vec<Presence>, Fault> {
        self.look(Scanner::probe).await?;
        let presence = |item| match self.path_of(item).try_exists() {
            Ok(true) => Presence::Present,
            Ok(false) => Presence::Gone,
            Err(_) => Presence::CannotTell,
        };
        Ok(items.iter().map(presence).collect())
    }

    async fn load(&self, item: &ItemRef) -> Result<Option<Content>, Fault> {
        self.look(Scanner::probe).await?;
        let path = self.path_of(item);
        let found = self.scanner.find(&path).map_err(|error| disk::fault(&path, &error))?;
        Ok(found.map(|file| self.offer(&file, false).content))
    }

    async fn payload(&self, item: &ItemRef) -> Result<Payload, Fault> {
        self.look(Scanner::probe).await?;
        Ok(Payload::File(self.path_of(item)))
    }
}

impl Folder {
    /// Reads on a thread of its own, since a network drive can hang.
    async fn look(&self, read: fn(&Scanner) -> Result<Scan, Fault>) -> Result<Scan, Fault> {
        let scanner = self.scanner.clone();
        let scan = disk::off_thread(move || read(&scanner)).await?;
        if self.was_mounted.load(Ordering::Relaxed) && !scan.is_mount_point && scan.is_empty {
            return Err(Fault::setup(
                format!("The drive at {} is not mounted", self.scanner.root.display()),
                "Connect and mount it. If it is a plain folder from now on, put any file into it.",
            ));
        }
        Ok(scan)
    }

    fn path_of(&self, item: &ItemRef) -> PathBuf {
        self.scanner.root.join(item.locator.as_deref().unwrap_or(&item.key))
    }

    fn offer(&self, file: &Found, past: bool) -> Offer {
        let (path, name) = (self.scanner.root.join(&file.path), disk::name_of(&file.path));
        let relative = file.path.to_string_lossy().into_owned();
        let media_type = mime_guess::from_path(&path).first().map(|guess| guess.to_string());
        let content = Content {
            title: Some(name.clone()),
            url: Url::from_file_path(&path).ok().map(String::from),
            time: file.stamp.modified,
            attachments: vec![Attachment { name, media_type, size: Some(file.stamp.size) }],
            fields: Map::from_iter([
                ("path".to_owned(), path.to_string_lossy().into()),
                ("relative_path".to_owned(), relative.as_str().into()),
                ("size".to_owned(), file.stamp.size.into()),
            ]),
            ..Content::default()
        };
        let standing = match file.path.to_str() {
            _ if past => Standing::Past,
            Some(_) => Standing::New,
            None => {
                Standing::Unreadable(format!("The name of {relative} is not UTF-8 text; rename the file"))
            }
        };
        Offer { locator: Some(relative), standing, ..Offer::new(key(file), content) }
    }
}

fn key(file: &Found) -> String {
    let version = format!("{} {}", file.stamp.size, file.stamp.modified.unwrap_or_default());
    digest(&[file.path.as_os_str().as_encoded_bytes(), version.as_bytes()])
}
