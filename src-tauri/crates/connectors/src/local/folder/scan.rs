//! The files that a folder holds now.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use walkdir::WalkDir;
use waybill_engine::{Fault, Warning};

use super::ignored::{COMPANIONS, is_ignored};
use crate::SettingError;
use crate::local::disk::{self, Stamp};
use crate::local::watch::Change;
use crate::pattern::Pattern;

#[derive(Clone)]
pub struct Scanner {
    pub root: PathBuf,
    pub recursive: bool,
    glob: Option<Pattern>,
}

#[derive(Default)]
pub struct Scan {
    pub files: Vec<Found>,
    pub warnings: Vec<Warning>,
    /// What could not be read, from the root. Files there have not left.
    pub unread: Vec<PathBuf>,
    pub folder_id: String,
    pub folder_made: Option<Timestamp>,
    pub is_mount_point: bool,
    pub is_empty: bool,
}

#[derive(Clone)]
pub struct Found {
    /// From the root.
    pub path: PathBuf,
    /// Stays the same when the file is renamed.
    pub id: String,
    pub stamp: Stamp,
    /// When the file was last written or moved.
    pub touched: Option<Timestamp>,
    /// Its permissions, owner and number of links, a change of which touches it too.
    pub access: String,
}

impl Scanner {
    pub fn new(root: PathBuf, recursive: bool, glob: Option<&str>) -> Result<Self, SettingError> {
        Ok(Self { root, recursive, glob: glob.map(Pattern::new).transpose()? })
    }

    pub fn place(&self) -> String {
        self.root.join(self.glob.as_ref().map_or("", |glob| &glob.written)).display().to_string()
    }

    /// Whether a file at this path from the root would be listed.
    pub fn shows(&self, relative: &Path) -> bool {
        (self.recursive || relative.iter().count() == 1)
            && self.glob.as_ref().is_none_or(|glob| glob.matches(relative))
    }

    /// Whether a change at this path from the root can alter the listing.
    pub fn is_affected_by(&self, relative: &Path, change: Change) -> bool {
        let is_companion =
            relative.extension().is_some_and(|ending| COMPANIONS.iter().any(|it| *it == ending));
        match change {
            Change::Name if is_companion => self.is_affected_by(&relative.with_extension(""), change),
            _ if relative.ancestors().any(is_ignored) => false,
            Change::Name => self.shows(relative) || (self.recursive && !self.root.join(relative).is_file()),
            Change::Content => self.shows(relative),
        }
    }

    /// Proves that the folder is there, and says what kind it is.
    pub fn probe(&self) -> Result<Scan, Fault> {
        if self.root.is_file() {
            let cause = format!("{} is a file, not a folder", self.root.display());
            return Err(Fault::setup(cause, "Set the source's path to a folder."));
        }
        let fault = |error| disk::fault(&self.root, &error);
        let mut entries = self.root.read_dir().map_err(fault)?;
        let folder = self.root.metadata().map_err(fault)?;
        Ok(Scan {
            folder_id: disk::identity(&self.root, &folder),
            folder_made: folder.created().ok().and_then(|time| time.try_into().ok()),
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
                Ok(entry) if !self.shows(self.relative(entry.path())) => continue,
                Ok(entry) => (entry.path().to_owned(), self.inspect(entry.path())),
                Err(error) => (error.path().unwrap_or(&self.root).to_owned(), Err(error.into())),
            };
            match found {
                Ok(found) => scan.files.extend(found),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    let consequence = "files there are not noticed".into();
                    scan.warnings.push(Warning { fault: disk::fault(&path, &error), consequence });
                    scan.unread.push(self.relative(&path).to_owned());
                }
            }
        }
        // The first few say enough.
        scan.warnings.truncate(3);
        Ok(scan)
    }

    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// `None` unless a complete file is there.
    pub fn inspect(&self, path: &Path) -> io::Result<Option<Found>> {
        let downloading = || COMPANIONS.iter().any(|ending| path.with_added_extension(ending).exists());
        let file = disk::look(path)?.filter(|file| file.is_file() && !downloading());
        Ok(file.map(|file| Found {
            path: self.relative(path).to_owned(),
            id: disk::identity(path, &file),
            stamp: Stamp::of(&file),
            touched: touched(&file),
            access: access(&file),
        }))
    }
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
fn access(file: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;
    format!("{:o} {} {} {}", file.mode(), file.uid(), file.gid(), file.nlink())
}

#[cfg(not(unix))]
fn access(_: &Metadata) -> String {
    String::new()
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
