//! Which row of the item store each configured source is. The row's uid holds its history together.

use std::collections::BTreeSet;

use super::Sources;
use crate::clock::Time;
use crate::plan::{SENT, SourcePlan};
use crate::store::items::sources::SourceRow;

/// A source's row as it should be, and how the stored one compares.
pub(super) struct Binding {
    pub row: SourceRow,
    pub state: RowState,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RowState {
    Stored,
    /// The store has no such row yet, or an older form of it.
    Unstored,
    /// The source's place was edited, and the new place has not been read to its end.
    Moved,
    /// The source lost its cursor to damage, and has not been read to its end since.
    Rereading,
}

/// The ways to find a source's row, the surest first. A place counts for more than a name, so that a source
/// that was renamed fires nothing again.
const MATCHES: [fn(&SourceRow, &SourcePlan) -> bool; 3] = [
    |row, plan| row.name == plan.name && row.place == plan.stored_place(),
    |row, plan| row.place == plan.stored_place(),
    |row, plan| row.name == plan.name,
];

impl Sources {
    /// Matches each source with one of the `stored` rows, or else gives it a new one.
    pub(super) fn bind(&mut self, mut stored: Vec<SourceRow>) {
        let mut uids: BTreeSet<String> = stored.iter().map(|row| row.uid.clone()).collect();
        let mut unbound: Vec<_> = self.by_name.values_mut().collect();
        for is_match in MATCHES {
            unbound.retain_mut(|source| {
                let position = stored.iter().position(|row| is_match(row, &source.plan));
                position.map(|position| source.bind_to(stored.remove(position))).is_none()
            });
        }
        for source in unbound {
            let name = &source.plan.name;
            let (mut uid, mut number) = (name.clone(), 1);
            while !uids.insert(uid.clone()) {
                number += 1;
                uid = format!("{name}~{number}");
            }
            source.bind_as_new(uid);
        }
        self.removed = Some(stored);
    }
}

impl Binding {
    pub fn new(uid: String, plan: &SourcePlan, added: Time) -> Self {
        let (name, place) = (plan.name.clone(), plan.stored_place());
        let row = SourceRow { uid, name, place, cursor: None, last_success: None, quiet_since: added };
        Self { row, state: RowState::Unstored }
    }

    pub fn to_stored(stored: &SourceRow, plan: &SourcePlan) -> Self {
        let mut row = SourceRow { name: plan.name.clone(), place: plan.stored_place(), ..stored.clone() };
        if stored.cursor.is_none() && stored.last_success.is_some() && plan.name != SENT && !plan.listens {
            return Self { row, state: RowState::Rereading };
        }
        if row.place == stored.place || stored.cursor.is_none() {
            let state = if row == *stored { RowState::Stored } else { RowState::Unstored };
            return Self { row, state };
        }
        // A cursor means nothing at another place, except to a source that compares the two places itself.
        if plan.has_type_of(&stored.place) && (plan.profile.always_fires || plan.connector.follows_moves()) {
            // The old place stays stored until the new one is read, so that a restart still knows of the move.
            row.place = stored.place.clone();
        } else {
            row.cursor = None;
        }
        Self { row, state: RowState::Moved }
    }
}

impl SourcePlan {
    /// Its type and its place, as the item store has them.
    pub fn stored_place(&self) -> String {
        format!("{}:{}", self.type_name, self.profile.place)
    }

    pub(super) fn has_type_of(&self, stored_place: &str) -> bool {
        stored_place.strip_prefix(&self.type_name).is_some_and(|rest| rest.starts_with(':'))
    }
}
