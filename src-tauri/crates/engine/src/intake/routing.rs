//! What becomes of one debt, up to the jobs that it needs: allowlist, presence, rules, copies of files.

use std::collections::BTreeSet;
use std::time::Duration;

use rusqlite::Connection;

use super::enqueue::{Enqueued, Judged, Occasion};
use super::judge::{self, Judgement};
use crate::clock::{MINUTE, Time};
use crate::plan::SourcePlan;
use crate::state::{Core, Shared};
use crate::store::SqlResult;
use crate::store::items::debts::Debt;
use crate::store::items::{Fate, Stored, verdicts};
use crate::store::queue::names;
use crate::time_slice::TimeSlice;
use crate::view::v2::{DropReason, ItemState, NameKind, Verdict, VerdictResult};
use crate::{Error, Fault, Item, Origin, Plan, Presence};

/// An item whose files cannot be copied is held this long. After that its jobs are made, and try for themselves,
/// so that one bad file does not keep the item from its other rules.
const PATIENCE_FOR_FILES: Duration = MINUTE.saturating_mul(5);

pub(super) enum Route<'a> {
    /// The debt stays as it is.
    Later,
    /// The debt ends without the rules, with this fate unless the item has jobs already.
    Ends(Fate),
    /// Its item cannot be decoded, and keeps the fate that says so.
    Damaged(Fate),
    Judged(Box<Judged<'a>>),
}

/// What the stores already know about a debt's item.
#[derive(Default)]
pub(super) struct Past {
    /// If a rule failed on it before.
    verdicts: Vec<Verdict>,
    /// The destination that it names, as that is called today.
    direct: Option<String>,
}

impl Past {
    pub fn read(core: &Core, debt: &Debt, has_waited: bool) -> Result<Self, Error> {
        let stored = &debt.stored;
        let mut verdicts = Vec::new();
        if has_waited && !debt.replayed {
            verdicts = core.items.read(|db| verdicts::get(db, stored.seq))?.unwrap_or_default();
        }
        core.queue.read(|db| {
            names::update_verdicts(db, &mut verdicts)?;
            Ok(Self { verdicts, direct: named_destination(db, &core.plan, stored)? })
        })
    }
}

/// The destination that an item names itself, as that is called today. `db` is the queue.
pub(crate) fn named_destination(db: &Connection, plan: &Plan, stored: &Stored) -> SqlResult<Option<String>> {
    let current = |typed| match plan.destination_name(typed) {
        name if plan.destinations.contains_key(name) => Ok(name.to_owned()),
        name => names::current(db, NameKind::Destination, name),
    };
    stored.direct.as_deref().map(current).transpose()
}

pub(super) struct Router<'a> {
    pub shared: &'a Shared,
    pub plan: &'a Plan,
    pub source: &'a SourcePlan,
    pub now: Time,
    pub slice: TimeSlice,
    /// Why files could not be copied. No further item of this pass waits for the same failure.
    pub files_fault: &'a mut Option<Fault>,
}

impl<'a> Router<'a> {
    /// `item` is the debt's, with the name of its source.
    pub async fn route(
        &mut self,
        debt: &'a Debt,
        item: &'a Item,
        past: Past,
        presence: Presence,
    ) -> Route<'a> {
        self.slice.yield_if_over().await;
        if let Some(route) = self.without_rules(&debt.stored, presence) {
            return route;
        }
        if let Some(unlisted) = past.direct.as_deref().filter(|name| !self.source.may_name(name)) {
            return Route::Ends(Fate::of_unlisted_destination(unlisted));
        }
        let (plan, stored) = (self.plan, &debt.stored);
        let judgements = judge::by_all_rules(plan, item, &past.verdicts, self.now, &mut self.slice).await;
        let files = wanted_files(plan, item, &judgements);
        if !files.is_empty() && self.files_fault.is_none() {
            *self.files_fault = keep_files(self.shared, self.source, stored, &files).await.err();
        }
        let is_recent = self.now.since(stored.item.received.into()) < PATIENCE_FOR_FILES;
        if !files.is_empty() && self.files_fault.is_some() && is_recent {
            return Route::Later;
        }
        let direct = stored.direct.as_deref().zip(past.direct).map(|(typed, destination)| {
            judge::direct_job(plan, item, plan.destination_name(typed), &destination)
        });
        let occasion = if debt.replayed { Occasion::Replay } else { Occasion::Drain };
        Route::Judged(Box::new(Judged { stored, item, judgements, direct, occasion }))
    }

    fn without_rules(&self, stored: &Stored, presence: Presence) -> Option<Route<'a>> {
        if stored.is_damaged {
            return Some(Route::Damaged(stored.fate.clone()));
        }
        let ends = |fate| Some(Route::Ends(fate));
        if !self.source.allowlist.allows(stored.sender()) {
            let detail = self.source.connector.why_no_sender(&stored.item.content);
            return ends(Fate { detail, ..Fate::dropped(DropReason::NotAllowed) });
        }
        match presence {
            Presence::Present => None,
            Presence::CannotTell => Some(Route::Later),
            Presence::Gone => {
                ends(Fate::dropped(DropReason::Gone).because("it left the source while it was held"))
            }
        }
    }
}

pub(crate) fn wanted_files(plan: &Plan, item: &Item, judgements: &[Judgement]) -> Vec<usize> {
    let all: BTreeSet<usize> = judgements.iter().flat_map(|judgement| judgement.files(plan, item)).collect();
    all.into_iter().collect()
}

/// Copies the files before their jobs exist, since the original may be moved at any time afterwards. It fails
/// only where waiting helps: a file that is gone or too large is found again, and refused, by its job.
pub(crate) async fn keep_files(
    shared: &Shared,
    source: &SourcePlan,
    stored: &Stored,
    positions: &[usize],
) -> Result<(), Fault> {
    let origin = Origin { source: source.connector.clone(), item: stored.reference.clone() };
    match shared.files.keep(&stored.item, Some(&origin), positions).await {
        Err(fault) if !fault.kind.needs_human() => Err(fault),
        _ => Ok(()),
    }
}

/// What became of an item that the rules have judged.
pub(super) fn fate_of(Enqueued { verdicts, has_jobs }: &Enqueued) -> Fate {
    let first = |result| verdicts.iter().find(|verdict| verdict.result == result);
    let reason = |Verdict { rule, detail, .. }: &Verdict| {
        format!("rule \"{rule}\": {}", detail.as_deref().unwrap_or("it failed"))
    };
    match first(VerdictResult::Failed) {
        Some(failed) => Fate::for_review(ItemState::Held, reason(failed)),
        None if *has_jobs => Fate::plain(ItemState::Queued),
        None => {
            let skipped = first(VerdictResult::Duplicate).or(first(VerdictResult::NoBranch));
            Fate { detail: skipped.map(reason), ..Fate::plain(ItemState::Unmatched) }
        }
    }
}
