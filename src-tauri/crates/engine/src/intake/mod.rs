//! One task for each source: drain, fetch, ingest, drain.

pub(crate) mod dedupe;
mod drain;
pub(crate) mod enqueue;
mod fetching;
mod ingest;
pub(crate) mod judge;
pub(crate) mod routing;

use std::time::Duration;

use tokio::sync::Notify;
use tokio::task::yield_now;
use tokio::time::Instant;

use crate::control::{self, Arrival};
use crate::error::Reported;
use crate::plan::{SENT, SourcePlan};
use crate::state::{Core, Duty, Fetched, Fetching, Run, Shared, sleep_or_wake};
use crate::store::items::sources::SourceRow;
use crate::view::ComponentRef;
use crate::{BatchFate, Engine, Fault, FaultKind, guard, ids};
use drain::Debts;
use fetching::{fetch, note_failure, unread};
pub(crate) use ingest::ingest;

pub(crate) async fn run(engine: &Engine, name: &str) {
    let shared = &*engine.shared;
    // The task is replaced when the connector is, so this plan's connector stays the right one.
    let found = shared.look().sources.get(name).map(|source| (source.plan.clone(), source.notify()));
    let Some((plan, notify)) = found else { return };
    if plan.listens && shared.look().activity.runs_everything() {
        tokio::join!(plan.connector.listen(), do_duties(engine, &plan, &notify));
    } else {
        do_duties(engine, &plan, &notify).await;
    }
}

async fn do_duties(engine: &Engine, plan: &SourcePlan, notify: &Notify) {
    let shared = &*engine.shared;
    let (name, mut empty_hints) = (plan.name.as_str(), 0);
    let fetch_soon = |core: &mut Core| core.sources.get_mut(name).map(|source| source.fetch_soon());
    while let Some(duty) = shared.change(|core| next_duty(core, name)) {
        let may_owe_answers = matches!(duty, Duty::Drain | Duty::Save(_) | Duty::Fetch);
        match duty {
            Duty::Drain => {
                control::obey_all(engine, name, Arrival::LeftOver);
                drain::run(shared, name, Debts::Waited).await;
            }
            Duty::Save(fetched) => drop(save(engine, plan, *fetched).await),
            Duty::Fetch => {
                if let Some(fetched) = fetch(shared, name).await
                    && save(engine, plan, fetched).await
                {
                    empty_hints = 0;
                }
            }
            Duty::Wait(wait) => sleep_or_wake(notify, wait).await,
            Duty::AwaitHint { wait, cursor } => tokio::select! {
                biased;
                () = sleep_or_wake(notify, wait) => {}
                () = hint(plan, cursor.as_deref(), &mut empty_hints) => {
                    shared.change_quietly(fetch_soon);
                }
            },
            Duty::RefuseRequests => tokio::select! {
                biased;
                () = notify.notified() => {}
                () = plan.connector.changed(None) => {
                    plan.note_fate(|| BatchFate::NotSaved);
                    shared.change_quietly(fetch_soon);
                }
            },
        }
        if may_owe_answers && plan.connector.control().is_some() {
            Box::pin(control::answer_all(shared, name)).await;
        }
        shared.change_quietly(Core::log_items_to_review);
        yield_now().await;
    }
}

/// `None` once the source is no longer configured.
fn next_duty(core: &mut Core, name: &str) -> Option<Duty> {
    let fetching = match core.activity.run() {
        _ if name == SENT || !core.items.is_up() => Fetching::Never,
        Some(Run::Everything) => Fetching::Regularly,
        Some(Run::Once) => Fetching::OnRequest,
        Some(Run::Deliveries) | None => Fetching::Never,
    };
    let (now, runs_everything) = (core.now(), core.activity.runs_everything());
    let source = core.sources.get_mut(name)?;
    Some(match source.next_duty(fetching, now) {
        // In a running hub, a source that listens is left without hints only while it cannot fetch.
        Duty::Wait(_) if source.plan.listens && runs_everything => Duty::RefuseRequests,
        duty => duty,
    })
}

/// Waits for the source to hint at news. `empty_hints` counts the hints in a row that came at once and brought
/// nothing. Those are slowed down, so that a faulty source cannot spin.
async fn hint(plan: &SourcePlan, cursor: Option<&str>, empty_hints: &mut u32) {
    const STEP: Duration = Duration::from_millis(50);
    let began = Instant::now();
    plan.connector.changed(cursor).await;
    *empty_hints = if began.elapsed() < STEP { *empty_hints + 1 } else { 0 };
    // A sender is waiting for its answer, also when it only repeats an item.
    if *empty_hints > 3 && !plan.listens {
        tokio::time::sleep(STEP * (*empty_hints).min(40)).await;
    }
}

/// Saves a batch and drains it. True if it brought new debts.
async fn save(engine: &Engine, plan: &SourcePlan, fetched: Fetched) -> bool {
    let (shared, name) = (&*engine.shared, &plan.name);
    // Asked after the fetch, since a file that is renamed between the two would otherwise be read as new.
    let predecessor = find_predecessor(shared, plan).await;
    let first_debt = shared.change(|core| {
        match predecessor {
            Ok(None) => return save_batch(core, plan, fetched),
            Ok(Some(predecessor)) => {
                // The batch did not follow the predecessor's cursor, so it is fetched again.
                core.sources.get_mut(name)?.fetch_soon();
                plan.note_fate(|| BatchFate::NotSaved);
                core.take_over_from(name, &predecessor).reported();
            }
            Err(fault) => note_failure(core, name, fault, fetched.at),
        }
        None
    });
    // Before the drain, so that a pause holds what was written after it.
    control::obey_all(engine, name, Arrival::JustSaved);
    if let Some(first) = first_debt {
        drain::run(shared, name, Debts::FreshFrom(first)).await;
    }
    first_debt.is_some()
}

/// The removed source that this one is under a new name, if it has no items yet and its connector can tell.
async fn find_predecessor(shared: &Shared, plan: &SourcePlan) -> Result<Option<SourceRow>, Fault> {
    let candidates = shared.look().possible_predecessors(&plan.name).map_err(unread)?;
    for row in candidates {
        if guard::source(plan.connector.is_successor(row.cursor.as_deref().unwrap_or_default())).await? {
            return Ok(Some(row));
        }
    }
    Ok(None)
}

/// Returns the row of the first item that now owes an event.
fn save_batch(core: &mut Core, plan: &SourcePlan, fetched: Fetched) -> Option<i64> {
    let name = &plan.name;
    let follows_cursor = core.sources.get(name)?.row_followed_by(&fetched).is_some();
    let (saved, now) = (ingest(core, name, &fetched).reported(), core.now());
    plan.note_fate(|| match saved.is_some() && follows_cursor {
        true => BatchFate::Saved {
            items: fetched.batch.offers.iter().map(|offer| ids::item(&fetched.uid, &offer.key)).collect(),
        },
        false => BatchFate::NotSaved,
    });
    let source = core.sources.get_mut(name)?;
    let Some(first_debt) = saved else {
        source.keep_unsaved(fetched);
        return None;
    };
    source.note_success(&fetched, &core.redactor, now);
    core.review_aside(name);
    // A source that went on from its last copy has not shown that the network works.
    let unreached =
        fetched.batch.warnings.iter().map(|it| &it.fault).find(|it| it.kind == FaultKind::Network);
    core.note_contact(&ComponentRef::source(name), unreached, fetched.at);
    core.loop_batch_saved(name, &fetched, first_debt.is_some());
    first_debt
}
