//! Why a destination's jobs do not move, although none of them has failed.

use std::time::Duration;

use super::destinations::{KEPT, Line, messages};
use super::{Finding, Survey};
use crate::clock::Time;
use crate::error::Reported;
use crate::state::Wait;
use crate::store::queue::{self, Job, Stage};
use crate::view::{Action, ComponentRef};
use crate::wording::span;
use crate::{Fault, FaultKind, Handling};

/// A wait of this length is part of ordinary sending, so it shows as progress and not as a problem.
const ORDINARY: Duration = Duration::from_secs(10);

pub(super) fn survey(survey: &mut Survey, on: &ComponentRef, line: &Line, resends: bool) {
    let Some(next) = line.head(&[Stage::Waiting]) else { return };
    // Each of these is a reason that counts the waiting jobs itself.
    if survey.core.paused.is_some() || line.row.is_blocked(resends) || line.row.has(Stage::Retrying) {
        return;
    }
    let (now, number) = (survey.now, line.row.count(&[Stage::Waiting]));
    let lane = survey.core.lanes.get(&on.name);
    let holding = |wait: Option<Wait>| wait.filter(|wait| wait.holds_at(now));
    let (rest, pace) = (holding(lane.and_then(|lane| lane.rest)), lane.and_then(|lane| lane.pace));
    let retry = Action::Retry { destination: on.name.clone(), count: number };
    let delayed = |wait: Wait, cause: String, remedy: &str| {
        let fault = Fault::new(FaultKind::Busy, cause, remedy)
            .with_detail(format!("the wait is {}", span(wait.until.since(wait.from))));
        Finding::new(on, fault, messages(number, on, "delayed"), wait.from).known_as("wait").safe(KEPT)
    };

    if let Some(wait) = holding(line.row.rest) {
        let cause = format!("The service behind {} asked for a wait", on.name);
        let remedy = "They go by themselves when it is over. Retry to send them at once.";
        survey.add_failure(delayed(wait, cause, remedy).action(retry));
    } else if let Some(wait) = rest {
        let cause = format!("Sending to {} rests after several doubts in a row", on.name);
        let remedy = "They go when the rest is over or a doubt is settled. Retry to send them at once.";
        survey.add_failure(delayed(wait, cause, remedy).action(retry));
    } else if let Some(wait) = pace {
        show_progress(survey, on, "waiting for the service's rate limit".to_owned());
        if wait.until.since(wait.from) > ORDINARY {
            let cause = format!("Sending to {} keeps under the service's rate limit", on.name);
            survey.add_failure(delayed(wait, cause, "They go by themselves."));
        }
    } else if let Some(earlier) = earlier_turn(survey, next) {
        waits_for_job(survey, on, next.created, &earlier);
    }
}

/// The unfinished job that must be done with the item's mail or file before this one may go.
fn earlier_turn(survey: &mut Survey, job: &Job) -> Option<Job> {
    let earlier_turns = Handling::Reads as u8..job.turn;
    if earlier_turns.is_empty() {
        return None;
    }
    let jobs = survey.core.queue.read(|db| queue::jobs_of_event(db, job.event)).reported()?;
    let earlier =
        jobs.into_iter().filter(|other| !other.stage.is_finished() && earlier_turns.contains(&other.turn));
    earlier.min_by_key(|other| (other.turn, !other.stage.is_dead_letter()))
}

fn waits_for_job(survey: &mut Survey, on: &ComponentRef, since: Time, earlier: &Job) {
    let other = &earlier.destination;
    show_progress(survey, on, format!("waiting for a message to {other}"));
    let is_moving = survey.core.lanes.get(other).is_some_and(|lane| lane.task.is_busy);
    if is_moving && !earlier.stage.is_dead_letter() {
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
