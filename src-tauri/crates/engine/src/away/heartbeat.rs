//! Tells an outside service that all is well, so that its silence shows a dead Waybill and a stuck one.

use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::sending::{self, Failure};
use super::waiting;
use crate::clock::Time;
use crate::health::notified::DEBOUNCE;
use crate::holds::Wait;
use crate::state::{Core, Shared};
use crate::{Delivery, Heartbeat, Item, Message, health, ids};

const SOURCE: &str = "waybill heartbeat";
const TEXT: &str = "Waybill is running, and nothing is stuck.";
/// A source's failure shows only after its first fetch, so the first beat waits up to this long for those.
const FIRST_PASS: Duration = Duration::from_secs(10);

/// The engine starts it anew when `heartbeat` is edited.
pub(crate) async fn run(shared: &Shared) {
    let Some(heartbeat) = shared.look().plan.heartbeat.clone() else { return };
    timeout(FIRST_PASS, shared.until(Core::is_settled)).await.ok();
    let (mut changes, mut last) = (shared.changes(), None);
    loop {
        changes.mark_unchanged();
        let (wait, now) = shared.change_quietly(|core| (wait_left(core, last, heartbeat.every), core.now()));
        if wait.is_none() && shared.change_quietly(is_well) {
            last = Some(now);
            beat(shared, &heartbeat).await;
            continue;
        }
        // The engine's regular tick counts as a change, which also covers a timer that stood still in sleep.
        let changed = async {
            changes.changed().await.ok();
            sleep(DEBOUNCE).await;
        };
        timeout(wait.unwrap_or(Duration::MAX), changed).await.ok();
    }
}

/// At the end of a single pass, whose own schedule stands in for `every`.
pub(crate) async fn run_once(shared: &Shared) {
    let heartbeat = shared.look().plan.heartbeat.clone();
    if let Some(heartbeat) = heartbeat.filter(|_| shared.change_quietly(is_well)) {
        beat(shared, &heartbeat).await;
    }
}

/// A beat that failed is made again before the next regular one, unless the service named a wait.
fn wait_left(core: &Core, last: Option<Time>, every: Duration) -> Option<Duration> {
    let now = core.now();
    let regular = last.and_then(|last| Wait::new(last, every).left(now));
    match &core.away.failed_heartbeat {
        Some(failure) if failure.service_wait().is_some() => failure.wait_left(now),
        Some(failure) => failure.wait_left(now).min(regular),
        None => regular,
    }
}

fn is_well(core: &mut Core) -> bool {
    let status = health::status(core);
    let mut urgent = status.problems.iter().filter(|problem| problem.needs_human);
    !status.paused && urgent.all(|problem| waiting::is_told_by_its_messages(&problem.id))
}

async fn beat(shared: &Shared, Heartbeat { connector, .. }: &Heartbeat) {
    let received = shared.look().clock_time();
    let item = Item {
        id: ids::item(SOURCE, &received.to_string()),
        source: SOURCE.to_owned(),
        received,
        ..Item::default()
    };
    let mut delivery = Delivery { id: ids::job(&item.id, None, SOURCE), item, ..Delivery::default() };
    let (message, parts) =
        sending::split(&**connector, Message { text: TEXT.to_owned(), ..Message::default() });
    let outcome = sending::send(&**connector, &mut delivery, &message, &parts).await;
    shared.change(|core| {
        let (outcome, now, away) = (core.redactor.outcome(outcome), core.now(), &mut core.away);
        away.failed_heartbeat = Failure::of(outcome, away.failed_heartbeat.take(), now);
        if away.failed_heartbeat.is_none() {
            away.last_heartbeat = Some(now);
        }
    });
}
