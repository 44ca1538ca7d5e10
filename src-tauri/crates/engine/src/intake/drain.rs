//! Turns debts into events. A debt is cleared only after its event is on disk.

use std::collections::BTreeSet;
use std::sync::Arc;

use tokio::task::yield_now;

use super::routing::{self, Ruling};
use crate::error::Reported;
use crate::plan::SourcePlan;
use crate::state::{Core, Shared};
use crate::store::Commit;
use crate::store::items::debts::{self, Debt};
use crate::store::items::forget_content;
use crate::store::lineage::{self, Mark};
use crate::view::DropReason;
use crate::{Error, Fault, Presence, guard};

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

pub(super) async fn run(shared: &Shared, name: &str, which: Debts) {
    let mut first = if let Debts::FreshFrom(first) = which { first } else { 0 };
    let (mut unconfirmed, mut is_unreachable) = (None, false);
    loop {
        let Some(chunk) = next_chunk(&mut shared.look(), name, first) else { break };
        first = chunk.debts.last().map_or(i64::MAX, |debt| debt.stored.seq + 1);
        let asks = |debt: &Debt| {
            which == Debts::Waited && !debt.replayed && chunk.plan.allowlist.allows(debt.stored.sender())
        };
        let asked: Vec<_> =
            chunk.debts.iter().filter(|debt| asks(debt)).map(|debt| debt.stored.reference.clone()).collect();
        let mut answers = Vec::new().into_iter();
        if !asked.is_empty() && !is_unreachable {
            match guard::source(chunk.plan.connector.presence(&asked)).await {
                Ok(found) => answers = found.into_iter(),
                Err(fault) => (unconfirmed, is_unreachable) = (Some(fault), true),
            }
        }
        let answer = |debt| {
            if asks(debt) { answers.next().unwrap_or(Presence::CannotTell) } else { Presence::Present }
        };
        let presence: Vec<Presence> = chunk.debts.iter().map(answer).collect();
        if presence.contains(&Presence::CannotTell) {
            unconfirmed.get_or_insert_with(|| {
                Fault::passing(format!("{name} cannot tell whether held items are still there"))
            });
        }
        let Some(queued) = shared.change(|core| enqueue(core, &chunk, &presence).reported()).flatten() else {
            break;
        };
        // Sending need not wait for the second sync.
        yield_now().await;
        if shared.change(|core| clear(core, &chunk, queued).reported()).is_none() {
            break;
        }
    }
    while shared.change(|core| drop_overflow(core, name)) == Some(true) {
        yield_now().await;
    }
    if which == Debts::Waited {
        shared.change(|core| note_unconfirmed(core, name, unconfirmed));
    }
}

fn next_chunk(core: &mut Core, name: &str, first: i64) -> Option<Chunk> {
    let may_drain = core.both_up() && core.paused.is_none();
    let source = core.sources.by_name.get_mut(name).filter(|_| may_drain)?;
    let uid = source.uid()?.to_owned();
    if first == 0 && source.has_new_rules {
        core.items.write(Commit::Unsynced, |db| debts::forgive_failures(db, &uid)).reported()?;
        source.has_new_rules = false;
    }
    let debts = core.items.read(|db| debts::chunk(db, &uid, first)).reported()?;
    (!debts.is_empty()).then(|| Chunk { plan: source.plan.clone(), uid, epoch: core.epoch, debts })
}

/// What became of each debt, and how far the queue has come with it. `None` for one that stays as it is.
type Queued = (Vec<Option<Ruling>>, Mark);

fn enqueue(core: &mut Core, chunk: &Chunk, presence: &[Presence]) -> Result<Option<Queued>, Error> {
    // The source was asked without the lock, so its allowlist is read again.
    let source = core.sources.of(&chunk.uid).map(|source| source.plan.clone());
    let Some(source) = source.filter(|_| core.epoch == chunk.epoch && core.paused.is_none()) else {
        return Ok(None);
    };
    let (plan, now, mut destinations) = (core.plan.clone(), core.now(), BTreeSet::new());
    let items_mark = core.items.read(lineage::own)?;
    let rulings = core.queue.write(Commit::Synced, |db| {
        let mut router =
            routing::Router { db, plan: &plan, source: &source, now, destinations: &mut destinations };
        let rulings = chunk.debts.iter().zip(presence).map(|(debt, presence)| router.route(debt, *presence));
        let rulings = rulings.collect::<Result<_, _>>()?;
        if !destinations.is_empty() {
            lineage::remember(db, &items_mark)?;
        }
        Ok(rulings)
    })?;
    destinations.iter().for_each(|name| core.wake_lane(name));
    Ok(Some((rulings, core.queue.read(lineage::own)?)))
}

fn clear(core: &mut Core, chunk: &Chunk, (rulings, queue_mark): Queued) -> Result<(), Error> {
    if core.epoch != chunk.epoch || rulings.iter().all(Option::is_none) {
        return Ok(());
    }
    let now = core.now();
    core.items.write(Commit::Synced, |db| {
        for (Debt { stored, .. }, ruling) in chunk.debts.iter().zip(&rulings) {
            let Some(Ruling { fate, verdicts }) = ruling else { continue };
            debts::settle(db, &chunk.uid, stored.seq, fate, now)?;
            if !verdicts.is_empty() {
                debts::put_verdicts(
                    db,
                    stored.seq,
                    &verdicts.iter().cloned().map(Into::into).collect::<Vec<_>>(),
                )?;
            }
            if fate.reason == Some(DropReason::NotAllowed) && chunk.plan.hides_strangers() {
                forget_content(db, stored.seq)?;
            }
        }
        lineage::remember(db, &queue_mark)
    })
}

/// True if some were dropped.
fn drop_overflow(core: &mut Core, name: &str) -> Option<bool> {
    let (now, source) = (core.now(), core.sources.by_name.get(name)?);
    let (uid, most) = (source.uid()?, source.plan.most_held());
    let excess = core.items.read(|db| debts::held(db, uid)).reported()?.saturating_sub(most).min(5000);
    if excess > 0 {
        core.items.write(Commit::Synced, |db| debts::overflow(db, uid, excess, most, now)).reported()?;
    }
    Some(excess > 0)
}

fn note_unconfirmed(core: &mut Core, name: &str, fault: Option<Fault>) {
    let now = core.now();
    if let Some(source) = core.sources.by_name.get_mut(name) {
        let since = source.unconfirmed.as_ref().map_or(now, |(_, since)| *since);
        source.unconfirmed = fault.map(|fault| (core.redactor.fault(fault), since));
    }
}
