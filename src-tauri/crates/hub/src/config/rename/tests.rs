use waybill_engine::view::v2::NameKind::{self, Destination, Rule, Source};

use super::apply;

/// `@` in `file` marks each place that must change from "old" to "new". All else must stay.
fn check(kind: NameKind, file: &str) {
    let rewritten = apply(&file.replace('@', "old"), kind, "old", "new").expect("the file is valid");
    assert_eq!(rewritten.text, file.replace('@', "new"));
    assert_eq!(rewritten.doubtful_lines, [0; 0]);
}

#[test]
fn a_table_is_renamed_in_every_form_that_toml_has() {
    check(Source, "[ sources . @ ] # old\npath = 'old'\n[destinations.old]\n");
    check(Source, "[sources.\"@\".oauth]\nx = 1\n[sources.'@']\r\ny = 2\n[sources.older]\n");
    check(Source, "sources.@.type = 'feed'\nsources.@.url = 'old'\n");
    check(Source, "[sources]\n@.type = 'feed'\nother = { old = 1 }\n@.url = 'x'");
    check(Destination, "destinations = { @ = { token = { keyring = 'old' } }, b = {} }\n");
}

#[test]
fn rules_follow_only_the_kind_that_is_renamed() {
    let file = |source: &str, destination: &str, rule: &str| {
        format!(
            "[[rules]]\nname = '{rule}'\nfrom = [ \"{source}\", # old\n  'tag:old' ]\nvia = ['a', '{destination}']\n\
             text = 'old'\n\n  [[rules.then]]\n  to = \"\"\"{destination}\"\"\"\n"
        )
    };
    check(Source, &file("@", "old", "old"));
    check(Destination, &file("old", "@", "old"));
    check(Rule, &file("old", "old", "@"));
    check(Destination, "rules = [{ name = 'a', then = [{ to = ['@'] }, { to = '@' }] }]");
}

#[test]
fn conditions_and_templates_follow() {
    check(Source, r#"rules = [{ when = "source == '@' or \"@\" != source or source not in ['a', '@']" }]"#);
    check(
        Source,
        r#"rules = [{ text = "source == 'old'\n{% if item.source=='@' %}{{ 'old' }}{% endif %}" }]"#,
    );
    check(
        Destination,
        "[[rules]]\r\ntext = '''\r\nresults.old {{ results.@ }}\r\n{{ results[\"@\"] }}'''\r\n",
    );
    check(
        Destination,
        "[destinations.b]\nprompt = '{{ results.@ }} {{ results.older }} {{ fields.results.old }}'",
    );
}

#[test]
fn the_escapes_around_a_name_stay_as_written() {
    check(
        Destination,
        "[[rules]]\ntext = \"\"\"\n\\u00e9 \\\n  {{ results.@ }}\\t\r\n{{ results[\\\"@\\\"] }}\"\"\"\n",
    );
}

#[test]
fn a_use_that_is_not_known_is_left_and_reported() {
    let file = "[[rules]]\nname = 'a'\nwhen = \"source | lower == 'old'\"\n";
    let rewritten = apply(file, Source, "old", "new").expect("the file is valid");
    assert_eq!((rewritten.text.as_str(), rewritten.doubtful_lines), (file, vec![3]));
}

#[test]
fn a_name_that_needs_quotes_gets_them() {
    let file = "[destinations.old]\n[[rules]]\nvia = 'old'\ntext = \"{{ results.old }}\"\n";
    let rewritten = apply(file, Destination, "old", "Pat's a.b").expect("the file is valid");
    let expected = r#"[destinations."Pat's a.b"]
[[rules]]
via = "Pat's a.b"
text = "{{ results['Pat\\'s a.b'] }}"
"#;
    assert_eq!((rewritten.text.as_str(), rewritten.edits), (expected, 3));
}
