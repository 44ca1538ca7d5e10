//! What the destinations that write to disk have in common.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

#[cfg(unix)]
use rustix::io::Errno;
use waybill_engine::{Checked, Fault, FaultKind};

/// Long enough to copy a large file to a slow disk.
pub const TIMEOUT: Duration = Duration::from_secs(300);

/// Like `create_dir_all`, but the new folders survive a power cut.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    let missing = folder.ancestors().take_while(|each| !each.exists()).count();
    fs::create_dir_all(folder)?;
    folder.ancestors().skip(1).take(missing).try_for_each(sync_folder)
}

pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(windows) || folder.as_os_str().is_empty() {
        return Ok(());
    }
    match File::open(folder)?.sync_all() {
        // Some network file systems cannot sync a folder.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}

/// Tries a nameless file in the folder, or in the nearest one above it that exists.
pub fn check_folder(folder: &Path) -> io::Result<Checked> {
    let existing = folder.ancestors().find(|each| each.exists()).unwrap_or(folder);
    tempfile::tempfile_in(existing)?;
    Ok(writable(existing))
}

pub fn writable(path: &Path) -> Checked {
    Checked::new(format!("{} can be written.", path.display()), "The disk may still be too full.")
}

/// The system is out of open files, processes or memory for the moment.
pub fn is_shortage(error: &io::Error) -> bool {
    #[cfg(unix)]
    if matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE)) {
        return true;
    }
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::OutOfMemory)
}

/// On Windows, a program such as Excel keeps others out of a file for as long as it has it open.
pub fn is_in_use(error: &io::Error) -> bool {
    const SHARING_VIOLATION: i32 = 32;
    const LOCK_VIOLATION: i32 = 33;
    cfg!(windows) && matches!(error.raw_os_error(), Some(SHARING_VIOLATION | LOCK_VIOLATION))
}

#[cfg(unix)]
fn is_link_loop(error: &io::Error) -> bool {
    Errno::from_io_error(error) == Some(Errno::LOOP)
}

#[cfg(not(unix))]
fn is_link_loop(_: &io::Error) -> bool {
    false
}

/// macOS's privacy settings refuse with EPERM, where a file's own permissions give EACCES.
pub fn privacy_remedy(error: &io::Error) -> Option<&'static str> {
    const EPERM: i32 = 1;
    (cfg!(target_os = "macos") && error.raw_os_error() == Some(EPERM)).then_some(
        "In System Settings, open Privacy & Security. Allow Waybill, or the terminal that starts it, under \
         Files & Folders or Full Disk Access.",
    )
}

pub fn fault(path: &Path, error: &io::Error) -> Fault {
    let (kind, remedy) = match error.kind() {
        _ if is_shortage(error) => (FaultKind::Passing, "Waybill tries again by itself."),
        _ if is_in_use(error) => {
            (FaultKind::Passing, "Close the program that has it open. Waybill tries again by itself.")
        }
        _ if is_link_loop(error) => {
            (FaultKind::Setup, "Correct the link, which leads to itself, then retry.")
        }
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            let usual = "Give Waybill permission to write there, then retry.";
            (FaultKind::Permission, privacy_remedy(error).unwrap_or(usual))
        }
        ErrorKind::IsADirectory
        | ErrorKind::NotADirectory
        | ErrorKind::AlreadyExists
        | ErrorKind::InvalidFilename
        | ErrorKind::InvalidInput => {
            (FaultKind::Setup, "Correct the path, or move what is in its way, then retry.")
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            (FaultKind::Passing, "Free some disk space. Waybill tries again by itself.")
        }
        _ => (FaultKind::Passing, "Check that the disk is connected. Waybill tries again by itself."),
    };
    Fault::new(kind, format!("{} cannot be written", path.display()), remedy).with_detail(error)
}
