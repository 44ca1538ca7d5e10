//! One task for each source: drain, fetch, ingest, drain.

mod drain;
pub(crate) mod enqueue;
mod ingest;
pub(crate) mod judge;
pub(crate) mod routing;

use std::sync::Arc;
use std::time::Duration;

use tokio::task::yield_now;
use tokio::time::Instant;

use crate::clock::{HOUR, Time, backoff, named_wait};
use crate::error::Reported;
use crate::plan::{SENT, SourcePlan};
use crate::state::{Core, Failure, Fetched, Run, Shared, log, sleep_or_wake};
use crate::store::items::saving;
use crate::view::ComponentRef;
use crate::{Error, Fault, Fetch, ItemRef, Known, guard, ids};
use drain::Debts;
pub(crate) use ingest::ingest;

/// The rest after a rejected password, unless the person asks for a check.
const LOCKOUT_REST: Duration = HOUR.saturating_mul(6);

enum Duty {
    Drain,
    Fetch(Arc<SourcePlan>),
    Save(Box<Fetched>),
    /// With the cursor, if the source's hints are wanted.
    Wait(Duration, Option<Option<String>>),
}

pub(crate) async fn run(shared: &Shared, name: &str) {
    let found = shared
        .look()
        .sources
        .by_name
        .get(name)
        .map(|source| (source.plan.clone(), source.task.notify.clone()));
    let Some((plan, wakeup)) = found else { return };
    let mut idle_hints = 0;
    while let Some(duty) = shared.change(|core| next_duty(core, name)) {
        match duty {
            Duty::Drain => drain::run(shared, name, Debts::Waited).await,
            Duty::Save(fetched) => drop(save(shared, name, *fetched).await),
            Duty::Fetch(plan) => {
                if let Some(fetched) = fetch(shared, &plan).await
                    && save(shared, name, fetched).await
                {
                    idle_hints = 0;
                }
            }
            Duty::Wait(wait, None) => sleep_or_wake(&wakeup, wait).await,
            Duty::Wait(wait, Some(cursor)) => tokio::select! {
                biased;
                () = sleep_or_wake(&wakeup, wait) => {}
                () = hint(&plan, cursor.as_deref(), &mut idle_hints) => {
                    shared.look().sources.by_name.entry(name.to_owned()).and_modify(|source| source.fetch_soon());
                }
            },
        }
        shared.look().log_items_to_review();
        yield_now().await;
    }
}

fn next_duty(core: &mut Core, name: &str) -> Option<Duty> {
    let now = core.now();
    let source = core.sources.by_name.get_mut(name)?;
    let can_fetch =
        core.items.is_up() && source.row.is_some() && core.run != Some(Run::Deliveries) && name != SENT;
    let polls = can_fetch && core.run == Some(Run::Everything);
    source.task.is_busy = true;
    if polls && now >= source.next_fetch && !source.wants_fetch {
        (source.wants_fetch, source.wants_drain) = (true, true);
    }
    Some(if std::mem::take(&mut source.wants_drain) {
        Duty::Drain
    } else if can_fetch && let Some(fetched) = source.unsaved.take() {
        Duty::Save(Box::new(fetched))
    } else if can_fetch && std::mem::take(&mut source.wants_fetch) {
        Duty::Fetch(source.plan.clone())
    } else {
        source.task.is_busy = false;
        let until = if polls { source.next_fetch } else { Time::NEVER };
        let cursor = source.row.as_ref().map(|row| row.cursor.clone());
        Duty::Wait(until.since(now), cursor.filter(|_| polls && source.failure.is_none()))
    })
}

/// Hints that come at once and bring nothing are slowed down, so that a faulty source cannot spin.
async fn hint(plan: &SourcePlan, cursor: Option<&str>, idle_hints: &mut u32) {
    const STEP: Duration = Duration::from_millis(50);
    let began = Instant::now();
    plan.connector.changed(cursor).await;
    *idle_hints = if began.elapsed() < STEP { *idle_hints + 1 } else { 0 };
    if *idle_hints > 3 {
        tokio::time::sleep(STEP * (*idle_hints).min(40)).await;
    }
}

async fn fetch(shared: &Shared, plan: &SourcePlan) -> Option<Fetched> {
    let (row, last_success, now) = {
        let core = &mut *shared.look();
        let source = core.sources.by_name.get(&plan.name)?;
        let row = source.row.clone()?;
        core.fetching_since.insert(plan.name.clone(), core.now());
        (row, source.last_success.map(Time::stamp), core.clock.now())
    };
    let known = Committed { shared, uid: &row.uid };
    let request =
        Fetch { cursor: row.cursor.as_deref(), now, last_success, backfill: plan.backfill, known: &known };
    let fetched = guard::source(plan.connector.fetch(request)).await;
    shared.look().fetching_since.remove(&plan.name);
    match fetched {
        Ok(batch) => Some(Fetched { uid: row.uid, cursor: row.cursor, batch, at: now.into() }),
        Err(fault) => shared.change(|core| note_failure(core, &plan.name, fault, now.into())).and(None),
    }
}

/// True if it brought new debts.
async fn save(shared: &Shared, name: &str, fetched: Fetched) -> bool {
    let first_debt = shared.change(|core| {
        let saved = ingest(core, name, &fetched).reported();
        match saved {
            Some(_) => note_success(core, name, fetched),
            None => core.sources.by_name.get_mut(name).map(|source| source.unsaved = Some(fetched)),
        };
        saved.flatten()
    });
    if let Some(first) = first_debt {
        drain::run(shared, name, Debts::FreshFrom(first)).await;
    }
    first_debt.is_some()
}

fn note_success(core: &mut Core, name: &str, Fetched { batch, at, .. }: Fetched) -> Option<()> {
    let now = core.now();
    let source = core.sources.by_name.get_mut(name)?;
    let earlier = std::mem::take(&mut source.warnings);
    for mut warning in batch.warnings {
        warning.fault = core.redactor.fault(warning.fault);
        let since = earlier
            .iter()
            .find(|(known, _)| known.fault.cause == warning.fault.cause)
            .map_or(now, |known| known.1);
        source.warnings.push((warning, since));
    }
    log::fetch(name, source.failure.as_ref().map(|failure| &failure.fault), None);
    (source.failure, source.progress) = (None, batch.progress);
    (source.last_check, source.last_success) = (Some(now), Some(at));
    let asked = batch.next_check.map_or(Time::NEVER, Time::from).max(now + Duration::from_millis(20));
    source.next_fetch = asked.min(now + source.plan.interval());
    source.wants_fetch |= batch.more;
    core.note_contact(&ComponentRef::source(name), None, at);
    Some(())
}

fn note_failure(core: &mut Core, name: &str, fault: Fault, began: Time) -> Option<()> {
    let now = core.now();
    let source = core.sources.by_name.get_mut(name)?;
    let (since, count) =
        source.failure.as_ref().map_or((now, 0), |failure| (failure.since.min(now), failure.count));
    let failure = Failure { fault: core.redactor.fault(fault), since, count: count.saturating_add(1) };
    log::fetch(name, source.failure.as_ref().map(|failure| &failure.fault), Some(&failure.fault));
    source.next_fetch = now
        + match failure.fault.wait {
            Some(wait) => named_wait(wait),
            None if failure.is_lockout_risk() => LOCKOUT_REST,
            None => backoff(failure.count).min(source.plan.interval()),
        };
    let fault = failure.fault.clone();
    (source.failure, source.last_check, source.progress) = (Some(failure), Some(now), None);
    core.note_contact(&ComponentRef::source(name), Some(&fault), began);
    Some(())
}

struct Committed<'a> {
    shared: &'a Shared,
    uid: &'a str,
}

impl Known for Committed<'_> {
    fn contains(&self, key: &str) -> Result<bool, Fault> {
        let known = self
            .shared
            .look()
            .items
            .read(|db| saving::is_known(db, &ids::item(self.uid, key), &ids::alias(self.uid, key)));
        known.map_err(unread)
    }

    fn each_located(&self, each: &mut dyn FnMut(ItemRef)) -> Result<(), Fault> {
        self.shared.look().items.read(|db| saving::each_located(db, self.uid, each)).map_err(unread)
    }
}

fn unread(error: Error) -> Fault {
    Fault::passing("The saved items could not be read").with_detail(error)
}
