//! Puts files into a folder: whole or not at all, never over another, and once however often it is asked.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use tempfile::TempPath;

use crate::actions::disk;
use crate::file_name;

pub struct FolderWriter {
    pub folder: PathBuf,
    /// Names the unfinished file, so that a repeat clears away what a crash left.
    pub job: String,
}

/// What becomes of a file once it is in the folder.
#[derive(Clone, Copy, PartialEq)]
pub enum Original {
    Goes,
    /// The folder only copies, or another job still needs it.
    Stays,
}

impl FolderWriter {
    pub fn save(&self, name: &str, mut content: impl Read) -> io::Result<PathBuf> {
        let staged = self.stage()?;
        let mut file = File::create_new(&staged)?;
        io::copy(&mut content, &mut file)?;
        file.sync_all()?;
        self.publish(staged, name.as_ref())
    }

    /// The original goes last, so a crash leaves two copies rather than none.
    pub fn take(&self, from: &Path, name: &OsStr, original: Original) -> io::Result<PathBuf> {
        let real = from.canonicalize()?;
        if self.folder.join(name).canonicalize().is_ok_and(|there| there == real) {
            return Ok(self.folder.join(name));
        }
        let staged = self.stage()?;
        // A link copies nothing, but works only within one file system, and would share later edits.
        if original == Original::Stays || fs::hard_link(&real, &staged).is_err() {
            copy(&real, &staged)?;
        }
        let path = self.publish(staged, name)?;
        if original == Original::Goes
            && let Err(error) = fs::remove_file(from)
            && error.kind() != ErrorKind::NotFound
        {
            return Err(io::Error::new(error.kind(), format!("{} stays: {error}", from.display())));
        }
        Ok(path)
    }

    /// The file of this size and date that has the name, or a numbered form of it.
    pub fn find(&self, name: &OsStr, size: u64, date: Timestamp) -> io::Result<Option<PathBuf>> {
        // FAT keeps dates to two seconds.
        let is_near = |other| {
            Timestamp::try_from(other)
                .is_ok_and(|it: Timestamp| (it.as_second() - date.as_second()).abs() <= 2)
        };
        for path in (1..).map(|number| self.folder.join(file_name::numbered(name, number))) {
            match path.metadata() {
                Ok(file) if file.len() == size && is_near(file.modified()?) => return Ok(Some(path)),
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::NotFound => break,
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    fn stage(&self) -> io::Result<TempPath> {
        disk::create_folder(&self.folder)?;
        let path = self.folder.join(format!(".{}.part", self.job));
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => TempPath::try_from_path(path),
        }
    }

    /// Takes the first name that is free, or that already holds the same bytes.
    fn publish(&self, mut staged: TempPath, name: &OsStr) -> io::Result<PathBuf> {
        let mut number = 1;
        let path = loop {
            let path = self.folder.join(file_name::numbered(name, number));
            match staged.persist_noclobber(&path) {
                Ok(()) => break path,
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => staged = taken.path,
                Err(failed) => return Err(failed.error),
            }
            // A file that cannot be read counts as another one.
            if same_bytes(&path, &staged).unwrap_or(false) {
                break path;
            }
            number += 1;
        };
        disk::sync_folder(&self.folder)?;
        Ok(path)
    }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let (mut from, mut to) = (File::open(from)?, File::create_new(to)?);
    io::copy(&mut from, &mut to)?;
    let metadata = from.metadata()?;
    // FAT and some network file systems keep neither, which must not stop the move.
    if let Err(error) = to.set_modified(metadata.modified()?).and(to.set_permissions(metadata.permissions()))
    {
        tracing::debug!(%error, "a moved file lost its date or its permissions");
    }
    to.sync_all()
}

fn same_bytes(existing: &Path, staged: &Path) -> io::Result<bool> {
    let metadata = existing.symlink_metadata()?;
    if !metadata.is_file() || metadata.len() != staged.metadata()?.len() {
        return Ok(false);
    }
    let (mut one, mut other) = (BufReader::new(File::open(existing)?), BufReader::new(File::open(staged)?));
    loop {
        let (left, right) = (one.fill_buf()?, other.fill_buf()?);
        let count = left.len().min(right.len());
        if count == 0 || left[..count] != right[..count] {
            return Ok(left.is_empty() && right.is_empty());
        }
        one.consume(count);
        other.consume(count);
    }
}
