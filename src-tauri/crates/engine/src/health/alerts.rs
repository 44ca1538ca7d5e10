//! One notification for each problem that needs a person, and a daily reminder while it lasts.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::sleep;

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
/// After a start or a wake, what was already wrong has this long to clear before it is shown.
const GRACE_AFTER_RESUME: Duration = Duration::from_secs(15);
/// The wait after a notification that the desktop did not take.
const RETRY_DELAY: Duration = Duration::from_secs(15);
/// How often to look while a notification is put off.
const RECHECK: Duration = Duration::from_secs(5);
/// A problem that is back within this time is the same one.
const SAME_PROBLEM_WITHIN: Duration = MINUTE;
/// More problems than this at once share one notification.
const MOST_AT_ONCE: usize = 3;

/// The starts of the ids of problems whose messages wait for `waybill approve`.
const HOLDS: [&str; 2] = ["approval:", "limit:"];
/// The starts of the ids of the other problems that only a person can end.
const DECISIONS: [&str; 3] = ["refused:", "doubt:", "review:"];

pub(crate) async fn run(shared: &Shared, alerter: Option<&dyn Alerter>) {
    let Some(alerter) = alerter else { return };
    let (mut notified, mut changes) = (Notified::default(), shared.changes());
    let mut retry_at = Time::default();
    loop {
        changes.mark_unchanged();
        let Due { problems, has_put_off, now } = shared.change_quietly(|core| notified.due(core));
        let was_clock_set_back = retry_at > now + MINUTE;
        if (now >= retry_at || was_clock_set_back)
            && !show_all(shared, alerter, &mut notified, problems, now).await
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
    notified: &mut Notified,
    problems: Vec<Problem>,
    now: Time,
) -> bool {
    for (alert, ids) in alerts(problems) {
        let failure = guard::within(MINUTE, alerter.show(alert)).await.flatten().err();
        let is_shown = failure.is_none();
        shared.change(|core| {
            core.faults.set_alerter(failure, now);
            if is_shown {
                notified.record(core, ids, now);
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
struct Notified {
    by_id: BTreeMap<String, Notification>,
    is_loaded: bool,
    is_unsaved: bool,
}

struct Notification {
    shown: Time,
    /// The latest look at which its problem still lasted.
    last_seen: Time,
    /// The first look at which its problem was over.
    over_since: Option<Time>,
}

struct Due {
    problems: Vec<Problem>,
    /// More may become due although nothing changes.
    has_put_off: bool,
    now: Time,
}

impl Notified {
    fn due(&mut self, core: &mut Core) -> Due {
        let mut problems = super::status(core).problems;
        let (now, resumed) = (core.now(), core.uptime.resumed());
        self.load(core);
        self.forget_ended(&problems, now, core.both_up());
        self.save(core);

        let was_shown_lately = |id: &str| self.by_id.get(id).is_some_and(|earlier| earlier.is_recent(now));
        problems.retain(|problem| problem.needs_human && !was_shown_lately(&problem.id));
        if problems.is_empty() {
            core.faults.set_alerter(None, now);
        }
        let has_just_resumed = (resumed..resumed + GRACE_AFTER_RESUME).contains(&now);
        let (put_off, problems): (Vec<_>, _) = problems.into_iter().partition(|problem| {
            has_just_resumed && Time::from(problem.since) < resumed - GRACE_AFTER_RESUME
        });
        Due { problems, has_put_off: !put_off.is_empty() || (!self.is_loaded && core.items.is_up()), now }
    }

    /// Forgets the notifications whose problems have ended, so that the next one with that id is shown.
    fn forget_ended(&mut self, problems: &[Problem], now: Time, are_stores_up: bool) {
        let count = self.by_id.len();
        self.by_id.retain(|id, notification| match problems.iter().find(|problem| problem.id == *id) {
            Some(problem) if are_stores_up && notification.is_followed_by(problem, now) => false,
            Some(_) => {
                (notification.last_seen, notification.over_since) = (notification.last_seen.max(now), None);
                true
            }
            // While a store is down, the problems that it holds cannot be seen.
            None if !are_stores_up => true,
            None => now < *notification.over_since.get_or_insert(now) + SAME_PROBLEM_WITHIN,
        });
        self.is_unsaved |= self.by_id.len() != count;
    }

    fn record(&mut self, core: &mut Core, ids: Vec<String>, now: Time) {
        self.by_id.extend(ids.into_iter().map(|id| (id, Notification::new(now))));
        self.is_unsaved = true;
        self.save(core);
    }

    fn load(&mut self, core: &mut Core) {
        if !self.is_loaded
            && let Some(stored) = core.items.read(notices::alerts).reported()
        {
            for (id, shown) in stored {
                self.by_id.entry(id).or_insert(Notification::new(shown));
            }
            self.is_loaded = true;
        }
    }

    fn save(&mut self, core: &mut Core) {
        if self.is_unsaved && self.is_loaded {
            let shown =
                self.by_id.iter().map(|(id, notification)| (id.clone(), notification.shown)).collect();
            let saved = core.items.write(Commit::Unsynced, |db| notices::put_alerts(db, &shown));
            self.is_unsaved = saved.reported().is_none();
        }
    }
}

impl Notification {
    fn new(shown: Time) -> Self {
        Self { shown, last_seen: shown, over_since: None }
    }

    /// Less than a day away in either direction, since the clock may have been set back.
    fn is_recent(&self, now: Time) -> bool {
        self.shown.max(now).since(self.shown.min(now)) < DAY
    }

    /// Whether the person dealt with all that was waiting, and `problem` is about something that came later.
    /// What joined while the earlier problem lasted is part of that one.
    fn is_followed_by(&self, problem: &Problem, now: Time) -> bool {
        let only_a_person_ends_it = is_one_of(problem, &HOLDS) || is_one_of(problem, &DECISIONS);
        only_a_person_ends_it && Time::from(problem.since).min(now) > self.last_seen
    }
}

fn is_one_of(problem: &Problem, kinds: &[&str]) -> bool {
    kinds.iter().any(|kind| problem.id.starts_with(kind))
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
    if problems.iter().any(|problem| is_one_of(problem, &HOLDS)) {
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
