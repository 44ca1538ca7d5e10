//! Says in the chat what came of each command. It needs no queue.

use super::unfinished;
use crate::away::sending::{self, Failure};
use crate::away::{waiting, wording};
use crate::clock::HOUR;
use crate::error::Reported;
use crate::state::{Core, Shared};
use crate::store::Commit;
use crate::store::items::commands::{self, Stage};
use crate::store::items::{Stored, notices};
use crate::{Delivery, Item, Message, Outcome, Run, health, ids};

/// What the history says in place of the answer, which is made when it is sent.
pub(super) const STATUS: &str = "The status was asked for.";
const MOST_WAITING: usize = 10;

/// In order. It stops at an answer that must be tried again.
pub(crate) async fn answer_all(shared: &Shared, name: &str) {
    let Some((source, commands)) = unfinished(&shared.look(), name) else { return };
    let Some(connector) = source.connector.control().map(|control| &*control.answers) else { return };
    for (stored, stage) in commands {
        let Stage::Unanswered(result) = stage else { continue };
        let Some(text) = shared.change_quietly(|core| text_if_due(core, name, &result)) else { return };
        let (message, parts) = sending::split(connector, Message { text, ..Message::default() });
        let item = Item { source: name.to_owned(), ..stored.item.clone() };
        // The same after a crash, so that Matrix shows the answer once.
        let mut delivery = Delivery { id: ids::job(&item.id, None, "answer"), item, ..Delivery::default() };
        let outcome = sending::send(connector, &mut delivery, &message, &parts).await;
        shared.change(|core| note_outcome(core, name, &stored, result, outcome));
        if shared.change_quietly(|core| must_wait(core, name)) {
            return;
        }
    }
}

fn text_if_due(core: &mut Core, name: &str, result: &str) -> Option<String> {
    if must_wait(core, name) || core.activity.run() == Some(Run::Deliveries) {
        return None;
    }
    let text = if result == STATUS { status(core, name) } else { result.to_owned() };
    Some(core.redactor.redact(&text))
}

/// After a failure. The source's task then comes back when the wait is over.
fn must_wait(core: &mut Core, name: &str) -> bool {
    let now = core.now();
    let wait = core.away.unsent_answers.get(name).and_then(|failure| failure.wait_left(now));
    if let Some((wait, source)) = wait.zip(core.sources.get_mut(name).filter(|it| it.may_fetch_early())) {
        source.fetch_by(now + wait);
    }
    wait.is_some()
}

/// An answer that is refused, or has failed for an hour, is given up so that it holds up no other.
fn note_outcome(core: &mut Core, name: &str, stored: &Stored, result: String, outcome: Outcome) {
    let (outcome, now) = (core.redactor.outcome(outcome), core.now());
    let is_last_try =
        matches!(outcome, Outcome::Refused(..)) || now.since(stored.item.received.into()) > HOUR;
    let unsent = match Failure::of(outcome, core.away.unsent_answers.remove(name), now) {
        Some(failure) if !is_last_try => {
            core.away.unsent_answers.insert(name.to_owned(), failure);
            return;
        }
        failure => failure.map(|failure| format!("could not be sent: {}.", failure.fault.cause)),
    };
    let stage =
        Stage::Ended(result + &unsent.as_ref().map(|why| format!(" This answer {why}")).unwrap_or_default());
    let id = &stored.item.id;
    let write = |db: &_| {
        if let Some(why) = &unsent {
            notices::add(
                db,
                Some(&stored.item.source),
                &format!("The answer to the command {id} {why}"),
                false,
                now,
            )?;
        }
        commands::set_stage(db, id, &stage)
    };
    core.items.write(Commit::Unsynced, write).reported();
}

/// Like an alert, it quotes no item and no service.
fn status(core: &mut Core, name: &str) -> String {
    let mut problems = health::status(core).problems;
    // An earlier attempt at this very answer may have failed.
    problems.retain(|problem| problem.id != format!("silent:answers:{name}"));
    if problems.is_empty() {
        return "All automations are running.".to_owned();
    }
    let mut text = format!("Waybill's status:\n\n{}", wording::list(core, &problems, name));
    let waiting = waiting::by_rule(core).into_values().flat_map(|(jobs, _)| jobs).take(MOST_WAITING);
    text.extend(waiting.map(|job| format!("\nWaits for approval: {} to {}", job.id, job.destination)));
    text
}
