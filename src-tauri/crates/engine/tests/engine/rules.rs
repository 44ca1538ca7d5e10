use crate::support::*;

fn with_rule(spec: RuleSpec) -> Rig {
    Rig::with(|rig| rig.spec.rules = vec![spec])
}

fn digest() -> RuleSpec {
    let text = Some("{{ items | map(attribute='text') | join(' ') }}".into());
    RuleSpec {
        digest: Some("0 9 * * *".into()),
        timezone: Some("UTC".into()),
        text,
        ..rule("morning", "chat")
    }
}

#[test]
fn each_verdict_is_kept_with_its_item() {
    let rig = with_rule(RuleSpec { when: Some("'rust' in text".into()), ..rule("rust", "chat") });
    rig.receive(&["rust", "go"]);
    assert_eq!(rig.stored_items(), ["rust queued", "go unmatched"]);
    assert_eq!(rig.why(&rig.all_items()[1].item.id).unwrap().rules[0].result, VerdictResult::NotMatched);
}

#[test]
fn a_rule_that_fails_holds_the_item_until_it_is_fixed_and_other_rules_fire_once() {
    let failing = RuleSpec { text: Some("{{ text + 1 }}".into()), ..rule("sum", "hook") };
    let mut rig = Rig::with(|rig| rig.spec.rules.push(failing));
    rig.receive(&["a"]);
    assert_eq!(rig.debts(), ["a"]);
    rig.assert_status(Level::NeedsYou, "1 item from mail held");
    rig.reconfigure(|spec| spec.rules[1].text = None);
    rig.poll();
    assert_eq!((rig.chat.got(), rig.hook.got()), (vec!["a".into()], vec!["a".into()]));
    rig.assert_fine();
}

#[test]
fn a_retry_after_a_via_step_does_not_run_the_step_again() {
    let mut rig = with_rule(RuleSpec {
        via: Some("agent".into()),
        text: Some("<{{ result }}>".into()),
        ..rule("ask", "chat")
    });
    rig.chat.script([Reply::RefuseAccess]);
    rig.receive(&["a"]);
    rig.restart();
    rig.retry(&RetryTarget::All).unwrap();
    rig.poll();
    assert_eq!((rig.agent.attempts(), rig.chat.got()), (1, vec!["<a>".into()]));
}

#[test]
fn a_digest_survives_a_crash_and_a_missed_time_and_its_items_point_to_it() {
    let mut rig = with_rule(digest());
    rig.receive(&["a", "b"]);
    rig.assert_fine();
    rig.restart();
    rig.jump(jiff::SignedDuration::from_hours(50));
    rig.pass(MINUTE);
    assert_eq!(rig.chat.got(), ["a b"]);
    let jobs = rig.all_jobs();
    assert!(
        jobs[..2]
            .iter()
            .all(|job| job.state == JobState::Delivered && job.digest.as_ref() == Some(&jobs[2].id))
    );
    assert_eq!(rig.why(&jobs[2].id).unwrap().jobs[0].job.text.as_deref(), Some("a b"));
}

#[test]
fn a_refused_digest_is_made_again_without_a_sender_who_left() {
    let mut rig = with_rule(digest());
    rig.chat.script([Reply::RefuseAccess]);
    rig.mail.offer(BOB, "b");
    rig.receive(&["a"]);
    rig.pass(HOUR);
    rig.allow(&[ANN]);
    rig.retry(&RetryTarget::All).unwrap();
    rig.poll();
    assert_eq!(rig.chat.got(), ["a"]);
}

#[test]
fn a_preview_renders_parts_and_changes_nothing() {
    let rig = Rig::with(|rig| rig.spec.rules.clear());
    rig.receive(&["a"]);
    let draft = RuleSpec {
        via: Some("agent".into()),
        text: Some("{{ text }}|{{ result }}".into()),
        ..rule("new", "chat")
    };
    let writes = disk::with(|disk| disk.operations);
    let preview = rig.preview(None, Some(&draft), 5).unwrap().remove(0);
    assert_eq!(preview.messages[1].parts, ["a", "[the output of agent]"]);
    assert_eq!(disk::with(|disk| disk.operations), writes);
    rig.poll();
    assert_eq!((rig.agent.attempts(), rig.stored_jobs()), (0, vec![]));
}

#[test]
fn filters_see_what_people_expect() {
    let matches = |when: &str| {
        let rig = with_rule(RuleSpec { when: Some(when.into()), ..rule("one", "chat") });
        let content = Content {
            sender: Some("Billing@Shop.example".into()),
            title: Some("Your Cafe\u{301} INVOICE 2026-17".into()),
            time: Some("2026-03-01T12:00:00Z".parse().unwrap()),
            attachments: vec![Attachment {
                name: "Bill.PDF".into(),
                media_type: Some("application/pdf".into()),
                size: None,
            }],
            ..Content::default()
        };
        rig.mail.inbox.lock().offers.push(Offer::new("key", content));
        rig.poll();
        rig.assert_fine();
        rig.chat.attempts() == 1
    };
    for (when, expected) in [
        ("title | contains('invoice')", true),
        ("title | contains('CAFÉ') and title | matches('Café')", true),
        ("text | contains('invoice')", false),
        (r"title | matches('[0-9]{4}-17$')", true),
        ("sender | domain == 'shop.example'", true),
        ("attachments | attachment('*.pdf')", true),
        ("attachments | attachment('image/*')", false),
        ("time | after('2026-02-01') and time | before('2026-04-01')", true),
        ("time | date('%Y') == '2025'", false),
    ] {
        assert_eq!(matches(when), expected, "{when}");
    }
}

#[test]
fn a_digest_past_8_mb_of_text_goes_on_in_a_second_message() {
    let rig = with_rule(RuleSpec { text: Some("{{ items | length }}".into()), ..digest() });
    for key in ["a", "b", "c"] {
        let content = Content { text: Some("x".repeat(4 << 20)), ..Content::default() };
        rig.mail.inbox.lock().offers.push(Offer::new(key, content));
    }
    rig.poll();
    rig.jump(jiff::SignedDuration::from_hours(2));
    rig.pass(MINUTE);
    assert_eq!(rig.chat.got(), ["2", "1"]);
}

#[test]
fn a_text_that_cannot_be_made_after_a_step_is_refused_until_the_rule_is_fixed() {
    let text = Some("{{ result + 1 }}".into());
    let mut rig = with_rule(RuleSpec { via: Some("agent".into()), text, ..rule("ask", "chat") });
    rig.receive(&["a"]);
    assert_eq!(rig.stored_jobs(), ["delivered", "refused"]);
    rig.reconfigure(|spec| spec.rules[0].text = Some("<{{ result }}>".into()));
    rig.retry(&RetryTarget::All).unwrap();
    rig.poll();
    assert_eq!((rig.agent.attempts(), rig.chat.got()), (1, vec!["<a>".into()]));
    assert_eq!(rig.all_jobs()[1].text.as_deref(), Some("<a>"));
}

#[test]
fn a_digests_finished_step_stays_delivered_when_a_sender_leaves() {
    let step = RuleSpec { via: Some("agent".into()), text: Some("{{ result }}".into()), ..digest() };
    let mut rig = with_rule(step);
    rig.chat.script([Reply::RefuseAccess]);
    rig.receive(&["a"]);
    rig.pass(HOUR);
    rig.allow(&[BOB]);
    rig.retry(&RetryTarget::All).unwrap();
    rig.poll();
    assert_eq!(rig.stored_jobs()[1..], ["delivered", "dropped"]);
    assert!(rig.chat.got().is_empty());
}
