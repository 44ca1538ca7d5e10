//! Reads a message's files, which Messages keeps in folders beside its database.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use waybill_engine::{Attached, Fault, Payload};

use super::message::Message;
use crate::local::disk;

pub const FOLDER: &str = "Attachments";
/// The most that is read of one message's files, since they are held in memory.
pub const MOST_BYTES: u64 = 100 << 20;
/// A message is in the database before its file has arrived. One that is missing for longer counts as gone.
const DOWNLOAD_WAIT: SignedDuration = SignedDuration::from_mins(15);

pub fn read(database: &Path, message: &Message) -> Result<Payload, Fault> {
    let mut bytes_left = MOST_BYTES;
    let mut files = Vec::new();
    for (listed, written) in message.attachments.iter().zip(&message.file_paths) {
        let Some(path) = written.as_deref().and_then(|written| locate(database, written)) else {
            return not_downloaded(message);
        };
        let bytes = match read_at_most(&path, bytes_left + 1) {
            Err(error) if error.kind() == ErrorKind::NotFound => return not_downloaded(message),
            result => result.map_err(|error| disk::fault(&path, &error))?,
        };
        let left = bytes_left.checked_sub(bytes.len() as u64);
        bytes_left = left.ok_or_else(|| Fault::past_payload_limit(MOST_BYTES))?;
        files.push(Attached { name: listed.file_name(), bytes });
    }
    Ok(Payload::Attachments(files))
}

/// Looks beside the database, so that a copy of the whole folder works too, and no row leads outside it.
fn locate(database: &Path, written: &str) -> Option<PathBuf> {
    let inside = Path::new(written.split_once("/Library/Messages/")?.1);
    let stays_inside = inside.components().all(|part| matches!(part, Component::Normal(_)));
    stays_inside.then(|| database.with_file_name(inside))
}

fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn not_downloaded(message: &Message) -> Result<Payload, Fault> {
    match message.time.is_some_and(|time| Timestamp::now().duration_since(time) < DOWNLOAD_WAIT) {
        true => Err(Fault::passing("Messages has not downloaded the message's file yet")),
        false => Ok(Payload::Gone),
    }
}
