//! When a destination is tried, and with which job.

use JobState::*;

use crate::support::*;

#[test]
fn a_rate_limit_is_waited_out_before_the_claim() {
    let rig = Rig::started();
    rig.chat.service.lock().pace = MINUTE;
    rig.receive(&["a", "b"]);
    assert_eq!(rig.stored_jobs(), ["delivered", "waiting"]);
    rig.pass(MINUTE);
    assert_eq!(rig.chat.got(), ["a", "b"]);
}

#[test]
fn after_three_doubts_in_a_row_the_destination_rests_longer_each_time() {
    let rig =
        Rig::with(|rig| ["a", "b", "c", "d", "e", "f"].iter().for_each(|text| rig.mail.offer(ANN, text)));
    rig.chat.always(Reply::VanishSilently);
    for (wait, attempts) in [(4, 3), (3, 4), (20, 4), (15, 5)] {
        rig.pass(wait * SECOND);
        assert_eq!(rig.chat.attempts(), attempts);
    }
}

#[test]
fn the_next_job_is_tried_only_after_a_third_failure_that_may_be_the_messages_own() {
    for (reply, attempts) in [
        (Reply::Fail, &["a", "a", "a", "b", "a", "c"][..]),
        (Reply::Unreachable, &["a"; 4]),
        (Reply::RateLimit(MINUTE), &["a"; 4]),
    ] {
        let rig = Rig::with(|rig| ["a", "b", "c"].iter().for_each(|text| rig.mail.offer(ANN, text)));
        rig.chat.always(reply);
        rig.pass(210 * SECOND);
        assert_eq!(rig.chat.service.lock().attempts, attempts);
    }
}

#[test]
fn a_message_that_stepped_aside_is_still_tried_and_holds_up_nothing() {
    let rig = Rig::started();
    rig.chat.service.lock().chokes_on = Some("a");
    rig.receive(&["a", "b"]);
    rig.pass(5 * MINUTE);
    assert_eq!(rig.chat.service.lock().attempts, ["a", "a", "a", "b", "a"]);
    rig.receive(&["c"]);
    assert_eq!(rig.stored_jobs(), ["aside", "delivered", "delivered"]);
    rig.chat.service.lock().chokes_on = None;
    rig.pass(11 * MINUTE);
    assert_eq!(rig.chat.got(), ["b", "c", "a"]);
}

#[test]
fn a_retried_older_job_does_not_wait_for_a_newer_one_that_fails() {
    let rig = Rig::started();
    rig.chat.script([Reply::RefuseMessage]);
    rig.chat.service.lock().chokes_on = Some("b");
    rig.receive(&["a", "b"]);
    rig.retry(&RetryTarget::Jobs { ids: vec![rig.all_jobs()[0].id.clone()] }).unwrap();
    rig.pass(SECOND);
    assert_eq!(rig.job_states(), [Delivered, Retrying]);
}

#[test]
fn a_named_wait_holds_back_the_whole_line_even_after_a_small_step_of_the_clock() {
    let rig = Rig::started();
    rig.chat.script([Reply::RefuseMessage, Reply::RateLimit(HOUR)]);
    rig.mail.offer(ANN, "a");
    rig.mail.offer(ANN, "b");
    rig.pass(SECOND);
    rig.jump(jiff::SignedDuration::from_secs(-30));
    rig.receive(&["c"]);
    rig.pass(58 * MINUTE);
    assert_eq!(rig.chat.attempts(), 2);
    rig.pass(3 * MINUTE);
    assert_eq!(rig.chat.got(), ["b", "c"]);
}

#[test]
fn an_answer_that_was_paid_for_outlasts_a_power_cut() {
    let mut rig = Rig::with(|rig| rig.spec.rules = vec![rule("all", "agent")]);
    rig.mail.offer(ANN, "a");
    rig.pass(SECOND);
    rig.kill();
    disk::with(|disk| disk.cut_power("queue", |_| 0));
    rig.start();
    rig.poll();
    assert_eq!(rig.agent.attempts(), 1);
}

#[test]
fn a_message_that_keeps_failing_steps_aside_under_a_rate_limit_too() {
    let rig = Rig::started();
    rig.chat.service.lock().pace = SECOND;
    rig.chat.service.lock().chokes_on = Some("a");
    rig.receive(&["a", "b"]);
    rig.pass(MINUTE);
    assert_eq!(rig.stored_jobs(), ["aside", "delivered"]);
}
