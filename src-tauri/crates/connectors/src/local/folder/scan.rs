//! The files that a folder holds now.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use jiff::Timestamp;
use walkdir::WalkDir;
use waybill_engine::{Fault, Warning};

use crate::SettingError;
use crate::local::disk::{self, Stamp};

/// Downloads in progress, and what editors and file managers keep beside real files.
const UNFINISHED: [&str; 11] = [
    ".crdownload",
    ".download",
    ".opdownload",
    ".part",
    ".partial",
    ".filepart",
    ".aria2",
    ".tmp",
    "~",
    "thumbs.db",
    "desktop.ini",
];
/// Firefox and aria2 create the final name at once, with a file of this ending beside it until the end.
const COMPANIONS: [&str; 2] = ["part", "aria2"];

#[derive(Clone)]
pub struct Scanner {
    pub root: PathBuf,
    pub recursive: bool,
    glob: Option<GlobMatcher>,
}

#[derive(Default)]
pub struct Scan {
    pub files: Vec<Found>,
    pub warnings: Vec<Warning>,
    pub is_mount_point: bool,
    pub is_empty: bool,
}

pub struct Found {
    /// From the root.
    pub path: PathBuf,
    pub stamp: Stamp,
    /// When the file was last written or moved.
    pub touched: Option<Timestamp>,
}

impl Scanner {
    pub fn new(root: PathBuf, recursive: bool, glob: Option<&str>) -> Result<Self, SettingError> {
        // A pattern without a folder matches names at any depth.
        let glob = glob.map(|glob| if glob.contains('/') { glob.to_owned() } else { format!("**/{glob}") });
        let glob =
            glob.map(|glob| GlobBuilder::new(&glob).case_insensitive(true).literal_separator(true).build());
        let glob = glob.transpose().map_err(|error| SettingError::new("glob", error.kind().to_string()))?;
        Ok(Self { root, recursive, glob: glob.map(|glob| glob.compile_matcher()) })
    }

    /// Proves that the folder is there, and says what kind it is.
    pub fn probe(&self) -> Result<Scan, Fault> {
        if self.root.is_file() {
            let cause = format!("{} is a file, not a folder", self.root.display());
            return Err(Fault::setup(cause, "Set the source's path to a folder."));
        }
        let mut entries = self.root.read_dir().map_err(|error| disk::fault(&self.root, &error))?;
        Ok(Scan {
            is_empty: entries.next().is_none(),
            is_mount_point: is_mount_point(&self.root),
            ..Scan::default()
        })
    }

    pub fn scan(&self) -> Result<Scan, Fault> {
        let mut scan = self.probe()?;
        let walk =
            WalkDir::new(&self.root).min_depth(1).max_depth(if self.recursive { usize::MAX } else { 1 });
        for entry in walk.into_iter().filter_entry(|entry| !is_ignored(entry.path())) {
            let (path, found) = match entry {
                Ok(entry) => (entry.path().to_owned(), self.find(entry.path())),
                Err(error) => (error.path().unwrap_or(&self.root).to_owned(), Err(error.into())),
            };
            match found {
                Ok(found) => scan.files.extend(found),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => scan.warnings.push(Warning {
                    fault: disk::fault(&path, &error),
                    consequence: "files there are not noticed".into(),
                }),
            }
        }
        // The first few say enough.
        scan.warnings.truncate(3);
        Ok(scan)
    }

    pub fn find(&self, path: &Path) -> io::Result<Option<Found>> {
        let relative = path.strip_prefix(&self.root).unwrap_or(path);
        if self.glob.as_ref().is_some_and(|glob| !glob.is_match(relative)) {
            return Ok(None);
        }
        let downloading = || COMPANIONS.iter().any(|ending| path.with_added_extension(ending).exists());
        let file = disk::look(path)?.filter(|file| file.is_file() && !downloading());
        Ok(file.map(|file| Found {
            path: relative.to_owned(),
            stamp: Stamp::of(&file),
            touched: touched(&file),
        }))
    }
}

fn is_ignored(path: &Path) -> bool {
    let name = disk::name_of(path).to_lowercase();
    name.starts_with('.') || name.starts_with("~$") || UNFINISHED.iter().any(|ending| name.ends_with(ending))
}

/// Unlike the modification time, the change time cannot be carried over by a program that is copying.
#[cfg(unix)]
fn touched(file: &Metadata) -> Option<Timestamp> {
    use std::os::unix::fs::MetadataExt;
    Timestamp::new(file.ctime(), file.ctime_nsec().try_into().ok()?).ok()
}

#[cfg(not(unix))]
fn touched(file: &Metadata) -> Option<Timestamp> {
    disk::modified(file).max(file.created().ok().and_then(|time| time.try_into().ok()))
}

#[cfg(unix)]
fn is_mount_point(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    matches!((folder.metadata(), folder.join("..").metadata()), (Ok(own), Ok(parent)) if own.dev() != parent.dev())
}

/// On Windows a drive that is gone takes its path with it.
#[cfg(not(unix))]
fn is_mount_point(_: &Path) -> bool {
    false
}
