//! What a preview shows of each key of a rule.

use serde_json::{Value, json};
use waybill_engine::view::v2::{JobHold, JobRole, Preview, VerdictResult};

use crate::support::*;

/// These items are saved, and no rule has seen them.
fn with_items(texts: &[&str]) -> Rig {
    let rig = Rig::with_rules([], |rig| rig.chat.service.lock().carries_files = true);
    texts.iter().for_each(|text| rig.mail.offer_with_files(ANN, text, &["a.png", "b.pdf"]));
    rig.poll();
    rig
}

/// Oldest first. It fails if the preview writes anything.
fn preview(rig: &Rig, rule: Option<&str>, draft: Option<Value>) -> Vec<Preview> {
    let (draft, writes) = (draft.map(|keys| definition("draft", keys)), disk::with(|disk| disk.operations));
    let previews = rig.history().preview(rule, draft.as_ref(), 0).unwrap();
    assert_eq!(disk::with(|disk| disk.operations), writes);
    previews.into_iter().rev().collect()
}

fn results(previews: &[Preview]) -> Vec<VerdictResult> {
    previews.iter().map(|preview| preview.verdict.result).collect()
}

/// Each message as "destination: text", with its branch and condition.
fn lines(preview: &Preview) -> Vec<String> {
    let line = |message: &v2::PreviewMessage| {
        let branch = message.branch.map(|number| format!(" #{number}")).unwrap_or_default();
        let only_if = message.only_if.as_ref().map(|when| format!(" if {when}")).unwrap_or_default();
        format!("{}{branch}{only_if}: {}", message.destination, message.parts.join("|"))
    };
    preview.messages.iter().map(line).collect()
}

#[test]
fn it_shows_the_whole_message_of_the_branch_that_holds_or_why_there_is_none() {
    let rig = with_items(&["a", "b", "c"]);
    let draft = json!({ "when": "text and text != 'c'", "title": "T {{ text }}", "then": [
        { "when": "text == 'a'", "to": ["chat", "hook"], "html": "<p>{{ '<' }}", "attach": "*.pdf", "approve": true },
    ] });
    let previews = preview(&rig, None, Some(draft));
    assert_eq!(
        results(&previews),
        [VerdictResult::Matched, VerdictResult::NoBranch, VerdictResult::NotMatched]
    );
    assert_eq!(previews[2].verdict.failed_part.as_deref(), Some("text != 'c'"));
    assert_eq!(lines(&previews[0]), ["chat #1: a", "hook #1: a"]);
    let [chat, hook] = &previews[0].messages[..] else { unreachable!() };
    assert_eq!((chat.title.as_deref(), chat.html.as_deref()), (Some("T a"), Some("<p>&lt;")));
    assert_eq!((&*chat.files[0].name, chat.files.len(), hook.files.len()), ("b.pdf", 1, 0));
    assert_eq!(chat.hold, Some(JobHold::Approval));
}

#[test]
fn it_shows_each_step_and_every_branch_that_an_answer_could_choose() {
    let mut rig = with_items(&["a", "sure"]);
    let second = FakeDestination::new(OnDoubt::Resend, true);
    rig.edit(|rig| rig.add_destination("second", &second));
    let draft = json!({ "via": ["agent", "second"], "then": [
        { "when": "text == 'sure'", "to": ["hook"], "text": "{{ results.agent }}" },
        { "when": "(result | fromjson).urgent", "to": ["chat"], "text": "{{ (result | fromjson).why }}" },
        { "to": ["hook"] },
    ] });
    let previews = preview(&rig, None, Some(draft));
    let expected = [
        "agent: a",
        "second: [the output of agent]",
        "chat #2 if (result | fromjson).urgent: {{ (result | fromjson).why }}",
        "hook #3 if no earlier branch holds: [the output of second]",
    ];
    assert_eq!(lines(&previews[0]), expected);
    assert_eq!(lines(&previews[1])[2..], ["hook #1: [the output of agent]"]);
    let roles: Vec<_> = previews[1].messages.iter().map(|message| message.role).collect();
    assert_eq!(roles, [JobRole::Step, JobRole::Step, JobRole::Message]);
    rig.poll();
    assert_eq!((rig.agent.attempts(), second.attempts(), rig.stored_jobs()), (0, 0, vec![]));
}

#[test]
fn it_shows_what_a_limit_and_quiet_hours_would_hold() {
    let mut rig = with_items(&["a", "b", "c"]);
    rig.pass(2 * MINUTE);
    rig.receive(&["later"]);
    let quiet = Rig::quiet_hours_around(rig.now());
    rig.edit(|rig| rig.destination_options("chat").quiet = Some(quiet));
    let previews = preview(&rig, None, Some(json!({ "to": ["chat"], "limit": "2/1m" })));
    let holds: Vec<_> = previews.iter().map(|preview| preview.messages[0].hold.unwrap()).collect();
    assert_eq!(holds, [JobHold::Quiet, JobHold::Quiet, JobHold::Limit, JobHold::Quiet]);
}

#[test]
fn it_knows_duplicates_of_recent_items_and_of_those_that_the_rule_took() {
    let keys = json!({ "to": ["chat"], "dedupe": "{{ text[0] }}" });
    let rig = Rig::with_rules([definition("once", keys.clone())], |_| {});
    rig.receive(&["a1", "b1", "a2"]);
    let (first, expected) =
        (Some(rig.item_id("a1")), [VerdictResult::Matched, VerdictResult::Matched, VerdictResult::Duplicate]);
    for previews in [preview(&rig, None, None), preview(&rig, None, Some(keys))] {
        assert_eq!(results(&previews), expected);
        assert_eq!((&previews[2].verdict.duplicate_of, previews[2].messages.len()), (&first, 0));
    }
    assert_eq!(rig.history().preview(None, None, 1).unwrap()[0].verdict.duplicate_of, first);
}

#[test]
fn it_follows_stop_and_tries_a_disabled_rule_only_on_request() {
    let mut rig = with_items(&["a", "b"]);
    rig.edit(|rig| {
        rig.options.rules = vec![
            definition("off", json!({ "to": ["chat"], "stop": true, "enabled": false })),
            definition("first", json!({ "to": ["chat"], "stop": true, "when": "text == 'a'" })),
            definition("last", json!({ "to": ["hook"] })),
        ];
    });
    let (stopped, open) = ([VerdictResult::Stopped, VerdictResult::Matched], [VerdictResult::Matched; 2]);
    let all = preview(&rig, None, None);
    assert_eq!(results(&all[..2]), stopped);
    assert_eq!(
        (all[5].verdict.detail.as_deref(), all[5].messages.len()),
        (Some("The rule is switched off."), 0)
    );
    assert_eq!(results(&preview(&rig, Some("last"), None)), stopped);
    assert_eq!(results(&preview(&rig, None, Some(json!({ "to": ["hook"] })))), stopped);
    assert_eq!(results(&preview(&rig, Some("first"), Some(json!({ "to": ["hook"] })))), open);

    let off = preview(&rig, Some("off"), None).remove(0);
    assert_eq!(lines(&off), ["chat: a"]);
    assert!(off.verdict.detail.unwrap().contains("switched off"));
}

#[test]
fn a_digest_is_one_message_for_each_branch() {
    let mut rig = with_items(&["a1", "b1", "a2", "skipped"]);
    rig.mail.offer(BOB, "a stranger's");
    rig.poll();
    rig.allow(&[ANN]);
    let draft = json!({ "digest": "0 9 * * *", "when": "text != 'skipped'", "title": "{{ items | length }}",
        "text": "{{ items | map(attribute='text') | join(' ') }}",
        "then": [{ "when": "text[0] == 'a'", "to": ["chat"] }, { "to": ["hook"] }] });
    let previews = preview(&rig, None, Some(draft));
    assert_eq!(previews.iter().flat_map(lines).collect::<Vec<_>>(), ["hook #2: b1", "chat #1: a1 a2"]);
    let digest = &previews[2].messages[0];
    assert_eq!(
        (digest.title.as_deref(), &digest.gathers),
        (Some("2"), &vec![rig.item_id("a1"), rig.item_id("a2")])
    );
}

#[test]
fn a_digest_is_previewed_as_it_is_then_sent() {
    for (via, first) in [(json!([]), "chat"), (json!(["agent"]), "agent")] {
        let keys = json!({ "digest": "0 * * * *", "timezone": "UTC", "via": via, "to": ["chat"] });
        let rig = Rig::with_rules([definition("hourly", keys)], |_| {});
        rig.receive(&["sent before"]);
        rig.pass(HOUR);
        rig.receive(&["a", "b", "c"]);
        let previews = rig.history().preview(None, None, 2).unwrap();
        let shown: Vec<_> = previews.iter().flat_map(lines).collect();
        rig.pass(HOUR);
        assert_eq!(rig.chat.got()[1], "hourly: 3 items\na\n\nb\n\nc");
        assert_eq!(shown[0], format!("{first}: {}", rig.chat.got()[1]));
        assert_eq!(shown.len(), 1 + via.as_array().unwrap().len());
    }
}

#[test]
fn a_template_that_fails_is_a_failed_verdict_and_a_faulty_draft_an_error() {
    let rig = with_items(&["a"]);
    for mut draft in [json!({}), json!({ "via": ["agent"] }), json!({ "digest": "0 9 * * *" })] {
        (draft["to"], draft["title"]) = (json!(["chat"]), json!("{{ text + 1 }}"));
        let failed = preview(&rig, None, Some(draft)).remove(0);
        assert_eq!((failed.verdict.result, failed.messages), (VerdictResult::Failed, vec![]));
        assert!(failed.verdict.detail.unwrap().starts_with("`title`: "));
    }
    let faulty = definition("draft", json!({ "limit": "x" }));
    assert!(matches!(rig.history().preview(None, Some(&faulty), 0), Err(Error::Refused(_))));
    assert!(matches!(rig.history().preview(Some("none"), None, 0), Err(Error::Unknown(_))));
}
