//! Why a store cannot be used, in a person's words.

use std::io;
use std::path::Path;

use rusqlite::ErrorCode;

use crate::Fault;
use crate::clock::{MINUTE, Time};
use crate::view::StoreName;

/// Whether a store is down, and since when.
pub(super) struct Condition {
    pub trouble: Option<Trouble>,
    /// The current or latest one.
    outage: Option<Outage>,
}

#[derive(Clone, Copy)]
struct Outage {
    first_failure: Time,
    last_failure: Time,
}

impl Condition {
    pub fn unopened() -> Self {
        Self { trouble: Some(Trouble::new(TroubleKind::Inaccessible, "not opened")), outage: None }
    }

    pub fn has_ever_failed(&self) -> bool {
        self.outage.is_some()
    }

    pub fn since(&self) -> Time {
        self.outage.map(|outage| outage.first_failure).unwrap_or_default()
    }

    /// A store that fails again soon after each reopening has one outage, not many.
    pub fn fail(&mut self, trouble: Trouble, now: Time) {
        let was_down = self.trouble.replace(trouble).is_some();
        let lasting = self.outage.filter(|outage| was_down || now <= outage.last_failure + MINUTE);
        let first_failure = lasting.map_or(now, |outage| outage.first_failure);
        self.outage = Some(Outage { first_failure, last_failure: now });
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Trouble {
    pub kind: TroubleKind,
    detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TroubleKind {
    Full,
    Locked,
    Damaged,
    Newer,
    /// Deleted, moved or written over while it was open.
    Replaced,
    Inaccessible,
}

impl TroubleKind {
    pub(super) fn allows_reading(self) -> bool {
        matches!(self, Self::Full | Self::Locked)
    }
}

impl Trouble {
    pub fn new(kind: TroubleKind, detail: impl ToString) -> Self {
        Self { kind, detail: detail.to_string() }
    }

    pub fn fault(&self, store: StoreName, path: &Path) -> Fault {
        let (what, remedy) = match self.kind {
            TroubleKind::Full => {
                ("cannot be written, because the disk is full", "Free some disk space.".into())
            }
            TroubleKind::Locked => {
                ("is locked by another program", "Close the program that has it open.".into())
            }
            TroubleKind::Damaged => (
                "is damaged",
                format!(
                    "Restore {} from a backup, or start a new one with `waybill set-aside {}`. The damaged file is kept.",
                    path.display(),
                    store.word()
                ),
            ),
            TroubleKind::Newer => {
                ("is from a newer Waybill", "Update Waybill. The file is left untouched.".into())
            }
            TroubleKind::Replaced => {
                ("was replaced while it was open", "Waybill opens it again by itself.".into())
            }
            TroubleKind::Inaccessible => (
                "cannot be opened or written",
                format!(
                    "Check that {} is a file that you may write, on a disk with free space.",
                    path.display()
                ),
            ),
        };
        Fault::setup(format!("{store} {what}"), remedy).with_detail(&self.detail)
    }
}

impl From<rusqlite::Error> for Trouble {
    fn from(error: rusqlite::Error) -> Self {
        let kind = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => TroubleKind::Full,
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => TroubleKind::Locked,
            // `Unknown` is a missing table or column, and `None` a value of the wrong kind.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) | None => {
                TroubleKind::Damaged
            }
            Some(_) => TroubleKind::Inaccessible,
        };
        Self::new(kind, error)
    }
}

impl From<rusqlite_migration::Error> for Trouble {
    fn from(error: rusqlite_migration::Error) -> Self {
        match error {
            rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
            other => Self::new(TroubleKind::Damaged, other),
        }
    }
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        let full = error.kind() == io::ErrorKind::StorageFull;
        Self::new(if full { TroubleKind::Full } else { TroubleKind::Inaccessible }, error)
    }
}
