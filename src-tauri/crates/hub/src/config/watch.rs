//! Notices when the configuration may have been saved.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

/// Applies only when the system gives no watch, as when the user's quota of them is spent.
const POLL: Duration = Duration::from_secs(1);
const MOST_LINKS: usize = 8;

pub struct Watch {
    path: PathBuf,
    /// `path`, and each file that its links lead through.
    files: Vec<PathBuf>,
    watcher: Option<RecommendedWatcher>,
    touched: Arc<Notify>,
}

impl Watch {
    pub fn new(path: PathBuf) -> Self {
        Self { path, files: Vec::new(), watcher: None, touched: Arc::default() }
    }

    /// Watches the file that the path now leads to. Call it before each reading, since a link may have
    /// been pointed elsewhere.
    pub async fn renewed(mut self) -> Self {
        let path = self.path.clone();
        let renewing = tokio::task::spawn_blocking(move || {
            self.renew();
            self
        });
        // After a panic, a new watch polls until the next call.
        renewing.await.unwrap_or_else(|_| Self::new(path))
    }

    fn renew(&mut self) {
        let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        let files: Vec<_> = std::iter::successors(Some(self.path.clone()), follow).take(MOST_LINKS).collect();
        if files != self.files || self.watcher.is_none() || !self.path.exists() {
            self.watcher = watch(&files, self.touched.clone()).ok();
            self.files = files;
        }
    }

    pub async fn touched(&self) {
        match self.watcher {
            Some(_) => self.touched.notified().await,
            None => tokio::time::sleep(POLL).await,
        }
    }
}

/// Watches folders, since editors replace the file.
fn watch(files: &[PathBuf], touched: Arc<Notify>) -> notify::Result<RecommendedWatcher> {
    // The stores and outboxes may share the folder. On Linux a save shows as a close, so the kernel need
    // not report each of their writes.
    let written =
        if cfg!(target_os = "linux") { EventKindMask::ACCESS_CLOSE } else { EventKindMask::MODIFY_DATA };
    let kinds = written
        | EventKindMask::CREATE
        | EventKindMask::REMOVE
        | EventKindMask::MODIFY_NAME
        | EventKindMask::MODIFY_META;
    // The folders' own names too, for when one is moved or removed.
    let paths = files.iter().flat_map(|file| file.ancestors().take(2));
    let names: Vec<OsString> = paths.filter_map(Path::file_name).map(Into::into).collect();
    let handler = move |event: notify::Result<Event>| {
        let ours = |path: &PathBuf| names.iter().any(|name| path.file_name() == Some(name));
        if event.map_or(true, |event| event.need_rescan() || event.paths.iter().any(ours)) {
            touched.notify_one();
        }
    };
    let mut watcher = RecommendedWatcher::new(handler, notify::Config::default().with_event_kinds(kinds))?;
    for folder in files.iter().filter_map(|file| file.parent()) {
        watcher.watch(folder, RecursiveMode::NonRecursive)?;
    }
    Ok(watcher)
}
