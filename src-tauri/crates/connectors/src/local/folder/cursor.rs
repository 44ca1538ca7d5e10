//! Which folder was read, and through which pattern.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::scan::{Scan, Scanner};

/// After an edit it goes on naming the earlier folder until the present one is read to the end.
#[derive(Serialize, Deserialize)]
pub struct Cursor {
    /// The folder and the pattern.
    place: String,
    recursive: bool,
    /// While files are saved as baseline, when that began.
    pub first_sync: Option<Timestamp>,
    pub mounted: bool,
    /// `None` in a cursor of format 1.
    folder: Option<Folder>,
    /// The folder at an edited path has been found to hold what the earlier one did.
    #[serde(default)]
    pub overlaps: bool,
    /// Differs after every batch that changes a record.
    #[serde(default)]
    pub changes: u64,
}

#[derive(Serialize, Deserialize)]
struct Folder {
    path: String,
    id: String,
}

impl Cursor {
    pub fn new(scanner: &Scanner, folder_id: &str) -> Self {
        Self {
            place: scanner.place(),
            recursive: scanner.recursive,
            first_sync: None,
            mounted: false,
            folder: Some(Folder { path: scanner.root.display().to_string(), id: folder_id.to_owned() }),
            overlaps: false,
            changes: 0,
        }
    }

    pub fn has_other_path(&self, scanner: &Scanner) -> bool {
        match &self.folder {
            Some(folder) => Path::new(&folder.path) != scanner.root,
            None => !Path::new(&self.place).starts_with(&scanner.root),
        }
    }

    /// A folder that was only renamed is the same one. A copy at the same path is not.
    pub fn is_other_folder(&self, scanner: &Scanner, scan: &Scan, last_success: Option<Timestamp>) -> bool {
        match &self.folder {
            Some(folder) => folder.id != scan.folder_id,
            None => self.has_other_path(scanner) || scan.folder_made > last_success,
        }
    }

    /// How the folder was looked at before, if only its pattern or `recursive` has been edited since.
    pub fn earlier_view(&self, scanner: &Scanner) -> Option<Scanner> {
        let root = Some(&scanner.root).filter(|_| !self.has_other_path(scanner))?;
        let glob = Path::new(&self.place).strip_prefix(root).ok()?.to_str()?.replace('\\', "/");
        let earlier =
            Scanner::new(scanner.root.clone(), self.recursive, Some(&*glob).filter(|it| !it.is_empty()));
        earlier
            .ok()
            .filter(|earlier| (earlier.place(), earlier.recursive) != (scanner.place(), scanner.recursive))
    }
}
