//! A layer under SQLite that fails writes, and takes back those that were never synced.
//!
//! Its state belongs to the thread, as each test runs its engine on one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::sync::OnceLock;

use rusqlite::ffi::{self, sqlite3_file, sqlite3_io_methods, sqlite3_vfs};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mishap {
    /// No further write happens, and nothing more is sent.
    Crash,
    ErrorOnce,
    ErrorFromThenOn,
    FullFromThenOn,
}

#[derive(Default)]
pub struct Disk {
    /// Writes, truncations and syncs so far.
    pub operations: u64,
    /// Strikes at the operation with this number.
    pub planned: Option<(u64, Mishap)>,
    pub has_crashed: bool,
    /// The start of a file's name, and what writing to it returns.
    pub failing: Vec<(&'static str, c_int)>,
    open: HashMap<*mut sqlite3_file, (String, Box<sqlite3_io_methods>, sqlite3_io_methods)>,
    unsynced: HashMap<String, Vec<Undo>>,
}

struct Undo {
    offset: i64,
    bytes: Vec<u8>,
    length: i64,
}

thread_local!(static DISK: RefCell<Disk> = RefCell::default());
static REAL: OnceLock<usize> = OnceLock::new();

pub fn with<T>(look: impl FnOnce(&mut Disk) -> T) -> T {
    DISK.with_borrow_mut(look)
}

pub fn install() {
    // SAFETY: SQLite's own VFS lives for the whole program, and so does the leaked copy.
    REAL.get_or_init(|| unsafe {
        // No other process opens these stores, and locking them once saves most system calls.
        let real = ffi::sqlite3_vfs_find(if cfg!(unix) { c"unix-excl".as_ptr() } else { std::ptr::null() });
        let layer = sqlite3_vfs { zName: c"faulty".as_ptr(), xOpen: Some(open), ..*real };
        assert_eq!(ffi::sqlite3_vfs_register(Box::leak(Box::new(layer)), 1), ffi::SQLITE_OK);
        real as usize
    });
    with(|disk| *disk = Disk { open: std::mem::take(&mut disk.open), ..Disk::default() });
}

impl Disk {
    pub fn heal(&mut self) {
        (self.planned, self.has_crashed) = (None, false);
        self.failing.clear();
    }

    /// `kept` is given how many of a file's writes are unsynced, and says how many of them reached the disk.
    pub fn cut_power(&mut self, store: &str, mut kept: impl FnMut(usize) -> usize) {
        let mut files: Vec<_> = self.unsynced.extract_if(|path, _| name(path).starts_with(store)).collect();
        files.sort_by(|a, b| a.0.cmp(&b.0));
        for (path, undos) in files {
            let Ok(mut file) = File::options().write(true).open(path) else { continue };
            for undo in undos[kept(undos.len())..].iter().rev() {
                file.seek(SeekFrom::Start(undo.offset as u64)).unwrap();
                file.write_all(&undo.bytes).unwrap();
                file.set_len(undo.length as u64).unwrap();
            }
        }
    }

    /// The file's path and its real methods, or else the error that this operation meets.
    fn admit(&mut self, file: *mut sqlite3_file) -> Result<(String, sqlite3_io_methods), c_int> {
        self.operations += 1;
        match self.planned.take_if(|(at, _)| *at <= self.operations) {
            Some((_, Mishap::Crash)) => self.has_crashed = true,
            Some((_, Mishap::ErrorOnce)) => return Err(ffi::SQLITE_IOERR),
            Some((_, Mishap::ErrorFromThenOn)) => self.failing.push(("", ffi::SQLITE_IOERR)),
            Some((_, Mishap::FullFromThenOn)) => self.failing.push(("", ffi::SQLITE_FULL)),
            None => {}
        }
        let (path, _, real) = &self.open[&file];
        match self.failing.iter().find(|(store, _)| name(path).starts_with(store)) {
            _ if self.has_crashed => Err(ffi::SQLITE_IOERR),
            Some((_, code)) => Err(*code),
            None => Ok((path.clone(), *real)),
        }
    }
}

fn name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap()
}

// SAFETY, for all that follows: SQLite calls these with pointers that are valid for the real methods.

unsafe extern "C" fn open(
    _: *mut sqlite3_vfs,
    path: *const c_char,
    file: *mut sqlite3_file,
    flags: c_int,
    out: *mut c_int,
) -> c_int {
    unsafe {
        let vfs = *REAL.wait() as *mut sqlite3_vfs;
        let code = (*vfs).xOpen.unwrap()(vfs, path, file, flags, out);
        if code == ffi::SQLITE_OK && !path.is_null() {
            let real = *(*file).pMethods;
            let ours = Box::new(sqlite3_io_methods {
                xWrite: Some(write),
                xTruncate: Some(truncate),
                xSync: Some(sync),
                ..real
            });
            (*file).pMethods = &raw const *ours;
            let path = CStr::from_ptr(path).to_string_lossy().into_owned();
            with(|disk| disk.open.insert(file, (path, ours, real)));
        }
        code
    }
}

/// Notes what the bytes from `offset` on were, and then lets `change` act.
unsafe fn undoable(
    file: *mut sqlite3_file,
    offset: i64,
    most: i64,
    change: impl Fn(&sqlite3_io_methods) -> c_int,
) -> c_int {
    let (path, real) = match with(|disk| disk.admit(file)) {
        Ok(found) => found,
        Err(code) => return code,
    };
    let mut length = 0;
    unsafe { real.xFileSize.unwrap()(file, &mut length) };
    let mut bytes = vec![0_u8; (length - offset).clamp(0, most) as usize];
    if !bytes.is_empty() {
        unsafe { real.xRead.unwrap()(file, bytes.as_mut_ptr().cast(), bytes.len() as c_int, offset) };
    }
    with(|disk| disk.unsynced.entry(path).or_default().push(Undo { offset, bytes, length }));
    change(&real)
}

unsafe extern "C" fn write(
    file: *mut sqlite3_file,
    bytes: *const c_void,
    amount: c_int,
    offset: i64,
) -> c_int {
    unsafe { undoable(file, offset, amount.into(), |real| real.xWrite.unwrap()(file, bytes, amount, offset)) }
}

unsafe extern "C" fn truncate(file: *mut sqlite3_file, length: i64) -> c_int {
    unsafe { undoable(file, length, i64::MAX, |real| real.xTruncate.unwrap()(file, length)) }
}

unsafe extern "C" fn sync(file: *mut sqlite3_file, _: c_int) -> c_int {
    with(|disk| disk.admit(file).map(|(path, _)| disk.unsynced.remove(&path))).err().unwrap_or(ffi::SQLITE_OK)
}
