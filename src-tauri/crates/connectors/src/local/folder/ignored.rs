//! What a folder holds besides arrivals.

use std::path::Path;

use crate::local::disk;

/// Downloads in progress, and what editors and file servers keep beside real files.
const ENDINGS: [&str; 13] = [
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
    "@synoresource",
    "@synoeastream",
];
/// The thumbnails, recycle bins and snapshots of Synology, QNAP, NetApp, Windows, macOS and Linux.
const SYSTEM_NAMES: [&str; 19] = [
    "@eadir",
    "@tmp",
    "@sharebin",
    "#recycle",
    "#snapshot",
    "@recycle",
    "@recently-snapshot",
    "@transcode",
    "@__thumb",
    "~snapshot",
    "$recycle.bin",
    "recycler",
    "system volume information",
    "__macosx",
    "network trash folder",
    "temporary items",
    "thevolumesettingsfolder",
    "icon\r",
    "lost+found",
];
/// Firefox and aria2 create the final name at once, with a file of this ending beside it until the end.
pub const COMPANIONS: [&str; 2] = ["part", "aria2"];

/// Judges the last name of the path alone.
pub fn is_ignored(path: &Path) -> bool {
    let name = disk::name_of(path).to_lowercase();
    name.starts_with('.')
        || name.starts_with("~$")
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || SYSTEM_NAMES.contains(&name.as_str())
}
