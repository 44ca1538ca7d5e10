//! One desktop notification for each problem that needs a person, and a daily reminder while it lasts.

use std::time::Duration;

use tokio::time::sleep;

use super::notified::{DEBOUNCE, HOLDS, MOST_AT_ONCE, Notified, RECHECK, is_one_of, may_still_clear};
use crate::clock::{MINUTE, Time};
use crate::error::Reported;
use crate::state::{Core, Shared};
use crate::store::Commit;
use crate::store::items::notices;
use crate::view::Problem;
use crate::wording::capitalized;
use crate::{Alert, Alerter, guard};

/// The wait after a notification that the desktop did not take.
const RETRY_DELAY: Duration = Duration::from_secs(15);
/// A problem that is back within this time is the same one.
const SAME_PROBLEM_WITHIN: Duration = MINUTE;

pub(crate) async fn run(shared: &Shared, alerter: Option<&dyn Alerter>) {
    let Some(alerter) = alerter else { return };
    let (mut shown, mut changes) = (Shown::default(), shared.changes());
    let mut retry_at = Time::default();
    loop {
        changes.mark_unchanged();
        let Due { problems, has_put_off, now } = shared.change_quietly(|core| shown.due(core));
        let was_clock_set_back = retry_at > now + MINUTE;
        if (now >= retry_at || was_clock_set_back)
            && !show_all(shared, alerter, &mut shown, problems, now).await
        {
            retry_at = now + RETRY_DELAY;
        }
        // The engine's regular tick counts as a change, so reminders need no timer of their own.
        tokio::select! {
            biased;
            changed = changes.changed() => if changed.is_err() { return },
            () = sleep(RECHECK), if has_put_off || now < retry_at => {}
        }
        sleep(DEBOUNCE).await;
    }
}

/// Stops at the first notification that cannot be shown, and is then false.
async fn show_all(
    shared: &Shared,
    alerter: &dyn Alerter,
    shown: &mut Shown,
    problems: Vec<Problem>,
    now: Time,
) -> bool {
    for (alert, ids) in alerts(problems) {
        let failure = guard::within(MINUTE, alerter.show(alert)).await.flatten().err();
        let is_shown = failure.is_none();
        shared.change(|core| {
            core.faults.set_alerter(failure, now);
            if is_shown {
                shown.record(core, ids, now);
            }
        });
        if !is_shown {
            return false;
        }
    }
    true
}

/// The problems that the person has been told of, by id. The item store keeps a copy for the next start, but
/// this works without it, because a store that is down is such a problem.
#[derive(Default)]
struct Shown {
    notified: Notified,
    is_loaded: bool,
    is_unsaved: bool,
}

struct Due {
    problems: Vec<Problem>,
    /// More may become due although nothing changes.
    has_put_off: bool,
    now: Time,
}

impl Shown {
    fn due(&mut self, core: &mut Core) -> Due {
        let mut problems = super::status(core).problems;
        let (now, resumed) = (core.now(), core.uptime.resumed());
        self.load(core);
        self.forget_ended(&problems, now, core.both_up());
        self.save(core);

        problems.retain(|problem| self.notified.is_due(problem, now));
        if problems.is_empty() {
            core.faults.set_alerter(None, now);
        }
        let (put_off, problems): (Vec<_>, _) =
            problems.into_iter().partition(|problem| may_still_clear(problem, resumed, now));
        Due { problems, has_put_off: !put_off.is_empty() || (!self.is_loaded && core.items.is_up()), now }
    }

    /// Forgets the notifications whose problems have ended, so that the next one with that id is shown.
    fn forget_ended(&mut self, problems: &[Problem], now: Time, are_stores_up: bool) {
        let count = self.notified.0.len();
        self.notified.follow(problems, now, |_, _| are_stores_up);
        self.notified.0.retain(|_, shown| !are_stores_up || shown.over_for(now) < Some(SAME_PROBLEM_WITHIN));
        self.is_unsaved |= self.notified.0.len() != count;
    }

    fn record(&mut self, core: &mut Core, ids: Vec<String>, now: Time) {
        ids.into_iter().for_each(|id| self.notified.record(id, (), now));
        self.is_unsaved = true;
        self.save(core);
    }

    fn load(&mut self, core: &mut Core) {
        if !self.is_loaded
            && let Some(stored) = core.items.read(notices::alerts).reported()
        {
            for (id, shown) in stored {
                if !self.notified.0.contains_key(&id) {
                    self.notified.record(id, (), shown);
                }
            }
            self.is_loaded = true;
        }
    }

    fn save(&mut self, core: &mut Core) {
        if self.is_unsaved && self.is_loaded {
            let shown =
                self.notified.0.iter().map(|(id, notification)| (id.clone(), notification.shown)).collect();
            let saved = core.items.write(Commit::Unsynced, |db| notices::put_alerts(db, &shown));
            self.is_unsaved = saved.reported().is_none();
        }
    }
}

/// Each with the ids of the problems that it tells of.
fn alerts(problems: Vec<Problem>) -> Vec<(Alert, Vec<String>)> {
    if problems.len() > MOST_AT_ONCE {
        return vec![(summary(&problems), problems.into_iter().map(|problem| problem.id).collect())];
    }
    let single = |problem: Problem| {
        let (title, Problem { id, cause, remedy, action, .. }) = (headline(&problem), problem);
        (Alert { title, body: format!("{cause}. {remedy}"), action }, vec![id])
    };
    problems.into_iter().map(single).collect()
}

fn summary(problems: &[Problem]) -> Alert {
    let mut lines: Vec<_> = problems.iter().take(MOST_AT_ONCE).map(headline).collect();
    if problems.iter().any(|problem| is_one_of(&problem.id, &HOLDS)) {
        lines.push("Messages on hold wait for `waybill approve`.".to_owned());
    }
    Alert { title: format!("{} problems need you", problems.len()), body: lines.join("\n"), action: None }
}

/// A name keeps its spelling, also at the start of a sentence.
fn headline(Problem { consequence, affects, .. }: &Problem) -> String {
    match affects.iter().any(|component| consequence.starts_with(&format!("{} ", component.name))) {
        true => consequence.clone(),
        false => capitalized(consequence),
    }
}
