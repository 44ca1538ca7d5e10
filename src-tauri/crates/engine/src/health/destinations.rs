//! What holds up each destination's jobs.

use std::collections::BTreeSet;

use rusqlite::Connection;

use super::{Finding, Survey, holds, waits};
use crate::clock::Time;
use crate::error::Reported;
use crate::holds::{Hold, Reason, Unstored};
use crate::plan::DestinationPlan;
use crate::store::SqlResult;
use crate::store::queue::destinations::{self, DestinationRow};
use crate::store::queue::{Job, Stage};
use crate::view::{Action, ComponentRef};
use crate::wording::{count, span};
use crate::{Fault, FaultKind};

pub(super) const KEPT: &str = "Every message is kept.";

/// A destination's line, as the queue has it.
#[derive(Default)]
pub(super) struct Line {
    pub row: DestinationRow,
    pub hold: Option<Hold>,
    /// The oldest job in each stage.
    oldest_jobs: Vec<Job>,
    last_delivery: Option<Time>,
}

impl Line {
    fn read(db: &Connection, name: &str) -> SqlResult<Self> {
        let row = destinations::get(db, name)?;
        let oldest_jobs = row
            .stages()
            .filter_map(|stage| destinations::first(db, name, stage).transpose())
            .collect::<Result<_, _>>()?;
        Ok(Self { row, hold: None, oldest_jobs, last_delivery: destinations::last_delivery(db, name)? })
    }

    /// The oldest job of the first of these stages that has one.
    pub fn oldest(&self, stages: &[Stage]) -> Option<&Job> {
        stages.iter().find_map(|stage| self.oldest_jobs.iter().find(|job| job.stage == *stage))
    }

    /// The fault of the first of these stages that has a job, and since when that job has failed.
    fn fault(&self, stages: &[Stage]) -> Option<(Fault, Time)> {
        let job = self.oldest(stages)?;
        Some((job.fault.clone()?, job.failing.unwrap_or(job.updated)))
    }
}

pub(super) fn survey(survey: &mut Survey) {
    let plan = survey.core.plan.clone();
    let mut names: BTreeSet<String> = plan.destinations.keys().cloned().collect();
    names.extend(survey.core.queue.read(destinations::in_use).reported().unwrap_or_default());
    for name in &names {
        let mut line = survey.core.queue.read(|db| Line::read(db, name)).reported().unwrap_or_default();
        let (on, known) = (ComponentRef::destination(name), plan.destinations.get(name));
        let state = survey.core.destinations.get(name);
        let last_attempt = state.and_then(|state| state.last_attempt());
        let unstored = Unstored {
            paused: survey.core.activity.paused_since(),
            after_doubts: state.and_then(|it| it.after_doubts()),
        };
        line.hold = Hold::of_destination(known.map(|known| &**known), &line.row, unstored, survey.now);
        let component = survey.component(&on, known.is_none_or(|known| known.enabled));
        component.type_name = known.map(|known| known.type_name.clone());
        component.last_check = last_attempt.or(line.last_delivery).map(Time::stamp);
        (component.last_success, component.unfinished) =
            (line.last_delivery.map(Time::stamp), line.row.unfinished());
        match known {
            Some(known) if known.enabled => {
                dead_letters(survey, &on, &line, known.resends());
                waits::survey(survey, &on, &line);
                delays(survey, &on, &line, known);
            }
            Some(_) => stranded(survey, &on, &line, "is disabled", "Enable it, or dismiss its messages."),
            None if survey.core.is_configured() => {
                let remedy = format!(
                    "Add a destination of that name, or dismiss its messages. If it has a new name, run \
                     `waybill rename {name} NEW`."
                );
                stranded(survey, &on, &line, "is not a configured destination", &remedy);
            }
            None => {}
        }
    }
    // Last, so that a message that waits for a person does not pass for the reason why other jobs stand still.
    holds::survey(survey);
}

pub(super) fn messages(number: u64, on: &ComponentRef, fate: &str) -> String {
    format!("{} to {} {fate}", count(number, "message"), on.name)
}

fn stranded(survey: &mut Survey, on: &ComponentRef, line: &Line, cause: &str, remedy: &str) {
    let Some(since) = line.oldest_jobs.iter().map(|job| job.created).min() else { return };
    let fault = Fault::setup(format!("{} {cause}", on.name), remedy);
    let finding = Finding::new(on, fault, messages(line.row.unfinished(), on, "not sent"), since);
    survey.add(finding.fatal().safe(KEPT).action(Action::OpenConfig));
}

fn dead_letters(survey: &mut Survey, on: &ComponentRef, line: &Line, resends: bool) {
    use Stage::{Aside, Blocking, InDoubt, Refused, Retrying, Unreadable, Waiting};
    let retry = |count| Action::Retry { destination: on.name.clone(), count };
    let is_blocked = line.row.has(Blocking);

    if let Some((fault, since)) = line.fault(&[Blocking, Refused, Unreadable]) {
        let stages: &[Stage] = if is_blocked {
            &[Blocking, Refused, Unreadable, Waiting, Retrying, Aside]
        } else {
            &[Refused, Unreadable]
        };
        let number = line.row.count(stages);
        let action = match line.oldest(&[Blocking, Refused, Unreadable]) {
            _ if fault.kind == FaultKind::SignIn => Action::SignIn { component: on.clone() },
            Some(job) if can_only_be_dismissed(&fault) => Action::Dismiss { id: job.id.clone() },
            _ => retry(number),
        };
        let finding = Finding::new(on, fault, messages(number, on, "not delivered"), since);
        survey.add(Finding {
            is_fatal: is_blocked,
            ..finding.known_as("refused").urgent(true).safe(KEPT).action(action)
        });
    }
    if let Some((fault, since)) = line.fault(&[InDoubt]).filter(|_| !resends) {
        let remedy = super::DOUBT_REMEDY.to_owned();
        let consequence = messages(line.row.count(&[InDoubt]), on, "may not have arrived");
        let finding =
            Finding::new(on, Fault { remedy, ..fault }, consequence, since).known_as("doubt").urgent(true);
        let action = Action::ReviewDoubts { destination: on.name.clone() };
        survey.add(finding.safe("Nothing is sent twice unless you ask.").action(action));
    }
    let again: &[Stage] = if resends { &[Retrying, Aside, InDoubt] } else { &[Retrying, Aside] };
    if let Some((fault, since)) = line.fault(again).filter(|_| !is_blocked) {
        let number =
            line.row.count(again) + if line.row.has(Retrying) { line.row.count(&[Waiting]) } else { 0 };
        let finding = Finding::new(on, fault, messages(number, on, "delayed"), since).known_as("delayed");
        let action = match line.row.has(Retrying) || line.row.has(Aside) {
            true => retry(number),
            false => Action::ReviewDoubts { destination: on.name.clone() },
        };
        let finding = finding.safe("Waybill keeps trying, and nothing expires.").action(action);
        match line.hold {
            // Nothing is tried during quiet hours, so the failure may long be over.
            Some(Hold { reason: Reason::Quiet, .. }) => survey.add(finding),
            _ => survey.add_failure(finding),
        }
    }
    if let Some(since) = line.row.restored.filter(|_| !resends) {
        let finding = Finding::new(
            on,
            restored(&on.name),
            format!("messages to {} wait for your go-ahead", on.name),
            since,
        );
        survey.add(finding.known_as("restored").safe(KEPT).action(retry(line.row.count(&[Waiting]))));
    }
}

/// A fault has no field for this, and the button must not contradict the sentence above it.
fn can_only_be_dismissed(refusal: &Fault) -> bool {
    let remedy = refusal.remedy.to_lowercase();
    remedy.contains("dismiss") && !remedy.contains("retry")
}

pub(crate) fn restored(destination: &str) -> Fault {
    let remedy = format!("Dismiss the messages that already arrived, then retry {destination}.");
    Fault::setup("A store was restored from an older copy, so messages could go twice", remedy)
}

fn delays(survey: &mut Survey, on: &ComponentRef, line: &Line, plan: &DestinationPlan) {
    let waiting = line.oldest_jobs.iter().filter_map(|job| match job.stage {
        // A job that a person has just released may have been made long ago.
        Stage::Waiting | Stage::Sending => Some(job.updated),
        Stage::Gathered => job.due,
        _ => None,
    });
    // A line that moves is no alarm, however old the jobs that a retry has just released.
    let stalled = waiting.min().map(|since| since.max(line.last_delivery.unwrap_or(since)));
    let last_attempt = survey.core.destinations.get(&on.name).and_then(|state| state.last_attempt());
    if let Some(since) =
        stalled.filter(|since| survey.is_overdue(on, last_attempt.map_or(*since, |last| last.max(*since))))
        && !survey.is_explained(on)
        && !is_explained_by_quiet_hours(survey, on, line)
    {
        let remedy =
            "Make sure that Waybill is running, and look at the item's other messages in the history.";
        let fault =
            Fault::setup(format!("Messages to {} have waited for more than an hour", on.name), remedy);
        let finding = Finding::new(on, fault, messages(line.row.unfinished(), on, "not sent"), since);
        survey.add(finding.safe(KEPT).action(Action::Recheck));
    }
    if let (Some(limit), Some(last)) = (plan.expect_every, line.last_delivery.or(line.row.added))
        && survey.core.age(on, last) > limit
    {
        let cause = format!("Nothing was delivered to {} for more than {}", on.name, span(limit));
        let fault = Fault::setup(cause, "Check the rules that feed it, or raise its `expect_every`.");
        let finding = Finding::new(on, fault, format!("{} is silent", on.name), last + limit);
        survey.add(finding.action(Action::Edit { component: on.clone() }));
    }
}

/// Its own, or those of the destination that its next job waits for.
fn is_explained_by_quiet_hours(survey: &mut Survey, on: &ComponentRef, line: &Line) -> bool {
    let awaited = line.oldest(&[Stage::Waiting]).and_then(|next| waits::awaited_job(survey, next));
    survey.was_quiet_lately(&on.name) || awaited.is_some_and(|job| survey.was_quiet_lately(&job.destination))
}
