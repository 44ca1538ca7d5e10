//! Seeded schedules of faults and of a person's actions. `WAYBILL_SEEDS=7..8` replays seed 7.

mod branching;
mod invariants;
mod surroundings;
mod world;

use fastrand::Rng;
use jiff::SignedDuration;
pub use world::{Rules, World};

use crate::support::disk::Mishap;
use crate::support::*;

const STEPS: usize = 30;
const REPLIES: [Reply; 9] = [
    Reply::Accept,
    Reply::Fail,
    Reply::Unreachable,
    Reply::RateLimit(Duration::from_secs(20)),
    Reply::RateLimit(HOUR),
    Reply::RefuseMessage,
    Reply::RefuseAccess,
    Reply::ArriveSilently,
    Reply::VanishSilently,
];

#[test]
fn seeded_schedules_keep_every_invariant() {
    let seeds = std::env::var("WAYBILL_SEEDS").unwrap_or("0..300".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let failed: Vec<_> =
        seeds.filter(|seed| std::panic::catch_unwind(|| schedule(*seed)).is_err()).take(5).collect();
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
}

fn schedule(seed: u64) {
    // The engine's jitter comes from the thread's generator.
    fastrand::seed(seed);
    let mut rng = Rng::with_seed(seed);
    let mut world = World::new(pick(&mut rng, &[Rules::Plain, Rules::Staged, Rules::Branching]));
    for _ in 0..STEPS {
        step(&mut world, &mut rng);
        if disk::with(|disk| disk.has_crashed) {
            crash(&mut world, &mut rng);
        }
        world.check();
    }
    world.finish();
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn crash(world: &mut World, rng: &mut Rng) {
    let stores = pick(rng, &[&[][..], &[], &[], &["items"], &["queue"], &["items", "queue"]]);
    world.crash(stores, |unsynced| if rng.bool() { 0 } else { rng.usize(..=unsynced) });
}

/// The person's requests may fail, as a store may be down. Whatever comes of them, the invariants hold.
fn step(world: &mut World, rng: &mut Rng) {
    match rng.u8(..52) {
        0..=6 => {
            let text = world.offer(pick(rng, &[ANN, ANN, BOB]));
            world.rig.mail.inbox.lock().gone.extend((rng.u8(..6) == 0).then_some(text));
            // Ends in the middle of the deliveries, where the next step may strike.
            world.rig.recheck();
            world.rig.pass(LATENCY * rng.u32(..8) / 2);
        }
        7..=10 => {
            let is_calm = disk::with(|disk| disk.planned.is_none());
            world.rig.pass(35 * SECOND);
            if is_calm {
                world.check_at_rest();
            }
        }
        11..=14 => pick(rng, &world.destinations).1.script([pick(rng, &REPLIES), pick(rng, &REPLIES)]),
        15..=16 => crash(world, rng),
        17..=18 => {
            let mishap =
                pick(rng, &[Mishap::Crash, Mishap::Crash, Mishap::ErrorOnce, Mishap::ErrorFromThenOn]);
            disk::with(|disk| disk.planned = Some((disk.operations + rng.u64(1..150), mishap)));
        }
        19 => world.rig.fill_disk(pick(rng, &["items", "queue", "queue"])),
        20..=21 => world.rig.free_disk(),
        22..=23 => world.allow(pick(rng, &[&[ANN][..], &[BOB], &[ANN, BOB], &[ANN, BOB]])),
        24 => world.rig.reconfigure(|spec| match rng.u8(..3) {
            0 => spec.destinations[rng.usize(..2)].enabled ^= true,
            1 => spec.sources[0].enabled ^= true,
            _ => spec.sources[0].max_held = Some(rng.u64(1..4)),
        }),
        25 => {
            let is_up = rng.bool();
            world.rig.mail.inbox.lock().fault = (!is_up).then(no_network);
            world.rig.chat.always(if is_up { Reply::Accept } else { Reply::Unreachable });
            world.surroundings.is_link_down = !is_up;
            world.rig.set_network(is_up);
        }
        26 => world.rig.jump(SignedDuration::from_hours(pick(rng, &[-3, 2, 9, 50]))),
        27 => world.rig.set_paused(rng.u8(..3) == 0).unwrap(),
        28..=29 => drop(world.retry_all()),
        30 => drop(world.settle_doubts()),
        31 => drop(world.replay()),
        32..=33 => {
            let dead = JobQuery {
                states: Some(vec![
                    JobState::Refused,
                    JobState::InDoubt,
                    JobState::Retrying,
                    JobState::Waiting,
                ]),
                ..JobQuery::default()
            };
            if let Some(job) = world.rig.jobs(&dead).unwrap_or_default().pop() {
                world.dismiss(&job);
            }
        }
        34 => {
            let doubts = [(); 5].map(|()| pick(rng, &[Reply::ArriveSilently, Reply::VanishSilently]));
            pick(rng, &world.destinations).1.script(doubts);
            for _ in 0..7 {
                world.offer(ANN);
            }
            world.rig.poll();
        }
        35 => world.rig.chat.service.lock().pace = SECOND * pick(rng, &[0, 1, 20]),
        36 => world.surroundings.kill_feeds(rng.usize(1..=3)),
        37 if rng.u8(..4) == 0 => world.surroundings.lose_the_way_out(&world.rig, &world.destinations),
        37 => world.surroundings.revive_feeds(),
        38..=39 => world.back_up(),
        40..=41 => world.restore(),
        42 => world.move_source(rng.bool()),
        43..=45 => world.approve(rng.usize(1..4), rng.bool()),
        46..=47 => world.rename(rng.usize(..100), rng.usize(..100)),
        48 => drop(world.retry_dismissed()),
        49 => world.rig.mail.inbox.lock().has_lost_files ^= true,
        50 => {
            let quiet = rng.bool().then(|| Rig::quiet_hours_around(world.rig.now()));
            let name = pick(rng, &world.rig.spec.destinations).name;
            world.rig.edit(|rig| rig.destination_options(&name).quiet = quiet);
        }
        _ => {
            world.rig.wait(world.rig.shutdown());
            world.crash(&[], |_| 0);
        }
    }
}
