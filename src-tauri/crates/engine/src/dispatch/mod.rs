//! One task for each destination: claim a job, send it, record the outcome.

mod attempt;
mod claim;
mod digest;
mod message;
mod picker;
mod recipient;
mod record;
mod senders;
mod step;

use std::collections::BTreeSet;
use std::pin::pin;
use std::time::Duration;

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::task::yield_now;

use crate::Error;
use crate::error::Reported;
use crate::state::{Core, Shared, log, sleep_or_wake};
use crate::store::Commit;
use crate::store::queue::Job;
use claim::{Claim, Claimer};
pub(crate) use message::is_blank;

/// What the task does once the jobs that it has claimed are on their way.
enum Next {
    /// A job was moved without being sent, so the one behind it may be ready.
    LookAgain,
    /// The job that is next in line has no message yet.
    MakeMessage(Box<Job>),
    /// The step that is next in line has its answer, but the jobs that follow could not be made.
    FinishStep(Box<Job>),
    CloseDigest,
    /// A job is ready, but the destination's rate limit is not.
    Pace(Duration),
    /// As many attempts are on their way as the destination allows.
    AwaitAttempts,
    /// No job may be claimed for this long.
    Idle(Duration),
}

/// What one commit has done, besides changing rows.
#[derive(Default)]
struct Effects {
    claims: Vec<Claim>,
    /// The destinations that may have work because of it.
    to_wake: BTreeSet<String>,
    /// Jobs that were refused without an attempt.
    refusals: Vec<(Job, crate::Fault)>,
}

pub(crate) async fn run(shared: &Shared, name: &str) {
    let Some(notify) = shared.look().destinations.get(name).map(|state| state.notify()) else { return };
    let mut attempts = FuturesUnordered::new();
    loop {
        let (claims, next) = shared.change(|core| record_and_claim(core, name));
        attempts.extend(claims.into_iter().map(|claim| attempt::run(shared, name, Box::new(claim))));
        let wait = match next {
            Next::AwaitAttempts => Duration::MAX,
            Next::Pace(wait) | Next::Idle(wait) => wait,
            work => {
                Box::pin(beside(&mut attempts, prepare(shared, name, work))).await;
                continue;
            }
        };
        tokio::select! {
            biased;
            Some(()) = attempts.next() => {}
            () = sleep_or_wake(&notify, wait) => {}
        }
        // Attempts that ended together share one commit.
        while let Some(Some(())) = attempts.next().now_or_never() {}
        tokio::task::consume_budget().await;
    }
}

/// The work that renders templates, which is kept out of the commit that claims.
async fn prepare(shared: &Shared, name: &str, work: Next) {
    match work {
        Next::MakeMessage(job) => drop(message::make(shared, &job).await.reported()),
        Next::FinishStep(job) => drop(step::finish(shared, &job).await.reported()),
        Next::CloseDigest => drop(digest::close(shared, name).await.reported()),
        Next::LookAgain | Next::Pace(_) | Next::AwaitAttempts | Next::Idle(_) => {}
    }
    yield_now().await;
}

/// Keeps the attempts running during other work.
async fn beside(attempts: &mut FuturesUnordered<impl Future<Output = ()>>, work: impl Future<Output = ()>) {
    let mut work = pin!(work);
    loop {
        tokio::select! {
            biased;
            Some(()) = attempts.next() => {}
            () = &mut work => return,
        }
    }
}

/// At a stop, after the tasks have ended. An attempt that was still on its way is left to become a doubt.
pub(crate) fn record_last_outcomes(core: &mut Core) {
    for name in core.destinations.names().cloned().collect::<Vec<_>>() {
        core.destinations.abandon_attempts(&name);
        if core.destinations.get(&name).is_some_and(|state| !state.unwritten().is_empty()) {
            record_and_claim(core, &name);
        }
    }
}

/// While the queue is down it claims nothing, and the outcomes stay in memory.
fn record_and_claim(core: &mut Core, name: &str) -> (Vec<Claim>, Next) {
    let had_outcomes = core.destinations.get(name).is_some_and(|state| !state.unwritten().is_empty());
    let committed = commit(core, name).reported();
    let now = core.now();
    let Some(state) = core.destinations.get_mut(name) else { return (Vec::new(), Next::Idle(Duration::MAX)) };
    let Some((effects, next)) = committed else {
        state.set_idle();
        return (Vec::new(), Next::Idle(Duration::MAX));
    };
    state.outcomes_written();
    effects.claims.iter().for_each(|claim| state.begin_attempt(&claim.attempt, now));
    match next {
        Next::Idle(_) => state.set_idle(),
        Next::Pace(wait) => state.set_paced(wait, now),
        _ => state.set_working(),
    }
    let has_stopped_sending = had_outcomes && effects.claims.is_empty() && matches!(next, Next::Idle(_));
    if has_stopped_sending && durability(core, name) == Commit::Synced {
        core.remember_queue();
    }
    effects.claims.iter().for_each(|claim| core.loop_attempt_began(name, &claim.delivery));
    effects.refusals.iter().for_each(|(job, fault)| log::refusal(job, fault));
    effects.to_wake.iter().filter(|other| *other != name).for_each(|other| core.destinations.wake(other));
    (effects.claims, next)
}

/// Outcomes and the next claims share a commit, so that a message costs one sync and not two.
fn commit(core: &mut Core, name: &str) -> Result<(Effects, Next), Error> {
    let commit = durability(core, name);
    let claimer = Claimer::new(core, name);
    let ended = core.destinations.get(name).map_or(&[][..], |state| state.unwritten());
    if ended.is_empty()
        && let Err(next) = claimer
    {
        return Ok((Effects::default(), next));
    }
    let after_steps = core.queue.read(|db| record::follow_answers(db, &core.plan, ended))?;
    let sources = &core.sources;
    core.queue.write(commit, |db| {
        let mut effects = Effects::default();
        for (ended, after_step) in ended.iter().zip(after_steps) {
            record::record_outcome(db, ended, after_step, &mut effects)?;
        }
        let next = match claimer {
            Ok(claimer) => claimer.claim_next(db, sources, &mut effects)?,
            Err(next) => next,
        };
        Ok((effects, next))
    })
}

/// Losing the claim or outcome of a `resend` job only repeats it, but an answer is paid for.
fn durability(core: &Core, name: &str) -> Commit {
    match core.plan.destinations.get(name) {
        Some(known) if known.resends() && !known.profile.answers => Commit::Unsynced,
        _ => Commit::Synced,
    }
}
