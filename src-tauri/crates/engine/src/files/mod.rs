//! Private copies of the files that messages carry, so that a job does not depend on the original.
//!
//! A copy is `files/ITEM/POSITION-SIZE.EXTENSION` in the home. The position is that among the item's
//! attachments, the size shows a copy that was cut short, and commands go by the extension.

mod disk;
mod faults;
pub(crate) mod removal;
mod usage;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

use self::disk::{ItemFolder, NewCopy, Original};
use self::usage::Usage;
use crate::clock::MINUTE;
use crate::plan::SENT;
use crate::{Attached, Attachment, Fault, Item, MessageFile, Origin, Payload, guard};

/// The most bytes that the files of one message may add up to.
pub(crate) const MESSAGE_LIMIT: u64 = 1 << 30;
/// The most bytes that all copies may add up to.
pub(crate) const TOTAL_LIMIT: u64 = 10 << 30;
/// A copy that takes longer goes on in the background, and a later call finds it.
const TIME_LIMIT: Duration = MINUTE.saturating_mul(10);

pub(crate) struct Files {
    root: PathBuf,
    usage: Arc<Mutex<Usage>>,
    /// By item id, for the folders that somebody is working on.
    locks: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
}

/// The sole right to change one item's folder. Work on another thread keeps the lock until it has ended.
pub(crate) struct LockedFolder {
    item: String,
    folder: ItemFolder,
    usage: Arc<Mutex<Usage>>,
    lock: Arc<OwnedMutexGuard<()>>,
}

impl Files {
    pub fn new(home: &Path) -> Self {
        // Commands get these paths, and run in another folder.
        let root = std::path::absolute(home).unwrap_or_else(|_| home.to_owned()).join("files");
        let mut usage = Usage::default();
        // Most homes never hold a copy, and then need no thread to count them.
        if root.try_exists().is_ok_and(|exists| !exists) {
            usage.start_from(Default::default());
        }
        Self { root, usage: Arc::new(Mutex::new(usage)), locks: Mutex::default() }
    }

    /// Returns durable copies of the item's attachments at `positions`, and fetches those that are missing.
    ///
    /// A fault needs a person only if waiting cannot help: the file is gone, has changed or is past a limit.
    pub async fn keep(
        &self,
        item: &Item,
        origin: Option<&Origin>,
        positions: &[usize],
    ) -> Result<Vec<MessageFile>, Fault> {
        if positions.is_empty() {
            return Ok(Vec::new());
        }
        let listed = |&position: &usize| Some((position, item.content.attachments.get(position)?.clone()));
        let wanted: Vec<_> =
            positions.iter().map(listed).collect::<Option<_>>().ok_or_else(faults::changed)?;
        check_message_size(wanted.iter().filter_map(|(_, file)| file.size))?;
        guard::within(TIME_LIMIT, self.find_or_fetch(item, origin, wanted)).await?
    }

    /// Copies the files given to `send`, whose item is not saved yet.
    pub async fn copy_in(
        &self,
        locked: &LockedFolder,
        paths: Vec<PathBuf>,
    ) -> Result<Vec<Attachment>, Fault> {
        let copying = async {
            let describe = move |_: &_| paths.iter().map(|path| disk::describe(path)).collect();
            let described: Vec<(Attachment, Original)> = locked.run(describe).await?;
            let (attachments, originals): (Vec<_>, Vec<_>) = described.into_iter().unzip();
            check_message_size(originals.iter().map(Original::size))?;
            // An earlier `send` with the same id may have been cut short.
            locked.remove().await?;
            let numbered = attachments.iter().zip(originals).enumerate();
            let copies =
                numbered.map(|(position, (listed, original))| NewCopy::new(position, listed, original));
            self.store(locked, copies.collect()).await?;
            Ok(attachments)
        };
        guard::within(TIME_LIMIT, copying).await?
    }

    pub async fn lock(&self, item: &str) -> LockedFolder {
        self.locked(item, self.lock_of(item).lock_owned().await)
    }

    /// `None` while somebody else works on the item's folder.
    fn try_lock(&self, item: &str) -> Option<LockedFolder> {
        Some(self.locked(item, self.lock_of(item).try_lock_owned().ok()?))
    }

    fn lock_of(&self, item: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut locks = self.locks.lock();
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(item).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(item.to_owned(), Arc::downgrade(&lock));
        lock
    }

    fn locked(&self, item: &str, lock: OwnedMutexGuard<()>) -> LockedFolder {
        let (folder, usage) = (ItemFolder::new(&self.root, item), self.usage.clone());
        LockedFolder { item: item.to_owned(), folder, usage, lock: Arc::new(lock) }
    }

    async fn find_or_fetch(
        &self,
        item: &Item,
        origin: Option<&Origin>,
        wanted: Vec<(usize, Attachment)>,
    ) -> Result<Vec<MessageFile>, Fault> {
        let locked = self.lock(&item.id).await;
        let mut copies = locked.find(wanted.clone()).await?;
        let mut missing: Vec<_> =
            wanted.iter().zip(&copies).filter(|(_, copy)| copy.is_none()).map(|(file, _)| file).collect();
        missing.sort_by_key(|(position, _)| position);
        missing.dedup();
        if !missing.is_empty() {
            if item.source == SENT {
                return Err(faults::copy_lost());
            }
            let origin = origin.ok_or_else(faults::no_source)?;
            let originals = fetch(&locked, item, origin, &missing).await?;
            let kept = copies.iter().flatten().map(|copy| copy.size);
            check_message_size(kept.chain(originals.iter().map(|new| new.original.size())))?;
            self.store(&locked, originals).await?;
            copies = locked.find(wanted).await?;
        }
        let copies = copies.into_iter().collect::<Option<_>>();
        copies.ok_or_else(|| faults::not_stored(io::ErrorKind::NotFound.into()))
    }

    async fn store(&self, locked: &LockedFolder, originals: Vec<NewCopy>) -> Result<(), Fault> {
        let bytes = originals.iter().map(|new| new.original.size()).sum();
        self.measure_once().await?;
        if !self.usage.lock().reserve(&locked.item, bytes) {
            return Err(faults::total_limit());
        }
        locked.change(move |folder| folder.store(originals)).await
    }

    /// Counts what earlier runs left in the folder.
    async fn measure_once(&self) -> Result<(), Fault> {
        if !self.usage.lock().is_measured() {
            let root = self.root.clone();
            let sizes = off_thread(move || disk::measure_all(&root).map_err(faults::not_stored)).await?;
            self.usage.lock().start_from(sizes);
        }
        Ok(())
    }
}

impl LockedFolder {
    /// For each file, its copy if there is a whole one.
    async fn find(&self, wanted: Vec<(usize, Attachment)>) -> Result<Vec<Option<MessageFile>>, Fault> {
        self.run(move |folder| folder.find(wanted).map_err(faults::not_stored)).await
    }

    async fn remove(&self) -> Result<(), Fault> {
        self.change(|folder| folder.remove().map_err(faults::not_stored)).await
    }

    /// Like [`Self::run`], and then counts what the folder holds, also if the work failed.
    async fn change(
        &self,
        work: impl FnOnce(&ItemFolder) -> Result<(), Fault> + Send + 'static,
    ) -> Result<(), Fault> {
        let (item, usage) = (self.item.clone(), self.usage.clone());
        self.run(move |folder| {
            let result = work(folder);
            let measured = folder.measure().map(|size| usage.lock().set(&item, size));
            result.and(measured.map_err(faults::not_stored))
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&ItemFolder) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Fault> {
        let (folder, lock) = (self.folder.clone(), self.lock.clone());
        off_thread(move || {
            let _lock = lock;
            work(&folder)
        })
        .await
    }
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Fault> + Send + 'static,
) -> Result<T, Fault> {
    guard::caught(guard::off_thread(work)).await?
}

fn check_message_size(sizes: impl Iterator<Item = u64>) -> Result<(), Fault> {
    match sizes.fold(0, u64::saturating_add) {
        ..=MESSAGE_LIMIT => Ok(()),
        size => Err(faults::message_limit(size)),
    }
}

/// Asks the source for the files, and makes sure that they are the ones that the item lists.
async fn fetch(
    locked: &LockedFolder,
    item: &Item,
    origin: &Origin,
    missing: &[&(usize, Attachment)],
) -> Result<Vec<NewCopy>, Fault> {
    let answer = guard::source(async { Ok(origin.payload(item).await) }).await;
    match answer.map_err(faults::source_failed)?.map_err(faults::no_payload)? {
        Payload::Nothing => Err(faults::no_files()),
        Payload::Gone => Err(faults::gone()),
        Payload::File(path) => {
            let [(position, listed)] = missing else { return Err(faults::changed()) };
            let (found, original) = locked.run(move |_| disk::describe(&path)).await?;
            match listed.size.is_none() || listed.size == found.size {
                true => Ok(vec![NewCopy::new(*position, listed, original)]),
                false => Err(faults::changed()),
            }
        }
        Payload::Attachments(given) => {
            let mut given: Vec<_> = given.into_iter().map(Some).collect();
            let take = |(position, listed): &&(usize, Attachment)| {
                let file = take_attachment(&mut given, *position, listed).ok_or_else(faults::changed)?;
                Ok(NewCopy::new(*position, listed, Original::Bytes(file.bytes)))
            };
            missing.iter().map(take).collect()
        }
    }
}

/// Another version of a source may list a mail's files in another order, so the only match counts too.
fn take_attachment(given: &mut [Option<Attached>], position: usize, listed: &Attachment) -> Option<Attached> {
    let has_name = |file: &Attached| file.name == listed.name || file.name == listed.file_name();
    let is_listed =
        |file: &Attached| has_name(file) && listed.size.is_none_or(|size| size == file.bytes.len() as u64);
    let matches: Vec<_> = (0..given.len()).filter(|at| given[*at].as_ref().is_some_and(is_listed)).collect();
    match matches[..] {
        [only] => given[only].take(),
        _ if matches.contains(&position) => given[position].take(),
        // In a chat, the listed size is only what the sender's app claimed.
        [] => given.get_mut(position)?.take_if(|file| has_name(file)),
        _ => None,
    }
}
