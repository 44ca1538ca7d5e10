//! File notifications as a hint to fetch.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::{Mutex, Notify};

use super::disk::{self, Stamp};

/// How often to look while the system refuses a watch.
const UNWATCHED: Duration = Duration::from_secs(2);
/// How often to compare sizes and dates where a write may come with no notification.
const COMPARE_EVERY: Duration = Duration::from_secs(1);

/// Says whether a change at this path from the folder is worth a fetch.
pub type Filter = Arc<dyn Fn(&Path, Change) -> bool + Send + Sync>;

#[derive(Clone, Copy)]
pub enum Change {
    /// A file or folder was made, renamed or removed.
    Name,
    Content,
}

#[derive(Clone)]
pub enum Target {
    /// Watched by itself while it exists, so that writes to its neighbours wake nothing.
    File(PathBuf),
    Folder {
        path: PathBuf,
        recursive: bool,
        filter: Filter,
    },
    /// An SQLite file, with a WAL that comes and goes.
    Database(PathBuf),
}

impl Target {
    fn root(&self) -> (&Path, RecursiveMode) {
        match self {
            Self::File(path) if path.exists() => (path, RecursiveMode::NonRecursive),
            Self::File(path) | Self::Database(path) => (disk::folder_of(path), RecursiveMode::NonRecursive),
            Self::Folder { path, recursive: true, .. } => (path, RecursiveMode::Recursive),
            Self::Folder { path, recursive: false, .. } => (path, RecursiveMode::NonRecursive),
        }
    }

    /// The files that their writer may never close, as Messages does with its database.
    fn kept_open(&self) -> Vec<PathBuf> {
        match self {
            Self::File(path) => vec![path.clone()],
            Self::Database(path) => vec![path.clone(), path.with_file_name(disk::name_of(path) + "-wal")],
            Self::Folder { .. } => Vec::new(),
        }
    }

    fn events(&self) -> EventKindMask {
        match self {
            // A reader sets the WAL's owner when it opens it, and would wake itself.
            Self::Database(_) => EventKindMask::CORE - EventKindMask::MODIFY_META,
            Self::File(_) | Self::Folder { .. } => EventKindMask::CORE,
        }
    }

    fn concerns(&self, changed: &Path, kind: EventKind) -> bool {
        match self {
            Self::File(path) => changed.file_name() == path.file_name(),
            Self::Database(path) => disk::name_of(changed).trim_end_matches("-wal") == disk::name_of(path),
            Self::Folder { path, filter, .. } => {
                let is_write =
                    matches!(kind, EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_)));
                let change = if is_write { Change::Content } else { Change::Name };
                // macOS reports paths with their links resolved, and those may not start with the folder's.
                changed == path
                    || changed.strip_prefix(path).ok().is_none_or(|relative| filter(relative, change))
            }
        }
    }

    /// Whether the watch may no longer be on the right file.
    fn is_unsettled_by(&self, event: &Event) -> bool {
        let is_write = matches!(event.kind, EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Any));
        match self {
            Self::File(_) => !is_write,
            Self::Folder { path, .. } => event.paths.contains(path),
            Self::Database(_) => false,
        }
    }
}

pub struct Watch {
    target: Target,
    signal: Arc<Signal>,
    /// Locked while it is renewed, so that a path that hangs takes one thread and no more.
    watcher: Arc<Mutex<Option<Watching>>>,
    /// How the files of [`Target::kept_open`] last looked. Locked in the same way.
    stamps: Arc<Mutex<Vec<Option<Stamp>>>>,
}

/// With the identity of what it watches.
type Watching = (RecommendedWatcher, String);

#[derive(Default)]
struct Signal {
    changed: Notify,
    stale: AtomicBool,
}

impl Watch {
    pub fn new(target: Target) -> Self {
        Self { target, signal: Arc::default(), watcher: Arc::default(), stamps: Arc::default() }
    }

    /// Forgets earlier events. A fetch calls it before it looks.
    pub fn reset(&self) {
        self.signal.changed.notified().now_or_never();
    }

    pub async fn changed(&self) {
        let unwatched = async {
            let (mut watcher, target, signal) =
                (self.watcher.clone().lock_owned().await, self.target.clone(), self.signal.clone());
            match tokio::task::spawn_blocking(move || renew(&mut watcher, target, signal)).await {
                Ok(Ok(())) => std::future::pending().await,
                failure => tracing::debug!(?failure, "polling instead of watching"),
            }
            tokio::time::sleep(UNWATCHED).await;
        };
        tokio::select! {
            biased;
            () = unwatched => {}
            () = self.signal.changed.notified() => {}
            // macOS reports a write only when the writer closes the file.
            () = self.compare_stamps(), if cfg!(target_os = "macos") => {}
        }
    }

    /// Raises the signal whenever a file's size or date differs. Never resolves.
    async fn compare_stamps(&self) {
        if matches!(self.target, Target::Folder { .. }) {
            return std::future::pending().await;
        }
        loop {
            let (mut last, files, signal) =
                (self.stamps.clone().lock_owned().await, self.target.kept_open(), self.signal.clone());
            tokio::task::spawn_blocking(move || {
                let stamps: Vec<_> =
                    files.iter().map(|file| file.metadata().ok().as_ref().map(Stamp::of)).collect();
                if stamps != *last {
                    *last = stamps;
                    signal.changed.notify_one();
                }
            });
            tokio::time::sleep(COMPARE_EVERY).await;
        }
    }
}

/// Starts watching, unless the present watch is still good.
fn renew(current: &mut Option<Watching>, target: Target, signal: Arc<Signal>) -> notify::Result<()> {
    let (root, mode) = target.root();
    let identity = disk::identity(root, &root.metadata()?);
    let stale = signal.stale.swap(false, Ordering::SeqCst);
    if !stale && current.as_ref().is_some_and(|(_, watched)| *watched == identity) {
        return Ok(());
    }
    *current = None;
    let config = Config::default().with_event_kinds(target.events()).with_follow_symlinks(false);
    let (watched, raised) = (target.clone(), signal.clone());
    let mut watcher = RecommendedWatcher::new(move |event| raised.raise(&watched, event), config)?;
    watcher.watch(root, mode)?;
    *current = Some((watcher, identity));
    // Whatever happened before the watch began went unseen.
    signal.changed.notify_one();
    Ok(())
}

impl Signal {
    fn raise(&self, target: &Target, event: notify::Result<Event>) {
        let stale = match event {
            Ok(event) if event.need_rescan() => false,
            Ok(event) if event.paths.iter().any(|path| target.concerns(path, event.kind)) => {
                target.is_unsettled_by(&event)
            }
            Ok(_) => return,
            Err(_) => true,
        };
        self.stale.fetch_or(stale, Ordering::SeqCst);
        self.changed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    async fn is_raised(watch: &Watch) -> bool {
        tokio::select! {
            () = watch.signal.changed.notified() => true,
            _ = tokio::time::timeout(COMPARE_EVERY * 5, watch.compare_stamps()) => false,
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_write_to_an_open_file_is_seen_without_notifications() {
        let folder = tempfile::tempdir().unwrap();
        for (target, written) in [
            (Target::Database(folder.path().join("chat.db")), "chat.db-wal"),
            (Target::File(folder.path().join("outbox.jsonl")), "outbox.jsonl"),
        ] {
            let mut file = std::fs::File::create(folder.path().join(written)).unwrap();
            let watch = Watch::new(target);
            assert!(is_raised(&watch).await, "what happened before the first look is unknown");
            assert!(!is_raised(&watch).await, "{written} is unchanged");
            file.write_all(b"more").unwrap();
            assert!(is_raised(&watch).await, "{written} has grown");
        }
    }
}
