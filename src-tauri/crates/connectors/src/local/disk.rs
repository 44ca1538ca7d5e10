//! What the file system says, in the engine's words.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use jiff::Timestamp;
use waybill_engine::{Fault, FaultKind};

use crate::actions::disk::{is_in_use, privacy_remedy};
use crate::{Context, SettingError};

/// Resolves a source's `path` key.
pub fn configured(written: &str, context: &Context) -> Result<PathBuf, SettingError> {
    if written.trim().is_empty() {
        return Err(SettingError::new("path", "the path is empty"));
    }
    Ok(context.path(written))
}

pub fn fault(path: &Path, error: &io::Error) -> Fault {
    let path = path.display();
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Fault::setup(
            format!("{path} does not exist"),
            "Create it, connect the drive that holds it, or correct the source's path.",
        ),
        ErrorKind::PermissionDenied => Fault::new(
            FaultKind::Permission,
            format!("Waybill has no permission to read {path}"),
            privacy_remedy(error).unwrap_or("Give your user account access to it."),
        ),
        _ if is_in_use(error) => Fault::new(
            FaultKind::Passing,
            format!("{path} is locked by another program"),
            "Close the program that has it open. Waybill tries again by itself.",
        ),
        _ => Fault::passing(format!("{path} cannot be read")),
    }
    .with_detail(error)
}

/// Like [`std::fs::metadata`], with `None` for what is not there.
pub fn look(path: &Path) -> io::Result<Option<Metadata>> {
    match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn modified(file: &Metadata) -> Option<Timestamp> {
    Timestamp::try_from(file.modified().ok()?).ok()
}

/// Follows a file through renames. `found` is the metadata of `path`.
#[cfg(unix)]
pub fn identity(_path: &Path, found: &Metadata) -> String {
    number_and_birth(std::os::unix::fs::MetadataExt::ino(found), found)
}

#[cfg(windows)]
pub fn identity(path: &Path, found: &Metadata) -> String {
    use std::os::windows::fs::OpenOptionsExt;
    const ALSO_FOLDERS: u32 = 0x0200_0000; // FILE_FLAG_BACKUP_SEMANTICS

    // Asking for no access works on a locked file, and does not download one that is in the cloud.
    let opened = File::options().access_mode(0).custom_flags(ALSO_FOLDERS).open(path);
    opened.map_or_else(|_| number_and_birth(0, found), |file| identity_of_open(&file, found))
}

#[cfg(unix)]
pub fn identity_of_open(_file: &File, found: &Metadata) -> String {
    number_and_birth(std::os::unix::fs::MetadataExt::ino(found), found)
}

/// The birth time is only for drives that number no files, since Windows gives a new file the birth time
/// of one that just had its name.
#[cfg(windows)]
pub fn identity_of_open(file: &File, found: &Metadata) -> String {
    match winapi_util::file::information(file).map(|information| information.file_index()) {
        Ok(number) if number != 0 && number != u64::MAX => format!("{number:x}"),
        _ => number_and_birth(0, found),
    }
}

/// The birth time is part of it because inode numbers are reused at once.
fn number_and_birth(inode: u64, file: &Metadata) -> String {
    let born = file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    format!("{inode:x}-{:x}", born.unwrap_or_default().as_nanos())
}

/// Differs after any write to a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Stamp {
    pub size: u64,
    pub modified: Option<Timestamp>,
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        Self { size: file.len(), modified: modified(file) }
    }
}
