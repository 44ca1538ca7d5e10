//! The work that no item asks for: watching the stores and the clock, the audit, retention and indexing.

pub(crate) mod audit;
mod cleaning;
mod indexing;
pub(crate) mod monitor;
pub(crate) mod retention;

use std::time::Duration;

use crate::clock::{DAY, HOUR};
use crate::state::{Core, Shared, sleep_or_wake};
use crate::view::ComponentRef;
use crate::{Engine, Error, Fault};

/// Between two slices of work. A mere yield would make a message wait for a slice at each of its many steps.
const PAUSE: Duration = Duration::from_millis(2);

pub(crate) async fn run(engine: &Engine) {
    tokio::join!(audit_and_prune(engine), indexing::run(&engine.shared));
}

/// Audits once a day, and prunes once an hour.
async fn audit_and_prune(engine: &Engine) {
    let wakeup = engine.shared.look().upkeep.notify();
    loop {
        let (is_audit_due, wait) = {
            let core = engine.shared.look();
            let is_recent = core.upkeep.last_audit().is_some_and(|last| last.was_within(DAY, core.now()));
            (!is_recent && core.both_up(), core.plan.retention.min(HOUR))
        };
        if is_audit_due {
            audit_unasked(engine).await;
        }
        retention::run(engine).await;
        sleep_or_wake(&wakeup, wait).await;
    }
}

/// Nobody reads this audit's errors, so one that no store's status explains becomes a problem of its own.
async fn audit_unasked(engine: &Engine) {
    let epoch = engine.shared.look().epoch();
    let Some(error) = audit::run(engine).await.errors.pop() else { return };
    engine.shared.change(|core| {
        if core.both_up() && core.epoch() == epoch {
            let fault = Fault::passing("The audit could not read the stores").with_detail(error);
            core.faults.add_panic(&ComponentRef::system("audit"), fault, core.now());
        }
    });
}

async fn pause() {
    tokio::time::sleep(PAUSE).await;
}

/// Calls `slice` under the engine's lock, with pauses, for as long as it says that there is more to do.
async fn in_slices(
    shared: &Shared,
    mut slice: impl FnMut(&mut Core) -> Result<bool, Error>,
) -> Result<(), Error> {
    while shared.change(&mut slice)? {
        pause().await;
    }
    Ok(())
}
