//! The work that no item asks for: watching the stores and the clock, the audit, and retention.

pub(crate) mod audit;
pub(crate) mod monitor;
pub(crate) mod retention;

use crate::Engine;
use crate::clock::{DAY, HOUR};
use crate::state::sleep_or_wake;

/// Rows for one hold of the lock. A command or a send waits for several holds, so each is about a millisecond.
const CHUNK: usize = 200;

/// Audits once a day, and prunes once an hour.
pub(crate) async fn run(engine: &Engine) {
    let wakeup = engine.shared.look().upkeep.notify();
    loop {
        let (is_audit_due, wait) = {
            let core = engine.shared.look();
            let is_recent =
                core.upkeep.last_audit().is_some_and(|last| last <= core.now() && core.now() < last + DAY);
            (!is_recent && core.both_up(), core.plan.retention.min(HOUR))
        };
        if is_audit_due {
            audit::run(engine).await;
        }
        retention::run(engine).await;
        sleep_or_wake(&wakeup, wait).await;
    }
}
