//! The commands that put messages on their way, and say what became of them.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use tokio::time::{Instant, timeout_at};
use waybill_hub::engine::view::v2::{
    Action, ComponentKind, ComponentState, JobQuery, JobState, JobView, Outgoing, RetryTarget, Sent, Status,
    Verdict, VerdictResult,
};
use waybill_hub::{Client, Request, RequestError, v2};

use super::{Outcome, stop_requested};
use crate::output::Output;
use crate::pages;
use crate::report::{self, Progress, Report, Subject};
use crate::text::counted;

/// How long `retry` and `replay` watch a running hub, which carries on after they have gone.
const WATCH: Duration = Duration::from_secs(10);
/// Past this many, jobs are counted and not listed.
pub const MOST_LISTED: usize = 10;
/// How many of the blocked jobs that a retry frees are watched. Each takes a request.
const MOST_FOLLOWED: usize = 1000;

#[derive(Serialize)]
pub struct SendReport<'a> {
    #[serde(flatten)]
    pub report: &'a Report,
    pub repeated: bool,
}

pub async fn send(client: &mut Client, message: Outgoing, wait: Duration, out: &mut Output) -> Outcome {
    let Sent { item, repeated, .. } = client.ask(v2::Request::SendMessage { message }).await?;
    let deadline = Instant::now() + wait;
    let report = until_stopped(watch(client, &Subject::new(&item), wait)).await?;
    let is_open = matches!(report.progress, Progress::Moving | Progress::Retrying | Progress::OnHold);
    let needs_hub = is_open && client.owns_home();
    out.show(&SendReport { report: &report, repeated }, |out| {
        if repeated {
            out.line("This id was used before, so nothing new was queued. The first message:");
        }
        report.print(out);
        if needs_hub {
            out.line(match report.progress {
                Progress::OnHold => "  It stays queued, and goes when Waybill runs after that.",
                _ => "  It stays queued, and goes when Waybill next runs.",
            });
        }
    });
    // Leaving now would cut off the other messages that this command began to send.
    if report.delivered && client.owns_home() {
        until_stopped(async { timeout_at(deadline, client.settle()).await.unwrap_or(Ok(())) }).await?;
    }
    Ok(report.delivered)
}

/// Follows one message for as long as it may still arrive within the wait.
pub async fn watch(client: &mut Client, subject: &Subject, wait: Duration) -> Result<Report, RequestError> {
    let end_of_wait = Timestamp::now().checked_add(wait).unwrap_or(Timestamp::MAX);
    let may_arrive = |report: &Report| {
        matches!(report.progress, Progress::Moving | Progress::Retrying) || report.is_released_by(end_of_wait)
    };
    let reports = report::follow(client, subject, Instant::now() + wait, may_arrive).await?;
    reports.into_iter().next().ok_or_else(|| RequestError::failed("the message cannot be found"))
}

pub async fn retry(client: &mut Client, target: RetryTarget, out: &mut Output) -> Outcome {
    let released = waiting_for_retry(client, &target).await?;
    // The JSON and the exit status are about the retried messages alone. A queue that cannot be listed must not
    // stop the retry, which opens it again or says why it cannot.
    let blocked =
        if out.json { Vec::new() } else { blocked_behind(client, &target).await.unwrap_or_default() };
    let mut jobs: Vec<String> = client.request(Request::Retry { target }).await?;
    jobs.extend(released.iter().flatten().cloned());
    let retried: BTreeSet<&String> = jobs.iter().collect();
    let behind: Vec<&String> = blocked.iter().filter(|id| !retried.contains(id)).collect();
    let followed = jobs.iter().chain(behind.iter().copied().take(MOST_FOLLOWED));
    let subjects: Vec<_> = followed.map(|id| Subject::new(id)).collect();
    let mut each = await_each(client, &subjects).await?.into_iter();
    let reports: Vec<Report> = each.by_ref().take(jobs.len()).flatten().collect();
    let (stuck, moved): (Vec<Report>, Vec<Report>) =
        each.flatten().partition(|report| report.view().is_some_and(|job| job.state == JobState::Blocked));
    let if_none = match released {
        Some(_) => "No message was waiting. New ones go as they come.",
        None => "Nothing to retry. A message that may have arrived goes only when you name it.",
    };
    out.show(&reports, |out| {
        print_all(reports.iter().chain(&moved), if_none, out);
        if !stuck.is_empty() {
            out.line(format!("Still blocked: {}.", counted(stuck.len(), "message")));
        }
        if behind.len() > MOST_FOLLOWED {
            out.line(format!(
                "{} more were blocked. `waybill jobs` lists them.",
                behind.len() - MOST_FOLLOWED
            ));
        }
    });
    Ok(all_well(&reports))
}

/// The blocked jobs of the destinations that a retry is for, oldest first.
async fn blocked_behind(client: &mut Client, target: &RetryTarget) -> Result<Vec<String>, RequestError> {
    let in_state = |state| JobQuery { states: Some(vec![state]), ..JobQuery::default() };
    let mut blocked = pages::jobs(client, in_state(JobState::Blocked)).await?;
    match target {
        RetryTarget::All => {}
        RetryTarget::Destination { name } => blocked.retain(|job| job.destination == *name),
        RetryTarget::Jobs { ids } => {
            let refused = pages::jobs(client, in_state(JobState::Refused)).await?;
            let named: BTreeSet<_> =
                refused.iter().filter(|job| ids.contains(&job.id)).map(|job| &job.destination).collect();
            blocked.retain(|job| named.contains(&job.destination));
        }
    }
    Ok(blocked.into_iter().rev().map(|job| job.id).collect())
}

/// The jobs that a retry releases although they are not dead letters, oldest first: those of a destination
/// that waits after doubts or after a restore. `None` if no destination waits like that.
async fn waiting_for_retry(
    client: &mut Client,
    target: &RetryTarget,
) -> Result<Option<Vec<String>>, RequestError> {
    use JobState::{Blocked, Refused, Retrying, Waiting};
    let named = match target {
        RetryTarget::Jobs { .. } => return Ok(None),
        RetryTarget::Destination { name } => Some(name),
        RetryTarget::All => None,
    };
    let status: Status = client.request(Request::Status).await?;
    let held = status.problems.iter().filter_map(|problem| match &problem.action {
        Some(Action::Retry { destination, .. }) => Some(destination),
        _ => None,
    });
    let held: BTreeSet<_> = held.collect();
    // With no hub, this command also sends what an earlier one left waiting.
    let sends_all = !status.running && !status.paused;
    let destinations = status.components.iter().filter(|each| {
        let is_left = sends_all
            && each.unfinished > 0
            && each.state != ComponentState::Disabled
            && each.type_name.is_some();
        each.kind == ComponentKind::Destination && (is_left || held.contains(&each.name))
    });
    let mut waiting = None::<Vec<String>>;
    for name in destinations.map(|each| &each.name).filter(|each| named.is_none_or(|name| name == *each)) {
        let query = |states| JobQuery {
            destination: Some(name.clone()),
            states: Some(states),
            ..JobQuery::default()
        };
        let dead = JobQuery { limit: Some(1), ..query(vec![Refused, Retrying]) };
        if client.ask::<Vec<JobView>>(v2::Request::Jobs { query: dead }).await?.is_empty() {
            let jobs = pages::jobs(client, query(vec![Waiting, Blocked])).await?;
            let ungathered =
                jobs.into_iter().rev().filter(|job| job.next_attempt.is_none() && job.digest.is_none());
            let ids: Vec<_> = ungathered.map(|job| job.id).collect();
            if !ids.is_empty() || held.contains(name) {
                waiting.get_or_insert_default().extend(ids);
            }
        }
    }
    Ok(waiting)
}

pub async fn replay(
    client: &mut Client,
    items: Vec<String>,
    rule: Option<String>,
    out: &mut Output,
) -> Outcome {
    let reports = match rule {
        None => {
            client.request::<()>(Request::Replay { items: items.clone() }).await?;
            await_first_attempts(client, &items).await?
        }
        Some(rule) => replay_to_rule(client, items, &rule).await?,
    };
    out.show(&reports, |out| print_all(&reports, "", out));
    Ok(all_well(&reports))
}

async fn replay_to_rule(
    client: &mut Client,
    items: Vec<String>,
    rule: &str,
) -> Result<Vec<Report>, RequestError> {
    let request = v2::Request::ReplayToRule { items: items.clone(), rule: rule.to_owned() };
    let verdicts: Vec<Verdict> = client.ask(request).await?;
    let (taken, left): (Vec<_>, Vec<_>) =
        items.into_iter().zip(verdicts).partition(|(_, verdict)| verdict.result == VerdictResult::Matched);
    let subjects: Vec<_> = taken.iter().map(|(item, _)| Subject::of_rule(item, rule)).collect();
    let followed = await_each(client, &subjects).await?.into_iter().flatten();
    Ok(followed.chain(left.into_iter().map(|(item, verdict)| Report::of_verdict(item, verdict))).collect())
}

/// What became of these jobs or items at their first attempt.
pub async fn await_first_attempts(client: &mut Client, ids: &[String]) -> Result<Vec<Report>, RequestError> {
    let subjects: Vec<_> = ids.iter().map(|id| Subject::new(id)).collect();
    Ok(await_each(client, &subjects).await?.into_iter().flatten().collect())
}

/// The reports of each subject, once it has had its first attempt.
pub async fn await_each(client: &mut Client, subjects: &[Subject]) -> Result<Vec<Vec<Report>>, RequestError> {
    until_stopped(async {
        client.settle().await?;
        let deadline = Instant::now() + if client.owns_home() { Duration::ZERO } else { WATCH };
        let (mut all, mut none_failed) = (Vec::new(), true);
        for subject in subjects {
            // What waits behind a message that failed again will not move soon.
            let worth_waiting = |report: &Report| none_failed && report.progress == Progress::Moving;
            let reports = report::follow(client, subject, deadline, worth_waiting).await?;
            none_failed &= all_well(&reports);
            all.push(reports);
        }
        Ok(all)
    })
    .await
}

pub fn all_well(reports: &[Report]) -> bool {
    reports
        .iter()
        .all(|report| matches!(report.progress, Progress::Done | Progress::Moving | Progress::OnHold))
}

pub fn print_all<'a>(reports: impl IntoIterator<Item = &'a Report>, if_none: &str, out: &mut Output) {
    let (delivered, rest): (Vec<_>, Vec<_>) = reports.into_iter().partition(|report| report.delivered);
    if delivered.is_empty() && rest.is_empty() {
        return out.line(if_none);
    }
    if delivered.len() > MOST_LISTED {
        out.line(format!("Delivered {}.", counted(delivered.len(), "message")));
    } else {
        delivered.iter().for_each(|report| report.print(out));
    }
    rest.iter().take(MOST_LISTED).for_each(|report| report.print(out));
    if rest.len() > MOST_LISTED {
        out.line(format!("{} more not delivered yet. `waybill jobs` lists them.", rest.len() - MOST_LISTED));
    }
}

async fn until_stopped<T>(work: impl Future<Output = Result<T, RequestError>>) -> Result<T, RequestError> {
    tokio::select! {
        done = work => done,
        () = stop_requested()? => Err(RequestError::failed("stopped waiting")
            .with_remedy("What was not delivered stays queued. `waybill jobs` shows it.")),
    }
}
