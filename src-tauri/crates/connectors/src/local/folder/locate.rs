//! Finds the file of a saved item, which may have been renamed, or have lost its name to another.

use waybill_engine::Fault;

use super::record::Record;
use super::sample::sample;
use super::scan::{Found, Scanner};
use crate::local::disk;

pub enum Located {
    /// As it was when it became an item.
    Same(Found),
    /// Written to since, which makes a later item too.
    Edited(Found),
    Gone,
}

/// Lists the folder at most once for all the records.
pub fn locate(scanner: &Scanner, records: &[Record]) -> Vec<Result<Located, Fault>> {
    let mut listing = None;
    let mut one = |record: &Record| {
        let path = scanner.root.join(&record.path);
        let there = scanner.inspect(&path).map_err(|error| disk::fault(&path, &error))?;
        let Some(version) = &record.version else { return Ok(there.map_or(Located::Gone, Located::Same)) };
        let is_same =
            |file: &Found| version.is_content_of(file, sample(&scanner.root.join(&file.path)).as_deref());
        match there {
            Some(file) if is_same(&file) => return Ok(Located::Same(file)),
            Some(file) if file.id == version.id => return Ok(Located::Edited(file)),
            _ => {}
        }
        let scan = listing.get_or_insert_with(|| scanner.scan()).as_ref().map_err(Fault::clone)?;
        let renamed = scan.files.iter().find(|file| file.id == version.id && is_same(file));
        Ok(renamed.cloned().map_or(Located::Gone, Located::Same))
    };
    records.iter().map(&mut one).collect()
}
