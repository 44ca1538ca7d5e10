//! Why a message has no copy of its files. No cause names a file, so that equal ones make one problem.

use std::io::{self, ErrorKind};
use std::path::Path;

use super::{MESSAGE_LIMIT, TOTAL_LIMIT};
use crate::{Fault, FaultKind, NoPayload};

const PUT_BACK: &str = "Put the original back and retry, or dismiss the message.";

pub(super) fn gone() -> Fault {
    Fault::setup("The message's file is gone", PUT_BACK)
}

/// `send` keeps no path, so there is no original to go back to.
pub(super) fn copy_lost() -> Fault {
    Fault::setup("Waybill's copy of the message's file is gone", "Dismiss the message, and send it again.")
}

pub(super) fn changed() -> Fault {
    Fault::setup("The message's file has changed since it was found", PUT_BACK)
}

pub(super) fn no_source() -> Fault {
    let remedy = "Add the source again and retry, or dismiss the message.";
    Fault::setup("The source of the message's files is no longer configured", remedy)
}

pub(super) fn no_files() -> Fault {
    let remedy = "Take `attach` out of the rule and retry, or dismiss the message.";
    Fault::setup("The item's source lists files but cannot give them", remedy)
}

pub(super) fn message_limit(size: u64) -> Fault {
    let cause = format!("The files are past the limit of {} GB for one message", MESSAGE_LIMIT >> 30);
    Fault::setup(cause, "Attach fewer files, or send a link to them.")
        .with_detail(format!("they are {} MB", size.div_ceil(1 << 20)))
}

pub(super) fn total_limit() -> Fault {
    let cause = format!("The files of unsent messages would pass the limit of {} GB", TOTAL_LIMIT >> 30);
    Fault::setup(cause, "Send or dismiss messages that wait with files, then retry.")
}

pub(super) fn no_payload(why: NoPayload) -> Fault {
    match why {
        NoPayload::TooLarge(fault) => fault,
        NoPayload::SourceFailed(fault) => source_failed(fault),
    }
}

/// The files are still at the source, so the message waits while the source's own problem is fixed.
pub(super) fn source_failed(fault: Fault) -> Fault {
    let kind = if fault.kind.needs_human() { FaultKind::Passing } else { fault.kind };
    // A wait that the source's service named does not apply to the destination.
    Fault { kind, wait: None, progress: None, ..fault }
}

pub(super) fn not_read(path: &Path, error: &io::Error) -> Fault {
    let cause = "The message's file cannot be read";
    let fault = match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => {
            Fault::setup("The message's file does not exist", PUT_BACK)
        }
        ErrorKind::PermissionDenied => {
            Fault::setup(cause, "Give your user account access to it, then retry.")
        }
        ErrorKind::InvalidInput | ErrorKind::InvalidFilename => Fault::setup(cause, "Name an ordinary file."),
        _ => Fault::passing(cause),
    };
    fault.with_detail(format!("{}: {error}", path.display()))
}

pub(super) fn not_removed(Fault { detail, .. }: Fault) -> Fault {
    let remedy =
        "Check that the folder named files in Waybill's home, and all in it, can be read and written.";
    Fault { detail, ..Fault::setup("Copies of files that are no longer needed cannot be removed", remedy) }
}

pub(super) fn not_stored(error: io::Error) -> Fault {
    let (cause, remedy) = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => (
            "The disk is too full for a copy of the message's files",
            "Free some disk space. Waybill tries again by itself.",
        ),
        _ => (
            "A copy of the message's files cannot be kept",
            "Check that the folder named files in Waybill's home can be written. Waybill tries again by itself.",
        ),
    };
    Fault::new(FaultKind::Passing, cause, remedy).with_detail(error)
}
