//! What each destination of `alerts` has been told. It is kept in a file of its own, since a store that is down
//! is the first thing to tell.

mod told;

use std::collections::{BTreeMap, VecDeque};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(super) use told::{About, Told};

use crate::state::{Shared, lasting};
use crate::store::create_private;
use crate::{Fault, Plan, guard, ids};

/// The file is padded to a multiple of this and written in place, which still works when the disk is full.
const ROOM: usize = 32 << 10;
const REMEMBERED_ALERTS: usize = 200;
/// An item is an alert if so many of their first letters and digits agree.
const COMPARED_CHARACTERS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    /// By destination.
    pub told: BTreeMap<String, Told>,
    /// A hash of the opening of each of the latest alerts, newest first.
    openings: VecDeque<String>,
}

impl Record {
    pub fn follow_renames(&mut self, plan: &Plan) {
        for name in &plan.alerts {
            let fingerprint = plan.fingerprint(name);
            let is_former = |(old, told): &(&String, &Told)| {
                !plan.destinations.contains_key(*old)
                    && fingerprint.is_some()
                    && told.fingerprint == fingerprint
            };
            let former = self.told.iter().find(is_former).map(|(old, _)| old.clone());
            let told = former.and_then(|old| self.told.remove(&old)).unwrap_or_default();
            self.told.entry(name.clone()).or_insert(told).follow_settings(fingerprint);
        }
    }

    pub fn note_sent(&mut self, text: &str) {
        if let Some(opening) = opening(text).filter(|opening| !self.openings.contains(opening)) {
            self.openings.truncate(REMEMBERED_ALERTS - 1);
            self.openings.push_front(opening);
        }
    }

    pub fn has_sent(&self, text: &str) -> bool {
        !self.openings.is_empty() && opening(text).is_some_and(|opening| self.openings.contains(&opening))
    }
}

/// Only letters and digits count, since services change spaces and markup.
fn opening(text: &str) -> Option<String> {
    let opening: String = text.chars().filter(|c| c.is_alphanumeric()).take(COMPARED_CHARACTERS).collect();
    (!opening.is_empty()).then(|| ids::hash(&[&opening], 16))
}

#[derive(Default)]
pub(super) struct RecordFile {
    path: PathBuf,
    written: String,
}

impl RecordFile {
    /// A record that cannot be read counts as empty, which at worst repeats alerts.
    pub fn read(folder: &Path) -> (Self, Record) {
        let path = folder.join("alerts.json");
        let text = fs::read_to_string(&path).unwrap_or_default();
        (Self { path, written: text.trim_end().to_owned() }, serde_json::from_str(&text).unwrap_or_default())
    }
}

/// Writes the record if it has changed.
pub(super) async fn save(shared: &Shared) {
    let file = shared.look().away.file.clone();
    let mut file = file.lock_owned().await;
    let json = serde_json::to_string(&shared.look().away.record).unwrap_or_default();
    if json == file.written {
        return;
    }
    let saved = guard::off_thread(move || {
        file.written.clear();
        overwrite(&file.path, &json).map(|()| file.written = json).map_err(|error| {
            let remedy = "Check that you may write it, and that the disk has free space.";
            Fault::setup(format!("{} cannot be written", file.path.display()), remedy).with_detail(error)
        })
    });
    let fault = saved.await.err();
    if fault.is_some() != shared.look().away.unsaved_record.is_some() {
        shared.change(|core| core.away.unsaved_record = lasting(fault, &None, core.now()));
    }
}

fn overwrite(path: &Path, json: &str) -> io::Result<()> {
    let mut file = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => create_private(path)?,
        opened => opened?,
    };
    let mut bytes = json.as_bytes().to_vec();
    bytes.resize(bytes.len().next_multiple_of(ROOM), b' ');
    file.write_all(&bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}
