//! How rules compare texts, and what they send when they have no `text`.

use serde_json::{Value, json};

use crate::support::*;

fn content(mut values: Value) -> Content {
    let all = values.as_object_mut().unwrap();
    all.entry("attachments").or_insert(json!([]));
    all.entry("fields").or_insert(json!({}));
    serde_json::from_value(values).unwrap()
}

fn rig_with(rules: Vec<RuleSpec>, contents: &[Value]) -> Rig {
    let rig = Rig::with(|rig| rig.spec.rules = rules);
    for (key, values) in contents.iter().enumerate() {
        rig.mail.inbox.lock().offers.push(Offer::new(key.to_string(), content(values.clone())));
    }
    rig.poll();
    rig
}

fn sample() -> Value {
    json!({
        "sender": "ann@xn--bcher-kva.example",
        "title": "Cafe\u{301}",
        "text": "Straße ΟΔΟΣ İzmir 9\u{a0}€ für\n  alle",
        "attachments": [
            { "name": "Ma\u{308}rz Gruß.PDF", "type": "application/octet-stream" },
            { "name": "photo", "type": "image/jpeg" },
            { "name": "essay.pages", "type": "application/zip" },
        ],
        "fields": { "to": ["bob@müll.example"], "e\u{301}": { "tags": ["the\u{301}"] }, "if": 1, "forged": "a@xn--bank-.example" },
    })
}

fn assert_conditions(conditions: &[&str], hold: bool) {
    let spec = |when: &&str| RuleSpec { when: Some(when.to_string()), ..rule(when, "chat") };
    let rig = rig_with(conditions.iter().map(spec).collect(), &[sample()]);
    let verdicts = rig.why(&rig.all_items()[0].item.id).unwrap().rules;
    let expected = if hold { VerdictResult::Matched } else { VerdictResult::NotMatched };
    let wrong: Vec<_> = verdicts.iter().filter(|verdict| verdict.result != expected).collect();
    assert!(verdicts.len() == conditions.len() && wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn conditions_see_through_unicode_forms_and_letter_case() {
    assert_conditions(
        &[
            "title == 'Café'",
            "title == 'Cafe\u{301}' and 'fu\u{308}r' in text and 'fu\\u0308r' in text",
            "title | lower in ['thé', 'café'] and title | length == 4",
            "title is endingwith 'fé' and title is not startingwith('Cafe')",
            "'thé' in fields['é'].tags and 'é' in fields and fields['é'].tags[-1] == 'thé'",
            "fields.absent is undefined and not fields.absent and (true if title else false)",
            "text | contains('STRASSE οδοσ izmir 9 €') and text | contains('ς')",
            "text | contains('für alle') and not text | contains('füralle')",
            "title | matches('^Caf[éè]$') and text | matches('(?i)FU\u{308}R')",
            "attachments | attachment('MÄRZ GRUSS.pdf') and attachments | attachment('m?rz gru?.*')",
            "attachments | selectattr('name', 'startingwith', 'Mä') | list",
            "attachments | attachment('application/pdf') and attachments | attachment('*.jpg')",
        ],
        true,
    );
    assert_conditions(
        &["title != 'Café'", "title == 'café'", "'Café' not in title", "attachments | attachment('*.zip')"],
        false,
    );
}

#[test]
fn an_international_domain_matches_in_both_spellings() {
    assert_conditions(
        &[
            "sender == 'ann@bücher.example' and sender == 'ann@xn--bcher-kva.example'",
            "sender | domain == 'bücher.example'",
            "sender | domain == 'xn--bcher-kva.example'",
            "'bob@xn--mll-hoa.example' in fields.to and fields.to == ['bob@müll.example']",
            "sender | contains('xn--')",
            "'xn--bcher' in sender",
            "'bcher-kva' in sender and sender | matches('^[a-z@.-]+$')",
            "fields.to[0] | matches('@xn--mll-hoa\\\\.example')",
            "fields.forged | domain != 'bank.example'",
        ],
        true,
    );
}

#[test]
fn a_text_compares_in_one_spelling_and_prints_what_the_sender_wrote() {
    let text = "{% if title == 'Café' %}{{ title }}{% endif %} {{ sender if title == 'Café' else title }} \
        {{ title if false else title }} {{ title | replace('é', 'e') }} \
        {% for file in attachments if 'ä' in file.name %}{% if loop.first %}{{ file.name }}{% endif %}{% endfor %} \
        {{ attachments | selectattr('name', 'eq', 'März Gruß.PDF') | list | length }}";
    let rig = rig_with(vec![RuleSpec { text: Some(text.into()), ..rule("one", "chat") }], &[sample()]);
    assert_eq!(
        rig.chat.got(),
        ["Cafe\u{301} ann@xn--bcher-kva.example Cafe\u{301} Cafe Ma\u{308}rz Gruß.PDF 1"]
    );
}

#[test]
fn an_error_quotes_the_condition_as_it_was_written() {
    let rig = rig_with(vec![RuleSpec { when: Some("title + 1".into()), ..rule("one", "chat") }], &[sample()]);
    let detail = rig.why(&rig.all_items()[0].item.id).unwrap().rules.remove(0).detail.unwrap();
    assert!(detail.ends_with("at `title + 1`"), "{detail}");
}

#[test]
fn a_default_text_says_what_the_item_is_and_where() {
    let file = |name: &str| json!([{ "name": name, "type": "image/png" }]);
    let opening = format!("{}word…\nU", "word ".repeat(99));
    let (contents, expected): (Vec<_>, Vec<_>) = [
        (json!({ "title": "T", "text": "X", "url": "U" }), "T\nU"),
        (json!({ "title": "T", "text": "X", "attachments": file("a") }), "T\nX"),
        (json!({ "text": "The shop opens Monday", "url": "U" }), "The shop opens Monday\nU"),
        (json!({ "text": "word ".repeat(200), "url": "U" }), &opening),
        (
            json!({ "title": "Episode 1", "attachments": file("1.mp3"), "fields": { "enclosure": "E" } }),
            "Episode 1\nE",
        ),
        (json!({ "attachments": file("bill.pdf") }), "Attached: bill.pdf"),
        (json!({ "title": "Scan", "text": " ", "attachments": file("") }), "Scan\nAttached: image/png"),
        (json!({ "text": "\u{fffc}", "attachments": file("IMG_1.png") }), "Attached: IMG_1.png"),
        (json!({ "sender": ANN }), &format!("A message with no text from {ANN}")),
    ]
    .map(|(content, text)| (content, text.to_owned()))
    .into_iter()
    .unzip();
    assert_eq!(rig_with(vec![rule("one", "chat")], &contents).chat.got(), expected);
}

#[test]
fn every_item_of_a_digest_has_a_line() {
    let digest =
        RuleSpec { digest: Some("0 9 * * *".into()), timezone: Some("UTC".into()), ..rule("day", "chat") };
    let rig =
        rig_with(vec![digest], &[json!({ "attachments": [{ "name": "photo" }] }), json!({ "text": "" })]);
    rig.pass(HOUR);
    assert_eq!(rig.chat.got(), ["day: 2 items\nAttached: photo\n\nAn item with no text from mail"]);
}

#[test]
fn a_field_called_if_starts_no_condition() {
    let text = "{{ fields.if ~ title }}";
    let rig = rig_with(vec![RuleSpec { text: Some(text.into()), ..rule("one", "chat") }], &[sample()]);
    assert_eq!(rig.chat.got(), ["1Cafe\u{301}"]);
}
