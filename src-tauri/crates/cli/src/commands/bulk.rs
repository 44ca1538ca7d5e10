//! `replay` and `dismiss` for all that waits at one source, destination, rule or agent.

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;

use serde_json::json;
use waybill_hub::engine::view::v2::{DismissTarget, ItemQuery, ItemState, JobQuery, JobState};
use waybill_hub::{Client, Configuration, Request, RequestError, v2};

use super::{Outcome, carry_out, deliver};
use crate::output::{Output, remark};
use crate::review::ReviewKind;
use crate::text::{counted, label};
use crate::{pages, suggest};

/// Each replayed item is a commit of its own, and the hub does nothing else during a request.
const REPLAYED_AT_ONCE: usize = 25;
const SLOW_TO_REPLAY: usize = 1000;
const DISMISSED_AT_ONCE: usize = 1000;
/// The built-in source of the messages that `send` saves. It always runs.
const SENT: &str = "waybill send";

fn in_review(source: &str) -> ItemQuery {
    ItemQuery { source: Some(source.to_owned()), needs_review: Some(true), ..ItemQuery::default() }
}

pub async fn replay_source(
    client: &mut Client,
    source: &str,
    only: Option<ReviewKind>,
    out: &mut Output,
) -> Outcome {
    let mut ids = pages::item_ids(client, in_review(source), only).await?;
    ids.reverse();
    if ids.len() >= SLOW_TO_REPLAY {
        remark(&format!("Replaying {} items, which takes a while.", ids.len()));
    }
    let mut first_error = None;
    for items in ids.chunks(REPLAYED_AT_ONCE) {
        // An item that cannot be replayed does not stop the others, and is counted below.
        let replayed = client.request::<()>(Request::Replay { items: items.to_vec() }).await;
        first_error = first_error.or(replayed.err().map(|error| error.message));
    }
    deliver::await_first_attempts(client, ids.last().map_or(&[], std::slice::from_ref)).await?;
    let tally = Tally::of(client, source, &ids).await?;
    let replayed = ids.len() - tally.left;
    let report =
        json!({ "replayed": replayed, "states": tally.states, "left": tally.left, "error": first_error });
    out.show(&report, |out| {
        if ids.is_empty() {
            return out.line(format!("No item of {source} waits for a decision."));
        }
        out.line(format!("Replayed {}.", counted(replayed, "item")));
        for (state, count) in &tally.states {
            out.line(format!("  {}: {count}", state.replace('_', " ")));
        }
        if tally.left > 0 {
            let dismiss = suggest::for_items("dismiss", source, only);
            out.line(format!(
                "{} could not be replayed. `{dismiss}` closes them.",
                counted(tally.left, "item")
            ));
        }
        first_error.iter().for_each(|error| out.line(format!("  {error}")));
    });
    Ok(tally.left == 0 && tally.in_trouble == 0 && first_error.is_none())
}

/// What has become of replayed items.
#[derive(Default)]
struct Tally {
    /// Counts jobs, and the items that have none.
    states: BTreeMap<String, usize>,
    in_trouble: usize,
    /// Items that still wait for a decision.
    left: usize,
}

impl Tally {
    async fn of(client: &mut Client, source: &str, ids: &[String]) -> Result<Self, RequestError> {
        let (mut tally, mut unseen) = (Self::default(), ids.iter().collect::<HashSet<_>>());
        let query = ItemQuery { source: Some(source.to_owned()), ..ItemQuery::default() };
        pages::each_item(client, query, |view| {
            match (unseen.remove(&view.item.id), view.jobs.unwrap_or_default().as_slice()) {
                (false, _) => {}
                _ if view.needs_review => tally.left += 1,
                (_, []) => tally.add(label(view.state), view.state != ItemState::Dropped),
                (_, jobs) => jobs.iter().for_each(|job| {
                    let is_well = matches!(
                        job.state,
                        JobState::Waiting | JobState::OnHold | JobState::Sending | JobState::Delivered
                    );
                    tally.add(label(job.state), is_well);
                }),
            }
            if unseen.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
        .await?;
        Ok(tally)
    }

    fn add(&mut self, state: String, is_well: bool) {
        *self.states.entry(state.replace(' ', "_")).or_default() += 1;
        self.in_trouble += usize::from(!is_well);
    }
}

pub async fn dismiss_named(client: &mut Client, ids: Vec<String>, out: &mut Output) -> Outcome {
    let done = match ids.len() <= deliver::MOST_LISTED {
        true => format!("Dismissed {}.", ids.join(", ")),
        false => format!("Dismissed all {} that you named.", ids.iter().collect::<HashSet<_>>().len()),
    };
    carry_out(client, Request::Dismiss { ids }, &done, out).await
}

pub async fn dismiss_source(
    client: &mut Client,
    source: &str,
    only: Option<ReviewKind>,
    out: &mut Output,
) -> Outcome {
    let ids = pages::item_ids(client, in_review(source), only).await?;
    let mut count = dismiss(client, &ids).await?;
    if is_stopped(client, source).await? {
        let held = ItemQuery { state: Some(ItemState::Held), needs_review: None, ..in_review(source) };
        let ids = pages::item_ids(client, held, only).await?;
        count += dismiss(client, &ids).await?;
    }
    report_dismissed(count, "item", out)
}

/// Disabled or removed, so that nothing will take its held items further.
async fn is_stopped(client: &mut Client, name: &str) -> Result<bool, RequestError> {
    let config: Configuration = client.request(Request::Configuration).await?;
    Ok(match config.sources.iter().find(|source| source.name == name) {
        Some(source) => source.draft.settings.get("enabled") == Some(&json!(false)),
        None => config.error.is_none() && name != SENT,
    })
}

pub async fn dismiss_jobs(client: &mut Client, target: DismissTarget, out: &mut Output) -> Outcome {
    let ids: Vec<String> = client.ask(v2::Request::DismissJobs { target: target.clone() }).await?;
    let DismissTarget { rule, destination } = target;
    let query = JobQuery { rule, destination, states: Some(vec![JobState::Sending]), ..JobQuery::default() };
    let on_their_way = pages::jobs(client, query).await?.len();
    report_dismissed(ids.len(), "message", out)?;
    if on_their_way > 0 {
        remark(&format!(
            "Not dismissed: {} already on the way. What follows from a step is sent too, unless you pause and \
             dismiss again.",
            counted(on_their_way, "job")
        ));
    }
    Ok(on_their_way == 0)
}

pub async fn dismiss_refused(client: &mut Client, target: DismissTarget, out: &mut Output) -> Outcome {
    let all = JobQuery { destination: target.destination, rule: target.rule, ..JobQuery::default() };
    // Only a query for every state reports a mistyped name.
    let query = JobQuery { limit: Some(1), ..all.clone() };
    client.ask::<serde_json::Value>(v2::Request::Jobs { query }).await?;
    let jobs = pages::jobs(client, JobQuery { states: Some(vec![JobState::Refused]), ..all }).await?;
    // The entries of a digest are closed together with it.
    let ids: Vec<_> = jobs.into_iter().filter(|job| job.digest.is_none()).map(|job| job.id).collect();
    report_dismissed(dismiss(client, &ids).await?, "message", out)
}

async fn dismiss(client: &mut Client, ids: &[String]) -> Result<usize, RequestError> {
    for ids in ids.chunks(DISMISSED_AT_ONCE) {
        client.request::<()>(Request::Dismiss { ids: ids.to_vec() }).await?;
    }
    Ok(ids.len())
}

fn report_dismissed(count: usize, noun: &str, out: &mut Output) -> Outcome {
    let report = json!({ "done": true, "dismissed": count });
    out.show(&report, |out| out.line(format!("Dismissed {}.", counted(count, noun))));
    Ok(true)
}
