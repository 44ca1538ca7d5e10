//! Jobs that wait for an approval, past a limit, or for quiet hours to end.

use serde_json::json;
use v2::JobHold;

use crate::support::*;

fn holds(rig: &Rig) -> Vec<Option<JobHold>> {
    rig.job_views().iter().map(|job| job.hold).collect()
}

fn approve_rule(rig: &Rig, name: &str) -> usize {
    let released = rig.approve(&v2::ApproveTarget::Rule { name: name.into() }).unwrap();
    rig.pass(SECOND);
    released.len()
}

fn asking() -> Rig {
    let keys = json!({ "via": ["agent"], "to": ["chat"], "approve": true, "html": "<b>{{ text }}</b>" });
    Rig::with_rules([definition("ask", keys)], |_| {})
}

#[test]
fn a_message_waits_for_approval_across_everything_but_an_approval() {
    let mut rig = asking();
    rig.receive(&["a"]);
    rig.restart();
    rig.retry(&RetryTarget::All).unwrap();
    rig.recheck();
    assert!(rig.retry_job(1).unwrap_err().to_string().contains("waybill approve"));
    rig.dismiss_job(1);
    rig.retry_job(1).unwrap();
    rig.edit(|rig| rig.options.rules[0].approve = None);
    rig.pass(2 * HOUR);
    assert_eq!(
        (rig.stored_lines(), rig.chat.attempts()),
        (vec!["agent delivered".into(), "chat awaiting_approval".into()], 0)
    );
    rig.assert_status(Level::NeedsYou, "1 message of ask waits for your approval");
    let problem = rig.status().problems.remove(0);
    assert!(problem.action.is_none() && problem.remedy.contains("waybill approve"));

    rig.approve_job(1, None).unwrap();
    assert_eq!(rig.chat.service.lock().messages[0].0.html.as_deref(), Some("<b>a</b>"));
    assert!(rig.approve_job(1, None).unwrap_err().to_string().contains("already delivered"));
    rig.assert_fine();
}

#[test]
fn an_edited_text_goes_without_the_old_html_and_is_retried_as_approved() {
    let mut rig = asking();
    rig.chat.script([Reply::RefuseMessage]);
    rig.receive(&["a"]);
    assert!(rig.approve_job(1, Some(" ")).is_err());
    rig.approve_job(1, Some("mine")).unwrap();
    rig.edit(|rig| rig.options.rules[0].text = Some("the rule's".into()));
    rig.retry_job(1).unwrap();
    assert_eq!(rig.chat.got(), ["mine"]);
    assert!(rig.chat.service.lock().messages.iter().all(|(message, _)| message.html.is_none()));
}

#[test]
fn the_allowlist_is_checked_after_an_approval() {
    let mut rig = asking();
    rig.receive(&["a"]);
    rig.allow(&[BOB]);
    rig.approve_job(1, None).unwrap();
    assert_eq!((rig.stored_lines()[1].as_str(), rig.chat.attempts()), ("chat dropped", 0));
}

#[test]
fn a_retried_message_waits_if_its_rule_has_begun_to_ask() {
    let mut rig = Rig::with_rules([definition("all", json!({ "to": ["chat"] }))], |_| {});
    rig.chat.script([Reply::RefuseAccess]);
    rig.receive(&["a"]);
    rig.edit(|rig| {
        (rig.options.rules[0].approve, rig.options.rules[0].text) = (Some(true), Some("new".into()))
    });
    rig.retry_job(0).unwrap();
    assert_eq!(
        (holds(&rig), rig.job_views()[0].text.as_deref()),
        (vec![Some(JobHold::Approval)], Some("new"))
    );
}

#[test]
fn a_held_job_delays_no_other_rule_but_its_own_rules_filing() {
    let (reader, filer) =
        (FakeDestination::handling(Handling::Reads), FakeDestination::handling(Handling::Files));
    let rules = [
        definition("ask", json!({ "to": ["reader", "filer"], "approve": true })),
        definition("other", json!({ "to": ["filer"] })),
    ];
    let rig = Rig::with_rules(rules, |rig| {
        rig.add_destination("reader", &reader);
        rig.add_destination("filer", &filer);
    });
    rig.receive(&["a"]);
    rig.approve_job(1, None).unwrap();
    assert_eq!(rig.stored_lines(), ["reader awaiting_approval", "filer waiting", "filer delivered"]);
    rig.approve_job(0, None).unwrap();
    assert_eq!(filer.got().len(), 2);
}

#[test]
fn matches_past_a_limit_wait_before_their_step_and_later_ones_wait_behind_them() {
    let keys = json!({ "via": ["agent"], "to": ["chat"], "limit": "2/1h" });
    let mut rig = Rig::with_rules([definition("few", keys)], |_| {});
    rig.receive(&["a", "b"]);
    rig.restart();
    rig.receive(&["c"]);
    rig.pass(2 * HOUR);
    rig.receive(&["d"]);
    assert_eq!((rig.agent.got().len(), &holds(&rig)[4..]), (2, &[Some(JobHold::Limit); 2][..]));
    rig.assert_status(Level::NeedsYou, "2 messages of few held by its limit");
    assert!(rig.approve_job(4, Some("text")).unwrap_err().to_string().contains("is a step"));

    assert_eq!(approve_rule(&rig, "few"), 2);
    rig.receive(&["e", "f", "g"]);
    assert_eq!(rig.chat.got(), ["a", "b", "c", "d", "e", "f"]);
    let closed = rig.dismiss_jobs(&v2::DismissTarget { rule: Some("few".into()), destination: None });
    assert_eq!(closed.unwrap().len(), 1);
    rig.assert_fine();
}

#[test]
fn releasing_a_limit_approves_no_text() {
    let keys = json!({ "to": ["chat"], "limit": "1/1h", "approve": true });
    let rig = Rig::with_rules([definition("few", keys)], |_| {});
    rig.receive(&["a", "b"]);
    assert_eq!(holds(&rig), [Some(JobHold::Approval), Some(JobHold::Limit)]);
    approve_rule(&rig, "few");
    assert_eq!((holds(&rig), rig.chat.got()), (vec![None, Some(JobHold::Approval)], vec!["a".into()]));
    assert!(matches!(rig.approve(&v2::ApproveTarget::Rule { name: "fev".into() }), Err(Error::Unknown(_))));
}

#[test]
fn quiet_hours_hold_jobs_in_order_and_bother_nobody() {
    let mut rig = Rig::started();
    let quiet = Rig::quiet_hours_around(rig.now());
    rig.edit(|rig| rig.destination_options("chat").quiet = Some(quiet));
    rig.receive(&["a", "b"]);
    rig.pass(110 * MINUTE);
    assert_eq!((holds(&rig), rig.chat.attempts()), (vec![Some(JobHold::Quiet); 2], 0));
    assert!(rig.component("chat").progress.unwrap().starts_with("quiet hours until"));
    assert!(rig.approve_job(0, None).is_err());
    rig.assert_fine();
    rig.pass(10 * MINUTE);
    assert_eq!((rig.chat.got(), rig.alerts()), (vec!["a".into(), "b".into()], vec![]));
}

#[test]
fn a_dismissed_or_confirmed_job_can_be_retried_until_it_is_pruned() {
    let rig = Rig::started();
    rig.chat.script([Reply::RefuseMessage, Reply::VanishSilently, Reply::RefuseMessage]);
    rig.receive(&["a", "b", "c"]);
    rig.dismiss_job(0);
    rig.arrived(&rig.job_views()[1].id).unwrap();
    rig.dismiss_job(2);
    rig.retry_job(0).unwrap();
    rig.retry_job(1).unwrap();
    assert_eq!(
        (rig.chat.got(), rig.chart().unwrap().pop().unwrap().delivered),
        (vec!["a".into(), "b".into()], 2)
    );
    assert!(rig.retry_job(1).unwrap_err().to_string().contains("already delivered"));

    rig.jump(jiff::SignedDuration::from_hours(31 * 24));
    rig.pass(2 * MINUTE);
    assert!(rig.retry_job(2).unwrap_err().to_string().contains("no longer stored"));
    assert_eq!(rig.stored_jobs(), ["delivered", "delivered", "dismissed"]);
}

#[test]
fn an_approved_message_is_held_again_if_its_destination_changes_unless_the_person_retries_it() {
    for (reply, stage) in
        [(Reply::RateLimit(MINUTE), "chat awaiting_approval"), (Reply::RefuseAccess, "chat delivered")]
    {
        let mut rig = asking();
        rig.chat.script([reply]);
        rig.receive(&["a"]);
        rig.approve_job(1, None).unwrap();
        rig.edit(|rig| rig.destination_options("chat").settings = Some("another recipient".into()));
        if reply == Reply::RefuseAccess {
            rig.retry_job(1).unwrap();
        }
        rig.pass(2 * MINUTE);
        assert_eq!(rig.stored_lines()[1], stage);
    }
}

#[test]
fn an_undo_puts_each_job_back_as_it_was_and_sends_nothing() {
    let rig = Rig::started();
    rig.chat.script([Reply::Accept, Reply::RefuseMessage, Reply::VanishSilently, Reply::RefuseAccess]);
    rig.receive(&["sent", "refused", "in doubt", "blocking", "blocked"]);
    let ids: Vec<_> = rig.job_views().into_iter().map(|job| job.id).collect();
    let before = rig.job_states();
    rig.arrived(&ids[2]).unwrap();
    rig.dismiss(&[&ids[1..2], &ids[3..]].concat()).unwrap();
    rig.assert_fine();

    assert!(rig.undo(&ids).unwrap_err().to_string().contains("nothing to undo"));
    rig.assert_fine();
    rig.undo(&ids[1..]).unwrap();
    rig.pass(HOUR);
    assert_eq!((rig.job_states(), rig.chat.attempts()), (before, 4));
    assert!(rig.undo(&ids[1..2]).is_err());
}
