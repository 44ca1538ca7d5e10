//! Cross-references the stores in both directions, and marks what it cannot explain.
//!
//! It reads on another thread, while the engine goes on. So whatever looks wrong there is only a suspicion,
//! and is looked at again under the engine's lock before it is marked.

use std::collections::BTreeMap;

use rusqlite::Connection;

use super::pause;
use crate::state::Core;
use crate::store::items::review::{self, Entry};
use crate::store::items::saving::{self, NewItem};
use crate::store::items::{self, Fate, debts};
use crate::store::queue::events;
use crate::store::{Commit, SqlResult};
use crate::view::v2::{Audit, ItemState};
use crate::{Engine, Error, History};

pub(crate) const NO_JOBS: &str = "it was queued, but the queue has no record of it";

/// Rows for one read transaction. A long one would keep the stores from emptying their logs.
const ROWS_PER_READ: usize = 2000;
/// Rows for one hold of the engine's lock.
const ROWS_PER_WRITE: usize = 100;

#[derive(Default)]
struct Tally {
    states: BTreeMap<ItemState, u64>,
    dismissed: u64,
    /// Why some items could not be compared with the queue.
    queue_error: Option<Error>,
}

impl Tally {
    fn count(&mut self, fate: &Fate) {
        match (fate.state, fate.needs_review) {
            (ItemState::Unaccounted, false) => self.dismissed += 1,
            (state, _) => *self.states.entry(state).or_default() += 1,
        }
    }
}

pub(crate) async fn run(engine: &Engine) -> Audit {
    let epoch = engine.shared.change(|core| {
        core.reopen_stores();
        core.epoch()
    });
    let strays = adopt_strays(engine).await;
    let tally = check_items(engine).await;
    let jobs = engine.in_background(History::job_counts).await;

    let queue_error = tally.as_ref().ok().and_then(|tally| tally.queue_error.as_ref());
    let errors = [strays.as_ref().err(), tally.as_ref().err(), queue_error, jobs.as_ref().err()];
    let mut errors: Vec<String> = errors.into_iter().flatten().map(Error::to_string).collect();
    errors.sort();
    errors.dedup();
    engine.shared.change(|core| {
        if errors.is_empty() && core.epoch() == epoch {
            core.upkeep.note_audit(core.now());
        }
        core.log_items_to_review();
    });
    let tally = tally.as_ref().ok();
    let count = |state| tally.map(|tally| tally.states.get(&state).copied().unwrap_or(0));
    Audit {
        items: tally.map(|tally| tally.states.values().sum::<u64>() + tally.dismissed),
        baseline: count(ItemState::Baseline),
        held: count(ItemState::Held),
        dropped: count(ItemState::Dropped),
        unmatched: count(ItemState::Unmatched),
        queued: count(ItemState::Queued),
        unaccounted: count(ItemState::Unaccounted).filter(|_| errors.is_empty()),
        dismissed: tally.map(|tally| tally.dismissed),
        jobs: jobs.ok(),
        errors,
    }
}

/// An event whose item is missing gets one, so that it is seen and its key is known.
async fn adopt_strays(engine: &Engine) -> Result<(), Error> {
    let mut after = 0;
    while let Some((last, strays)) = engine.in_background(move |history| find_strays(history, after)).await? {
        for ids in strays.chunks(ROWS_PER_WRITE) {
            engine.shared.change(|core| adopt(core, ids))?;
            pause().await;
        }
        after = last;
    }
    Ok(())
}

/// The last row that was read, and the ids of the missing items. `None` when there are no more events.
fn find_strays(history: &History, after: i64) -> Result<Option<(i64, Vec<String>)>, Error> {
    let entries = history.read_queue(|db| events::entries(db, after, ROWS_PER_READ))?;
    let Some(&(last, _)) = entries.last() else { return Ok(None) };
    history.read_items(|db| {
        let mut strays = Vec::new();
        for (_, id) in entries {
            if items::row_of(db, &id)?.is_none() {
                strays.push(id);
            }
        }
        Ok(Some((last, strays)))
    })
}

fn adopt(core: &mut Core, ids: &[String]) -> Result<(), Error> {
    let now = core.now();
    let fate = Fate::for_review(
        ItemState::Unaccounted,
        "the queue knows it, but the item store had no record of it",
    );
    let found: Vec<events::Event> = core.queue.read(|db| {
        let rows = ids.iter().filter_map(|id| events::row_of(db, id).transpose());
        rows.map(|row| events::get(db, row?)).collect()
    })?;
    core.items.write(Commit::Synced, |db| {
        for events::Event { uid, item, reference, .. } in &found {
            let (id, source, content) = (&item.id, uid.as_deref().unwrap_or_default(), &item.content);
            let received = item.received.into();
            let new = NewItem { id, source, reference, content, received, direct: None, fate: &fate };
            if let Some(seq) = saving::insert(db, &new, now)? {
                saving::put_content(db, seq, content)?;
                saving::mark_adopted(db, seq)?;
            }
        }
        Ok(())
    })
}

async fn check_items(engine: &Engine) -> Result<Tally, Error> {
    let (mut tally, mut first) = (Tally::default(), 0);
    loop {
        let read = move |history: &History| {
            let entries = history.read_items(|db| review::entries(db, first, ROWS_PER_READ))?;
            let has_jobs = history.read_queue(|db| have_jobs(db, &entries));
            Ok((entries, has_jobs))
        };
        let (entries, has_jobs) = engine.in_background(read).await?;
        let Some(last) = entries.last() else { return Ok(tally) };
        first = last.seq + 1;
        let mut suspects = Vec::new();
        for (entry, correction) in entries.iter().zip(corrections(&entries, has_jobs, &mut tally)) {
            match correction {
                Some(_) => suspects.push(entry.seq),
                None => tally.count(&entry.fate),
            }
        }
        for rows in suspects.chunks(ROWS_PER_WRITE) {
            engine.shared.change(|core| correct(core, rows, &mut tally))?;
            pause().await;
        }
    }
}

fn correct(core: &mut Core, rows: &[i64], tally: &mut Tally) -> Result<(), Error> {
    let now = core.now();
    let entries: Vec<Vec<Entry>> =
        core.items.read(|db| rows.iter().map(|row| review::entries(db, *row, 1)).collect())?;
    let entries: Vec<Entry> = entries.into_iter().flatten().collect();
    let corrections = corrections(&entries, core.queue.read(|db| have_jobs(db, &entries)), tally);
    for (entry, correction) in entries.iter().zip(&corrections) {
        tally.count(correction.as_ref().unwrap_or(&entry.fate));
    }
    let mut changed =
        entries.iter().zip(&corrections).filter_map(|(entry, fate)| Some((entry, fate.as_ref()?)));
    core.items.write(Commit::Synced, |db| {
        changed.try_for_each(|(entry, fate)| debts::settle(db, &entry.uid, entry.seq, fate, now))
    })
}

fn have_jobs(queue: &Connection, entries: &[Entry]) -> SqlResult<Vec<bool>> {
    entries.iter().map(|entry| events::has_jobs(queue, &entry.id)).collect()
}

/// The right fate of each entry whose stored one is wrong. Without the queue's answer, none can be told.
fn corrections(
    entries: &[Entry],
    has_jobs: Result<Vec<bool>, Error>,
    tally: &mut Tally,
) -> Vec<Option<Fate>> {
    match has_jobs {
        Ok(has_jobs) => {
            entries.iter().zip(has_jobs).map(|(entry, has_jobs)| correction(entry, has_jobs)).collect()
        }
        Err(error) => {
            tally.queue_error = Some(error);
            vec![None; entries.len()]
        }
    }
}

fn correction(entry: &Entry, has_jobs: bool) -> Option<Fate> {
    if entry.is_damaged {
        return (!entry.is_marked).then(|| entry.fate.clone());
    }
    match (entry.fate.state, has_jobs) {
        (ItemState::Held, _) if entry.has_debt => None,
        (ItemState::Queued, true) => None,
        (ItemState::Unaccounted, true) if entry.is_adopted => None,
        // The right queue is back, or a new item store took for baseline what had fired.
        (_, true) => Some(Fate::plain(ItemState::Queued)),
        (ItemState::Queued, false) => Some(Fate::for_review(ItemState::Unaccounted, NO_JOBS)),
        (ItemState::Held, false) => Some(Fate::for_review(
            ItemState::Unaccounted,
            "it was held, but the record that it awaits the rules is missing",
        )),
        (_, false) => None,
    }
}
