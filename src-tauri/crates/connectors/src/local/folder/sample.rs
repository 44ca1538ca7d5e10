//! A bounded look at a file's content, which tells apart files of the same name, size and date.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::actions::disk::is_in_use;
use crate::saved::digest;

/// Read at the start, in the middle and at the end, so a file of up to three times this is read whole.
const PIECE: u64 = 32 * 1024;

/// `None` for a file that cannot be read. It still fires, and whatever needs its content reports that.
pub fn sample(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok().filter(|metadata| !is_placeholder(metadata))?;
    read(path, metadata.len()).ok()
}

/// Windows locks a file while it is copied, and gives it its whole size from the start.
pub fn is_locked(path: &Path) -> bool {
    cfg!(windows)
        && path.metadata().is_ok_and(|metadata| !is_placeholder(&metadata))
        && File::open(path).is_err_and(|error| is_in_use(&error))
}

fn read(path: &Path, size: u64) -> io::Result<String> {
    let (mut file, last) = (File::open(path)?, size.saturating_sub(PIECE));
    let mut bytes = Vec::new();
    for start in [0, last / 2, last].into_iter().take(if last == 0 { 1 } else { 3 }) {
        file.seek(SeekFrom::Start(start))?;
        file.by_ref().take(PIECE).read_to_end(&mut bytes)?;
    }
    Ok(digest(&[bytes]))
}

/// Reading a file that iCloud, OneDrive or Dropbox keeps online would download all of it.
#[cfg(target_os = "macos")]
fn is_placeholder(file: &Metadata) -> bool {
    const SF_DATALESS: u32 = 0x4000_0000;
    std::os::macos::fs::MetadataExt::st_flags(file) & SF_DATALESS != 0
}

#[cfg(windows)]
fn is_placeholder(file: &Metadata) -> bool {
    const OFFLINE_OR_RECALL_ON_ACCESS: u32 = 0x1000 | 0x4_0000 | 0x40_0000;
    std::os::windows::fs::MetadataExt::file_attributes(file) & OFFLINE_OR_RECALL_ON_ACCESS != 0
}

#[cfg(not(any(target_os = "macos", windows)))]
fn is_placeholder(_: &Metadata) -> bool {
    false
}
