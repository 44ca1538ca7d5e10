//! What a plan refuses, and what its error says.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::*;

/// `mail` has the tag `home` and reads the file that `log` writes. `agent` and `judge` answer.
fn compile(change: impl FnOnce(&mut PlanOptions)) -> Result<(), PlanError> {
    let mail = FakeSource::new("inbox", |profile| profile.reads = Some("file".into()));
    let destination = |name, adjust: fn(&mut DestinationProfile)| {
        let mut profile = DestinationProfile::new(OnDoubt::Resend, POLL);
        adjust(&mut profile);
        DestinationSpec::new(name, "fake", Arc::new(FakeDestination { service: Mutex::default(), profile }))
    };
    let spec = PlanSpec {
        sources: vec![SourceSpec::new("mail", "fake", mail)],
        destinations: vec![
            destination("chat", |_| {}),
            destination("agent", |profile| profile.answers = true),
            destination("judge", |profile| profile.answers = true),
            destination("log", |profile| profile.writes = Some("file".into())),
            destination("archive", |profile| profile.handling = Handling::Files),
            DestinationSpec::new("serial", "serial", Arc::new(Serial)),
        ],
        ..PlanSpec::default()
    };
    let mut options = PlanOptions::default();
    options.sources.entry("mail".into()).or_default().tags = vec!["home".into()];
    change(&mut options);
    Plan::compile_with(spec, options).map(drop)
}

/// A destination with only what the trait requires.
struct Serial;

#[async_trait::async_trait]
impl Access for Serial {
    async fn check(&self) -> Result<Checked, Fault> {
        unreachable!("compiling a plan checks no access")
    }
}

#[async_trait::async_trait]
impl Destination for Serial {
    fn profile(&self) -> DestinationProfile {
        DestinationProfile::new(OnDoubt::Ask, POLL)
    }

    async fn send(&self, _: &Delivery) -> Outcome {
        unreachable!("compiling a plan sends nothing")
    }
}

/// It reads `mail` and sends to `chat`, unless its keys say otherwise.
fn compile_rule(keys: &Value) -> Result<(), PlanError> {
    let mut all = json!({ "name": "r", "from": ["mail"], "to": if keys["then"].is_null() { vec!["chat"] } else { vec![] } });
    all.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    compile(|options| options.rules.push(serde_json::from_value(all).unwrap()))
}

#[track_caller]
fn assert_refused(result: Result<(), PlanError>, part: PlanPart, key: &str, words: &str) {
    let error = result.expect_err(words);
    assert!(error.part == part && error.key == key && error.message.contains(words), "{words}: {error:?}");
}

#[test]
fn a_faulty_rule_is_refused_with_its_key_and_cause() {
    let branch = |when: &str| json!({ "via": ["agent"], "then": [{ "when": when, "to": ["chat"] }] });
    let daily = "0 9 * * *";
    for (keys, key, words) in [
        (json!({ "dedupe": "url" }), "dedupe", "the same for every item"),
        (json!({ "attach": "True" }), "attach", "without quotes"),
        (json!({ "to": ["chat"], "then": [{ "to": ["chat"] }] }), "then", "both `to` and `then`"),
        (json!({ "to": [] }), "to", "in `to`, or branches in `then`"),
        (json!({ "then": [{ "when": "true" }] }), "then", "branch 1 needs a destination"),
        (json!({ "then": [{ "to": ["chat"] }, { "to": ["chat"] }] }), "then", "branch 2 can never be taken"),
        (json!({ "then": [{ "to": ["chta"] }] }), "then", "no destination named \"chta\""),
        (
            json!({ "then": [{ "to": ["chat"], "html": "{{ titel }}" }] }),
            "then",
            "`html` of branch 1: `titel`",
        ),
        (json!({ "then": [{ "when": "result == 'a'", "to": ["chat"] }] }), "then", "a rule with `via`"),
        (json!({ "text": "{{ result }}" }), "text", "a rule with `via`"),
        (json!({ "via": ["agent"], "when": "result" }), "when", "only the message and the branches"),
        (
            json!({ "via": ["agent"], "dedupe": "{{ result }}" }),
            "dedupe",
            "only the message and the branches",
        ),
        (json!({ "via": ["agent"], "title": "{{ results.judge }}" }), "title", "`judge` is not a step"),
        (branch("results['judge'] == 'a'"), "then", "`judge` is not a step of this rule; there are agent"),
        (branch("result.kind == 'a'"), "then", "write `(result | fromjson).kind`"),
        (branch("result | fromjson.kind"), "then", "needs brackets"),
        (json!({ "via": ["agent", "judge", "agent"] }), "via", "\"agent\" is in `via` twice"),
        (json!({ "via": ["agent"], "then": [{ "to": ["agent"] }] }), "via", "both in `via` and in `to`"),
        (json!({ "via": ["agent", "log"] }), "via", "\"log\" gives no output"),
        (json!({ "limit": "20" }), "limit", "such as \"20/1h\""),
        (json!({ "limit": "-1/1h" }), "limit", "such as \"20/1h\""),
        (json!({ "limit": "20/often" }), "limit", "such as \"20/1h\""),
        (json!({ "limit": "0/1h" }), "limit", "lets nothing pass"),
        (json!({ "limit": "5/0s" }), "limit", "from 1 s to a year"),
        (json!({ "from": ["tag:work"] }), "from", "no source has the tag \"work\" (there are home)"),
        (json!({ "from": ["tag:home"], "to": ["log"] }), "to", "where \"mail\" reads"),
        (
            json!({ "then": [{ "when": "title", "to": ["chat"] }, { "to": ["log"] }] }),
            "then",
            "would feed itself",
        ),
        (json!({ "attach": " " }), "attach", "the pattern is empty"),
        (json!({ "digest": daily, "attach": true }), "attach", "a digest carries no files"),
        (json!({ "digest": daily, "then": [{ "to": ["chat"], "attach": "*" }] }), "then", "carries no files"),
        (json!({ "digest": daily, "then": [{ "to": ["archive"] }] }), "digest", "cannot take a digest"),
        (json!({ "digest": daily, "then": [{ "when": "items", "to": ["chat"] }] }), "then", "`items` is not"),
    ] {
        assert_refused(compile_rule(&keys), PlanPart::Rule(0), key, words);
    }
}

#[test]
fn unusual_rules_are_accepted() {
    for keys in [
        json!({ "text": "{% set results = {'a': 1} %}{{ results.a }}" }),
        json!({ "via": ["agent"], "text": "{% set results = {'a': 1} %}{{ results.a }}{{ result.x }}" }),
        json!({ "from": ["mail", "mail", "tag:home"], "to": ["chat", "chat"] }),
        json!({ "limit": " 20 / H ", "attach": false, "digest": "0 9 * * *" }),
        json!({ "digest": "0 9 * * *", "via": ["agent"], "then": [{ "when": "items[1]", "to": ["chat"] }] }),
    ] {
        assert_eq!(compile_rule(&keys), Ok(()), "{keys}");
    }
}

#[test]
fn a_faulty_option_is_refused_with_its_key_and_cause() {
    let of = |name: &str, quiet: Option<&str>, parallel| {
        let given = DestinationOptions { quiet: quiet.map(str::to_owned), parallel, settings: None };
        compile(|options| drop(options.destinations.insert(name.into(), given)))
    };
    let part = |name: &str| PlanPart::Destination(name.into());
    for quiet in ["22:00", "22-7", "25:00-07:00", "22:00-07:00-09:00", ""] {
        assert_refused(of("chat", Some(quiet), None), part("chat"), "quiet", "such as \"22:00-07:00\"");
    }
    assert_refused(of("chat", Some("00:00-24:00"), None), part("chat"), "quiet", "end when they start");
    assert_refused(of("chat", None, Some(0)), part("chat"), "parallel", "from 1 to 64");
    assert_refused(of("chat", None, Some(65)), part("chat"), "parallel", "from 1 to 64");
    assert_refused(of("serial", None, Some(2)), part("serial"), "parallel", "one message at a time");
    assert_refused(of("chta", None, None), PlanPart::Top, "destinations", "\"chta\"");
    assert_eq!(of("chat", Some("22:00-07:00"), Some(64)), Ok(()));

    for (tags, deny, key, words) in [
        ("two words", ANN, "tags", "not one word"),
        ("a", " ", "deny", "empty"),
        ("a", "*@b", "deny", "nobody"),
    ] {
        let given = SourceOptions { tags: vec![tags.into()], deny: vec![deny.into()] };
        let result = compile(|options| drop(options.sources.insert("mail".into(), given)));
        assert_refused(result, PlanPart::Source("mail".into()), key, words);
    }
}
