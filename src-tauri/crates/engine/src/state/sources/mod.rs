//! What is remembered of the sources besides their stored items.

mod aside;
mod binding;
mod renames;
mod source;

use std::collections::BTreeMap;
use std::time::Duration;

pub(crate) use source::{Duty, Fetched, Fetching, SourceState};

use crate::Plan;
use crate::clock::Time;
use crate::store::items::sources::SourceRow;

#[derive(Default)]
pub(crate) struct Sources {
    by_name: BTreeMap<String, SourceState>,
    /// The stored sources that are no longer configured, the last used first. `None` while the item store
    /// cannot be read.
    removed: Option<Vec<SourceRow>>,
}

impl Sources {
    /// Keeps the state of each source whose connector is unchanged. Call [`Self::bind`] after it.
    pub(super) fn follow(&mut self, plan: &Plan, now: Time) {
        let mut before = std::mem::take(&mut self.by_name);
        for (name, source) in &plan.sources {
            let state = match before.remove(name).filter(|state| state.continues_as(source)) {
                Some(state) => state.with_plan(source.clone(), now),
                None => SourceState::new(source.clone(), now),
            };
            self.by_name.insert(name.clone(), state);
        }
    }

    /// Whether each source has been matched with its row in the item store.
    pub fn is_bound(&self) -> bool {
        self.removed.is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = &SourceState> {
        self.by_name.values()
    }

    pub fn get(&self, name: &str) -> Option<&SourceState> {
        self.by_name.get(name)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut SourceState> {
        self.by_name.get_mut(name)
    }

    /// The configured source with this uid.
    pub fn of(&self, uid: &str) -> Option<&SourceState> {
        let is_it = |state: &&SourceState| state.uid() == Some(uid);
        // A uid is the source's name, unless the source was renamed.
        self.get(uid).filter(is_it).or_else(|| self.iter().find(is_it))
    }

    /// Today's name of a stored source, or its last one if it is no longer configured.
    pub fn name_of<'a>(&'a self, uid: &'a str) -> &'a str {
        let removed = || self.removed().find(|row| row.uid == uid).map(|row| &row.name);
        self.of(uid).map(|state| &state.plan.name).or_else(removed).map_or(uid, String::as_str)
    }

    /// Also finds a source that is no longer configured.
    pub fn uid_of(&self, name: &str) -> Option<&str> {
        let removed = || self.removed().find(|row| row.name == name).map(|row| row.uid.as_str());
        self.get(name).and_then(SourceState::uid).or_else(removed)
    }

    fn removed(&self) -> impl Iterator<Item = &SourceRow> {
        self.removed.iter().flatten()
    }

    pub fn are_idle(&self) -> bool {
        !self.iter().any(|source| source.plan.enabled && source.is_busy())
    }

    pub fn drain_soon(&mut self, name: &str) {
        self.get_mut(name).into_iter().for_each(SourceState::drain_soon);
    }

    pub fn drain_all_soon(&mut self) {
        self.by_name.values_mut().for_each(SourceState::drain_soon);
    }

    pub fn fetch_soon(&mut self, is_wanted: impl Fn(&SourceState) -> bool) {
        self.by_name.values_mut().filter(|source| is_wanted(source)).for_each(SourceState::fetch_soon);
    }

    /// Keeps each source's wait for its next fetch as long as it was.
    pub fn note_clock_set_back(&mut self, by: Duration) {
        self.by_name.values_mut().for_each(|source| source.fetch_earlier(by));
    }
}
