//! Chooses a destination's next alert.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::record::{About, Told};
use super::{is_about, waiting, wording};
use crate::clock::{HOUR, Time, backoff};
use crate::error::Reported;
use crate::health;
use crate::health::notified::{MOST_AT_ONCE, Notification, RECHECK, is_one_of, may_still_clear};
use crate::plan::DestinationPlan;
use crate::state::Core;
use crate::store::queue::destinations;
use crate::view::{Component, ComponentKind, ComponentRef, Problem, Status};

pub(super) enum Next {
    Send(Arc<DestinationPlan>, Due),
    /// An alert is due, but the destination may be sent nothing for this long.
    Wait(Duration),
    /// With the time after which to look again, although nothing changes.
    Nothing(Option<Duration>),
}

/// One alert.
pub(super) struct Due {
    pub text: String,
    /// The start of what it tells of.
    pub since: Time,
    news: News,
}

enum News {
    Lasting(Vec<Problem>),
    /// The ids of problems.
    Over(Vec<String>),
}

pub(super) fn next(core: &mut Core, name: &str) -> Next {
    let is_used = |known: &&Arc<DestinationPlan>| known.enabled && !core.activity.is_stopping();
    let Some(destination) = core.plan.destinations.get(name).filter(is_used).cloned() else {
        return Next::Nothing(None);
    };
    let mut status = health::status(core);
    waiting::add_messages(core, &mut status.problems);
    // Taken out for the moment, since the rest of the state is read meanwhile.
    let mut told = core.away.record.told.remove(name).unwrap_or_default();
    told.follow_problems(&status.problems, &core.plan);
    let look = Look { core, status: &status, name, now: core.now() };
    told.notified.follow(&status.problems, look.now, |id, earlier| look.would_show(id, earlier));
    told.notified.0.retain(|id, earlier| !waiting::is_message(id) || earlier.over_for(look.now).is_none());
    told.endings.retain(|_, (last, _)| look.now.since(*last) < HOUR);
    let next = match look.lasting(&told).or_else(|| look.over(&told)) {
        Some(due) => look.wait(&destination, &told).map_or(Next::Send(destination, due), Next::Wait),
        None => Next::Nothing(look.has_put_off(&told).then_some(RECHECK)),
    };
    core.away.record.told.insert(name.to_owned(), told);
    next
}

/// The status, as it concerns the destination `name`.
struct Look<'a> {
    core: &'a Core,
    status: &'a Status,
    name: &'a str,
    now: Time,
}

impl Look<'_> {
    /// A single pass has no later look for which to put something off.
    fn keeps_running(&self) -> bool {
        self.core.activity.runs_everything()
    }

    fn untold<'a>(&'a self, told: &'a Told) -> impl Iterator<Item = &'a Problem> {
        self.status.problems.iter().filter(|problem| {
            told.notified.is_due(problem, self.now)
                && !is_about(&problem.id, &problem.affects, self.name)
                && !waiting::is_told_by_its_messages(&problem.id)
        })
    }

    fn has_put_off(&self, told: &Told) -> bool {
        self.untold(told).next().is_some()
            || told.notified.0.values().any(|it| it.over_for(self.now).is_some())
    }

    fn lasting(&self, told: &Told) -> Option<Due> {
        let resumed = self.core.uptime.resumed();
        let (messages, mut problems): (Vec<_>, Vec<_>) = self
            .untold(told)
            .filter(|problem| !self.keeps_running() || !may_still_clear(problem, resumed, self.now))
            .cloned()
            .partition(|problem| waiting::job_of(&problem.id).is_some());
        if problems.len() <= MOST_AT_ONCE {
            problems.truncate(1);
        }
        let text = match (problems.first(), messages.into_iter().next()) {
            (Some(first), _) => {
                wording::lasting(self.core, &problems, told.notified.0.contains_key(&first.id), self.name)
            }
            (None, Some(message)) => {
                let text = waiting::describe(self.core, &message, self.name)?;
                // So that one alert says so when all of a rule's messages are decided.
                let of_rules =
                    self.status.problems.iter().filter(|it| waiting::is_told_by_its_messages(&it.id));
                problems = [message].into_iter().chain(of_rules.cloned()).collect();
                text
            }
            (None, None) => return None,
        };
        let since = problems.first()?.since.into();
        Some(Due { text: self.core.redactor.redact(&text), since, news: News::Lasting(problems) })
    }

    /// A problem must stay away for a few seconds, and for longer each time that it has come back.
    fn over(&self, told: &Told) -> Option<Due> {
        let is_over = |(id, earlier): &(&String, &Notification<About>)| {
            let returns = told.endings.get(*id).map_or(0, |(_, count)| *count);
            let needed = if self.keeps_running() { backoff(returns + 1) } else { Duration::ZERO };
            earlier.over_for(self.now) >= Some(needed) && self.would_show(id, earlier)
        };
        let ended: Vec<_> = told.notified.0.iter().filter(is_over).collect();
        let since = ended.first()?.1.shown;
        let consequences: BTreeSet<&str> =
            ended.iter().map(|(_, it)| it.about.consequence.as_str()).collect();
        let text = self.core.redactor.redact(&wording::over(&consequences, self.status, self.name));
        Some(Due { text, since, news: News::Over(ended.into_iter().map(|(id, _)| id.clone()).collect()) })
    }

    /// Whether the problem would be in the status if it lasted.
    fn would_show(&self, id: &str, earlier: &Notification<About>) -> bool {
        let is_tried = |component| self.is_tried(component, earlier.last_seen());
        let is_looked_at = is_one_of(id, &["store:", "invalid:"])
            || self.core.both_up() && earlier.about.affects.iter().all(is_tried);
        is_looked_at && !self.lasts_for_another_cause(id, &earlier.about)
    }

    /// Such as a source that brought nothing for a wrong password, and now for a server that is down.
    fn lasts_for_another_cause(&self, id: &str, About { consequence, affects, .. }: &About) -> bool {
        let is_affected =
            |it: &&Component| affects.iter().any(|on| (on.kind, &on.name) == (it.kind, &it.name));
        let mut reasons = self.status.components.iter().filter(is_affected).flat_map(|it| &it.reasons);
        // The consequence of a problem that several components share goes on with their number.
        self.status.problems.iter().all(|problem| problem.id != id)
            && reasons.any(|reason| consequence.starts_with(&reason.consequence))
    }

    /// A source shows no failure until its first fetch has ended, and a destination none during a retry.
    fn is_tried(&self, ComponentRef { kind, name }: &ComponentRef, since: Time) -> bool {
        match kind {
            ComponentKind::Source => self
                .core
                .sources
                .get(name)
                .is_none_or(|it| !it.plan.enabled || it.report().last_check.is_some()),
            ComponentKind::Destination => {
                let mut components = self.status.components.iter();
                !self.core.destinations.get(name).is_some_and(|state| state.is_busy())
                    || components.any(|it| {
                        (it.kind, &it.name) == (*kind, name) && it.last_success > Some(since.stamp())
                    })
            }
            ComponentKind::System => true,
        }
    }

    /// For quiet hours, for a wait that the service named to an alert or to a job, or after a failure.
    fn wait(&self, destination: &DestinationPlan, told: &Told) -> Option<Duration> {
        let quiet =
            destination.quiet.and_then(|hours| hours.around(self.now)).map(|(_, end)| end.since(self.now));
        let row = self.core.queue.read(|db| destinations::get(db, self.name)).reported().unwrap_or_default();
        let named = [told.service_wait, row.service_wait].into_iter().filter_map(|wait| wait?.left(self.now));
        let own = self.core.away.unsent_alerts.get(self.name).and_then(|failure| failure.wait_left(self.now));
        named.chain(quiet).chain(own).max()
    }
}

impl Due {
    pub fn note_told(self, told: &mut Told, now: Time) {
        told.count += 1;
        match self.news {
            News::Lasting(problems) => {
                for problem in problems {
                    told.notified.record(problem.id.clone(), About::of(&problem), now);
                }
            }
            News::Over(ids) => {
                for id in ids {
                    told.notified.0.remove(&id);
                    let (last, count) = told.endings.entry(id).or_default();
                    (*last, *count) = (now, *count + 1);
                }
            }
        }
    }
}
