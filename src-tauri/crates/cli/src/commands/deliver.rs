//! The commands that put messages on their way, and say what became of them.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use waybill_hub::engine::view::{
    Action, ComponentKind, ComponentState, JobQuery, JobState, JobView, RetryTarget, Sent, Status,
};
use waybill_hub::{Client, Request, RequestError};

use super::{Outcome, stop_requested};
use crate::fate::{self, Fate, Standing};
use crate::output::Output;
use crate::pages;
use crate::text::counted;

/// How long `retry` and `replay` watch a running hub, which carries on after they have gone.
const WATCH: Duration = Duration::from_secs(10);
/// Past this many, delivered jobs are counted and not listed.
const MOST_LISTED: usize = 10;

pub async fn send(
    client: &mut Client,
    to: String,
    text: String,
    wait: Duration,
    out: &mut Output,
) -> Outcome {
    let Sent { item, .. } = client.request(Request::Send { to, text }).await?;
    let deadline = Instant::now() + wait;
    let may_arrive = |fate: &Fate| matches!(fate.standing, Standing::Moving | Standing::Retrying);
    let fates = until_stopped(fate::follow(client, &item, deadline, may_arrive)).await?;
    let fate = fates.into_iter().next().ok_or_else(|| RequestError::failed("the message cannot be found"))?;
    let stranded = may_arrive(&fate) && client.owns_home();
    out.show(&fate, |out| {
        fate.print(out);
        if stranded {
            out.line("  It stays queued, and goes when Waybill next runs.");
        }
    });
    // Leaving now would cut off the other messages that this command began to send.
    if fate.delivered && client.owns_home() {
        until_stopped(async { timeout_at(deadline, client.settle()).await.unwrap_or(Ok(())) }).await?;
    }
    Ok(fate.delivered)
}

pub async fn retry(client: &mut Client, target: RetryTarget, out: &mut Output) -> Outcome {
    let released = waiting_for_retry(client, &target).await?;
    let mut jobs: Vec<String> = client.request(Request::Retry { target }).await?;
    jobs.extend(released.iter().flatten().cloned());
    let fates = see_through(client, &jobs).await?;
    let if_none = match released {
        Some(_) => "No message was waiting. New ones go as they come.",
        None => "Nothing to retry. A job in doubt goes only when you name it.",
    };
    out.show(&fates, |out| print_all(&fates, if_none, out));
    Ok(all_well(&fates))
}

/// A retry also ends a rest and gives the go-ahead after a restore, where no dead letter stands for the
/// jobs that it sends. These are those jobs, oldest first, or `None` if no destination waits in that way.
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
        if client.request::<Vec<JobView>>(Request::Jobs { query: dead }).await?.is_empty() {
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

pub async fn replay(client: &mut Client, items: Vec<String>, out: &mut Output) -> Outcome {
    client.request::<()>(Request::Replay { items: items.clone() }).await?;
    let fates = see_through(client, &items).await?;
    out.show(&fates, |out| print_all(&fates, "", out));
    Ok(all_well(&fates))
}

/// What became of these jobs or items at their first attempt.
pub async fn see_through(client: &mut Client, ids: &[String]) -> Result<Vec<Fate>, RequestError> {
    until_stopped(async {
        client.settle().await?;
        let deadline = Instant::now() + if client.owns_home() { Duration::ZERO } else { WATCH };
        let mut fates = Vec::new();
        for id in ids {
            // What waits behind a message that failed again will not move soon.
            let hopeful = all_well(&fates);
            fates.extend(
                fate::follow(client, id, deadline, |fate| hopeful && fate.standing == Standing::Moving)
                    .await?,
            );
        }
        Ok(fates)
    })
    .await
}

pub fn all_well(fates: &[Fate]) -> bool {
    fates.iter().all(|fate| matches!(fate.standing, Standing::Done | Standing::Moving))
}

pub fn print_all(fates: &[Fate], if_none: &str, out: &mut Output) {
    if fates.is_empty() {
        return out.line(if_none);
    }
    let (delivered, rest): (Vec<_>, Vec<_>) = fates.iter().partition(|fate| fate.delivered);
    if delivered.len() > MOST_LISTED {
        out.line(format!("Delivered {}.", counted(delivered.len(), "message")));
    } else {
        delivered.iter().for_each(|fate| fate.print(out));
    }
    rest.iter().take(MOST_LISTED).for_each(|fate| fate.print(out));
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
