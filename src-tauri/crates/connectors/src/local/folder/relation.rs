//! Whether a file that has changed, or was not there before, is one that is recorded.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use jiff::Timestamp;

use super::inventory::Comparison;
use super::record::{Record, Whereabouts, first_key};
use super::settling::Candidate;
use crate::local::disk;
use crate::pattern::folded;

/// So many files replaced by their own copies at once were restored, and did not arrive.
const RESTORED_FROM: usize = 10;
const MOST_TRIES: usize = 100_000;

pub enum Relation<'a> {
    /// The same file, under another name or in a copy of the folder.
    Same(&'a Record),
    /// Probably no arrival, for this reason.
    Guess(String),
    New,
}

#[derive(Clone, Copy)]
pub struct LastLook {
    /// The folder itself is not the one that was read then.
    pub is_other_folder: bool,
    pub at: Option<Timestamp>,
}

/// Gives each file's relation, and takes each record that is found again out of `missing`.
pub fn relate<'a>(comparison: &mut Comparison<'a>, files: &[Candidate], last: LastLook) -> Vec<Relation<'a>> {
    let index = Index::new(comparison, files);
    let mut relations: Vec<_> = files.iter().map(|_| Relation::New).collect();
    // A file at its recorded path has the first claim on that record.
    for term in [Term::of_path, Term::of_id, Term::of_name] {
        for (file, relation) in files.iter().zip(&mut relations).filter(|(_, it)| matches!(it, Relation::New))
        {
            let is_it = |record: &&Record| {
                comparison.missing.contains_key(record.key.as_str()) && is_same(record, file, last)
            };
            if let Some(record) = index.get(&term(file)).find(is_it) {
                comparison.missing.remove(record.key.as_str());
                *relation = Relation::Same(record);
            }
        }
    }
    let open: Vec<_> =
        files.iter().zip(&mut relations).filter(|(_, it)| matches!(it, Relation::New)).collect();
    let replaces_twin = |file| index.get(&Term::of_path(file)).any(|record| is_twin(record, file));
    let is_restored = open.iter().filter(|(file, _)| replaces_twin(file)).count() >= RESTORED_FROM;
    // A record of format 1 can be found under another name only by trying its key on each file.
    let mut format_1: Vec<_> =
        comparison.missing.values().copied().filter(|it| it.version.is_none()).collect();
    format_1.truncate(MOST_TRIES / open.len().max(1));
    for (file, relation) in open {
        let guess = |record: &Record| {
            let is_missing = comparison.missing.contains_key(record.key.as_str());
            match record.whereabouts == Whereabouts::Elsewhere || (last.is_other_folder && is_missing) {
                true => guess_from_earlier_folder(record, file),
                false => guess_from_this_folder(record, file, is_restored),
            }
        };
        let terms = [Term::of_path, Term::of_stem, Term::of_content].map(|term| term(file));
        if let Some(why) =
            terms.iter().flat_map(|term| index.get(term)).chain(format_1.iter().copied()).find_map(guess)
        {
            *relation = Relation::Guess(why);
        }
    }
    relations
}

fn is_same(record: &Record, candidate: &Candidate, last: LastLook) -> bool {
    let file = &candidate.file;
    let may_have_returned =
        record.path == file.path && !last.is_other_folder && candidate.may_have_returned();
    match &record.version {
        None if may_have_returned && file.touched > last.at => false,
        None => has_key(record, candidate),
        Some(version) if !version.is_content_of(file, candidate.sample()) => false,
        Some(_) if record.is_untouched(file) => true,
        Some(_) if last.is_other_folder && name(&record.path) == name(&file.path) => true,
        Some(version) if version.id != file.id || !version.is_stamp_of(file) => false,
        Some(version) => !may_have_returned || version.access != file.access,
    }
}

/// A key tells a file's size and date. Format 1 lost the bytes of a path that is not Unicode, so both are tried.
fn has_key(record: &Record, candidate: &Candidate) -> bool {
    [&record.path, &candidate.file.path].iter().any(|path| record.key == first_key(path, &candidate.file))
}

/// Has the same content and date.
fn is_twin(record: &Record, file: &Candidate) -> bool {
    let version = record.version.as_ref();
    version.is_some_and(|it| it.is_stamp_of(&file.file) && it.is_content_of(&file.file, file.sample()))
}

fn guess_from_earlier_folder(record: &Record, file: &Candidate) -> Option<String> {
    let has_name = name(&record.path) == name(&file.file.path);
    let common = match &record.version {
        None if record.path == file.file.path => "name",
        None if has_key(record, file) => "size and date",
        Some(version) if has_name && version.is_content_of(&file.file, file.sample()) => "name and content",
        _ if is_twin(record, file) => "content and date",
        _ => return None,
    };
    Some(format!("It has the {common} of {}, from the folder that was read before", record.path.display()))
}

fn guess_from_this_folder(record: &Record, candidate: &Candidate, is_restored: bool) -> Option<String> {
    if record.version.is_none() && has_key(record, candidate) {
        return Some(format!("It has the size and date that {} had", record.path.display()));
    }
    let (file, version) = (&candidate.file, record.version.as_ref().filter(|_| is_twin(record, candidate))?);
    if record.path != file.path {
        // A folder destination keeps the name, and numbers it if it is taken.
        let is_copy = record.path.parent() != file.path.parent() && stem(&record.path) == stem(&file.path);
        is_copy.then(|| format!("It is a copy of {}, with the same name and date", record.path.display()))
    } else if version.id == file.id {
        Some("It is unchanged, but may have been moved out and put back".to_owned())
    } else {
        is_restored.then(|| "It replaced an identical file, as many did at once".to_owned())
    }
}

/// Finds the few records that a file could be, among any number.
struct Index<'a>(HashMap<Term, Vec<&'a Record>>);

#[derive(PartialEq, Eq, Hash)]
enum Term {
    Path(String),
    Id(String),
    Name(String),
    Stem(u64, String),
    Content(Option<String>),
}

impl Term {
    fn of_path(it: &Candidate) -> Self {
        Self::Path(it.file.path.to_string_lossy().into_owned())
    }

    fn of_id(it: &Candidate) -> Self {
        Self::Id(it.file.id.clone())
    }

    fn of_name(it: &Candidate) -> Self {
        Self::Name(name(&it.file.path))
    }

    fn of_stem(it: &Candidate) -> Self {
        Self::Stem(it.file.stamp.size, stem(&it.file.path))
    }

    fn of_content(it: &Candidate) -> Self {
        Self::Content(it.sample().map(str::to_owned))
    }
}

impl<'a> Index<'a> {
    fn new(comparison: &Comparison<'a>, files: &[Candidate]) -> Self {
        let sizes: HashSet<_> = files.iter().map(|it| it.file.stamp.size).collect();
        let mut index = HashMap::<_, Vec<_>>::new();
        for record in comparison.records() {
            let mut terms = Vec::new();
            let is_missing = comparison.missing.contains_key(record.key.as_str());
            match &record.version {
                Some(version) if !sizes.contains(&version.size) => continue,
                Some(version) => {
                    terms.push(Term::Stem(version.size, stem(&record.path)));
                    if is_missing {
                        terms.extend([Term::Id(version.id.clone()), Term::Content(version.sample.clone())]);
                    }
                }
                None => {}
            }
            if is_missing {
                terms.extend([
                    Term::Path(record.path.to_string_lossy().into_owned()),
                    Term::Name(name(&record.path)),
                ]);
            }
            terms.into_iter().for_each(|term| index.entry(term).or_default().push(record));
        }
        Self(index)
    }

    fn get(&self, term: &Term) -> impl Iterator<Item = &'a Record> + use<'a, '_> {
        self.0.get(term).into_iter().flatten().copied()
    }
}

fn name(path: &Path) -> String {
    folded(&disk::name_of(path))
}

/// `scan` for both `scan.pdf` and `scan (2).pdf`.
fn stem(path: &Path) -> String {
    let stem = folded(&path.file_stem().unwrap_or_default().to_string_lossy());
    let numbered = stem.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    numbered.filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(&*stem, |(stem, _)| stem).to_owned()
}
