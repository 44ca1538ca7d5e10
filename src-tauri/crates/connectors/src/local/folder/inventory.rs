//! The files that the folder held when it was last read.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use waybill_engine::{Fault, Known};

use super::record::{Record, Whereabouts};
use super::scan::Found;

/// Every record that is not [`Whereabouts::Gone`], by key.
#[derive(Default)]
pub struct Inventory(HashMap<String, Record>);

/// One listing set against the inventory.
pub struct Comparison<'a> {
    /// The records of the files that are as they were.
    pub unchanged: Vec<&'a Record>,
    /// The other records, by key.
    pub missing: HashMap<&'a str, &'a Record>,
    /// The other files.
    pub changed: Vec<&'a Found>,
}

impl Inventory {
    pub fn load(known: &dyn Known) -> Result<Self, Fault> {
        let mut inventory = Self::default();
        known.each_located(&mut |item| inventory.put(Record::read(item)))?;
        Ok(inventory)
    }

    pub fn put(&mut self, record: Record) {
        match record.whereabouts {
            Whereabouts::Gone => self.0.remove(&record.key),
            _ => self.0.insert(record.key.clone(), record),
        };
    }

    pub fn compare<'a>(&'a self, files: &'a [Found]) -> Comparison<'a> {
        let listed: HashMap<&Path, &Found> = files.iter().map(|file| (&*file.path, file)).collect();
        let is_unchanged =
            |record: &&Record| listed.get(&*record.path).is_some_and(|file| record.is_unchanged(file));
        let (unchanged, missing): (Vec<_>, Vec<_>) = self.0.values().partition(is_unchanged);
        let paths: HashSet<_> = unchanged.iter().map(|record| &record.path).collect();
        Comparison {
            missing: missing.into_iter().map(|record| (record.key.as_str(), record)).collect(),
            changed: files.iter().filter(|file| !paths.contains(&file.path)).collect(),
            unchanged,
        }
    }
}

impl<'a> Comparison<'a> {
    pub fn records(&self) -> impl Iterator<Item = &'a Record> {
        self.unchanged.iter().chain(self.missing.values()).copied()
    }
}
