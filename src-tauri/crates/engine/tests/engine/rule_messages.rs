//! What the keys of a rule make of an item: titles, HTML, files, answers, tags and `deny`.

use serde_json::{Value, json};

use crate::support::*;

fn receive(rig: &Rig, content: Content) {
    let mut inbox = rig.mail.inbox.lock();
    let key = inbox.offers.len().to_string();
    inbox.offers.push(Offer::new(key, content));
    drop(inbox);
    rig.poll();
}

fn with_text(text: &str) -> Content {
    Content { text: Some(text.into()), ..Content::default() }
}

fn rig_with(keys: Value) -> Rig {
    Rig::with_rules([definition("r", keys)], |rig| rig.chat.service.lock().carries_files = true)
}

fn last_message(rig: &Rig) -> Message {
    rig.chat.service.lock().messages.pop().unwrap().0
}

#[test]
fn a_title_is_one_line_and_values_in_html_are_escaped() {
    let html = "{% macro link(to) %}<a href=\"{{ to }}\">{% endmacro %}{{ link(url) }}{{ text }} {{ text | e }} \
        {{ '<b>' | safe }}{{ none }} {{ fields.tags }}";
    let rig =
        rig_with(json!({ "to": ["chat"], "text": "{{ text }}", "title": " {{ title }}\n", "html": html }));
    let content = Content {
        title: Some("Hi \r\nBcc: x@example.org\u{2028}\tend".into()),
        url: Some("https://example.org/?a=1&b=\"".into()),
        fields: json!({ "tags": ["<i>"] }).as_object().unwrap().clone(),
        ..with_text("<i>'")
    };
    receive(&rig, content.clone());
    let message = last_message(&rig);
    assert_eq!((&*message.text, message.title.as_deref()), ("<i>'", Some("Hi Bcc: x@example.org end")));
    let html = message.html.unwrap();
    let start = "<a href=\"https://example.org/?a=1&amp;b=&quot;\">&lt;i&gt;&#x27; &lt;i&gt;&#x27; <b> [";
    assert!(html.starts_with(start) && !html.contains("<i>"), "{html}");

    receive(&rig, Content { title: None, ..content });
    assert_eq!(last_message(&rig).title, None);
}

#[test]
fn an_address_that_would_run_a_script_is_no_link_but_stays_as_words() {
    let html = "<a id=\"a>\" HREF = \"{{ url }}\" title='{{ url }}'>{{ url }}</a><img src='{{ url }}'>";
    let rig = rig_with(json!({ "to": ["chat"], "text": "{{ text }}", "html": html }));
    let sent = |url: &str| {
        receive(&rig, Content { url: Some(url.into()), ..with_text("a") });
        last_message(&rig).html.unwrap()
    };
    for url in [
        "javascript:f()",
        "\u{1} JaVa\tScr\nipt:f()",
        "vbscript:f",
        "data:text/html,a",
        "data:image/svg+xml,a",
    ] {
        assert_eq!(sent(url), format!("<a id=\"a>\" title='{url}'>{url}</a><img>"));
    }
    for url in
        ["https://example.org/?href=javascript:", "mailto:a@example.org", "data:image/png;base64,AA", "a"]
    {
        assert_eq!(sent(url), html.replace("{{ url }}", url));
    }
}

#[test]
fn a_branch_replaces_only_the_keys_that_it_has() {
    let rig = rig_with(json!({ "text": "rule", "title": "rule", "attach": "*.PDF", "then": [
        { "when": "text == 'own'", "to": ["chat"], "title": "branch", "attach": true },
        { "when": "text == 'bare'", "to": ["chat"], "text": "branch", "title": "", "attach": false },
        { "to": ["chat"] },
    ] }));
    for text in ["own", "bare", "other"] {
        rig.mail.offer_with_files(ANN, text, &["a.png", "b.pdf"]);
    }
    rig.poll();
    let sent = rig.chat.service.lock().messages.clone();
    let sent: Vec<_> =
        sent.iter().map(|(it, files)| (&*it.text, it.title.as_deref(), files.join(" "))).collect();
    let expected = [
        ("rule", Some("branch"), "a.png=own b.pdf=own".to_owned()),
        ("branch", None, String::new()),
        ("rule", Some("rule"), "b.pdf=other".to_owned()),
    ];
    assert_eq!(sent, expected);
}

#[test]
fn a_condition_ignores_the_space_around_an_answer_and_a_text_keeps_it() {
    let when = "result == 'urgent' and results.agent in ['urgent']";
    let rig = rig_with(
        json!({ "via": ["agent"], "then": [{ "when": when, "to": ["chat"], "text": "<{{ result }}>" }] }),
    );
    rig.agent.service.lock().answer = Some(|text| format!(" {text}\r\n"));
    rig.receive(&["urgent", "other"]);
    assert_eq!(rig.chat.got(), ["< urgent\r\n>"]);
}

#[test]
fn fromjson_reads_an_answer_as_models_write_it() {
    let rig = rig_with(json!({ "via": ["agent"], "to": ["chat"], "text": "{{ (result | fromjson).a[0] }}" }));
    rig.receive(&[
        "{\"a\": [1]}\n",
        "```json\n{\"a\": [2]}\n```",
        "Here it is:\r\n```\r\n{\"a\": [3]}\r\n```\r\nAnything else?",
        "```JSON {\"a\": [4]}```",
        "```json\n{\"a\": [\"```\"]}\n```",
        "{\"a\": [\"```6```\"]}",
    ]);
    assert_eq!(rig.chat.got(), ["1", "2", "3", "4", "```", "```6```"]);

    rig.receive(&["Sorry, I cannot.", "```json\n{\"a\": [\n```"]);
    let errors: Vec<String> = rig.job_views().into_iter().filter_map(|job| job.error).collect();
    let is_clear = |error: &String| error.contains("a text that is not JSON") && !error.contains("Sorry");
    assert!(errors.len() == 2 && errors.iter().all(is_clear), "{errors:?}");
}

#[test]
fn a_verdict_names_the_first_part_of_an_and_that_did_not_hold() {
    let cases = [
        ("text == 'a and b' and title and url", Some("title")),
        ("text and\n  (title or url) and text + 1", Some("(title or url)")),
        ("not text and title", Some("not text")),
        ("text is not none and fields.and and fields.or", Some("fields.and")),
        ("'é' not in text and text | contains('É')", Some("text | contains('É')")),
        ("title and text or url", None),
        ("title and text if text else url", None),
        ("title", None),
    ];
    let rules = cases.map(|(when, _)| definition(when, json!({ "when": when, "to": ["chat"] })));
    let holding = definition("or", json!({ "when": "title and url or text", "to": ["chat"] }));
    let rig = Rig::with_rules([&rules[..], &[holding]].concat(), |_| {});
    rig.receive(&["a and b"]);
    let verdicts = rig.history().why(&rig.item_id("a and b")).unwrap().rules;
    for (verdict, (when, part)) in verdicts.iter().zip(cases) {
        let found = (verdict.result, verdict.detail.as_deref(), verdict.failed_part.as_deref());
        assert_eq!(found, (v2::VerdictResult::NotMatched, Some(when), part));
    }
    assert_eq!(rig.chat.got(), ["a and b"]);
}

#[test]
fn rules_that_share_a_long_text_each_compare_their_own_form_of_it() {
    let conditions = [
        "text | contains('STRASSE')",
        "'Café' in text and 'CAFÉ' not in text",
        "text | upper | matches('CAFÉ') and not text | matches('CAFÉ')",
        "text | contains('café straße') and not text | replace('Straße', 'Gassen') | contains('strasse')",
        "'bücher.example' in text",
        "'xn--bcher' in text",
    ];
    let rules = conditions.map(|when| definition(when, json!({ "when": when, "to": ["chat"] })));
    let rig = Rig::with_rules(rules, |_| {});
    receive(&rig, with_text(&"Cafe\u{301}\nStraße xn--bcher-kva.example ".repeat(50)));
    receive(&rig, with_text(&"nothing of the kind ".repeat(50)));
    assert_eq!(rig.verdicts("0"), [v2::VerdictResult::Matched; 6]);
    assert_eq!(rig.verdicts("1"), [v2::VerdictResult::NotMatched; 6]);
}

#[test]
fn a_missing_field_gives_dedupe_no_value_and_two_spellings_give_one() {
    let rig = rig_with(json!({ "to": ["chat"], "dedupe": "{{ fields.order.id }} {{ title }}" }));
    for (text, title) in [("a", None), ("b", None), ("c", Some("Café")), ("d", Some("Cafe\u{301} "))] {
        receive(&rig, Content { title: title.map(str::to_owned), ..with_text(text) });
    }
    assert_eq!(rig.chat.got(), ["a", "b", "Café\nc"]);
}

#[test]
fn a_tag_stands_for_each_of_its_sources_once_unless_a_source_has_that_name() {
    let from = |name: &str, from: &[&str]| RuleDefinition {
        from: from.iter().map(ToString::to_string).collect(),
        ..definition(name, json!({ "to": ["chat"], "text": format!("{name} {{{{ source }}}}") }))
    };
    let rig = Rig::with_rules([from("news", &["tag:news", "mail"]), from("named", &["tag:odd"])], |rig| {
        for (name, tags) in
            [("blog", &["news", "odd"][..]), ("other", &[]), ("tag:odd", &[]), ("mail", &["news"])]
        {
            let source = if name == "mail" { rig.mail.clone() } else { rig.add_feed(name, "example.org") };
            source.offer(ANN, "a");
            rig.options.sources.entry(name.into()).or_default().tags =
                tags.iter().map(ToString::to_string).collect();
        }
    });
    rig.poll();
    let mut got = rig.chat.got();
    got.sort();
    assert_eq!(got, ["named tag:odd", "news blog", "news mail"]);
}

#[test]
fn deny_wins_over_allow_also_for_a_job_that_waits() {
    let deny = |rig: &mut Rig, entry: &str| {
        rig.options.sources.entry("mail".into()).or_default().deny.push(entry.into())
    };
    let mut rig = Rig::with(|rig| {
        rig.spec.destinations[0].enabled = false;
        deny(rig, "Bob@Example.org");
    });
    rig.mail.offer(BOB, "denied");
    rig.mail.offer("eve@spam.example", "denied later");
    rig.receive(&["allowed"]);
    rig.edit(|rig| {
        rig.spec.destinations[0].enabled = true;
        rig.spec.sources[0].allow = Some(vec![ANN.into(), "eve@spam.example".into()]);
        deny(rig, "@spam.example");
    });
    rig.poll();
    assert_eq!(rig.stored_items()[0], "denied dropped not_allowed");
    assert_eq!(
        (rig.stored_jobs(), rig.chat.got()),
        (vec!["dropped".into(), "delivered".into()], vec!["allowed".into()])
    );
}

#[test]
fn a_digests_items_have_what_single_items_have() {
    let each = "{{ [X.id, X.source, X.sender, X.title, X.text, X.url, X.time, X.received, X.attachments, X.fields] }}";
    let text = format!("{{% for i in items %}}{}{{% endfor %}}", each.replace("X.", "i."));
    let single = definition("single", json!({ "to": ["hook"], "text": each.replace("X.", "") }));
    let digest = definition("digest", json!({ "to": ["chat"], "text": text, "digest": "0 * * * *" }));
    let rig = Rig::with_rules([single, digest], |_| {});
    let full = json!({ "sender": ANN, "title": "T", "text": "X", "url": "U", "time": "2026-03-01T12:00:00.5Z",
        "attachments": [{ "name": "a" }], "fields": { "n": 1.5, "none": null } });
    receive(&rig, serde_json::from_value(full).unwrap());
    receive(&rig, Content::default());
    rig.pass(HOUR);
    assert_eq!(rig.chat.got(), [rig.hook.got().concat()]);
}
