//! One task for each destination: claim, send, write the outcome.

mod claim;
mod digest;
mod line;
mod settle;
mod text;

use std::time::Duration;

use rusqlite::Connection;

use crate::clock::{MINUTE, backoff};
use crate::error::Reported;
use crate::state::{Core, Ended, Shared, Wait, log, sleep_or_wake};
use crate::store::Commit;
use crate::store::queue::Stage;
use crate::view::ComponentRef;
use crate::{Error, FaultKind, Outcome, guard};
use claim::{Claim, Desk, Next};

/// After this many failures in a row, the next job is tried, to tell a bad message from a bad destination.
const FAILURES_BEFORE_PROBE: u32 = 3;
const DOUBTS_BEFORE_REST: u32 = 3;

pub(crate) async fn run(shared: &Shared, name: &str) {
    let Some(wakeup) = shared.look().lanes.get(name).map(|lane| lane.task.notify.clone()) else { return };
    loop {
        match shared.change(|core| turn(core, name)) {
            Next::Send(claim) => {
                let limit = claim.destination.profile.timeout.saturating_add(MINUTE);
                let (connector, delivery) = (&claim.destination.connector, &claim.delivery);
                let sending =
                    if claim.is_copy { connector.send_copy(delivery) } else { connector.send(delivery) };
                let sent = guard::within(limit, sending).await;
                note_outcome(&mut shared.look(), name, *claim, sent.unwrap_or_else(Outcome::InDoubt));
                tokio::task::consume_budget().await;
            }
            Next::Again | Next::Refused(_) | Next::Digest => tokio::task::yield_now().await,
            Next::Pace(wait) | Next::Idle(wait) => sleep_or_wake(&wakeup, wait).await,
        }
    }
}

/// Writes the last outcome and claims the next job, in one commit.
pub(crate) fn turn(core: &mut Core, name: &str) -> Next {
    let next = try_turn(core, name).reported().unwrap_or(Next::Idle(Duration::MAX));
    let now = core.now();
    if let Some(lane) = core.lanes.get_mut(name) {
        lane.task.is_busy = !matches!(next, Next::Idle(_));
        let paced_since = lane.pace.take().map_or(now, |pace| pace.from.min(now));
        match &next {
            Next::Send(claim) => lane.in_flight = Some(claim.job.id.clone()),
            Next::Pace(wait) => lane.pace = Some(Wait { from: paced_since, until: now + *wait }),
            Next::Refused(refusal) => log::refusal(&refusal.0, &refusal.1),
            Next::Again | Next::Digest | Next::Idle(_) => {}
        }
    }
    next
}

fn try_turn(core: &mut Core, name: &str) -> Result<Next, Error> {
    let (now, plan) = (core.now(), core.plan.clone());
    let Some(lane) = core.lanes.get_mut(name) else { return Ok(Next::Idle(Duration::MAX)) };
    let destination = plan.destinations.get(name);
    // Losing the outcome of a `resend` job only repeats it, but an answer is paid for.
    let is_durable = destination.is_none_or(|known| !known.resends() || known.profile.answers);
    let may_send = core.paused.is_none() && !core.is_stopping;
    let desk = destination.filter(|known| known.enabled && may_send).map(|destination| Desk {
        plan: &plan,
        sources: &core.sources,
        destination,
        now,
        rest: lane.rest,
        may_probe: lane.may_probe,
    });

    let mut freed = Vec::new();
    let step = |db: &Connection| {
        if let Some(ended) = &lane.unwritten {
            settle::write(db, &plan, ended, &mut freed)?;
        }
        desk.as_ref().map_or(Ok(Next::Idle(Duration::MAX)), |desk| desk.next(db, &mut freed))
    };
    let next = core.queue.write(if is_durable { Commit::Synced } else { Commit::Unsynced }, step)?;
    let has_settled = lane.unwritten.take().is_some();
    lane.may_probe &= !matches!(next, Next::Send(_) | Next::Idle(_));
    if let (Next::Digest, Some(desk)) = (&next, &desk) {
        // Synced, so that a digest that was sent is never made again with other members.
        core.queue.write(Commit::Synced, |db| digest::close(db, desk))?;
    }
    if is_durable && has_settled && matches!(next, Next::Idle(_)) {
        core.remember_queue();
    }
    freed.iter().for_each(|other| core.wake_lane(other));
    Ok(next)
}

fn note_outcome(core: &mut Core, name: &str, claim: Claim, outcome: Outcome) {
    let now = core.now();
    let outcome = core.redactor.outcome(outcome);
    let fault = match &outcome {
        Outcome::Delivered(_) => None,
        Outcome::Later(fault) | Outcome::Refused(_, fault) | Outcome::InDoubt(fault) => Some(fault),
    };
    core.note_contact(&ComponentRef::destination(name), fault, claim.at);
    match &outcome {
        Outcome::Refused(_, fault) => log::refusal(&claim.job, fault),
        // A destination that resends may leave the same job in doubt every hour.
        Outcome::InDoubt(fault) if claim.job.stage != Stage::InDoubt => log::doubt(&claim.job, fault),
        _ => {}
    }
    let Some(lane) = core.lanes.get_mut(name) else { return };
    lane.doubts = if matches!(outcome, Outcome::InDoubt(_)) { lane.doubts.saturating_add(1) } else { 0 };
    if lane.doubts >= DOUBTS_BEFORE_REST {
        lane.rest = Some(Wait::new(now, backoff(lane.doubts - DOUBTS_BEFORE_REST + 1)));
    }
    lane.may_probe = matches!(&outcome, Outcome::Later(fault) if fault.kind == FaultKind::Passing && fault.wait.is_none())
        && claim.job.stage == Stage::Retrying
        && claim.job.failures + 1 >= FAILURES_BEFORE_PROBE;
    let Claim { job, is_last_part, is_probe, is_copy, .. } = claim;
    lane.unwritten = Some(Ended { job, is_last_part, is_probe, is_copy, outcome, at: now });
    (lane.in_flight, lane.last_attempt) = (None, Some(now));
}
