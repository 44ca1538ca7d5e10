//! Brings stores back, notices sleep, and leaves a sign of life.

use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use crate::clock::{MINUTE, Time};
use crate::error::Reported;
use crate::state::{Core, Shared, sleep_or_wake};
use crate::store::Commit;
use crate::store::items::notices;
use crate::wording;

const TICK: Duration = Duration::from_secs(30);
const TICK_WHILE_DOWN: Duration = Duration::from_secs(1);
/// How often the store is told that a hub is alive, which dates a crash afterwards.
const SIGN_OF_LIFE: Duration = MINUTE.saturating_mul(5);
/// A wall clock that strays further from the timer has slept or was set.
const JUMP: Duration = Duration::from_secs(10);

pub(crate) async fn run(shared: &Shared, on_failure: &Notify) {
    let mut last_sign = shared.change(note_start);
    loop {
        let (tick, before, began) = shared.change_quietly(|core| {
            core.uptime.expect_awake_until(core.now() + TICK + JUMP);
            (if core.both_up() { TICK } else { TICK_WHILE_DOWN }, core.now(), Instant::now())
        });
        sleep_or_wake(on_failure, tick).await;
        let is_down = !shared.look().both_up();
        if is_down {
            // A store that fails as soon as it is back must not spin.
            sleep(TICK_WHILE_DOWN).await;
        }
        // The timer runs on during sleep on some systems, and stands still on others.
        let expected = before + began.elapsed().min(tick + TICK_WHILE_DOWN);
        shared.change(|core| {
            notice_jump(core, expected);
            core.review_network();
            core.reopen_stores();
            let now = core.now();
            if !last_sign.was_within(SIGN_OF_LIFE, now) {
                core.items.write(Commit::Unsynced, |db| notices::set_alive(db, Some(now))).reported();
                last_sign = now;
            }
            if core.is_settled() {
                core.items.checkpoint().reported();
                core.queue.checkpoint().reported();
            }
        });
    }
}

fn note_start(core: &mut Core) -> Time {
    let now = core.now();
    let note = |db: &_| {
        if let Some(last) = notices::alive(db)? {
            let gap = wording::span(now.since(last));
            let text = format!("Waybill stopped unexpectedly, and was not running for up to {gap}.");
            notices::add(db, None, &text, false, now)?;
        }
        notices::set_alive(db, Some(now))
    };
    core.items.write(Commit::Unsynced, note).reported();
    now
}

fn notice_jump(core: &mut Core, expected: Time) {
    let now = core.now();
    if now > expected + JUMP {
        core.uptime.slept(expected, now);
        core.upkeep.wake();
        core.catch_up();
    } else if now < expected - JUMP {
        core.sources.note_clock_set_back(expected.since(now));
        core.catch_up();
    }
}
