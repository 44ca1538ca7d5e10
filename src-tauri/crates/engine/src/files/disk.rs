//! The file operations behind [`super::Files`]. All of them block.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use super::faults;
use crate::store::create_private;
use crate::{Attachment, Fault, MessageFile, ids};

/// A copy has this name until it is whole and synced.
const UNFINISHED: &str = "unfinished";
const BUFFER_BYTES: usize = 256 << 10;

/// What a copy is made from.
pub(super) enum Original {
    Bytes(Vec<u8>),
    /// With its metadata from before the copy, to notice a change.
    File(PathBuf, Box<Metadata>),
}

impl Original {
    pub fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File(_, metadata) => metadata.len(),
        }
    }
}

/// A copy that is still to be made.
pub(super) struct NewCopy {
    file_name: String,
    pub original: Original,
}

impl NewCopy {
    pub fn new(position: usize, listed: &Attachment, original: Original) -> Self {
        let name = listed.file_name();
        let is_plain =
            |text: &&str| (1..=10).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_alphanumeric());
        let extension = name.rsplit_once('.').map(|(_, last)| last).filter(is_plain).unwrap_or("bin");
        Self { file_name: format!("{position}-{}.{extension}", original.size()), original }
    }
}

/// Refuses a pipe or a device, which might never end.
pub(super) fn describe(path: &Path) -> Result<(Attachment, Original), Fault> {
    let metadata = path.metadata().map_err(|error| faults::not_read(path, &error))?;
    if !metadata.is_file() {
        let error = io::Error::new(ErrorKind::InvalidInput, "it is not an ordinary file");
        return Err(faults::not_read(path, &error));
    }
    let attachment = Attachment {
        name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        media_type: mime_guess::from_path(path).first().map(|guess| guess.to_string()),
        size: Some(metadata.len()),
    };
    Ok((attachment, Original::File(path.to_owned(), Box::new(metadata))))
}

/// The folder with one item's copies. It need not exist.
#[derive(Clone)]
pub(super) struct ItemFolder(PathBuf);

impl ItemFolder {
    pub fn new(root: &Path, item: &str) -> Self {
        // Ids come from a store, and a damaged one must not lead outside the folder.
        Self(root.join(if is_item_id(item) { item.to_owned() } else { ids::item("", item) }))
    }

    /// For each file, its copy if there is one that still has the size with which it was made.
    pub fn find(&self, wanted: Vec<(usize, Attachment)>) -> io::Result<Vec<Option<MessageFile>>> {
        let mut copies = BTreeMap::new();
        for entry in if_present(fs::read_dir(&self.0))?.into_iter().flatten() {
            let entry = entry?;
            if let Some((position, size)) = entry.file_name().to_str().and_then(position_and_size)
                && entry.metadata()?.len() == size
            {
                copies.insert(position, (size, entry.path()));
            }
        }
        let found = |(position, file): (usize, Attachment)| {
            let (size, path) = copies.get(&position)?.clone();
            Some(MessageFile { name: file.file_name(), media_type: file.media_type, size, path })
        };
        Ok(wanted.into_iter().map(found).collect())
    }

    pub fn store(&self, copies: Vec<NewCopy>) -> Result<(), Fault> {
        self.create().map_err(faults::not_stored)?;
        let unfinished = self.0.join(UNFINISHED);
        let clear = || if_present(fs::remove_file(&unfinished)).map_err(faults::not_stored);
        clear()?;
        for NewCopy { file_name, original } in copies {
            if let Err(fault) = write(&unfinished, original) {
                return clear().and(Err(fault));
            }
            fs::rename(&unfinished, self.0.join(file_name)).map_err(faults::not_stored)?;
        }
        sync_folder(&self.0).map_err(faults::not_stored)
    }

    pub fn remove(&self) -> io::Result<()> {
        if_present(fs::remove_dir_all(&self.0)).map(drop)
    }

    /// Its bytes, or `None` if it does not exist.
    pub fn measure(&self) -> io::Result<Option<u64>> {
        let Some(entries) = if_present(fs::read_dir(&self.0))? else { return Ok(None) };
        let mut bytes = 0_u64;
        for entry in entries {
            bytes = bytes.saturating_add(if_present(entry?.metadata())?.map_or(0, |file| file.len()));
        }
        Ok(Some(bytes))
    }

    /// Also syncs the two folders above it, so that the new names survive a power cut.
    fn create(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0)?;
        self.0.ancestors().skip(1).take(2).try_for_each(sync_folder)
    }
}

/// The bytes of each item's folder. Whatever else is in `root` is not Waybill's, and is left alone.
pub(super) fn measure_all(root: &Path) -> io::Result<BTreeMap<String, u64>> {
    let mut sizes = BTreeMap::new();
    for entry in if_present(fs::read_dir(root))?.into_iter().flatten() {
        let entry = entry?;
        if let Some(item) = entry.file_name().to_str().filter(|name| is_item_id(name))
            && entry.file_type()?.is_dir()
            && let Some(bytes) = ItemFolder(entry.path()).measure()?
        {
            sizes.insert(item.to_owned(), bytes);
        }
    }
    Ok(sizes)
}

fn position_and_size(file_name: &str) -> Option<(usize, u64)> {
    let (position, size) = file_name.split_once('.')?.0.split_once('-')?;
    Some((position.parse().ok()?, size.parse().ok()?))
}

fn is_item_id(name: &str) -> bool {
    name.len() == 17 && name.starts_with('i') && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn write(path: &Path, original: Original) -> Result<(), Fault> {
    let mut copy = create_private(path).map_err(faults::not_stored)?;
    match original {
        Original::Bytes(bytes) => copy.write_all(&bytes).map_err(faults::not_stored)?,
        Original::File(from, before) => stream(&from, &before, &mut copy)?,
    }
    copy.sync_all().map_err(faults::not_stored)
}

/// Not `io::copy`, whose error does not say which of the two files failed.
fn stream(from: &Path, before: &Metadata, copy: &mut File) -> Result<(), Fault> {
    let not_read = |error| faults::not_read(from, &error);
    let original = File::open(from).map_err(not_read)?;
    // One byte more shows a file that has grown, without following it for ever.
    let mut rest = (&original).take(before.len() + 1);
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match rest.read(&mut buffer) {
            Ok(0) => break,
            Ok(count) => copy.write_all(&buffer[..count]).map_err(faults::not_stored)?,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(not_read(error)),
        }
    }
    let modified = original.metadata().map_err(not_read)?.modified().ok();
    if rest.limit() != 1 || modified != before.modified().ok() {
        return Err(faults::changed().with_detail(from.display()));
    }
    // A command may want the date. A file system that cannot set it must not stop the message.
    if let Some(Err(error)) = modified.map(|date| copy.set_modified(date)) {
        tracing::debug!(%error, "a copy of a file lost its date");
    }
    Ok(())
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    match File::open(folder)?.sync_all() {
        // Some network file systems cannot sync a folder.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
