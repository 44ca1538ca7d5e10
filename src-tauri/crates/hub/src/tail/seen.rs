//! What a follower has reported of one store, and which rows it has yet to look at.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jiff::Timestamp;
use waybill_engine::view::tail::{Position, Rows};

/// Texts can be large, so rows are read a few at a time.
const PAGE: usize = 250;

pub struct Seen<M> {
    pub position: Position,
    /// Of each row that could still change when it was last read.
    marks: BTreeMap<i64, M>,
    /// The rows that were reported in their last state since the latest snapshot.
    ended: BTreeSet<i64>,
    /// Oldest first.
    to_read: VecDeque<i64>,
}

impl<M: Copy + PartialEq> Seen<M> {
    pub fn since(start: Timestamp) -> Self {
        let position = Position { known: None, looked: start };
        Self { position, marks: BTreeMap::new(), ended: BTreeSet::new(), to_read: VecDeque::new() }
    }

    /// Finds the rows to read. `also` may have gone from one last state to another between two snapshots.
    pub fn compare(&mut self, rows: Rows<M>, also: &[i64], taken: Timestamp) {
        let Rows { store, last_known, last, open } = rows;
        let open: BTreeMap<_, _> = open.into_iter().filter(|(row, _)| *row <= last_known).collect();
        if self.position.known.as_ref().is_none_or(|(known, _)| *known != store) {
            self.marks.clone_from(&open);
        }
        let ended = std::mem::take(&mut self.ended);
        let differs = |row: &&i64| open.get(row) != self.marks.get(row);
        let old = open.keys().chain(self.marks.keys()).filter(differs);
        let old: BTreeSet<i64> = old.chain(also.iter().filter(|row| !ended.contains(row))).copied().collect();
        self.to_read =
            old.into_iter().filter(|row| *row <= last_known).chain(last_known + 1..=last).collect();
        self.marks.retain(|row, _| *row <= last_known);
        self.position = Position { known: Some((store, last_known)), looked: taken };
    }

    pub fn next_page(&mut self) -> Option<Vec<i64>> {
        let page: Vec<_> = self.to_read.drain(..PAGE.min(self.to_read.len())).collect();
        (!page.is_empty()).then_some(page)
    }

    /// The next snapshot finds the unread rows again.
    pub fn give_up_reading(&mut self) {
        self.to_read.clear();
    }

    /// Takes what was read of these rows, and returns what has changed.
    pub fn note<V>(&mut self, rows: &[i64], views: Vec<Option<V>>, mark_of: fn(&V) -> Option<M>) -> Vec<V> {
        let mut changed = Vec::new();
        for (&row, view) in rows.iter().zip(views) {
            let is_news = match view.as_ref().and_then(mark_of) {
                Some(mark) => self.marks.insert(row, mark) != Some(mark),
                None => {
                    self.marks.remove(&row);
                    self.ended.insert(row)
                }
            };
            changed.extend(view.filter(|_| is_news));
            if let Some((_, last_known)) = &mut self.position.known {
                *last_known = row.max(*last_known);
            }
        }
        changed
    }
}
