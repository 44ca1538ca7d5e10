//! Cross-references the stores in both directions, and marks what it cannot explain.

use std::collections::BTreeMap;

use tokio::task::yield_now;

use super::CHUNK;
use crate::state::{Core, Shared};
use crate::store::Commit;
use crate::store::items::review::{self, Entry};
use crate::store::items::saving::{self, NewItem};
use crate::store::items::{Fate, set_fate};
use crate::store::queue::events;
use crate::view::v2::{Audit, ItemState};
use crate::{Engine, Error};

pub(crate) const NO_JOBS: &str = "it was queued, but the queue has no record of it";

#[derive(Default)]
struct Tally {
    states: BTreeMap<ItemState, u64>,
    dismissed: u64,
}

pub(crate) async fn run(engine: &Engine) -> Audit {
    let shared = &engine.shared;
    let epoch = shared.change(|core| {
        core.reopen_stores();
        core.epoch()
    });
    let mut tally = Tally::default();
    let adopted = in_chunks(shared, adopt_strays).await;
    let items = in_chunks(shared, |core, after| check_items(core, after, &mut tally)).await;
    let jobs = engine.in_background(|history| history.job_counts()).await;
    let queue = jobs.clone().map(drop);

    let is_whole = adopted.is_ok() && items.is_ok() && queue.is_ok();
    shared.change(|core| {
        if is_whole && core.epoch() == epoch {
            core.upkeep.note_audit(core.now());
        }
        core.log_items_to_review();
    });
    let count = |state| items.is_ok().then(|| tally.states.get(&state).copied().unwrap_or(0));
    let mut errors: Vec<String> = [&adopted, &items, &queue]
        .into_iter()
        .filter_map(|part| part.as_ref().err())
        .map(Error::to_string)
        .collect();
    errors.sort();
    errors.dedup();
    Audit {
        items: items.is_ok().then(|| tally.states.values().sum::<u64>() + tally.dismissed),
        baseline: count(ItemState::Baseline),
        held: count(ItemState::Held),
        dropped: count(ItemState::Dropped),
        unmatched: count(ItemState::Unmatched),
        queued: count(ItemState::Queued),
        unaccounted: count(ItemState::Unaccounted).filter(|_| is_whole),
        dismissed: items.is_ok().then_some(tally.dismissed),
        jobs: jobs.ok(),
        errors,
    }
}

/// `step` gets the last row that was done, and returns the next such, until it returns `None`.
pub(super) async fn in_chunks(
    shared: &Shared,
    mut step: impl FnMut(&mut Core, i64) -> Result<Option<i64>, Error>,
) -> Result<(), Error> {
    let mut after = 0;
    while let Some(last) = shared.change(|core| step(core, after))? {
        after = last;
        yield_now().await;
    }
    Ok(())
}

/// An event whose item is missing gets one, so that it is seen and its key is known.
fn adopt_strays(core: &mut Core, after: i64) -> Result<Option<i64>, Error> {
    let (now, entries) = (core.now(), core.queue.read(|db| events::entries(db, after, CHUNK))?);
    let known: Vec<bool> =
        core.items.read(|db| entries.iter().map(|(_, id)| review::exists(db, id)).collect())?;
    let strays: Vec<i64> =
        entries.iter().zip(known).filter(|(_, is_known)| !is_known).map(|((seq, _), _)| *seq).collect();
    let fate = Fate::for_review(
        ItemState::Unaccounted,
        "the queue knows it, but the item store had no record of it",
    );
    for group in strays.chunks(100) {
        let found: Vec<_> = core.queue.read(|db| group.iter().map(|seq| events::get(db, *seq)).collect())?;
        core.items.write(Commit::Synced, |db| {
            for events::Event { uid, item, reference, .. } in &found {
                let (id, source, content) = (&item.id, uid.as_deref().unwrap_or_default(), &item.content);
                let new = NewItem {
                    id,
                    source,
                    reference,
                    content,
                    received: item.received.into(),
                    direct: None,
                    fate: &fate,
                };
                if let Some(seq) = saving::insert(db, &new, now)? {
                    saving::put_content(db, seq, content)?;
                    saving::mark_adopted(db, seq)?;
                }
            }
            Ok(())
        })?;
    }
    Ok(entries.last().map(|(seq, _)| *seq))
}

fn check_items(core: &mut Core, after: i64, tally: &mut Tally) -> Result<Option<i64>, Error> {
    let (now, entries) = (core.now(), core.items.read(|db| review::entries(db, after, CHUNK))?);
    let corrections: Vec<Option<Fate>> = match core.queue.is_readable() {
        true => core.queue.read(|db| {
            entries.iter().map(|entry| Ok(correction(entry, events::has_jobs(db, &entry.id)?))).collect()
        })?,
        false => vec![None; entries.len()],
    };
    for (entry, corrected) in entries.iter().zip(&corrections) {
        match corrected
            .as_ref()
            .map_or((entry.state, entry.needs_review), |fate| (fate.state, fate.needs_review))
        {
            (ItemState::Unaccounted, false) => tally.dismissed += 1,
            (state, _) => *tally.states.entry(state).or_default() += 1,
        }
    }
    if corrections.iter().any(Option::is_some) {
        let mut changed =
            entries.iter().zip(&corrections).filter_map(|(entry, fate)| Some((entry.seq, fate.as_ref()?)));
        core.items
            .write(Commit::Synced, |db| changed.try_for_each(|(seq, fate)| set_fate(db, seq, fate, now)))?;
    }
    Ok(entries.last().map(|entry| entry.seq))
}

fn correction(entry: &Entry, has_jobs: bool) -> Option<Fate> {
    match (entry.state, has_jobs) {
        (ItemState::Held, _) if entry.has_debt => None,
        (ItemState::Queued, true) => None,
        (ItemState::Unaccounted, true) if entry.is_adopted => None,
        // The right queue is back, or a new item store took for baseline what had fired.
        (_, true) => Some(Fate::plain(ItemState::Queued)),
        (ItemState::Queued, false) => Some(Fate::for_review(ItemState::Unaccounted, NO_JOBS)),
        (ItemState::Held, false) => {
            Some(Fate::for_review(ItemState::Unaccounted, "it was held, but its debt is missing"))
        }
        (_, false) => None,
    }
}
