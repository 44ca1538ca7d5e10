//! One notification for each problem that needs a person, and a daily reminder while it lasts.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use crate::clock::{DAY, MINUTE, Time};
use crate::error::Reported;
use crate::state::{Core, Shared};
use crate::store::Commit;
use crate::store::items::notices;
use crate::view::Problem;
use crate::wording::capitalized;
use crate::{Alert, Alerter, guard};

/// Lets a burst end, so that its notification has the whole count.
const DEBOUNCE: Duration = Duration::from_secs(1);
/// Time for what was already wrong to clear after a start or a wake.
const SETTLING: Duration = Duration::from_secs(15);
/// A problem that is back within this time is the same one.
const MEMORY: Duration = MINUTE;
/// More at once become one notification.
const MOST_AT_ONCE: usize = 3;

/// When each problem was last shown. Also kept here, because a store that is down is such a problem.
#[derive(Default)]
struct Ledger {
    shown: BTreeMap<String, Time>,
    absent_since: BTreeMap<String, Time>,
    is_loaded: bool,
    is_dirty: bool,
}

pub(crate) async fn run(shared: &Shared, alerter: Option<&dyn Alerter>) {
    let Some(alerter) = alerter else { return };
    let (mut ledger, mut changes) = (Ledger::default(), shared.changes());
    let mut rest_until = Time::default();
    loop {
        changes.mark_unchanged();
        let (due, is_unsure, now) = {
            let mut core = shared.look();
            let (due, is_unsure) = ledger.due(&mut core);
            (due, is_unsure, core.now())
        };
        if now >= rest_until || rest_until > now + MINUTE {
            for (alert, ids) in alerts(due) {
                let shown = guard::within(MINUTE, alerter.show(alert)).await.flatten();
                let is_shown = shown.is_ok();
                shared.change(|core| {
                    let since = core.alert_fault.as_ref().map_or(now, |(_, since)| *since);
                    core.alert_fault = shown.err().map(|fault| (fault, since));
                    if is_shown {
                        ledger.shown.extend(ids.into_iter().map(|id| (id, now)));
                        ledger.is_dirty = true;
                        ledger.store(core);
                    }
                });
                if !is_shown {
                    rest_until = now + SETTLING;
                    break;
                }
            }
        }
        // The keeper's tick counts as a change, so reminders need no timer of their own.
        if is_unsure || now < rest_until {
            timeout(SETTLING / 3, changes.changed()).await.unwrap_or(Ok(())).unwrap_or_default();
        } else if changes.changed().await.is_err() {
            return;
        }
        sleep(DEBOUNCE).await;
    }
}

impl Ledger {
    /// The problems to show now, and whether others may follow with no further change.
    fn due(&mut self, core: &mut Core) -> (Vec<Problem>, bool) {
        let mut problems = super::status(core).problems;
        self.forget_past(core, &problems);
        self.store(core);
        let (now, resumed) = (core.now(), core.uptime.resumed);
        let is_fresh = |shown: &Time| (*shown).max(now).since((*shown).min(now)) < DAY;
        problems.retain(|problem| problem.needs_human && !self.shown.get(&problem.id).is_some_and(is_fresh));
        if problems.is_empty() {
            core.alert_fault = None;
        }
        let is_settling = (resumed..resumed + SETTLING).contains(&now);
        let (waiting, due): (Vec<_>, _) = problems
            .into_iter()
            .partition(|problem| is_settling && Time::from(problem.since) < resumed - SETTLING);
        (due, !waiting.is_empty() || (!self.is_loaded && core.items.is_up()))
    }

    fn forget_past(&mut self, core: &mut Core, problems: &[Problem]) {
        if !self.is_loaded
            && let Some(stored) = core.items.read(notices::alerts).reported()
        {
            (self.shown, self.is_loaded) =
                (stored.into_iter().chain(std::mem::take(&mut self.shown)).collect(), true);
        }
        self.absent_since.retain(|id, _| problems.iter().all(|problem| problem.id != *id));
        // While a store is down, a problem may only be out of sight.
        if !core.both_up() {
            return;
        }
        let (now, before) = (core.now(), self.shown.len());
        self.shown.retain(|id, shown| {
            // These end only by a person's act, so one that began after the last notification is news.
            let is_stored = ["refused:", "doubt:", "review:"].iter().any(|kind| id.starts_with(kind));
            match problems.iter().find(|problem| problem.id == *id) {
                Some(problem) => !is_stored || Time::from(problem.since).min(now) <= *shown,
                None => now < *self.absent_since.entry(id.clone()).or_insert(now) + MEMORY,
            }
        });
        self.absent_since.retain(|id, _| self.shown.contains_key(id));
        self.is_dirty |= self.shown.len() != before;
    }

    fn store(&mut self, core: &mut Core) {
        if self.is_dirty && self.is_loaded {
            let stored = core.items.write(Commit::Unsynced, |db| notices::put_alerts(db, &self.shown));
            self.is_dirty = stored.reported().is_none();
        }
    }
}

/// Each with the ids of the problems that it tells of.
fn alerts(problems: Vec<Problem>) -> Vec<(Alert, Vec<String>)> {
    if problems.len() > MOST_AT_ONCE {
        let lines: Vec<_> = problems.iter().take(MOST_AT_ONCE).map(headline).collect();
        let alert = Alert {
            title: format!("{} problems need you", problems.len()),
            body: lines.join("\n"),
            action: None,
        };
        return vec![(alert, problems.into_iter().map(|problem| problem.id).collect())];
    }
    let single = |problem: Problem| {
        let (title, Problem { id, cause, remedy, action, .. }) = (headline(&problem), problem);
        (Alert { title, body: format!("{cause}. {remedy}"), action }, vec![id])
    };
    problems.into_iter().map(single).collect()
}

/// A name keeps its spelling, also at the start of a sentence.
fn headline(Problem { consequence, affects, .. }: &Problem) -> String {
    match affects.iter().any(|component| consequence.starts_with(&format!("{} ", component.name))) {
        true => consequence.clone(),
        false => capitalized(consequence),
    }
}
