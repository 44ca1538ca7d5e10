//! When messages that wait for `waybill approve` raise a notification.

use jiff::SignedDuration;

use crate::support::*;

fn asking(name: &str) -> RuleDefinition {
    RuleDefinition { approve: Some(true), ..rule(name, "chat").into() }
}

fn rig_with(rules: Vec<RuleDefinition>) -> Rig {
    Rig::with(|rig| (rig.spec.rules, rig.options.rules) = (Vec::new(), rules))
}

fn approve_all(rig: &Rig) {
    rig.approve(&v2::ApproveTarget::Rule { name: "ask".into() }).unwrap();
}

#[test]
fn a_burst_is_one_notification_that_names_the_command_and_has_no_action() {
    let rig = rig_with(vec![asking("ask")]);
    rig.receive(&["a", "b", "c"]);
    rig.receive(&["d"]);
    assert_eq!(rig.alerts(), ["3 messages of ask wait for your approval"]);
    let alert = rig.screen.shown.lock().remove(0);
    assert!(alert.body.contains("waybill approve") && alert.action.is_none(), "{}", alert.body);
    assert_eq!(rig.sql("items.db", "SELECT problem FROM alerts"), ["approval:ask"]);
}

#[test]
fn approving_one_at_a_time_does_not_notify_of_the_rest() {
    let rig = rig_with(vec![asking("ask")]);
    ["a", "b", "c"].iter().for_each(|text| rig.receive(&[text]));
    for job in rig.all_jobs() {
        rig.approve(&v2::ApproveTarget::Jobs { ids: vec![job.id], text: None }).unwrap();
        rig.poll();
    }
    assert_eq!((rig.chat.got().len(), rig.alerts().len()), (3, 1));
}

#[test]
fn the_first_message_after_all_were_released_notifies_again() {
    let limited = RuleDefinition { limit: Some("1/1h".into()), ..rule("ask", "chat").into() };
    for definition in [asking("ask"), limited] {
        let rig = rig_with(vec![definition]);
        rig.receive(&["a", "b"]);
        for (count, text) in [(2, "c"), (3, "d")] {
            approve_all(&rig);
            rig.receive(&[text]);
            assert_eq!(rig.alerts().len(), count);
        }
    }
}

#[test]
fn a_message_that_passes_its_limit_and_then_needs_approval_is_news() {
    let rig = rig_with(vec![RuleDefinition { limit: Some("1/1h".into()), ..asking("ask") }]);
    rig.receive(&["a", "b"]);
    assert_eq!(rig.alerts().len(), 2);
    approve_all(&rig);
    rig.poll();
    assert_eq!(rig.chat.got(), ["a"]);
    assert_eq!(rig.alerts()[2..], ["1 message of ask waits for your approval"]);
}

#[test]
fn a_waiting_message_brings_a_daily_reminder_and_none_when_the_clock_is_set_back() {
    let rig = rig_with(vec![asking("ask")]);
    rig.receive(&["a"]);
    rig.jump(SignedDuration::from_hours(-2));
    rig.pass(5 * MINUTE);
    assert_eq!(rig.alerts().len(), 1);
    rig.jump(SignedDuration::from_hours(27));
    rig.pass(5 * MINUTE);
    assert_eq!(rig.alerts().len(), 2);
}

#[test]
fn a_notification_of_many_problems_names_the_command_too() {
    let rig = rig_with(["a", "b", "c", "d"].map(asking).into());
    rig.receive(&["a"]);
    assert_eq!(rig.alerts(), ["4 problems need you"]);
    assert!(rig.screen.shown.lock()[0].body.contains("waybill approve"));
}
