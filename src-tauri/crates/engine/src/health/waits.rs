//! Why a destination's jobs do not move, although none of them has failed.

use std::time::Duration;

use jiff::tz::TimeZone;

use super::destinations::{KEPT, Line, messages};
use super::{Finding, Survey};
use crate::clock::Time;
use crate::error::Reported;
use crate::holds::{Hold, Reason};
use crate::store::queue::{self, Job, Stage};
use crate::view::{Action, ComponentRef};
use crate::wording::span;
use crate::{Fault, FaultKind, Handling};

/// A wait of this length is part of ordinary sending, so it shows as progress and not as a problem.
const ORDINARY: Duration = Duration::from_secs(10);

pub(super) fn survey(survey: &mut Survey, on: &ComponentRef, line: &Line) {
    let Some(next) = line.oldest(&[Stage::Waiting]) else { return };
    let number = line.row.count(&[Stage::Waiting]);
    let retry = Action::Retry { destination: on.name.clone(), count: number };
    let delayed = |from: Time, until: Time, cause: String, remedy: &str| {
        let fault = Fault::new(FaultKind::Busy, cause, remedy)
            .with_detail(format!("the wait is {}", span(until.since(from))));
        Finding::new(on, fault, messages(number, on, "delayed"), from).known_as("wait").safe(KEPT)
    };
    let pace = survey.core.destinations.get(&on.name).and_then(|state| state.pace());

    match (line.hold, pace) {
        (Some(Hold { reason: Reason::Quiet, until, .. }), _) => {
            let end = until.stamp().to_zoned_datetime(TimeZone::system()).strftime("%H:%M");
            show_progress(survey, on, format!("quiet hours until {end}"));
        }
        // The job that fails is a problem that counts the waiting jobs itself.
        _ if line.row.has(Stage::Retrying) => {}
        (Some(Hold { reason: Reason::ServiceWait, since, until }), _) => {
            let cause = format!("The service behind {} asked for a wait", on.name);
            let remedy = "They go by themselves when it is over. Retry to send them at once.";
            survey.add_failure(delayed(since, until, cause, remedy).action(retry));
        }
        (Some(Hold { reason: Reason::AfterDoubts, since, until }), _) => {
            let cause = format!("Sending to {} waits after several unconfirmed messages in a row", on.name);
            let remedy =
                "They go when the wait is over or you decide on one of those. Retry to send them at once.";
            survey.add_failure(delayed(since, until, cause, remedy).action(retry));
        }
        // A pause, a refusal and a restore are each a problem of their own.
        (Some(_), _) => {}
        (None, _) if survey.core.loops.wait_of(&on.name, survey.now).is_some() => {
            show_progress(survey, on, "waiting to see whether a rule runs in a loop".to_owned());
        }
        (None, Some(pace)) => {
            show_progress(survey, on, "waiting for the service's rate limit".to_owned());
            if pace.until.since(pace.from) > ORDINARY {
                let cause = format!("Sending to {} keeps under the service's rate limit", on.name);
                survey.add_failure(delayed(pace.from, pace.until, cause, "They go by themselves."));
            }
        }
        (None, None) => {
            if let Some(other) = awaited_job(survey, next) {
                waits_for_job(survey, on, next.created, &other);
            }
        }
    }
}

/// The unfinished job that must be done with the item's mail or file before this one may go.
pub(super) fn awaited_job(survey: &mut Survey, job: &Job) -> Option<Job> {
    if job.handling <= Handling::Reads {
        return None;
    }
    let jobs = survey.core.queue.read(|db| queue::jobs_of_event(db, job.event)).reported()?;
    let awaited = jobs.into_iter().filter(|other| job.waits_for(other));
    awaited.min_by_key(|other| (other.handling, !other.stage.is_dead_letter()))
}

fn waits_for_job(survey: &mut Survey, on: &ComponentRef, since: Time, awaited: &Job) {
    let other = &awaited.destination;
    show_progress(survey, on, format!("waiting for a message to {other}"));
    let is_moving = survey.core.destinations.get(other).is_some_and(|state| state.is_busy());
    let is_only_late = is_moving || survey.was_quiet_lately(other);
    if is_only_late && !awaited.stage.is_dead_letter() && !awaited.stage.is_held() {
        return;
    }
    let cause = format!("A message to {other} still needs the same mail or file");
    let remedy = format!("They go once the message to {other} is delivered or dismissed.");
    let consequence = format!("messages to {} wait for {other}", on.name);
    // It is the other destination that raises the alarm, and that has the action.
    let finding = Finding::new(on, Fault::new(FaultKind::Passing, cause, remedy), consequence, since);
    survey.add(finding.known_as("turn").safe(KEPT));
}

fn show_progress(survey: &mut Survey, on: &ComponentRef, progress: String) {
    let mut components = survey.components.iter_mut();
    if let Some(component) = components.rfind(|each| each.kind == on.kind && each.name == on.name) {
        component.progress = Some(progress);
    }
}

impl Survey<'_> {
    /// Whether the destination's quiet hours last now, or ended so recently that they still explain a wait.
    pub(super) fn was_quiet_lately(&self, name: &str) -> bool {
        let quiet = self.core.plan.destinations.get(name).and_then(|known| known.quiet.as_ref());
        let moments = [Duration::ZERO, crate::clock::MINUTE, super::PATIENCE];
        quiet.is_some_and(|quiet| moments.into_iter().any(|ago| quiet.around(self.now - ago).is_some()))
    }
}
