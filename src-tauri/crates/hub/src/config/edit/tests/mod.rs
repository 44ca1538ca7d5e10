//! What an edit does not change stays byte for byte.

mod random;

use serde_json::{Value, json};
use toml_edit::Document;

use super::apply;
use crate::config::{Text, json, tables};
use crate::settings::FileEdit;

fn meaning(text: &str) -> Value {
    json::from_item(Document::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}")).as_item())
}

fn edited(text: &str, edit: Value) -> String {
    apply(text, &[serde_json::from_value::<FileEdit>(edit).unwrap()]).unwrap()
}

/// Saves the source `a` as the window would, with one key set, or cleared by null.
fn with_setting(text: &str, key: &str, value: Value) -> String {
    let mut settings = meaning(text)["sources"]["a"].take();
    if let Some(tag @ Value::String(_)) = settings.get_mut("tags") {
        *tag = json!([tag]);
    }
    settings[key] = value;
    let (component, draft) =
        (json!({ "kind": "source", "name": "a" }), json!({ "type": "feed", "settings": settings }));
    edited(text, json!({ "type": "set_component", "component": component, "draft": draft }))
}

fn with_rule(text: &str, change: impl FnOnce(&mut Value)) -> String {
    let keys = meaning(text)["rules"][0].as_object().unwrap().clone();
    let mut rule = json!(tables::rule(0, keys).unwrap());
    let replaces = rule["name"].clone();
    change(&mut rule);
    edited(text, json!({ "type": "save_rule", "replaces": replaces, "rule": rule }))
}

#[test]
fn a_setting_changes_alone() {
    let cases = [
        ("x = '1h' # why\ny = 1\n", json!(null), "# why\ny = 1\n"),
        ("y = 1\n\nx = 2\nz = 3\n", json!(null), "y = 1\n\nz = 3\n"),
        ("# above\nx = 2 # beside\n\n[sources.b]\n", json!(null), "# above\n# beside\n\n[sources.b]\n"),
        ("x = [\n  'a', # one\n] # all\ny.z = 1\n", json!(null), "# one\n# all\ny.z = 1\n"),
        ("x.a = 1 # one\nx.b = 2\ny = 1\n", json!(null), "# one\ny = 1\n"),
        ("  x  =  1  # why\ntags = 'work'\ny = 0x10", json!(2), "  x  =  2  # why\ntags = 'work'\ny = 0x10"),
        ("x = ['a', 'b',  'c']\n", json!(["z", "b", "c"]), "x = [\"z\", 'b',  'c']\n"),
        ("x = ['a', 'b']\n", json!(["z", "a", "b"]), "x = [\"z\", 'a', 'b']\n"),
        ("x = [ 'a' ]\n", json!(["a", "b"]), "x = [ 'a', \"b\" ]\n"),
        (
            "x = [\n  'a', # one\n  'b', # two\n]\n",
            json!(["a", "z", "b"]),
            "x = [\n  'a', # one\n  \"z\",\n  'b', # two\n]\n",
        ),
        ("x = {A='a',B=1}\n", json!({ "A": "a", "B": 2 }), "x = {A='a',B=2}\n"),
        ("x = { A = 'a' } # why\n", json!({ "A": "a", "B": 2 }), "x = { A = 'a', B = 2 } # why\n"),
        ("x = { A = 'a', B = 2 }\n", json!({ "A": "a" }), "x = { A = 'a' }\n"),
        (
            "[sources.a.x]\nA = 'a'\nB = 2 # two\n[sources.b]\n",
            json!({ "A": "a" }),
            "[sources.a.x]\nA = 'a'\n# two\n[sources.b]\n",
        ),
    ];
    for (before, value, after) in cases {
        let file = |keys: &str| format!("# Mine\n[sources.a] # first\ntype = 'Feed'\n{keys}");
        assert_eq!(with_setting(&file(before), "x", value), file(after));
    }
}

const INLINE: &str = "rules = [\n  # The first.\n  { name = 'a', from = 's', to = 'old' }, # beside\n  \
                      # The second.\n  { name = 'b', from = ['s'], to = 'd' },\n] # the end\n";

#[test]
fn rules_in_brackets_stay_in_brackets() {
    assert_eq!(with_rule(INLINE, |rule| rule["to"] = json!(["new"])), INLINE.replace("'old'", "\"new\""));
    let removed = edited(INLINE, json!({ "type": "remove_rule", "name": "a" }));
    assert_eq!(removed, INLINE.replace("{ name = 'a', from = 's', to = 'old' }, ", ""));
    let rule = json!({ "name": "c", "from": ["s"], "via": [], "to": ["d"], "then": [] });
    let added = edited(INLINE, json!({ "type": "save_rule", "rule": rule }));
    assert_eq!(added, INLINE.replace("] # the", "  { name = \"c\", from = \"s\", to = \"d\" },\n] # the"));
}

#[test]
fn a_condition_keeps_its_lines_though_the_form_trims_it() {
    let file = "[[rules]]\nname = 'a'\nfrom = 's'\nwhen = '''\n  title\n  and text\n'''\nto = 'old'\n";
    let saved = with_rule(file, |rule| {
        (rule["when"], rule["to"]) = (json!("title\n  and text"), json!(["new"]));
    });
    assert_eq!(saved, file.replace("'old'", "\"new\""));
}

#[test]
fn a_new_branch_leaves_the_others_as_they_are() {
    let file = "[[rules]]\nname = 'a'\nfrom = 's'\n\n# The rest.\n[[rules.then]]\nto = ['d'] # all\n";
    let first = json!({ "when": "title", "to": ["e"] });
    let saved = with_rule(file, |rule| rule["then"].as_array_mut().unwrap().insert(0, first));
    assert_eq!(saved, file.replace("\n# The", "\n[[rules.then]]\nwhen = \"title\"\nto = [\"e\"]\n\n# The"));
}

#[test]
fn a_general_key_goes_before_the_tables_and_leaves_no_trace() {
    let file = "# Mine\n[destinations.d]\ntype = 'notify'\n";
    let set =
        |text: &str, value| edited(text, json!({ "type": "set_general", "key": "alerts", "value": value }));
    let with_alerts = set(file, json!(["d"]));
    assert_eq!(with_alerts, format!("alerts = [\"d\"]\n\n{file}"));
    assert_eq!(set(&with_alerts, json!(null)), file);
}

#[test]
fn a_source_can_be_added_however_the_others_are_written() {
    for file in [
        "",
        "sources = { b = { type = 'feed' } }\n",
        "sources.b.type = 'feed'\n",
        "[sources]\nb.type = 'feed'\n",
    ] {
        let (component, draft) =
            (json!({ "kind": "source", "name": "a" }), json!({ "type": "feed", "settings": {} }));
        let saved = edited(file, json!({ "type": "set_component", "component": component, "draft": draft }));
        assert_eq!(meaning(&saved)["sources"]["a"], json!({ "type": "feed" }), "{saved}");
    }
}

#[test]
fn each_line_keeps_its_own_ending() {
    let old = Text::default().with_exact("a = 1\r\nb = 2\nc = 3\r\n").unwrap();
    let new = old.with_body("a = 1\nb = 2\nc = 4\n".to_owned()).unwrap();
    assert_eq!(new.exact(), "a = 1\r\nb = 2\nc = 4\r\n");
}
