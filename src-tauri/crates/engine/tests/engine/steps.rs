//! Chains of steps, and the branches that follow their answers.

use std::sync::Arc;

use serde_json::json;

use crate::support::*;

/// `agent` answers in capitals, and then `second` answers with the length of that.
fn chain(keys: serde_json::Value) -> (Rig, Arc<FakeDestination>) {
    let second = FakeDestination::new(OnDoubt::Resend, true);
    second.service.lock().answer = Some(|text| format!("{}\n", text.len()));
    let rule = RuleDefinition { via: vec!["agent".into(), "second".into()], ..definition("chain", keys) };
    let rig = Rig::with_rules([rule], |rig| {
        rig.agent.service.lock().answer = Some(str::to_uppercase);
        rig.add_destination("second", &second);
    });
    (rig, second)
}

fn offer_to_chain(rig: &Rig, key: &str) -> Result<Vec<v2::Verdict>, Error> {
    let verdicts = rig.wait(rig.replay_to_rule(&[rig.item_id(key)], "chain"));
    rig.pass(SECOND);
    verdicts
}

#[test]
fn each_step_gets_the_answer_before_it_and_the_first_branch_that_holds_is_taken() {
    let (rig, second) = chain(json!({
        "text": "{{ results.agent }}",
        "then": [{ "when": "result == '1'", "to": ["chat"], "title": "of {{ text }}" }, { "to": ["hook"] }],
    }));
    rig.receive(&["a", "bb"]);
    assert_eq!(
        (second.got(), rig.chat.got(), rig.hook.got()),
        (vec!["A".into(), "BB".into()], vec!["A".into()], vec!["BB".into()])
    );
    let (message, _) = rig.chat.service.lock().messages.remove(0);
    let answers: Vec<_> = message.answers.iter().map(|it| (it.step.as_str(), it.text.as_str())).collect();
    assert_eq!((message.title.as_deref(), answers), (Some("of a"), vec![("agent", "A"), ("second", "1\n")]));
    let sql = "SELECT concat_ws(' ', destination, role, branch) FROM jobs WHERE event = 2 ORDER BY seq";
    assert_eq!(rig.sql("queue.db", sql), ["agent step", "second step", "hook message 2"]);
}

#[test]
fn an_answer_that_no_branch_takes_says_so_and_a_new_branch_can_use_it_without_the_steps() {
    let (mut rig, second) = chain(json!({ "then": [{ "when": "result == '5'", "to": ["chat"] }] }));
    rig.receive(&["a"]);
    assert!(rig.job_views()[1].note.as_ref().unwrap().starts_with("None of the rule's branches holds"));
    assert_eq!(rig.stored_lines(), ["agent delivered", "second delivered"]);
    assert_eq!(offer_to_chain(&rig, "a").unwrap()[0].result, v2::VerdictResult::NoBranch);

    rig.edit(|rig| rig.options.rules[0].then[0].when = None);
    offer_to_chain(&rig, "a").unwrap();
    assert_eq!((rig.agent.attempts(), second.attempts(), rig.chat.got()), (1, 1, vec!["1\n".into()]));
    assert!(offer_to_chain(&rig, "a").unwrap_err().to_string().contains("has already sent"));
}

#[test]
fn a_branch_that_fails_keeps_the_answer_until_the_rule_is_fixed() {
    let (mut rig, second) = chain(json!({ "then": [{ "when": "result + 1 > 0", "to": ["chat"] }] }));
    rig.receive(&["a"]);
    rig.restart();
    rig.retry_job(1).unwrap();
    assert_eq!(rig.stored_lines(), ["agent delivered", "second refused"]);
    rig.assert_status(Level::NeedsYou, "1 message to second not delivered");

    rig.edit(|rig| rig.options.rules[0].then[0].when = Some("result | int + 1 > 0".into()));
    rig.retry_job(1).unwrap();
    assert_eq!((second.attempts(), rig.chat.got().len()), (1, 1));
    assert_eq!(rig.job_views()[1].receipt.as_deref(), Some("receipt"));
    rig.assert_fine();
}

#[test]
fn a_chain_whose_rule_is_removed_or_rebuilt_ends_as_it_began() {
    let edits: [fn(&mut Rig); 2] =
        [|rig| rig.options.rules.clear(), |rig| drop(rig.options.rules[0].via.remove(0))];
    for edit in edits {
        let (mut rig, second) = chain(json!({ "to": ["chat"], "text": "{{ results.second }}" }));
        rig.agent.script([Reply::RefuseAccess]);
        rig.receive(&["a"]);
        rig.edit(edit);
        rig.retry_job(0).unwrap();
        assert_eq!((second.got(), rig.chat.got()), (vec!["A".into()], vec!["1\n".into()]));
    }
}

#[test]
fn a_refused_message_is_made_afresh_unless_some_of_it_may_have_gone() {
    use Reply::*;
    for (replies, expected) in [
        (&[RefuseMessage][..], &["new 1", "b"][..]),
        (&[RefuseAccess], &["new 1", "b"]),
        (&[Accept, RefuseMessage], &["old", "a"]),
        (&[VanishSilently], &["old", "a"]),
    ] {
        let (mut rig, second) = chain(json!({ "to": ["chat"], "text": "old|a" }));
        rig.chat.script(replies.iter().copied());
        rig.receive(&["a"]);
        rig.edit(|rig| rig.options.rules[0].text = Some("new {{ result | trim }}|b".into()));
        let id = rig.retry_job(2).unwrap().remove(0);
        assert_eq!(
            (rig.chat.got(), second.attempts()),
            (expected.iter().map(ToString::to_string).collect(), 1)
        );
        assert!(rig.chat.service.lock().arrived.iter().all(|(arrived, _)| *arrived == id));
    }
}

#[test]
fn a_file_is_copied_before_the_steps_run_and_outlasts_its_original() {
    let (rig, _) = chain(json!({ "to": ["chat", "hook"], "attach": "*.pdf" }));
    [&rig.agent, &rig.chat].iter().for_each(|each| each.service.lock().carries_files = true);
    rig.agent.script([Reply::RefuseAccess]);
    rig.mail.offer_with_files(ANN, "a", &["x.png", "y.pdf"]);
    rig.poll();
    rig.mail.inbox.lock().has_lost_files = true;
    rig.retry_job(0).unwrap();
    assert_eq!(rig.agent.service.lock().messages[1].1, ["y.pdf=a"]);
    assert_eq!(rig.chat.service.lock().messages[0].1, ["y.pdf=a"]);
    let shown: Vec<_> = rig.job_views()[2..].iter().map(|job| job.files.len()).collect();
    assert_eq!((shown, rig.hook.got().len()), (vec![1, 0], 1));
}

#[test]
fn a_folder_is_not_sent_an_item_of_whose_files_attach_takes_none() {
    let folder = FakeDestination::handling(Handling::Saves);
    folder.service.lock().carries_files = true;
    let rule = definition("keep", json!({ "to": ["folder"], "attach": "*.pdf" }));
    let rig = Rig::with_rules([rule], |rig| rig.add_destination("folder", &folder));
    rig.mail.offer_with_files(ANN, "a", &["x.png"]);
    rig.poll();
    assert_eq!((rig.stored_lines(), folder.attempts()), (vec!["folder refused".into()], 0));
    assert!(rig.job_views()[0].cause.as_ref().unwrap().contains("`attach`"));
}

#[test]
fn an_item_whose_files_cannot_be_copied_is_held_a_while_and_then_reaches_its_other_rules() {
    let rules = [
        definition("forward", json!({ "to": ["chat"], "attach": true })),
        definition("tell", json!({ "to": ["hook"] })),
    ];
    let rig = Rig::with_rules(rules, |rig| {
        rig.chat.service.lock().carries_files = true;
        // The folder for the copies cannot be made.
        std::fs::write(rig.path("files"), "").unwrap();
    });
    rig.mail.offer_with_files(ANN, "a", &["x.pdf"]);
    rig.poll();
    assert_eq!(
        (rig.debts(), rig.component("mail").reasons[0].consequence.as_str()),
        (vec!["a".into()], "1 item from mail held")
    );
    rig.pass(6 * MINUTE);
    assert_eq!(rig.stored_lines(), ["chat retrying", "hook delivered"]);
    std::fs::remove_file(rig.path("files")).unwrap();
    rig.retry_job(0).unwrap();
    assert_eq!(rig.chat.service.lock().messages[0].1, ["x.pdf=a"]);
}

#[test]
fn a_retry_never_takes_the_text_of_a_branch_that_does_not_hold() {
    let mut rig = Rig::with_rules([definition("sort", json!({ "then": [{ "to": ["chat"] }] }))], |_| {});
    rig.chat.script([Reply::RefuseMessage]);
    rig.receive(&["a"]);
    let branches = json!([{ "when": "text == 'fire'", "to": ["chat"], "text": "ALARM" }, { "to": ["hook"] }]);
    rig.edit(|rig| rig.options.rules[0] = definition("sort", json!({ "then": branches })));
    rig.retry_job(0).unwrap();
    assert_eq!(rig.chat.got(), ["a"]);
}

#[test]
fn a_chain_that_ends_by_its_old_rule_asks_if_the_rule_now_does() {
    let (mut rig, _) = chain(json!({ "to": ["chat"] }));
    rig.agent.script([Reply::RefuseAccess]);
    rig.receive(&["a"]);
    rig.edit(|rig| rig.options.rules[0] = definition("chain", json!({ "to": ["hook"], "approve": true })));
    rig.retry_job(0).unwrap();
    assert_eq!(rig.stored_lines()[2], "chat awaiting_approval");
}

#[test]
fn a_retry_does_not_leave_out_the_files_that_its_destination_can_no_longer_carry() {
    let rule = definition("forward", json!({ "to": ["chat"], "attach": true }));
    let mut rig = Rig::with_rules([rule], |rig| rig.chat.service.lock().carries_files = true);
    rig.chat.script([Reply::RefuseAccess]);
    rig.mail.offer_with_files(ANN, "a", &["x.pdf"]);
    rig.poll();
    rig.chat.service.lock().carries_files = false;
    for _ in 0..2 {
        rig.retry_job(0).unwrap();
        assert!(rig.job_views()[0].cause.as_ref().unwrap().contains("cannot carry"));
    }
    rig.edit(|rig| rig.options.rules[0].attach = None);
    rig.retry_job(0).unwrap();
    assert_eq!(rig.chat.got(), ["a"]);
}
