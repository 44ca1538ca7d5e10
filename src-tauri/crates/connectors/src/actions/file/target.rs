//! Opens whatever is at a `file` destination's path. Every call here may block.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

use waybill_engine::{Checked, Fault};

use crate::actions::disk;
use crate::local::folder_of;

pub enum Target {
    Regular(File),
    /// Such as a terminal, which can be neither read back nor synced.
    Device(File),
    #[cfg(unix)]
    Pipe(File),
}

impl Target {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let unwritable = |error| disk::fault(path, &error);
        let file = match look(path)? {
            None => create(path).map_err(unwritable)?,
            #[cfg(unix)]
            Some(found) if is_pipe(&found) => return super::pipe::open(path).map(Self::Pipe),
            Some(_) => open(path, false).map_err(unwritable)?,
        };
        match file.metadata().map_err(unwritable)? {
            opened if opened.is_file() => Ok(Self::Regular(file)),
            #[cfg(unix)]
            opened if is_pipe(&opened) => {
                Err(Fault::passing(format!("{} became a pipe while it was opened", path.display())))
            }
            _ => Ok(Self::Device(file)),
        }
    }
}

pub fn check(path: &Path) -> Result<Checked, Fault> {
    match look(path)? {
        None => disk::check_folder(folder_of(path)),
        // Opening and closing it would tell its reader that nothing more comes.
        #[cfg(unix)]
        Some(found) if is_pipe(&found) => {
            Ok(Checked::new(format!("{} is a pipe.", path.display()), "That a program reads it."))
        }
        Some(_) => open(path, false).map(|_| disk::writable(path)),
    }
    .map_err(|error| disk::fault(path, &error))
}

/// `None` when nothing is there. Refuses what no line can be appended to.
fn look(path: &Path) -> Result<Option<Metadata>, Fault> {
    let found = match path.metadata() {
        Ok(found) => found,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(disk::fault(path, &error)),
    };
    match unfit_kind(&found) {
        Some(kind) => Err(Fault::setup(
            format!("{} is {kind}, so no line can be appended to it", path.display()),
            "Set the destination's path to a file, then retry.",
        )),
        None => Ok(Some(found)),
    }
}

fn unfit_kind(found: &Metadata) -> Option<&'static str> {
    #[cfg(unix)]
    use std::os::unix::fs::FileTypeExt;
    match found.file_type() {
        kind if kind.is_dir() => Some("a folder"),
        #[cfg(unix)]
        kind if kind.is_socket() => Some("a socket"),
        #[cfg(unix)]
        kind if kind.is_block_device() => Some("a disk"),
        _ => None,
    }
}

#[cfg(unix)]
fn is_pipe(found: &Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&found.file_type())
}

fn open(path: &Path, may_create: bool) -> io::Result<File> {
    let mut options = File::options();
    // Or closing a terminal that was written to could end a hub that runs as a service.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NOCTTY.bits() as i32);
    options.read(true).append(true).create(may_create).open(path)
}

fn create(path: &Path) -> io::Result<File> {
    disk::create_folder(folder_of(path))?;
    let file = open(path, true)?;
    disk::sync_folder(folder_of(path))?;
    Ok(file)
}
