//! One attempt to send a claimed job.

use super::claim::Claim;
use super::digest;
use crate::clock::MINUTE;
use crate::state::{Attempt, Core, Ended, Shared, log};
use crate::store::queue::Stage;
use crate::view::ComponentRef;
use crate::{Fault, Item, Outcome, Scope, guard};

/// Leaves the outcome in memory, for the destination's next commit.
pub(super) async fn run(shared: &Shared, name: &str, mut claim: Box<Claim>) {
    // Boxed and skipped where it can be, since its large future would otherwise be copied for every message.
    let is_complete = !claim.lacks_items && claim.files.is_empty();
    let completed = if is_complete { Ok(()) } else { Box::pin(complete(shared, &mut claim)).await };
    let outcome = match completed {
        Ok(()) => Ok(send(&claim).await),
        Err(fault) if fault.kind.needs_human() => Err(Outcome::Refused(Scope::Message, fault)),
        Err(fault) => Err(Outcome::Later(fault)),
    };
    let has_reached_destination = outcome.is_ok();
    let (Ok(outcome) | Err(outcome)) = outcome;
    let Claim { attempt, delivery, .. } = *claim;
    shared.change_quietly(|core| {
        note_outcome(core, name, attempt, delivery.item, outcome, has_reached_destination)
    });
}

/// Adds what is too large to be read in the commit that claims: a digest's items, and the message's files.
async fn complete(shared: &Shared, claim: &mut Claim) -> Result<(), Fault> {
    let delivery = &mut claim.delivery;
    if claim.lacks_items {
        let whole = digest::whole_item(shared, claim.attempt.job.event, delivery.item.clone()).await;
        delivery.item =
            whole.map_err(|error| Fault::passing("The digest's items cannot be read").with_detail(error))?;
    }
    claim.message.files = shared.files.keep(&delivery.item, delivery.origin.as_ref(), &claim.files).await?;
    Ok(())
}

async fn send(Claim { attempt, destination, delivery, message, .. }: &Claim) -> Outcome {
    let _beside_no_alert = destination.attempts.read().await;
    let sending = match attempt.is_copy {
        true => destination.connector.send_message_copy(delivery, message),
        false => destination.connector.send_message(delivery, message),
    };
    let limit = destination.profile.timeout.saturating_add(MINUTE).saturating_add(message.transfer_time());
    guard::within(limit, sending).await.unwrap_or_else(Outcome::InDoubt)
}

fn note_outcome(
    core: &mut Core,
    name: &str,
    attempt: Attempt,
    item: Item,
    outcome: Outcome,
    has_reached_destination: bool,
) {
    let outcome = core.redactor.outcome(outcome);
    match &outcome {
        Outcome::Refused(_, fault) => log::refusal(&attempt.job, fault),
        // A destination that resends may leave the same job in doubt every hour.
        Outcome::InDoubt(fault) if attempt.job.stage != Stage::InDoubt => log::doubt(&attempt.job, fault),
        _ => {}
    }
    let fault = outcome.fault().cloned();
    core.loop_attempt_ended(&attempt.job.id, &item);
    let ended = Ended { attempt, item, outcome, at: core.now() };
    let began = core.destinations.get_mut(name).and_then(|state| state.end_attempt(ended));
    if let Some(began) = began.filter(|_| has_reached_destination) {
        core.note_contact(&ComponentRef::destination(name), fault.as_ref(), began);
    }
}
