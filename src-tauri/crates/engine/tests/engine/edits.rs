//! Renames, and edits of a digest, while work waits.

use serde_json::json;

use crate::support::*;

fn yearly(keys: serde_json::Value) -> RuleDefinition {
    let text = Some("{{ items | map(attribute='text') | join(' ') }}".into());
    RuleDefinition { digest: Some("0 0 1 1 *".into()), text, ..definition("paper", keys) }
}

fn every_minute(rig: &mut Rig) {
    rig.options.rules[0].digest = Some("* * * * *".into());
}

#[test]
fn a_renamed_rule_sends_nothing_again_whatever_else_of_it_changes() {
    let edits: [fn(&mut RuleDefinition); 3] =
        [|_| {}, |rule| rule.text = Some("other words".into()), |rule| rule.to.push("agent".into())];
    for edit in edits {
        let failing = definition("bad", json!({ "to": ["hook"], "when": "text + 1" }));
        let mut rig = Rig::with_rules([definition("good", json!({ "to": ["chat"] })), failing], |_| {});
        rig.receive(&["a"]);
        rig.edit(|rig| {
            (rig.options.rules[0].name, rig.options.rules[1].name) = ("fine".into(), "worse".into());
            rig.options.rules[1].to = vec!["agent".into()];
            edit(&mut rig.options.rules[0]);
        });
        rig.poll();
        assert_eq!(rig.chat.got(), ["a"]);
    }
}

#[test]
fn a_rule_keeps_its_limit_its_values_and_its_held_jobs_through_a_rename_while_stopped() {
    let keys = json!({ "to": ["chat"], "limit": "1/1h", "dedupe": "{{ text[:1] }}" });
    let mut rig = Rig::with_rules([definition("old", keys)], |_| {});
    rig.receive(&["a1", "b1"]);
    rig.stop();
    rig.options.rules[0].name = "new".into();
    rig.start();
    rig.receive(&["a2", "c1"]);
    assert_eq!(
        rig.sql("queue.db", "SELECT rule || ' ' || stage FROM jobs"),
        ["new delivered", "new over_limit", "new over_limit"]
    );
    assert_eq!(rig.history().rules().unwrap()[0].matched, 3);
    assert!(rig.status().notices.is_empty());
}

#[test]
fn a_destination_renamed_in_mid_flight_keeps_its_order_its_ids_and_its_steps() {
    let keys = json!({ "via": ["agent"], "to": ["chat"] });
    let mut rig = Rig::with_rules([definition("ask", keys)], |rig| {
        ["a", "b"].iter().for_each(|it| rig.mail.offer(ANN, it))
    });
    rig.pass(LATENCY / 2);
    let id = rig.job_views()[0].id.clone();
    rig.edit(|rig| {
        rig.rename_destination("agent", "model");
        rig.rename_destination("chat", "team");
    });
    rig.pass(SECOND);
    assert_eq!(
        rig.stored_lines(),
        ["model delivered", "model delivered", "team delivered", "team delivered"]
    );
    let began = rig.agent.service.lock().began.clone();
    assert!(began.len() == 2 && began[1] - began[0] >= 2 * LATENCY);
    assert_eq!((rig.chat.got(), &rig.job_views()[0].id), (vec!["a".into(), "b".into()], &id));
    rig.assert_fine();
}

#[test]
fn a_held_line_finds_its_renamed_destination_under_the_id_that_send_gave() {
    let mut rig = Rig::started();
    rig.set_paused(true).unwrap();
    let sent = rig.send("chat", "a").unwrap();
    rig.edit(|rig| rig.rename_destination("chat", "team"));
    rig.set_paused(false).unwrap();
    rig.pass(SECOND);
    assert_eq!(rig.chat.service.lock().arrived, [(sent.job, "a".to_owned())]);
}

#[test]
fn a_destination_whose_settings_changed_too_gets_the_jobs_only_when_asked() {
    let mut rig = Rig::started();
    rig.chat.script([Reply::RefuseAccess]);
    rig.receive(&["a", "b"]);
    rig.edit(|rig| {
        rig.rename_destination("chat", "team");
        rig.destination_options("team").settings = Some("another address".into());
    });
    assert!(rig.status().problems[0].remedy.contains("waybill rename chat"));
    assert!(rig.rename(v2::NameKind::Destination, "hook", "team").is_err());
    rig.rename(v2::NameKind::Destination, "chat", "team").unwrap();
    rig.assert_status(Level::NeedsYou, "2 messages to team not delivered");
    rig.retry_job(0).unwrap();
    assert_eq!(rig.chat.got(), ["a", "b"]);
    rig.assert_fine();
}

#[test]
fn a_name_that_is_used_again_gets_a_job_with_an_id_of_its_own() {
    let mut rig = Rig::with_rules([definition("one", json!({ "to": ["chat"] }))], |_| {});
    rig.receive(&["a"]);
    rig.edit(|rig| rig.options.rules[0].name = "two".into());
    rig.edit(|rig| rig.options.rules.push(definition("one", json!({ "to": ["chat"], "text": "again" }))));
    rig.wait(rig.replay_to_rule(&[rig.item_id("a")], "one")).unwrap();
    rig.pass(SECOND);
    let arrived = rig.chat.service.lock().arrived.clone();
    assert!(arrived.len() == 2 && arrived[0].0 != arrived[1].0 && arrived[1].0.len() == 24);
}

#[test]
fn gathered_items_follow_their_digests_new_time_and_destinations() {
    for (before, after, got) in [
        (json!({ "to": ["chat"] }), json!({ "to": ["hook"] }), [0, 1, 0]),
        (json!({ "to": ["chat"] }), json!({ "to": ["chat", "hook"] }), [1, 1, 0]),
        (json!({ "to": ["chat", "hook"] }), json!({ "to": ["hook"] }), [0, 1, 0]),
        (json!({ "to": ["chat", "hook"] }), json!({ "via": ["agent"], "to": ["hook"] }), [0, 1, 1]),
        (json!({ "to": ["chat"] }), json!({ "then": [{ "when": "text", "to": ["hook"] }] }), [0, 1, 0]),
        (json!({ "to": ["chat"] }), json!({ "then": [{ "when": "not text", "to": ["hook"] }] }), [1, 0, 0]),
    ] {
        let mut rig = Rig::with_rules([yearly(before)], |_| {});
        rig.receive(&["a", "b"]);
        rig.edit(|rig| {
            rig.options.rules[0] = yearly(after.clone());
            every_minute(rig);
        });
        rig.pass(2 * MINUTE);
        assert_eq!([&rig.chat, &rig.hook, &rig.agent].map(|it| it.got().len()), got, "{after}");
        assert!([rig.chat.got(), rig.hook.got()].concat().iter().all(|text| text == "a b"));
        assert!(rig.stored_jobs().iter().all(|stage| stage == "delivered"));
        assert_eq!(rig.sql("queue.db", "SELECT sum(abs(count)) FROM tallies"), ["0"]);
    }
}

#[test]
fn what_was_gathered_goes_at_once_when_its_rule_stops_gathering() {
    let mut rig = Rig::with_rules([yearly(json!({ "to": ["chat"] }))], |_| {});
    rig.receive(&["a", "b"]);
    rig.edit(|rig| (rig.options.rules[0].digest, rig.options.rules[0].text) = (None, None));
    rig.pass(SECOND);
    assert_eq!(rig.chat.got(), ["a b"]);
}

#[test]
fn an_item_of_a_refused_digest_reads_as_refused_and_its_dismissal_can_be_taken_back() {
    let mut rig = Rig::with_rules([yearly(json!({ "to": ["chat"] }))], every_minute);
    rig.chat.script([Reply::RefuseMessage]);
    rig.receive(&["a", "b"]);
    rig.pass(MINUTE);
    let entry = rig.job_views().remove(0);
    assert_eq!((entry.state, entry.cause.as_deref()), (v2::JobState::Refused, Some("Bad message")));
    let refused = Some(JobState::Refused);
    assert_eq!(rig.items(&ItemQuery { job_state: refused, ..ItemQuery::default() }).unwrap().len(), 2);
    assert_eq!(
        rig.jobs(&JobQuery { states: refused.map(|it| vec![it]), ..JobQuery::default() }).unwrap().len(),
        1
    );

    rig.dismiss_job(2);
    assert_eq!(rig.stored_jobs(), ["dismissed"; 3]);
    rig.edit(|rig| rig.options.rules[0].text = Some("{{ items | length }}".into()));
    rig.retry_job(0).unwrap();
    assert_eq!((rig.stored_jobs(), rig.chat.got()), (vec!["delivered".into(); 3], vec!["2".into()]));
    assert_eq!(rig.chat.service.lock().last.take().unwrap().item.content.fields["items"][1]["text"], "b");
}

#[test]
fn a_digest_that_is_too_large_to_render_goes_as_several() {
    let rule = RuleDefinition {
        text: Some("{% for i in items %}{{ i.text * 3 }}{% endfor %}".into()),
        ..yearly(json!({ "to": ["hook"] }))
    };
    let rig = Rig::with_rules([rule], every_minute);
    for key in ["a", "b", "c", "d", "e", "f"] {
        let content = Content { text: Some(key.repeat(600_000)), ..Content::default() };
        rig.mail.inbox.lock().offers.push(Offer::new(key, content));
    }
    rig.pass(2 * MINUTE);
    assert_eq!(rig.hook.got().iter().map(|text| &text[..1]).collect::<String>(), "abcdef");
    rig.assert_fine();
}

fn rename_mail(rig: &mut Rig) {
    rig.spec.sources[0].name = "post".into();
    let text = serde_json::to_string(&rig.options.rules).unwrap().replace("mail", "post");
    rig.options.rules = serde_json::from_str(&text).unwrap();
}

#[test]
fn gathered_items_are_judged_and_printed_under_the_new_name_of_their_source() {
    let branches = json!([{ "when": "source == 'mail'", "to": ["chat"] }, { "to": ["hook"] }]);
    let rule =
        RuleDefinition { text: Some("{{ items[0].source }}".into()), ..yearly(json!({ "then": branches })) };
    let mut rig = Rig::with_rules([rule], |_| {});
    rig.receive(&["a"]);
    rig.edit(|rig| {
        rename_mail(rig);
        every_minute(rig);
    });
    rig.pass(2 * MINUTE);
    assert_eq!((rig.chat.got(), rig.hook.attempts()), (vec!["post".into()], 0));
}

#[test]
fn a_step_whose_rule_is_removed_after_a_rename_goes_on_with_the_new_names() {
    let keys = json!({ "via": ["agent"], "then": [{ "when": "source == 'mail'", "to": ["chat"] }] });
    let mut rig = Rig::with_rules([definition("ask", keys)], |rig| rig.agent.script([Reply::RefuseAccess]));
    rig.receive(&["a"]);
    rig.edit(rename_mail);
    rig.edit(|rig| rig.options.rules.clear());
    rig.retry_job(0).unwrap();
    assert_eq!(rig.chat.got(), ["a"]);
}

#[test]
fn a_last_digest_goes_where_the_rule_now_sends_and_asks_if_it_now_does() {
    let mut rig = Rig::with_rules([yearly(json!({ "to": ["chat"] }))], |_| {});
    rig.receive(&["a"]);
    rig.edit(|rig| rig.options.rules[0] = definition("paper", json!({ "to": ["hook"], "approve": true })));
    rig.pass(SECOND);
    assert_eq!(rig.stored_lines(), ["hook carried", "hook awaiting_approval"]);
}

#[test]
fn an_entry_that_moves_to_where_one_was_dismissed_takes_its_place() {
    let mut rig = Rig::with_rules([yearly(json!({ "to": ["chat", "hook"] }))], |_| {});
    rig.receive(&["a"]);
    rig.dismiss_job(1);
    rig.edit(|rig| rig.options.rules[0].to = vec!["hook".into()]);
    assert_eq!(rig.stored_lines(), ["hook gathered"]);
}

#[test]
fn the_items_of_a_digest_that_no_branch_took_are_not_delivered_and_a_retry_asks_again() {
    let keys = json!({ "via": ["agent"], "then": [{ "when": "result == 'z'", "to": ["chat"] }] });
    let mut rig = Rig::with_rules([yearly(keys)], every_minute);
    rig.receive(&["a"]);
    rig.pass(MINUTE);
    assert_eq!(rig.stored_lines(), ["agent dismissed", "agent delivered"]);
    assert!(rig.job_views()[0].note.as_ref().unwrap().contains("nothing was sent"));
    rig.edit(|rig| rig.options.rules[0].then[0].when = None);
    rig.retry_job(0).unwrap();
    assert_eq!((rig.stored_jobs(), rig.agent.attempts()), (vec!["delivered".into(); 3], 1));
    assert!(rig.job_views().iter().all(|job| job.note.is_none()));
}

#[test]
fn a_digest_that_has_partly_gone_is_not_made_again_when_a_sender_leaves() {
    let mut rig =
        Rig::with_rules([yearly(json!({ "via": ["agent"], "to": ["chat", "hook"] }))], every_minute);
    rig.hook.script([Reply::RefuseAccess]);
    rig.mail.offer(BOB, "b");
    rig.receive(&["a"]);
    rig.pass(MINUTE);
    rig.allow(&[ANN]);
    rig.retry_job(4).unwrap();
    assert_eq!((rig.chat.got().len(), rig.hook.attempts(), rig.agent.attempts()), (1, 1, 1));
    assert!(rig.status().problems[0].cause.contains("no longer allowed"));
}

#[test]
fn a_held_message_is_known_by_its_key_after_its_destination_was_renamed() {
    let mut rig = Rig::started();
    let send = |rig: &Rig, to: &str| {
        let outgoing =
            v2::Outgoing { to: to.into(), text: "a".into(), id: Some("key".into()), ..Default::default() };
        rig.wait(rig.send_message(outgoing)).unwrap()
    };
    rig.set_paused(true).unwrap();
    let first = send(&rig, "chat");
    rig.edit(|rig| rig.rename_destination("chat", "team"));
    assert_eq!(send(&rig, "team"), v2::Sent { repeated: true, ..first });
}
