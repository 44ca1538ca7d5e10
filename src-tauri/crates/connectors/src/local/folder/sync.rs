//! One fetch: list the folder, tell old files from new, and record where each is.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use waybill_engine::{Batch, Content, Fault, Fetch, Offer, Standing};

use super::Folder;
use super::cursor::Cursor;
use super::inventory::{Comparison, Inventory};
use super::record::{Record, Whereabouts, first_key};
use super::relation::{LastLook, Relation, relate};
use super::scan::{Found, Scan, Scanner};
use super::settling::{self, Candidate};
use crate::saved::{digest, write_cursor};

/// Each batch costs a scan, and a file's item is small.
const BATCH_FILES: usize = 5000;
/// Nothing announces that a lock has ended.
const LOCK_CHECK_EVERY: SignedDuration = SignedDuration::from_secs(5);

struct Pass<'a> {
    folder: &'a Folder,
    fetch: Fetch<'a>,
    cursor: Cursor,
    is_other_folder: bool,
    earlier_view: Option<Scanner>,
    batch: Batch,
    /// One for each offer.
    records: Vec<Record>,
}

pub async fn sync(folder: &Folder, fetch: Fetch<'_>, last: Option<Cursor>) -> Result<Batch, Fault> {
    let scan = folder.look(Scanner::scan).await?;
    let cursor = last.unwrap_or_else(|| {
        let mut first = Cursor::new(&folder.scanner, &scan.folder_id);
        first.first_sync = Some(fetch.now);
        first
    });
    let kept = folder.inventory.lock().take().filter(|(cursor, _)| Some(cursor.as_str()) == fetch.cursor);
    let mut inventory = kept.map_or_else(|| Inventory::load(fetch.known), |(_, kept)| Ok(kept))?;
    let mut pass = Pass {
        folder,
        fetch,
        is_other_folder: cursor.is_other_folder(&folder.scanner, &scan, fetch.last_success),
        earlier_view: cursor.earlier_view(&folder.scanner),
        cursor,
        batch: Batch { warnings: scan.warnings.clone(), ..Batch::default() },
        records: Vec::new(),
    };
    pass.run(inventory.compare(&scan.files), &scan).await?;

    let Pass { mut cursor, mut batch, records, .. } = pass;
    let changes = cursor.changes + u64::from(!records.is_empty());
    if !batch.more {
        cursor = Cursor::new(&folder.scanner, &scan.folder_id);
    }
    (cursor.changes, cursor.mounted) = (changes, scan.is_mount_point);
    batch.cursor = write_cursor(&cursor)?;
    records.into_iter().for_each(|record| inventory.put(record));
    *folder.inventory.lock() = Some((batch.cursor.clone(), inventory));
    Ok(batch)
}

impl Pass<'_> {
    async fn run(&mut self, mut comparison: Comparison<'_>, scan: &Scan) -> Result<(), Fault> {
        let Some(candidates) = self.read_changed(&comparison).await? else {
            (self.batch.more, self.batch.progress) = (true, Some("Reading the files".to_owned()));
            return Ok(());
        };
        let last_look = LastLook { is_other_folder: self.is_other_folder, at: self.fetch.last_success };
        let relations = relate(&mut comparison, &candidates, last_look);
        if self.is_move_undecided() {
            let is_any_known = relations.iter().any(|relation| !matches!(relation, Relation::New));
            self.cursor.overlaps = !self.is_other_folder || !comparison.unchanged.is_empty() || is_any_known;
            self.cursor.first_sync = (!self.cursor.overlaps).then_some(self.fetch.now);
        }
        for (candidate, relation) in candidates.iter().zip(relations) {
            match relation {
                _ if self.is_full() => break,
                Relation::Same(record) => self.record(candidate, record.key.clone(), None),
                Relation::Guess(why) => self.arrive(candidate, Some(why))?,
                Relation::New => self.arrive(candidate, None)?,
            }
        }
        self.depart(comparison.missing.into_values().collect(), scan).await
    }

    /// Oldest first. `None` if some are still to be read.
    async fn read_changed(&self, comparison: &Comparison<'_>) -> Result<Option<Vec<Candidate>>, Fault> {
        let mut candidates: Vec<_> = {
            let settling = self.folder.settling.lock();
            comparison.changed.iter().map(|file| settling.candidate(file, self.fetch.now)).collect()
        };
        candidates.sort_by(|a, b| (a.file.touched, &a.file.path).cmp(&(b.file.touched, &b.file.path)));
        // One that is still settling is read only if it may be a recorded file.
        let sizes: HashSet<_> =
            comparison.records().map(|it| it.version.as_ref().map(|it| it.size)).collect();
        let may_be_known = |file: &Found| sizes.contains(&Some(file.stamp.size)) || sizes.contains(&None);
        let is_wanted = |it: &Candidate| {
            let may_be_baseline = self.is_move_undecided() || self.is_past(it) || self.was_out_of_view(it);
            may_be_baseline || self.settles(it) <= self.fetch.now || may_be_known(&it.file)
        };
        let (wanted, root): (Vec<_>, _) =
            (candidates.iter().map(is_wanted).collect(), self.folder.scanner.root.clone());
        let mut is_whole = true;
        if wanted.contains(&true) {
            let read = move || (settling::read(&root, &mut candidates, &wanted), candidates);
            (is_whole, candidates) = self.folder.worker.run(read).await?;
        }
        self.folder.settling.lock().remember(&candidates);
        Ok(is_whole.then_some(candidates))
    }

    fn is_move_undecided(&self) -> bool {
        self.cursor.has_other_path(&self.folder.scanner)
            && !self.cursor.overlaps
            && self.cursor.first_sync.is_none()
    }

    fn is_past(&self, candidate: &Candidate) -> bool {
        self.cursor.first_sync.is_some_and(|began| candidate.since <= began)
    }

    fn was_out_of_view(&self, candidate: &Candidate) -> bool {
        self.earlier_view.as_ref().is_some_and(|view| !view.shows(&candidate.file.path))
    }

    fn has_other_pattern(&self) -> bool {
        self.earlier_view.as_ref().is_some_and(|view| view.place() != self.folder.scanner.place())
    }

    fn settles(&self, candidate: &Candidate) -> Timestamp {
        candidate.since.checked_add(self.folder.settle).unwrap_or(Timestamp::MAX)
    }

    fn is_full(&mut self) -> bool {
        self.batch.more |= self.records.len() >= BATCH_FILES;
        self.batch.more
    }

    fn check_again(&mut self, at: Timestamp) {
        self.batch.next_check = Some(self.batch.next_check.map_or(at, |other| other.min(at)));
    }

    /// Makes a new item of a file once it has settled.
    fn arrive(&mut self, candidate: &Candidate, guess: Option<String>) -> Result<(), Fault> {
        let quiet = |why: &str| Standing::Quiet(why.to_owned());
        let standing = match guess {
            _ if self.is_past(candidate) => Standing::Past,
            Some(why) => Standing::Quiet(why),
            // The engine offers these for a replay, in case it is a mistyped pattern that was fixed.
            None if self.was_out_of_view(candidate) && (self.fetch.backfill || self.has_other_pattern()) => {
                Standing::Past
            }
            None if self.was_out_of_view(candidate) => {
                quiet("It was already there when subfolders were included")
            }
            None if self.fetch.known.contains(&sighting(candidate))? => {
                quiet("It is back unchanged, together with its folder or drive")
            }
            None => Standing::New,
        };
        // A baseline need not wait: if the file goes on growing, that is a new version.
        let will_fire = standing == Standing::New || (standing == Standing::Past && self.fetch.backfill);
        if will_fire && self.settles(candidate) > self.fetch.now {
            self.check_again(self.settles(candidate));
            return Ok(());
        }
        if will_fire && candidate.is_locked() {
            let path = candidate.file.path.display();
            self.batch.progress = Some(format!("{path} waits until another program closes it"));
            self.check_again(self.fetch.now.checked_add(LOCK_CHECK_EVERY).unwrap_or(Timestamp::MAX));
            return Ok(());
        }
        let mut key = first_key(&candidate.file.path, &candidate.file);
        while self.fetch.known.contains(&key)? {
            key = digest(&[key]);
        }
        self.record(candidate, key, Some(standing));
        Ok(())
    }

    /// `standing` is `None` for a file that has its item already.
    fn record(&mut self, candidate: &Candidate, key: String, standing: Option<Standing>) {
        let record = Record::of(key, &candidate.file, candidate.sample().map(str::to_owned));
        let offer = match standing {
            Some(standing) => Offer { standing, ..Offer::new("", self.folder.content(&candidate.file)) },
            None => seen_before(),
        };
        self.offer(record, Offer { aliases: vec![sighting(candidate)], ..offer });
    }

    fn offer(&mut self, record: Record, offer: Offer) {
        self.batch.offers.push(Offer { key: record.key.clone(), locator: Some(record.locator()), ..offer });
        self.records.push(record);
    }

    /// Records that files have left, so that they are new if they come again.
    async fn depart(&mut self, mut missing: Vec<&Record>, scan: &Scan) -> Result<(), Fault> {
        missing.retain(|record| {
            record.whereabouts == Whereabouts::Here
                && (self.is_other_folder || self.folder.scanner.shows(&record.path))
                && !scan.unread.iter().any(|path| record.path.starts_with(path))
        });
        if missing.is_empty() || self.is_full() {
            return Ok(());
        }
        // A file that is moved during a scan can be missed at both its places.
        let second = self.folder.look(Scanner::scan).await?;
        let mut late: HashSet<_> = second.files.iter().map(|file| &file.id).collect();
        scan.files.iter().for_each(|file| _ = late.remove(&file.id));
        for record in missing {
            let may_turn_up = self.is_other_folder && record.version.is_some();
            let whereabouts = if may_turn_up { Whereabouts::Elsewhere } else { Whereabouts::Gone };
            if record.version.as_ref().is_some_and(|version| late.contains(&version.id)) {
                self.check_again(self.fetch.now);
            } else if !self.is_full() {
                self.offer(Record { whereabouts, ..record.clone() }, seen_before());
            }
        }
        Ok(())
    }
}

/// For a known key, of which the engine only updates the locator.
fn seen_before() -> Offer {
    Offer {
        standing: Standing::Quiet("This file was seen before".to_owned()),
        ..Offer::new("", Content::default())
    }
}

/// Stays the same until the file itself is written or moved.
fn sighting(candidate: &Candidate) -> String {
    let (file, sample) = (&candidate.file, candidate.sample().unwrap_or_default());
    digest(&["sighting", &first_key(&file.path, file), &file.touched.unwrap_or_default().to_string(), sample])
}
