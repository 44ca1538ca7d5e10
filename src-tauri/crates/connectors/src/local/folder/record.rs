//! What is remembered of a file. It is stored as the locator of the file's item.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use waybill_engine::ItemRef;

use super::scan::Found;
use crate::saved::digest;

/// Format 1 stored the bare relative path, which cannot start with this.
const PREFIX: char = '/';

#[derive(Clone)]
pub struct Record {
    pub key: String,
    /// From the root.
    pub path: PathBuf,
    /// `None` for a file that format 1 saved, and that has not been seen since.
    pub version: Option<Version>,
    pub whereabouts: Whereabouts,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub id: String,
    pub size: u64,
    pub modified: Option<Timestamp>,
    pub touched: Option<Timestamp>,
    pub access: String,
    /// `None` if the file could not be read.
    pub sample: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Whereabouts {
    Here,
    /// In a folder that the source read before this one, so it may yet turn up.
    Elsewhere,
    /// It was seen to leave, so it is new if it comes again.
    Gone,
}

#[derive(Serialize, Deserialize)]
struct Locator {
    path: Name,
    version: Option<Version>,
    whereabouts: Whereabouts,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Name {
    Text(String),
    NotUnicode(OsString),
}

impl Record {
    pub fn of(key: String, file: &Found, sample: Option<String>) -> Self {
        let (id, size, modified) = (file.id.clone(), file.stamp.size, file.stamp.modified);
        let version =
            Some(Version { id, size, modified, touched: file.touched, access: file.access.clone(), sample });
        Self { key, path: file.path.clone(), version, whereabouts: Whereabouts::Here }
    }

    pub fn read(ItemRef { key, locator }: ItemRef) -> Self {
        let written = locator.unwrap_or_else(|| key.clone());
        match written.strip_prefix(PREFIX).and_then(|json| serde_json::from_str(json).ok()) {
            Some(Locator { path, version, whereabouts }) => {
                let path = match path {
                    Name::Text(text) => text.into(),
                    Name::NotUnicode(name) => name.into(),
                };
                Self { key, path, version, whereabouts }
            }
            None => Self { key, path: written.into(), version: None, whereabouts: Whereabouts::Here },
        }
    }

    pub fn locator(&self) -> String {
        let path = self.path.clone().into_os_string().into_string().map_or_else(Name::NotUnicode, Name::Text);
        let locator = Locator { path, version: self.version.clone(), whereabouts: self.whereabouts };
        format!("{PREFIX}{}", serde_json::json!(locator))
    }

    /// Nothing has touched the file since it was recorded, which needs no look at its content.
    pub fn is_unchanged(&self, file: &Found) -> bool {
        self.is_untouched(file) && self.version.as_ref().is_some_and(|version| version.id == file.id)
    }

    /// Leaves out the id, which some drives make up anew each time that they are mounted.
    pub fn is_untouched(&self, file: &Found) -> bool {
        let is_same = |version: &Version| version.is_stamp_of(file) && version.touched == file.touched;
        self.whereabouts == Whereabouts::Here
            && self.path == file.path
            && self.version.as_ref().is_some_and(is_same)
    }
}

impl Version {
    pub fn is_stamp_of(&self, file: &Found) -> bool {
        (self.size, self.modified) == (file.stamp.size, file.stamp.modified)
    }

    /// The date stands in for the content of a file that could not be read.
    pub fn is_content_of(&self, file: &Found, sample: Option<&str>) -> bool {
        match (self.sample.as_deref(), sample) {
            (Some(own), Some(other)) => self.size == file.stamp.size && own == other,
            _ => self.is_stamp_of(file),
        }
    }
}

/// The key of the first file with this path, size and date. Stores hold it, so it must never change.
pub fn first_key(path: &Path, file: &Found) -> String {
    let version = format!("{} {}", file.stamp.size, file.stamp.modified.unwrap_or_default());
    digest(&[path.as_os_str().as_encoded_bytes(), version.as_bytes()])
}
