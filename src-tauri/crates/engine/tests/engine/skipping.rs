//! `dedupe` and `stop`, and offering an item to one rule.

use serde_json::json;
use v2::VerdictResult::*;

use crate::support::*;

fn by_first_letter() -> Rig {
    Rig::with_rules([definition("once", json!({ "to": ["chat"], "dedupe": "{{ text[:1] }}" }))], |_| {})
}

fn offer(rig: &Rig, key: &str, rule: &str) -> Result<v2::VerdictResult, Error> {
    let verdicts = rig.wait(rig.replay_to_rule(&[rig.item_id(key)], rule));
    rig.pass(SECOND);
    Ok(verdicts?[0].result)
}

#[test]
fn a_repeated_value_is_skipped_and_names_the_earlier_item_until_retention_has_passed() {
    let mut rig = by_first_letter();
    rig.receive(&["a1", "a2", " 1", " 2"]);
    rig.restart();
    rig.receive(&["a3"]);
    assert_eq!(rig.stored_items(), ["a1 queued", "a2 unmatched", " 1 queued", " 2 queued", "a3 unmatched"]);
    let verdict = rig.history().why(&rig.item_id("a3")).unwrap().rules.remove(0);
    assert_eq!((verdict.result, verdict.duplicate_of), (Duplicate, Some(rig.item_id("a1"))));

    rig.jump(jiff::SignedDuration::from_hours(31 * 24));
    rig.receive(&["a4"]);
    assert_eq!(rig.chat.got(), ["a1", " 1", " 2", "a4"]);
}

#[test]
fn a_value_whose_message_was_dismissed_is_free_and_a_skipped_item_can_be_sent_all_the_same() {
    let rig = by_first_letter();
    rig.chat.script([Reply::RefuseMessage]);
    rig.receive(&["a1", "a2"]);
    rig.dismiss_job(0);
    rig.receive(&["a3"]);
    assert_eq!(offer(&rig, "a2", "once").unwrap(), Matched);
    assert_eq!((rig.chat.got(), rig.verdicts("a2")), (vec!["a3".into(), "a2".into()], vec![Matched]));
    assert_eq!(rig.stored_items()[1], "a2 queued");
}

#[test]
fn a_rule_with_stop_keeps_its_matches_from_later_rules_also_while_it_fails() {
    let rules = [
        definition("first", json!({ "to": ["chat"], "stop": true, "when": "text == 'a' or text + 1" })),
        definition("second", json!({ "to": ["hook"] })),
    ];
    let mut rig = Rig::with_rules(rules, |_| {});
    rig.receive(&["a", "b"]);
    assert_eq!((rig.verdicts("a"), rig.verdicts("b")), (vec![Matched, Stopped], vec![Failed, Stopped]));
    assert_eq!(rig.hook.attempts(), 0);
    rig.edit(|rig| rig.options.rules[0].when = Some("text == 'a'".into()));
    rig.poll();
    assert_eq!((rig.chat.got(), rig.hook.got()), (vec!["a".into()], vec!["b".into()]));
}

#[test]
fn only_the_rule_that_failed_is_tried_again() {
    let rules = [
        definition("picky", json!({ "to": ["chat"], "when": "text == 'z'" })),
        definition("sum", json!({ "to": ["hook"], "text": "{{ text + 1 }}" })),
    ];
    let mut rig = Rig::with_rules(rules, |_| {});
    rig.receive(&["a"]);
    rig.edit(|rig| {
        (rig.options.rules[0].when, rig.options.rules[1].text) = (None, None);
        rig.options.rules.push(definition("new", json!({ "to": ["agent"] })));
    });
    rig.poll();
    assert_eq!((rig.stored_lines(), rig.debts()), (vec!["hook delivered".into()], vec![]));
}

#[test]
fn a_queued_item_can_be_offered_once_to_a_rule_that_has_not_sent_it() {
    let mut rig = Rig::started();
    rig.receive(&["a", "b"]);
    rig.edit(|rig| {
        rig.options.rules = vec![
            definition("new", json!({ "to": ["hook"], "when": "text == 'a'" })),
            definition("off", json!({ "to": ["hook"], "enabled": false })),
        ];
    });
    assert_eq!((offer(&rig, "a", "new").unwrap(), offer(&rig, "b", "new").unwrap()), (Matched, NotMatched));
    for (rule, cause) in
        [("new", "already sent"), ("all", "already sent"), ("off", "disabled"), ("x", "no rule")]
    {
        assert!(offer(&rig, "a", rule).unwrap_err().to_string().contains(cause), "{rule}");
    }
    assert_eq!(
        (rig.chat.got().len(), rig.hook.got(), rig.verdicts("a")),
        (2, vec!["a".into()], vec![Matched; 2])
    );
    let matched: Vec<_> =
        rig.history().rules().unwrap().iter().map(|rule| (rule.matched, rule.jobs.len())).collect();
    assert_eq!(matched, [(2, 1), (1, 1), (0, 0)]);
}

#[test]
fn an_item_that_was_dropped_for_all_rules_goes_to_one_only_after_it_was_dismissed() {
    let mut rig = Rig::with(|rig| rig.spec.rules.push(rule("also", "hook")));
    rig.reconfigure(|spec| spec.sources[0].max_held = Some(1));
    rig.set_paused(true).unwrap();
    rig.receive(&["a", "b"]);
    rig.set_paused(false).unwrap();
    assert!(offer(&rig, "a", "also").unwrap_err().to_string().contains("has not reached its other rules"));
    rig.assert_status(Level::NeedsYou, "1 item from mail dropped");
    rig.dismiss(&[rig.item_id("a")]).unwrap();
    offer(&rig, "a", "also").unwrap();
    assert_eq!((rig.chat.got().len(), rig.hook.got().len()), (1, 2));
}
