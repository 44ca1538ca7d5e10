//! Which problems a person has been told of in one place, be it the desktop or a destination of `alerts`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::clock::{DAY, Time};
use crate::view::Problem;

/// Lets a burst end, so that its notification has the whole count.
pub(crate) const DEBOUNCE: Duration = Duration::from_secs(1);
/// How often to look while a notification is put off.
pub(crate) const RECHECK: Duration = Duration::from_secs(5);
/// More problems than this at once share one notification.
pub(crate) const MOST_AT_ONCE: usize = 3;
/// After a start or a wake, what was already wrong has this long to clear before it is shown.
const GRACE_AFTER_RESUME: Duration = Duration::from_secs(15);

/// The starts of the ids of problems whose messages wait for `waybill approve`.
pub(crate) const HOLDS: [&str; 2] = ["approval:", "limit:"];
/// The starts of the ids of the other problems that only a person can end.
const DECISIONS: [&str; 4] = ["refused:", "doubt:", "review:", "requests:"];

/// By the id of the problem. `About` is what must be remembered of a problem after it has gone.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Notified<About = ()>(pub BTreeMap<String, Notification<About>>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Notification<About> {
    pub shown: Time,
    pub about: About,
    /// The latest look at which its problem still lasted.
    #[serde(skip)]
    last_seen: Time,
    /// The first look at which its problem was over.
    #[serde(skip)]
    over_since: Option<Time>,
}

impl<About> Notified<About> {
    /// Notes which problems last and which are over. `would_show` says whether a problem would be in the
    /// status if it lasted, which those of a store that is down would not.
    pub fn follow(
        &mut self,
        problems: &[Problem],
        now: Time,
        would_show: impl Fn(&str, &Notification<About>) -> bool,
    ) {
        self.0.retain(|id, notification| {
            match (problems.iter().find(|problem| problem.id == *id), would_show(id, notification)) {
                (Some(problem), true) if notification.is_followed_by(problem, now) => return false,
                (Some(_), _) => {
                    notification.last_seen = notification.last_seen().max(now);
                    notification.over_since = None;
                }
                (None, true) => {
                    notification.over_since = notification.over_since.min(Some(now)).or(Some(now))
                }
                (None, false) => {}
            }
            true
        });
    }

    /// Whether it needs a person, and was not shown within a day.
    pub fn is_due(&self, problem: &Problem, now: Time) -> bool {
        problem.needs_human && !self.0.get(&problem.id).is_some_and(|earlier| earlier.is_recent(now))
    }

    pub fn record(&mut self, id: String, about: About, shown: Time) {
        self.0.insert(id, Notification { shown, about, last_seen: shown, over_since: None });
    }
}

impl<About> Notification<About> {
    /// `None` while its problem lasts.
    pub fn over_for(&self, now: Time) -> Option<Duration> {
        self.over_since.map(|since| now.since(since))
    }

    pub fn last_seen(&self) -> Time {
        self.last_seen.max(self.shown)
    }

    /// Less than a day away in either direction, since the clock may have been set back.
    fn is_recent(&self, now: Time) -> bool {
        self.shown.max(now).since(self.shown.min(now)) < DAY
    }

    /// Whether the person dealt with all that was waiting, and `problem` is about something that came later.
    /// What joined while the earlier problem lasted is part of that one.
    fn is_followed_by(&self, problem: &Problem, now: Time) -> bool {
        let only_a_person_ends_it = is_one_of(&problem.id, &HOLDS) || is_one_of(&problem.id, &DECISIONS);
        only_a_person_ends_it && Time::from(problem.since).min(now) > self.last_seen()
    }
}

/// Whether the problem is from before a start or a wake that has only just happened.
pub(crate) fn may_still_clear(problem: &Problem, resumed: Time, now: Time) -> bool {
    (resumed..resumed + GRACE_AFTER_RESUME).contains(&now)
        && Time::from(problem.since) < resumed - GRACE_AFTER_RESUME
}

pub(crate) fn is_one_of(problem_id: &str, kinds: &[&str]) -> bool {
    kinds.iter().any(|kind| problem_id.starts_with(kind))
}
