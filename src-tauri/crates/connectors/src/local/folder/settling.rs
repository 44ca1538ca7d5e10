//! Files that have changed and are no item yet: since when they have been as they are, and their content.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::sample::{is_locked, sample};
use super::scan::Found;
use crate::local::disk;

/// One fetch reads for so long, and leaves the other files to the next.
const READING_TIME: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Candidate {
    pub file: Found,
    /// Since when its size and date have been what they are.
    pub since: Timestamp,
    reading: Option<Reading>,
}

#[derive(Clone)]
struct Reading {
    sample: Option<String>,
    is_locked: bool,
    /// When a name was last added to its folder or removed.
    folder_modified: Option<Timestamp>,
}

impl Candidate {
    pub fn sample(&self) -> Option<&str> {
        self.reading.as_ref()?.sample.as_deref()
    }

    /// Another program keeps it to itself, and may still be writing it.
    pub fn is_locked(&self) -> bool {
        self.reading.as_ref().is_some_and(|reading| reading.is_locked)
    }

    /// A change of permissions touches a file as a move does, but only a move touches its folder too.
    pub fn may_have_returned(&self) -> bool {
        self.reading.as_ref().is_some_and(|reading| reading.folder_modified >= self.file.touched)
    }
}

/// `None` before the first scan.
#[derive(Default)]
pub struct Settling(Option<HashMap<PathBuf, Candidate>>);

impl Settling {
    pub fn candidate(&self, file: &Found, now: Timestamp) -> Candidate {
        let (since, reading) = match self.0.as_ref().map(|earlier| earlier.get(&file.path)) {
            Some(Some(earlier)) if earlier.file.stamp == file.stamp => {
                let is_untouched = (&earlier.file.id, earlier.file.touched) == (&file.id, file.touched);
                (
                    earlier.since.min(now),
                    earlier.reading.clone().filter(|_| is_untouched && !earlier.is_locked()),
                )
            }
            Some(_) => (now, None),
            // A network drive's clock may be far off, so it counts only for the time nobody watched.
            None => (file.touched.map_or(now, |touched| touched.min(now)), None),
        };
        Candidate { file: file.clone(), since, reading }
    }

    pub fn remember(&mut self, candidates: &[Candidate]) {
        self.0 = Some(candidates.iter().map(|each| (each.file.path.clone(), each.clone())).collect());
    }
}

/// Samples the wanted files that have not been. False if time ran out first.
pub fn read(root: &Path, candidates: &mut [Candidate], wanted: &[bool]) -> bool {
    let began = Instant::now();
    for (candidate, _) in
        candidates.iter_mut().zip(wanted).filter(|(it, wanted)| **wanted && it.reading.is_none())
    {
        if began.elapsed() > READING_TIME {
            return false;
        }
        let path = root.join(&candidate.file.path);
        let folder_modified = disk::folder_of(&path).metadata().ok().as_ref().and_then(disk::modified);
        let is_locked = is_locked(&path);
        candidate.reading = Some(Reading { sample: sample(&path), is_locked, folder_modified });
    }
    true
}
