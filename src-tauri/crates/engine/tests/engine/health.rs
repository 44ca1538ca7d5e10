use jiff::SignedDuration;

use crate::support::*;

#[test]
fn a_refusing_destination_is_never_green_and_brings_a_reminder_on_each_of_23_days() {
    let mut rig = Rig::with(|rig| rig.spec.sources[0].every = Some(HOUR));
    rig.chat.always(Reply::RefuseAccess);
    for day in 1..=23 {
        rig.mail.offer(ANN, &format!("day {day}"));
        rig.pass(DAY / 2);
        assert_eq!((rig.alerts().len(), rig.status().level), (day, Level::NeedsYou));
        if day % 5 == 0 {
            rig.restart();
        }
        rig.pass(DAY / 2);
    }
    assert_eq!(rig.chat.attempts(), 1);
    rig.chat.always(Reply::Accept);
    rig.retry(&RetryTarget::All).unwrap();
    rig.poll();
    assert_eq!(rig.chat.got(), (1..=23).map(|day| format!("day {day}")).collect::<Vec<_>>());
    rig.assert_fine();
}

#[test]
fn a_refusal_after_a_repair_is_a_new_notification() {
    let rig = Rig::started();
    for text in ["a", "b"] {
        rig.chat.script([Reply::RefuseAccess]);
        rig.receive(&[text]);
        rig.retry(&RetryTarget::All).unwrap();
        rig.poll();
    }
    assert_eq!(rig.alerts().len(), 2);
}

#[test]
fn a_notification_that_was_not_shown_is_a_reason_and_is_shown_later() {
    let rig = Rig::started();
    *rig.screen.fault.lock() = Some(Fault::passing("No notification service"));
    rig.chat.script([Reply::RefuseAccess]);
    rig.receive(&["a"]);
    assert_eq!(rig.component("notifications").state, ComponentState::Degraded);
    assert_eq!(rig.sql("items.db", "SELECT count(*) FROM alerts"), ["0"]);
    *rig.screen.fault.lock() = None;
    rig.pass(MINUTE);
    assert_eq!((rig.alerts().len(), rig.component("notifications").state), (1, ComponentState::Running));
}

#[test]
fn sleep_counts_toward_no_alarm_and_what_is_due_goes_on_waking() {
    let rig = Rig::started();
    rig.chat.always(Reply::Unreachable);
    rig.receive(&["a"]);
    rig.pass(15 * MINUTE);
    rig.jump(SignedDuration::from_hours(8));
    for _ in 0..40 {
        assert_eq!(rig.status().level, Level::Degraded);
        rig.pass(SECOND);
    }
    rig.chat.always(Reply::Accept);
    rig.set_network(true);
    rig.pass(SECOND);
    assert_eq!((rig.chat.got().len(), rig.alerts().len()), (1, 0));
}

#[test]
fn a_clock_set_back_stalls_nothing() {
    let rig = Rig::started();
    rig.chat.script([Reply::RateLimit(MINUTE)]);
    rig.receive(&["a"]);
    rig.jump(SignedDuration::from_hours(-48));
    rig.mail.offer(ANN, "b");
    rig.pass(2 * MINUTE);
    assert_eq!(rig.chat.got(), ["a", "b"]);
    rig.assert_fine();
}

#[test]
fn a_wrong_password_is_not_tried_into_a_lockout() {
    let rig = Rig::started();
    rig.mail.inbox.lock().fault = Some(Fault::new(FaultKind::Credentials, "Wrong password", "Change it."));
    rig.receive(&["a"]);
    rig.set_network(true);
    rig.pass(5 * HOUR);
    assert_eq!((rig.mail.inbox.lock().fetches, rig.component("mail").state), (1, ComponentState::Failed));
    rig.mail.inbox.lock().fault = None;
    rig.recheck();
    rig.pass(SECOND);
    assert_eq!(rig.chat.got(), ["a"]);
}

#[test]
fn a_source_that_panics_is_a_reason_and_is_tried_again() {
    let rig = Rig::started();
    rig.mail.inbox.lock().panics = true;
    rig.receive(&["a"]);
    assert!(rig.component("mail").reasons[0].cause.contains("a planted panic"));
    rig.mail.inbox.lock().panics = false;
    rig.poll();
    assert_eq!(rig.chat.got(), ["a"]);
}

#[test]
fn silence_past_expect_every_is_a_reason() {
    let rig = Rig::with(|rig| {
        (rig.spec.sources[0].expect_every, rig.spec.destinations[0].expect_every) =
            (Some(HOUR), Some(2 * HOUR));
    });
    rig.pass(59 * MINUTE);
    rig.assert_fine();
    rig.pass(2 * MINUTE);
    rig.assert_status(Level::NeedsYou, "mail is silent");
    rig.pass(HOUR);
    assert_eq!(rig.component("chat").reasons[0].consequence, "chat is silent");
    rig.receive(&["a"]);
    rig.assert_fine();
}

#[test]
fn work_that_nothing_moves_for_an_hour_is_a_reason() {
    let mut rig = Rig::with(|rig| ["a", "b"].iter().for_each(|text| rig.mail.offer(ANN, text)));
    rig.pass(LATENCY / 2);
    rig.stop();
    rig.open();
    rig.jump(SignedDuration::from_hours(2));
    rig.assert_status(Level::NeedsYou, "Waybill is not running: 1 message to chat not sent");
}

#[test]
fn a_notification_keeps_the_spelling_of_a_name() {
    let rig = Rig::with(|rig| rig.spec.destinations[1].expect_every = Some(MINUTE));
    rig.chat.script([Reply::RefuseAccess]);
    rig.receive(&["a"]);
    rig.pass(2 * MINUTE);
    assert_eq!(rig.alerts(), ["1 message to chat not delivered", "hook is silent"]);
}

#[test]
fn messages_for_a_destination_that_is_disabled_or_gone_lead_to_the_configuration() {
    let mut rig = Rig::with(|rig| rig.spec.destinations[0].enabled = false);
    rig.receive(&["a"]);
    let problem = rig.status().problems.remove(0);
    assert_eq!((problem.cause.as_str(), problem.action), ("chat is disabled", Some(Action::OpenConfig)));
    rig.reconfigure(|spec| {
        spec.rules.clear();
        spec.destinations.remove(0);
    });
    let problem = rig.status().problems.remove(0);
    assert_eq!(
        (problem.cause.as_str(), problem.action),
        ("chat is not a configured destination", Some(Action::OpenConfig))
    );
}

#[test]
fn a_fetch_that_hangs_is_a_reason_until_it_ends() {
    let rig = Rig::with(|rig| rig.mail.inbox.lock().delay = 2 * MINUTE);
    rig.pass(5 * SECOND);
    rig.assert_fine();
    rig.pass(10 * SECOND);
    rig.assert_status(Level::Degraded, "nothing new comes from mail");
    rig.mail.inbox.lock().delay = Duration::ZERO;
    rig.pass(2 * MINUTE);
    rig.assert_fine();
}
