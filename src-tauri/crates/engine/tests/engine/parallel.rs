//! Several attempts at once.

use crate::support::*;

fn with_ten_waiting(name: &'static str) -> Rig {
    Rig::with(|rig| {
        rig.spec.rules = vec![rule("all", name)];
        rig.destination_options(name).parallel = Some(4);
        (0..10).for_each(|number| rig.mail.offer(ANN, &number.to_string()));
    })
}

fn count(rig: &Rig, stage: &str) -> usize {
    rig.stored_jobs().iter().filter(|each| *each == stage).count()
}

#[test]
fn so_many_jobs_are_claimed_at_once_and_a_crash_touches_no_more() {
    let mut rig = with_ten_waiting("chat");
    rig.pass(3 * LATENCY);
    assert_eq!((count(&rig, "delivered"), count(&rig, "sending")), (4, 4));
    rig.restart();
    rig.poll();
    assert_eq!((count(&rig, "delivered"), count(&rig, "in_doubt")), (6, 4));
}

#[test]
fn a_failing_service_is_tried_with_one_job_and_not_with_many() {
    let rig = with_ten_waiting("hook");
    rig.hook.always(Reply::Unreachable);
    rig.pass(MINUTE);
    assert_eq!((rig.hook.attempts(), count(&rig, "retrying")), (6, 4));
    rig.hook.always(Reply::Accept);
    rig.pass(3 * MINUTE);
    assert_eq!((rig.hook.got().len(), count(&rig, "delivered")), (10, 10));
}

#[test]
fn doubts_of_one_moment_count_once_and_a_clean_stop_waits_for_every_attempt() {
    let mut rig = with_ten_waiting("chat");
    rig.chat.script([Reply::VanishSilently; 4]);
    rig.pass(3 * LATENCY);
    rig.stop();
    assert_eq!(["in_doubt", "delivered", "waiting"].map(|stage| count(&rig, stage)), [4, 4, 2]);
}
