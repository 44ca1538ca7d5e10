//! One story, told again with a mishap at each of its writes and syncs in turn.

use crate::simulation::{Rules, World};
use crate::support::disk::{self, Mishap};
use crate::support::*;

/// Returns how many operations the story made after the first start.
fn story(rules: Rules, mishap: Option<(u64, Mishap)>, power_cut: &[&str]) -> u64 {
    let mut world = World::new(rules);
    let start = disk::with(|disk| {
        disk.planned = mishap.map(|(at, mishap)| (disk.operations + at, mishap));
        disk.operations
    });
    world.rig.chat.script([Reply::Accept, Reply::RefuseAccess]);
    world.rig.hook.script([Reply::Fail]);
    world.offer(ANN);
    world.offer(BOB);
    if rules == Rules::Branching {
        world.offer(ANN);
        world.rig.pass(POLL + LATENCY);
        // The first step is on its way.
        world.rename(3, 2);
        world.rig.pass(SECOND);
        world.check();
        world.approve(2, true);
    }
    world.rig.pass(70 * SECOND);
    let operations = disk::with(|disk| disk.operations) - start;
    if mishap.is_some_and(|(_, mishap)| mishap == Mishap::Crash) {
        world.crash(power_cut, |_| 0);
    } else {
        world.check();
    }
    world.finish();
    operations
}

/// `WAYBILL_STRIDE=1` tries every operation, which `make soak` does.
fn at_each_operation(mishap: Mishap, power_cut: &[&str]) {
    let stride = std::env::var("WAYBILL_STRIDE").map_or(13, |stride| stride.parse().unwrap());
    for rules in [Rules::Staged, Rules::Branching] {
        let operations = story(rules, None, &[]);
        assert!(operations > 100);
        for at in (1..=operations).step_by(stride) {
            println!("{rules:?}: {mishap:?} at operation {at} of {operations}");
            story(rules, Some((at, mishap)), power_cut);
        }
    }
}

#[test]
fn a_kill_at_any_write_loses_nothing() {
    at_each_operation(Mishap::Crash, &[]);
}

#[test]
fn a_power_cut_at_any_write_loses_nothing() {
    for stores in [&["items"][..], &["queue"], &["items", "queue"]] {
        at_each_operation(Mishap::Crash, stores);
    }
}

#[test]
fn one_error_at_any_write_loses_nothing() {
    at_each_operation(Mishap::ErrorOnce, &[]);
}

#[test]
fn errors_from_any_write_on_lose_nothing() {
    at_each_operation(Mishap::ErrorFromThenOn, &[]);
}
