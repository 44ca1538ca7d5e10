//! How much space the copies take, kept in memory so that a new copy need not list the folder.

use std::collections::BTreeMap;

use super::TOTAL_LIMIT;

#[derive(Default)]
pub(super) struct Usage {
    is_measured: bool,
    /// The bytes of each item that has a folder, with those that are being written.
    by_item: BTreeMap<String, u64>,
    total: u64,
}

impl Usage {
    pub fn is_measured(&self) -> bool {
        self.is_measured
    }

    pub fn count(&self) -> usize {
        self.by_item.len()
    }

    /// The ids of the items that have a folder.
    pub fn items(&self) -> Vec<String> {
        self.by_item.keys().cloned().collect()
    }

    /// Only the first measurement counts, since a later one may have seen copies half written.
    pub fn start_from(&mut self, by_item: BTreeMap<String, u64>) {
        if !self.is_measured {
            let total = by_item.values().copied().fold(0, u64::saturating_add);
            *self = Self { is_measured: true, by_item, total };
        }
    }

    /// Counts `bytes` more for the item, unless that would pass the limit.
    pub fn reserve(&mut self, item: &str, bytes: u64) -> bool {
        let fits = self.total.saturating_add(bytes) <= TOTAL_LIMIT;
        if fits {
            self.set(item, Some(self.by_item.get(item).unwrap_or(&0) + bytes));
        }
        fits
    }

    /// `None` when the item has no folder.
    pub fn set(&mut self, item: &str, bytes: Option<u64>) {
        let before = match bytes {
            Some(bytes) => self.by_item.insert(item.to_owned(), bytes),
            None => self.by_item.remove(item),
        };
        self.total = self.total.saturating_sub(before.unwrap_or(0)).saturating_add(bytes.unwrap_or(0));
    }
}
