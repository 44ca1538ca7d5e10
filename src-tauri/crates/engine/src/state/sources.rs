//! What is remembered of each source, and which stored source it is.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Lasting, Wakeup};
use crate::clock::Time;
use crate::plan::SourcePlan;
use crate::store::items::saving::SourceRow;
use crate::{Batch, Fault, FaultKind, Plan, Warning};

#[derive(Default)]
pub(crate) struct Sources {
    pub by_name: BTreeMap<String, SourceState>,
    /// The names of stored sources that are no longer configured, by uid. `None` until the item store was read.
    retired: Option<BTreeMap<String, String>>,
}

pub(crate) struct SourceState {
    pub plan: Arc<SourcePlan>,
    /// `None` until the item store was read.
    pub row: Option<SourceRow>,
    /// The row differs from the stored one.
    pub is_dirty: bool,
    /// Its place was edited, and the new one has not been read to the end.
    pub has_moved: bool,
    pub task: Wakeup,
    pub wants_drain: bool,
    pub wants_fetch: bool,
    /// The rules may have changed, so items on which one failed get another try.
    pub has_new_rules: bool,
    pub next_fetch: Time,
    /// A batch that could not be saved, kept so that the service is not asked again and again.
    pub unsaved: Option<Fetched>,
    pub failure: Option<Failure>,
    /// Why the source could not tell whether held items are still there.
    pub unconfirmed: Option<Lasting>,
    pub warnings: Vec<(Warning, Time)>,
    pub last_check: Option<Time>,
    pub last_success: Option<Time>,
    pub progress: Option<String>,
    pub added: Time,
}

/// A batch, and what it was fetched for.
pub(crate) struct Fetched {
    pub uid: String,
    pub cursor: Option<String>,
    pub batch: Batch,
    pub at: Time,
}

pub(crate) struct Failure {
    pub fault: Fault,
    pub since: Time,
    pub count: u32,
}

impl Failure {
    /// Asking again early could lock the account.
    pub fn is_lockout_risk(&self) -> bool {
        matches!(self.fault.kind, FaultKind::Credentials | FaultKind::SignIn)
    }
}

impl SourceState {
    fn new(plan: Arc<SourcePlan>, now: Time) -> Self {
        Self {
            plan,
            row: None,
            is_dirty: false,
            has_moved: false,
            task: Wakeup::default(),
            wants_drain: true,
            wants_fetch: true,
            has_new_rules: true,
            next_fetch: now,
            unsaved: None,
            failure: None,
            unconfirmed: None,
            warnings: Vec::new(),
            last_check: None,
            last_success: None,
            progress: None,
            added: now,
        }
    }

    pub fn uid(&self) -> Option<&str> {
        self.row.as_ref().map(|row| row.uid.as_str())
    }

    pub fn drain_soon(&mut self) {
        self.wants_drain = true;
        self.task.wake();
    }

    pub fn fetch_soon(&mut self) {
        self.wants_fetch = true;
        self.task.wake();
    }

    /// Whether `plan` can go on with this one's task and memory.
    pub fn continues_as(&self, plan: &SourcePlan) -> bool {
        Arc::ptr_eq(&self.plan.connector, &plan.connector) && self.plan.enabled == plan.enabled
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.plan.type_name, self.plan.profile.place)
    }

    /// A cursor means nothing at another place, except to a source that compares the two places itself.
    fn can_follow_from(&self, place: &str) -> bool {
        place.starts_with(&format!("{}:", self.plan.type_name))
            && (self.plan.profile.always_fires || self.plan.connector.follows_moves())
    }

    fn adopt(&mut self, stored: SourceRow) {
        self.has_moved = stored.place != self.place() && stored.cursor.is_some();
        let keeps_cursor = !self.has_moved || self.can_follow_from(&stored.place);
        let row = SourceRow {
            name: self.plan.name.clone(),
            // The old place stays stored until the new one is read, so that a restart still knows of the move.
            place: if self.has_moved && keeps_cursor { stored.place.clone() } else { self.place() },
            cursor: stored.cursor.clone().filter(|_| keeps_cursor),
            ..stored.clone()
        };
        self.is_dirty = row != stored || self.has_moved;
        self.last_success = self.last_success.or(row.last_success.filter(|_| keeps_cursor));
        self.row = Some(row);
    }
}

impl Sources {
    /// Call [`Self::bind`] after it.
    pub fn follow(&mut self, plan: &Plan, now: Time) {
        let mut before = std::mem::take(&mut self.by_name);
        for (name, source) in &plan.sources {
            let state = match before.remove(name).filter(|state| state.continues_as(source)) {
                Some(state) => SourceState {
                    next_fetch: state.next_fetch.min(if state.failure.is_some() {
                        Time::NEVER
                    } else {
                        now + source.interval()
                    }),
                    plan: source.clone(),
                    has_new_rules: true,
                    ..state
                },
                None => SourceState::new(source.clone(), now),
            };
            self.by_name.insert(name.clone(), state);
        }
    }

    /// Finds each source's stored self. The place counts before the name, so that a renaming fires nothing again.
    pub fn bind(&mut self, stored: Option<Vec<SourceRow>>) {
        let Some(mut stored) = stored else {
            self.retired = None;
            return;
        };
        let mut uids: Vec<String> = stored.iter().map(|row| row.uid.clone()).collect();
        self.by_name.values_mut().for_each(|state| state.row = None);
        for (by_name, by_place) in [(true, true), (false, true), (true, false)] {
            for (name, state) in self.by_name.iter_mut().filter(|(_, state)| state.row.is_none()) {
                let place = state.place();
                let fits =
                    |row: &SourceRow| (!by_name || row.name == *name) && (!by_place || row.place == place);
                if let Some(index) = stored.iter().position(fits) {
                    state.adopt(stored.remove(index));
                }
            }
        }
        for (name, state) in self.by_name.iter_mut().filter(|(_, state)| state.row.is_none()) {
            let (mut uid, mut number) = (name.clone(), 1);
            while uids.contains(&uid) {
                number += 1;
                uid = format!("{name}~{number}");
            }
            uids.push(uid.clone());
            let (name, place, quiet_since) = (name.clone(), state.place(), state.added);
            state.row = Some(SourceRow { uid, name, place, cursor: None, last_success: None, quiet_since });
            state.is_dirty = true;
        }
        self.retired = Some(stored.into_iter().map(|row| (row.uid, row.name)).collect());
    }

    pub fn is_bound(&self) -> bool {
        self.retired.is_some()
    }

    /// The configured source with this uid.
    pub fn of(&self, uid: &str) -> Option<&SourceState> {
        let is_it = |state: &&SourceState| state.uid() == Some(uid);
        self.by_name.get(uid).filter(is_it).or_else(|| self.by_name.values().find(is_it))
    }

    pub fn name_of<'a>(&'a self, uid: &'a str) -> &'a str {
        let retired = || self.retired.as_ref()?.get(uid);
        self.of(uid).map(|state| &state.plan.name).or_else(retired).map_or(uid, String::as_str)
    }

    /// Also finds a source that is no longer configured.
    pub fn uid_of(&self, name: &str) -> Option<&str> {
        let retired = || {
            self.retired.iter().flatten().find(|(_, retired)| *retired == name).map(|(uid, _)| uid.as_str())
        };
        self.by_name.get(name).and_then(SourceState::uid).or_else(retired)
    }
}
