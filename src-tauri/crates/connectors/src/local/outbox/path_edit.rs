//! Where to go on when the source's `path` was edited.

use std::io;
use std::path::{Path, PathBuf};

use super::cursor::Cursor;
use super::file::Opened;
use super::position::Position;
use super::rotation::{Upheaval, is_restored};

/// How many files before the former one are known again when `path` returns to them.
const REMEMBERED_FILES: usize = 16;

/// The path that the source had before.
pub struct OldPath {
    pub path: PathBuf,
    /// `None` when no file can be opened there.
    pub opened: Option<Opened>,
}

impl Cursor {
    /// Points the cursor into the file at the new path, and at the unread rest of the one at the old path.
    pub fn follow_edit(
        &mut self,
        old_path: &OldPath,
        path: &Path,
        opened: Option<&Opened>,
    ) -> io::Result<Option<Upheaval>> {
        let Some(old) = self.live.clone() else {
            self.live = opened.map(|opened| self.enter(opened, self.former.clone())).transpose()?;
            return Ok(None);
        };
        if opened.is_some_and(|opened| opened.identity() == old.file) {
            return self.realign(path, opened);
        }
        let left = match &old_path.opened {
            Some(left) if old.all_matches(&left.file)? => Some(left),
            _ => None,
        };
        let has_unread = left.is_some_and(|left| left.metadata.len() > old.offset);
        self.live = match opened {
            Some(opened) if !holds(opened, &old)? => Some(self.enter(opened, Some(old.clone()))?),
            // The copy may lack the original's last lines, so both are read, and each line is taken once.
            Some(copy) if has_unread => Some(old.start_over(copy.identity(), copy.metadata.len())),
            Some(copy) => {
                self.live = Some(Position { file: copy.identity(), ..old });
                return Ok(None);
            }
            None => None,
        };
        self.former_name = left.map(|_| old_path.path.to_string_lossy().into_owned());
        self.left.extend(self.former.replace(old));
        self.left.drain(..self.left.len().saturating_sub(REMEMBERED_FILES));
        Ok(Some(Upheaval::PathEdited { from: old_path.path.clone(), was_finished: left.is_some() }))
    }

    /// Whether this cursor was last in the opened file, or in a file that it is surely a copy of.
    ///
    /// The former file counts too, since a rename that is seen before the edit looks like a rotation.
    pub fn was_reading(&self, opened: &Opened) -> io::Result<bool> {
        for position in self.live.iter().chain(&self.former) {
            let is_it = if position.file == opened.identity() {
                // Without a date of birth, a new file can have the identity of a deleted one.
                (position.offset > 0 || opened.metadata.created().is_ok())
                    && position.all_matches(&opened.file)?
            } else {
                position.offset > 0 && is_restored(position, opened)?
            };
            if is_it {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The position in a file that does not go on from the live one. It may be an earlier one again.
    fn enter(&mut self, opened: &Opened, last: Option<Position>) -> io::Result<Position> {
        if let Some(former) = self.former.clone()
            && holds(opened, &former)?
        {
            (self.former, self.former_name) = (None, None);
            return Ok(Position { file: opened.identity(), ..former });
        }
        for index in (0..self.left.len()).rev() {
            if self.left[index].file == opened.identity() && holds(opened, &self.left[index])? {
                return Ok(self.left.remove(index));
            }
        }
        Ok(match last {
            Some(last) => last.start_possible_copy(opened.identity(), opened.metadata.len()),
            None => Position::start(opened.identity(), None),
        })
    }
}

/// Whether the file begins with all that was read up to this position.
fn holds(opened: &Opened, position: &Position) -> io::Result<bool> {
    Ok((position.offset > 0 || opened.identity() == position.file) && position.all_matches(&opened.file)?)
}
