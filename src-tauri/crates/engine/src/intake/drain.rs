//! Turns debts into events. A debt is cleared only after its event is on disk.

use std::sync::Arc;

use rusqlite::Connection;
use tokio::task::yield_now;

use super::enqueue::Enqueuer;
use super::routing::{Past, Route, Router, fate_of};
use crate::error::Reported;
use crate::plan::SourcePlan;
use crate::state::{Core, Shared};
use crate::store::items::debts::{self, Debt};
use crate::store::items::{Fate, forget_content, verdicts};
use crate::store::lineage::{self, Mark};
use crate::store::queue::events;
use crate::store::{Commit, SqlResult};
use crate::time_slice::TimeSlice;
use crate::view::v2::{DropReason, ItemState, Verdict};
use crate::{Error, Fault, Item, Plan, Presence, guard};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Debts {
    /// All of them. Each has waited, so the source is asked whether its item is still there.
    Waited,
    /// Those that this pass has just made.
    FreshFrom(i64),
}

struct Chunk {
    plan: Arc<SourcePlan>,
    uid: String,
    epoch: u64,
    debts: Vec<Debt>,
}

/// What became of one debt.
struct Ruling {
    fate: Fate,
    verdicts: Vec<Verdict>,
}

/// A chunk whose jobs are on disk.
struct Queued {
    /// `None` for a debt that stays as it is.
    rulings: Vec<Option<Ruling>>,
    /// How far the queue has come with them.
    mark: Mark,
}

/// Why debts of this pass stay held.
#[derive(Default)]
struct Obstacles {
    /// The source could not be asked whether its items are still there, so it is not asked again.
    unreachable: Option<Fault>,
    cannot_tell: bool,
    files: Option<Fault>,
}

pub(super) async fn run(shared: &Shared, name: &str, which: Debts) {
    let mut first = if let Debts::FreshFrom(first) = which { first } else { 0 };
    let mut obstacles = Obstacles::default();
    loop {
        let Some(chunk) = shared.change_quietly(|core| next_chunk(core, name, first)) else { break };
        first = chunk.debts.last().map_or(i64::MAX, |debt| debt.stored.seq + 1);
        let presence = ask_presence(&chunk, which, &mut obstacles).await;
        let queued = route_and_enqueue(shared, &chunk, which, presence, &mut obstacles).await;
        let Some(queued) = queued.reported().flatten() else { break };
        // Sending need not wait for the second sync.
        yield_now().await;
        if shared.change(|core| clear(core, &chunk, queued).reported()).is_none() {
            break;
        }
        yield_now().await;
    }
    while shared.change(|core| drop_overflow(core, name)).reported().is_some_and(|dropped| dropped > 0) {
        yield_now().await;
    }
    let cannot_tell = || Fault::passing(format!("{name} cannot tell whether held items are still there"));
    let fault = obstacles.unreachable.or(obstacles.files).or(obstacles.cannot_tell.then(cannot_tell));
    if which == Debts::Waited || fault.is_some() {
        shared.change(|core| note_fault(core, name, fault));
    }
}

async fn ask_presence(chunk: &Chunk, which: Debts, obstacles: &mut Obstacles) -> Vec<Presence> {
    let asks = |debt: &Debt| {
        which == Debts::Waited && !debt.replayed && chunk.plan.allowlist.allows(debt.stored.sender())
    };
    let asked: Vec<_> =
        chunk.debts.iter().filter(|debt| asks(debt)).map(|debt| debt.stored.reference.clone()).collect();
    let mut answers = Vec::new().into_iter();
    if !asked.is_empty() && obstacles.unreachable.is_none() {
        match guard::source(chunk.plan.connector.presence(&asked)).await {
            Ok(found) => answers = found.into_iter(),
            Err(fault) => obstacles.unreachable = Some(fault),
        }
    }
    let answer =
        |debt| if asks(debt) { answers.next().unwrap_or(Presence::CannotTell) } else { Presence::Present };
    let presence: Vec<Presence> = chunk.debts.iter().map(answer).collect();
    obstacles.cannot_tell |= presence.contains(&Presence::CannotTell);
    presence
}

fn next_chunk(core: &mut Core, name: &str, first: i64) -> Option<Chunk> {
    let (may_drain, epoch) = (core.both_up() && !core.activity.is_paused(), core.epoch());
    let source = core.sources.get_mut(name).filter(|_| may_drain)?;
    let uid = source.uid()?.to_owned();
    if first == 0 && source.has_new_rules() {
        core.items.write(Commit::Unsynced, |db| debts::clear_failures(db, &uid)).reported()?;
        source.note_rules_tried();
    }
    let debts = core.items.read(|db| debts::chunk(db, &uid, first)).reported()?;
    (!debts.is_empty()).then(|| Chunk { plan: source.plan.clone(), uid, epoch, debts })
}

/// Judges the chunk outside the lock, and commits its jobs. `None` if the configuration, a store or the pause
/// changed meanwhile, each of which starts a new drain.
async fn route_and_enqueue(
    shared: &Shared,
    chunk: &Chunk,
    which: Debts,
    presence: Vec<Presence>,
    obstacles: &mut Obstacles,
) -> Result<Option<Queued>, Error> {
    // The source was asked without the lock, so its allowlist is read again.
    let (plan, source, now) = {
        let core = shared.look();
        (core.plan.clone(), core.sources.of(&chunk.uid).map(|source| source.plan.clone()), core.now())
    };
    let Some(source) = source else { return Ok(None) };
    let named = |debt: &Debt| Item { source: source.name.clone(), ..debt.stored.item.clone() };
    let items: Vec<Item> = chunk.debts.iter().map(named).collect();
    let (slice, files_fault) = (TimeSlice::begin(), &mut obstacles.files);
    let mut router = Router { shared, plan: &plan, source: &source, now, slice, files_fault };
    let mut routes = Vec::new();
    for ((debt, item), presence) in chunk.debts.iter().zip(&items).zip(presence) {
        let past = Past::read(&shared.look(), debt, which == Debts::Waited)?;
        routes.push(router.route(debt, item, past, presence).await);
    }
    shared.change(|core| {
        let may_store = core.is_current(chunk.epoch, &plan) && !core.activity.is_paused();
        may_store.then(|| enqueue(core, &plan, &chunk.debts, routes)).transpose()
    })
}

fn enqueue(core: &mut Core, plan: &Plan, debts: &[Debt], routes: Vec<Route>) -> Result<Queued, Error> {
    let (now, items_mark) = (core.now(), core.items.read(lineage::own)?);
    let (rulings, destinations) = core.queue.write(Commit::Synced, |db| {
        let (mut enqueuer, mut rulings) = (Enqueuer::new(db, plan, now), Vec::new());
        for (debt, route) in debts.iter().zip(routes) {
            rulings.push(rule_on(db, &mut enqueuer, debt, route)?);
        }
        let destinations = enqueuer.finish()?;
        // Also when the jobs were there already, since a crash may have left them unsynced.
        if rulings.iter().flatten().any(|ruling| ruling.fate.state == ItemState::Queued)
            || !destinations.is_empty()
        {
            lineage::remember(db, &items_mark)?;
        }
        Ok((rulings, destinations))
    })?;
    destinations.iter().for_each(|name| core.destinations.wake(name));
    Ok(Queued { rulings, mark: core.queue.read(lineage::own)? })
}

/// Stores the debt's jobs, if it has any.
fn rule_on(db: &Connection, enqueuer: &mut Enqueuer, debt: &Debt, route: Route) -> SqlResult<Option<Ruling>> {
    let event = events::find(db, &debt.stored.item.id)?;
    let is_from_other_store = event.is_some_and(|(_, received)| received != debt.stored.item.received.into());
    let fate = match route {
        Route::Damaged(fate) => fate,
        // It fired before the item store was replaced. Today's rules must not fire it again.
        _ if is_from_other_store && !debt.replayed => Fate::plain(ItemState::Queued),
        Route::Later => return Ok(None),
        // Once there are jobs, it is they that say what became of the item.
        Route::Ends(_) if event.is_some() => Fate::plain(ItemState::Queued),
        Route::Ends(fate) => fate,
        Route::Judged(judged) => {
            let enqueued = enqueuer.add(*judged, event.map(|(row, _)| row))?;
            return Ok(Some(Ruling { fate: fate_of(&enqueued), verdicts: enqueued.verdicts }));
        }
    };
    Ok(Some(Ruling { fate, verdicts: Vec::new() }))
}

fn clear(core: &mut Core, chunk: &Chunk, Queued { rulings, mark: queue_mark }: Queued) -> Result<(), Error> {
    if core.epoch() != chunk.epoch || rulings.iter().all(Option::is_none) {
        return Ok(());
    }
    let now = core.now();
    core.items.write(Commit::Synced, |db| {
        let mut verdict_writer = verdicts::Writer::new(db);
        for (Debt { stored, .. }, ruling) in chunk.debts.iter().zip(&rulings) {
            let Some(Ruling { fate, verdicts }) = ruling else { continue };
            debts::settle(db, &chunk.uid, stored.seq, fate, now)?;
            if !verdicts.is_empty() {
                verdict_writer.put(stored.seq, verdicts)?;
            }
            if fate.reason == Some(DropReason::NotAllowed) && chunk.plan.hides_strangers() {
                forget_content(db, stored.seq)?;
            }
        }
        lineage::remember(db, &queue_mark)
    })
}

/// Returns how many debts it dropped.
fn drop_overflow(core: &mut Core, name: &str) -> Result<u64, Error> {
    let source = core.sources.get(name).and_then(|source| Some((source.uid()?, source.plan.most_held())));
    let (now, Some((uid, most))) = (core.now(), source) else { return Ok(0) };
    let excess = core.items.read(|db| debts::held(db, uid))?.saturating_sub(most).min(5000);
    if excess > 0 {
        core.items.write(Commit::Synced, |db| debts::overflow(db, uid, excess, most, now))?;
    }
    Ok(excess)
}

fn note_fault(core: &mut Core, name: &str, fault: Option<Fault>) {
    let now = core.now();
    if let Some(source) = core.sources.get_mut(name) {
        source.set_drain_fault(fault.map(|fault| core.redactor.fault(fault)), now);
    }
}
