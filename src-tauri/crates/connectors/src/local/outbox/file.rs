//! The outbox on disk. Every call here may block.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use waybill_engine::Fault;

use super::cursor::Cursor;
use super::position::Position;
use super::reader::{Reader, Reading, Tail};
use crate::local::disk::{self, Stamp};

/// Between checks of the whole file, only the bytes just before the position are compared.
const FULL_CHECK_EVERY: Duration = Duration::from_secs(30);

pub struct Opened {
    pub file: File,
    pub metadata: Metadata,
}

impl Opened {
    /// `None` when the file is missing from a folder that exists.
    pub fn at(path: &Path) -> Result<Option<Self>, Fault> {
        let unreadable = |error| disk::fault(path, &error);
        match disk::look(path).map_err(unreadable)? {
            None => {
                let folder = disk::folder_of(path);
                folder.metadata().map(|_| None).map_err(|error| disk::fault(folder, &error))
            }
            // Opening a pipe would block until somebody writes to it.
            Some(found) if !found.is_file() => Err(Fault::setup(
                format!("{} is not a regular file", path.display()),
                "Set the source's path to a file, such as outbox.jsonl.",
            )),
            Some(_) => {
                let file = File::open(path).map_err(unreadable)?;
                Ok(Some(Self { metadata: file.metadata().map_err(unreadable)?, file }))
            }
        }
    }

    pub fn identity(&self) -> String {
        disk::identity_of_open(&self.file, &self.metadata)
    }
}

pub struct OutboxFile {
    pub path: PathBuf,
    /// The last check of the whole file.
    checked: Mutex<Option<(Instant, Stamp)>>,
}

impl OutboxFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, checked: Mutex::new(None) }
    }

    /// Whether nothing but appending has happened since the position was saved.
    pub fn continues(&self, position: Option<&Position>, opened: Option<&Opened>) -> io::Result<bool> {
        let (Some(position), Some(opened)) = (position, opened) else {
            return Ok(position.is_none() && opened.is_none());
        };
        if position.file != opened.identity() || !position.edge_matches(&opened.file)? {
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

    /// One batch of lines: the rest of the former file, and then those of this one.
    pub fn read(&self, mut cursor: Cursor, opened: Option<&Opened>) -> io::Result<(Cursor, Reading)> {
        let mut reader = Reader::new(&self.path);
        if let Some((file, position)) = cursor.unread_former(&self.path)? {
            reader.read(&file, position, Tail::Take)?;
        }
        if !reader.is_full() {
            cursor.leave_old_path();
        }
        if let (Some(opened), Some(position)) = (opened, &mut cursor.live) {
            reader.read(&opened.file, position, Tail::Wait)?;
        }
        Ok((cursor, reader.finish()))
    }
}
