//! Sends `alerts`. Each destination has a loop of its own, so that none waits for another.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::sleep;

use super::due::{self, Due, Next};
use super::record;
use super::sending::{self, Failure};
use crate::clock::Time;
use crate::health::notified::DEBOUNCE;
use crate::plan::DestinationPlan;
use crate::state::{Core, Shared};
use crate::{Content, Delivery, Item, Message, Outcome, ids};

/// The `source` of the item that a webhook or a command gets with an alert.
pub(super) const SOURCE: &str = "waybill alerts";

impl Delivery {
    /// Whether it is one of Waybill's own alerts, which must get a person's attention.
    pub fn is_alert(&self) -> bool {
        self.rule.is_none() && self.item.source == SOURCE
    }
}

/// The engine starts it anew when `alerts` is edited.
pub(crate) async fn run(shared: &Shared) {
    let names = shared.look().plan.alerts.clone();
    join_all(names.iter().map(|name| keep_telling(shared, name))).await;
}

/// At the end of a single pass.
pub(crate) async fn run_once(shared: &Shared) {
    let names = shared.look().plan.alerts.clone();
    join_all(names.iter().map(|name| send_all_due(shared, name))).await;
}

async fn keep_telling(shared: &Shared, name: &str) {
    let mut changes = shared.changes();
    loop {
        changes.mark_unchanged();
        let wait = send_all_due(shared, name).await;
        // The engine's regular tick counts as a change, so reminders and quiet hours need no timer of their own.
        tokio::select! {
            biased;
            changed = changes.changed() => if changed.is_err() { return },
            () = sleep(wait.unwrap_or_default()), if wait.is_some() => {}
        }
        sleep(DEBOUNCE).await;
    }
}

/// Returns when more may be due although nothing changes.
async fn send_all_due(shared: &Shared, name: &str) -> Option<Duration> {
    loop {
        match shared.change_quietly(|core| due::next(core, name)) {
            Next::Send(destination, due) => send(shared, &destination, due).await,
            Next::Wait(wait) => return Some(wait),
            Next::Nothing(wait) => {
                if shared.look().away.unsent_alerts.contains_key(name) {
                    shared.change(|core| core.away.unsent_alerts.remove(name));
                }
                record::save(shared).await;
                return wait;
            }
        }
    }
}

async fn send(shared: &Shared, destination: &DestinationPlan, due: Due) {
    let (name, connector) = (&destination.name, &*destination.connector);
    let title = due.text.lines().next().filter(|_| !connector.puts_title_in_text());
    let title = title.map(|line| line.trim_end_matches('.').to_owned());
    let (message, parts) =
        sending::split(connector, Message { text: due.text.clone(), title, ..Message::default() });
    let (mut delivery, began) =
        shared.change_quietly(|core| (begin(core, name, &due, &message, &parts), core.now()));
    // First, so that the alert is recognised if a source reads it after a crash.
    record::save(shared).await;
    let outcome = {
        let _alone = destination.attempts.write().await;
        sending::send(connector, &mut delivery, &message, &parts).await
    };
    shared.change_quietly(|core| note_outcome(core, name, due, delivery, outcome, began));
    record::save(shared).await;
    shared.change(|core| core.away.sending.remove(name));
}

fn begin(core: &mut Core, name: &str, due: &Due, message: &Message, parts: &[String]) -> Delivery {
    let (received, away) = (core.now().stamp(), &mut core.away);
    away.sending.insert(name.to_owned());
    parts.iter().for_each(|part| away.record.note_sent(part));
    let told = away.record.told.entry(name.to_owned()).or_default();
    // The same after a crash, so that a service that removes duplicates shows the alert once.
    let item = ids::item(SOURCE, &format!("{} {:?} {}", told.count, due.since, due.text));
    let id = ids::job(&item, None, name);
    let content =
        Content { title: message.title.clone(), text: Some(due.text.clone()), ..Content::default() };
    Delivery {
        part: if told.progress.0 == id { told.progress.1 } else { 0 },
        repeat: told.progress.0 == id,
        id,
        item: Item { id: item, source: SOURCE.to_owned(), received, content },
        ..Delivery::default()
    }
}

fn note_outcome(core: &mut Core, name: &str, due: Due, delivery: Delivery, outcome: Outcome, began: Time) {
    let (outcome, now, away) = (core.redactor.outcome(outcome), core.now(), &mut core.away);
    let failure = Failure::of(outcome, away.unsent_alerts.remove(name), now);
    let told = away.record.told.entry(name.to_owned()).or_default();
    told.service_wait = failure.as_ref().and_then(Failure::service_wait);
    match failure {
        Some(failure) => {
            tracing::warn!("an alert to {name} was not sent: {}", failure.fault.cause);
            told.progress = (delivery.id, delivery.part);
            away.unsent_alerts.insert(name.to_owned(), failure);
        }
        // What went wrong while it was on its way has not been told.
        None => due.note_told(told, began),
    }
}
