//! What is saved between two reads.

use std::fs::File;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::position::Position;
use crate::local::disk;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cursor {
    /// In the file at the configured path. `None` while there is none.
    pub live: Option<Position>,
    /// In the file that was there before, which a writer may still hold open.
    pub former: Option<Position>,
    /// The name that the former file has now, if it was found. After an edit of `path`, its whole path.
    pub former_name: Option<String>,
    /// The `path` key, as written, at which a file was last read. Moving the home does not change it.
    pub path_key: Option<String>,
    /// In the files that edits of `path` left before the former one, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left: Vec<Position>,
}

impl Cursor {
    /// The former file, if it has bytes that were not read yet.
    pub fn unread_former(&mut self, path: &Path) -> io::Result<Option<(File, &mut Position)>> {
        let (Some(name), Some(position)) = (&self.former_name, &mut self.former) else { return Ok(None) };
        let path = path.with_file_name(name);
        let Some(found) = disk::look(&path)?.filter(|found| found.is_file() && found.len() > position.offset)
        else {
            return Ok(None);
        };
        let file = File::open(path)?;
        let identity = disk::identity_of_open(&file, &found);
        // On another computer the file has another identity, so only its content can tell.
        let is_same = position.edge_matches(&file)?
            && (identity == position.file || position.offset > 0 && position.all_matches(&file)?);
        if !is_same {
            return Ok(None);
        }
        position.file = identity;
        Ok(Some((file, position)))
    }

    /// The file at a path that is no longer configured is read to its end once, and not followed.
    pub fn leave_old_path(&mut self) {
        self.former_name.take_if(|name| Path::new(name).is_absolute());
    }
}
