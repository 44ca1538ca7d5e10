//! Where to go on when more than appending has happened to the file.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use waybill_engine::Remark;

use super::cursor::Cursor;
use super::file::Opened;
use super::keys::LINES_THAT_SHOW_A_COPY;
use super::path_edit::OldPath;
use super::position::Position;
use crate::local::disk;

/// Editors leave the version before a save under such a name.
const BACKUP_ENDINGS: [&str; 4] = ["~", ".bak", ".orig", ".tmp"];
/// FAT rounds a file's date to this.
const COARSEST_DATE: Duration = Duration::from_secs(2);

pub enum Upheaval {
    Rotated { to: String, unread: Vec<String> },
    Rewritten,
    Replaced,
    Removed,
    PathEdited { from: PathBuf, was_finished: bool },
}

struct Neighbour {
    name: String,
    identity: String,
    metadata: Metadata,
}

impl Cursor {
    /// Points the cursor into the file that is now at `path`.
    pub fn realign(&mut self, path: &Path, opened: Option<&Opened>) -> io::Result<Option<Upheaval>> {
        let Some(old) = self.live.take() else {
            self.live = opened.map(|opened| self.appeared(opened)).transpose()?;
            return Ok(None);
        };
        let identity = opened.map(Opened::identity);
        let same_file = identity.as_ref() == Some(&old.file);
        let intact = opened.map_or(Ok(false), |opened| old.all_matches(&opened.file))?;
        let neighbours = neighbours(path)?;
        // In a home that was moved, a file rotated long ago may begin with the same lines.
        let is_current =
            |found: &&Neighbour| !intact || found.identity == old.file || !self.has_former_in_place(path);
        let found = if same_file && intact { None } else { find(path, &old, &neighbours).filter(is_current) };
        // A cursor of the first release does not say at which path it was read.
        if let Some(original) = found.filter(|found| !is_named_after(found, path))
            && intact
            && self.path_key.is_none()
        {
            let old_path = path.with_file_name(&original.name);
            let old_path = OldPath { opened: Opened::at(&old_path).ok().flatten(), path: old_path };
            self.live = Some(old);
            return self.follow_edit(&old_path, path, opened);
        }
        let rotated = found.filter(|found| !BACKUP_ENDINGS.iter().any(|ending| found.name.ends_with(ending)));

        if let (Some(file), true, None) = (&identity, intact, rotated) {
            self.live = Some(Position { file: file.clone(), ..old.clone() });
            return Ok(None);
        }
        self.live = identity.zip(opened).map(|(file, opened)| match rotated {
            Some(_) => Position::start(file, Some(&old)),
            None => old.start_over(file, opened.metadata.len()),
        });
        self.former_name = found.map(|found| found.name.clone());
        self.former = Some(match found {
            Some(found) => Position { file: found.identity.clone(), ..old },
            None => old,
        });
        Ok(Some(match (found, opened) {
            (Some(found), _) if rotated.is_some() || opened.is_none() => {
                Upheaval::Rotated { to: found.name.clone(), unread: rotated_after(found, path, &neighbours) }
            }
            (None, None) => Upheaval::Removed,
            (None, Some(_)) if !same_file => Upheaval::Replaced,
            _ => Upheaval::Rewritten,
        }))
    }

    /// A file has come where there was none. It may be the former one, put back or restored.
    fn appeared(&mut self, opened: &Opened) -> io::Result<Position> {
        let identity = opened.identity();
        match self.former.clone() {
            Some(former) if former.file == identity && former.all_matches(&opened.file)? => {
                (self.former, self.former_name) = (None, None);
                Ok(former)
            }
            Some(removed) if self.former_name.is_none() && is_restored(&removed, opened)? => {
                Ok(removed.start_possible_copy(identity, opened.metadata.len()))
            }
            former => Ok(Position::start(identity, former.as_ref())),
        }
    }

    /// Whether the file of the last rotation still has its name, which another rotation would have taken.
    fn has_former_in_place(&self, path: &Path) -> bool {
        let (Some(name), Some(former)) = (&self.former_name, &self.former) else { return false };
        let is_same = |file: File| Ok(file.metadata()?.len() == former.offset && former.all_matches(&file)?);
        File::open(path.with_file_name(name)).and_then(is_same).unwrap_or(false)
    }
}

impl Upheaval {
    /// `recognised` says that the new file repeats lines of the old one, as an edited file does.
    pub fn remarks(self, path: &Path, recognised: bool) -> Vec<Remark> {
        let name = disk::name_of(path);
        let lost = |how| {
            Remark::Gap(format!(
                "{name} was {how}, and the old file is not in its folder. Lines added to that file after \
                 Waybill last read it were missed."
            ))
        };
        match self {
            Self::Rotated { to, unread } => {
                let note = format!("{name} was rotated to {to}, which was read to its end.");
                let gap = |other| format!("{name} was rotated more than once, and {other} was not read.");
                unread.iter().map(gap).map(Remark::Gap).chain([Remark::Note(note)]).collect()
            }
            Self::PathEdited { from, was_finished: true } => {
                vec![Remark::Note(format!(
                    "The path was edited, and {} was read to its end.",
                    from.display()
                ))]
            }
            Self::PathEdited { from, was_finished: false } => vec![Remark::Gap(format!(
                "The path was edited, and the file at {} is gone or cannot be read. Lines added to it after \
                 Waybill last read it were missed.",
                from.display()
            ))],
            Self::Removed => vec![lost("removed or rotated")],
            Self::Replaced if !recognised => vec![lost("replaced or rotated")],
            Self::Replaced | Self::Rewritten => vec![Remark::Note(format!(
                "{name} was truncated or rewritten. It was read again from the start, and only new lines count."
            ))],
        }
    }
}

/// A script may write the same few lines again, so those show a restore only in a copy that kept its date.
pub(super) fn is_restored(removed: &Position, opened: &Opened) -> io::Result<bool> {
    let times = opened.metadata.modified().ok().zip(opened.metadata.created().ok());
    let kept_its_date = times.is_some_and(|(modified, created)| modified + COARSEST_DATE < created);
    Ok((kept_its_date || removed.line >= LINES_THAT_SHOW_A_COPY as u64)
        && removed.all_matches(&opened.file)?)
}

/// The other files of the folder. One that vanishes meanwhile is left out.
fn neighbours(path: &Path) -> io::Result<Vec<Neighbour>> {
    let own = disk::name_of(path);
    Ok(disk::folder_of(path)
        .read_dir()?
        .flatten()
        .filter_map(|entry| {
            let path = entry.path();
            // Not the entry's own, which on Windows has an old size while a writer keeps the file open.
            let metadata = path.symlink_metadata().ok()?;
            Some(Neighbour {
                name: disk::name_of(&path),
                identity: disk::identity(&path, &metadata),
                metadata,
            })
        })
        .filter(|neighbour| neighbour.metadata.is_file() && neighbour.name != own)
        .collect())
}

/// The old file under another name, or else the newest copy of it, as logrotate's `copytruncate` leaves.
fn find<'a>(path: &Path, old: &Position, neighbours: &'a [Neighbour]) -> Option<&'a Neighbour> {
    let holds_what_was_read = |neighbour: &&Neighbour| {
        File::open(path.with_file_name(&neighbour.name))
            .and_then(|file| old.all_matches(&file))
            .unwrap_or(false)
    };
    let mut renamed = neighbours.iter().filter(|neighbour| neighbour.identity == old.file);
    let copies = neighbours.iter().filter(|neighbour| old.offset > 0 && is_numbered(neighbour, path));
    renamed
        .find(holds_what_was_read)
        .or_else(|| copies.filter(holds_what_was_read).max_by_key(|copy| disk::modified(&copy.metadata)))
}

/// Files that were the outbox for a while, wholly between two reads.
fn rotated_after(found: &Neighbour, path: &Path, neighbours: &[Neighbour]) -> Vec<String> {
    neighbours
        .iter()
        .filter(|other| is_numbered(other, path) && other.metadata.len() > 0)
        .filter(|other| disk::modified(&other.metadata) > disk::modified(&found.metadata))
        .map(|other| other.name.clone())
        .collect()
}

/// Named like `outbox.jsonl.1`, `outbox.old` or `outbox-monday.jsonl`.
fn is_named_after(neighbour: &Neighbour, path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    neighbour.name.strip_prefix(&*stem).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// Named like `outbox.jsonl.1` or `outbox.jsonl-20260131`.
fn is_numbered(neighbour: &Neighbour, path: &Path) -> bool {
    let suffix = neighbour.name.strip_prefix(&disk::name_of(path));
    suffix.is_some_and(|suffix| suffix.ends_with(|c: char| c.is_ascii_digit()))
}
