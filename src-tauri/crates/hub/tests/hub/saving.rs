//! Saving from the window keeps all that its forms do not know.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use waybill_hub::{Configuration, Home, Hub, RequestError};

const FILE: &str = r#"[sources.relay]
type = "outbox"
path = "outbox.jsonl"
tags = ["work"]
deny = ["@spam.test"]

[destinations.label]
type = "command"
run = ["cat"]
parallel = 4

[destinations.shorten]
type = "command"
run = ["cat"]

[destinations.copy]
type = "file"
path = "copy.txt"

[destinations.log]
type = "file"
path = "log.txt"
quiet = "22:00-07:00"

[[rules]]
name = "Triage"
from = "tag:work"
via = ["label", "shorten"] # in this order
limit = "20/1h"
stop = true

# Urgent first.
[[rules.then]]
when = "result == 'urgent'"
to = "log"
approve = true

[[rules.then]]
to = ["log", "copy"] # the rest

[[rules]]
name = "Plain"
from = "relay"
to = "log"
title = '{{ sender }}'
enabled = false
"#;

/// Sends the JSON that the window sends.
struct Window {
    hub: Hub,
    _folder: TempDir,
}

impl Window {
    fn open() -> Self {
        let folder = tempfile::tempdir().expect("a folder");
        fs::write(folder.path().join("waybill.toml"), FILE).expect("a file");
        let hub = Hub::for_one_pass(Home::at(folder.path()).expect("a home")).expect("a hub");
        Self { hub, _folder: folder }
    }

    async fn ask(&self, request: Value) -> Result<Value, RequestError> {
        self.hub.ask(serde_json::from_value(request).expect("a request")).await
    }

    async fn configuration(&self) -> Value {
        self.ask(json!({ "type": "configuration" })).await.expect("the configuration")
    }

    async fn edit(&self, edit: Value) -> Result<Value, RequestError> {
        let revision = &self.configuration().await["revision"];
        self.ask(json!({ "type": "edit", "revision": revision, "edits": [edit] })).await
    }

    async fn save_form(&self, index: usize, key: &str, value: Value) -> Result<Value, RequestError> {
        let mut rule = self.configuration().await["rules"][index].take();
        let replaces = rule["name"].clone();
        rule[key] = value;
        self.edit(json!({ "type": "set_rule", "replaces": replaces, "rule": rule })).await
    }

    async fn save_rule(&self, replaces: Option<&str>, rule: &Value) -> Result<Value, RequestError> {
        let revision = &self.configuration().await["revision"];
        self.ask(json!({ "type": "save_rule", "revision": revision, "replaces": replaces, "rule": rule }))
            .await
    }

    fn file(&self) -> String {
        fs::read_to_string(self.hub.config_path()).expect("the file")
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.hub.shutdown();
    }
}

#[tokio::test]
async fn the_configuration_shows_each_rule_whole_and_in_the_released_shape() {
    let shown = Window::open().configuration().await;
    let whole = &shown["rule_definitions"][0];
    assert_eq!(whole["via"], json!(["label", "shorten"]));
    assert_eq!((&whole["limit"], &whole["then"][0]["approve"]), (&json!("20/1h"), &json!(true)));
    let released: Configuration = serde_json::from_value(shown).unwrap();
    assert_eq!(released.rules[0].via.as_deref(), Some("label"));
    assert_eq!(released.rules[0].to, ["log", "copy"]);
}

#[tokio::test]
async fn a_released_form_changes_only_its_own_keys() {
    let window = Window::open();
    window.save_form(0, "name", json!("Sort")).await.unwrap();
    window.save_form(1, "from", json!(["tag:work"])).await.unwrap();
    assert_eq!(window.file(), FILE.replace("Triage", "Sort").replace(r#""relay""#, r#""tag:work""#));
}

#[tokio::test]
async fn a_released_form_cannot_lose_steps_or_branches() {
    let window = Window::open();
    for (key, value) in [("via", json!(null)), ("via", json!("shorten")), ("to", json!(["log"]))] {
        let error = window.save_form(0, key, value).await.unwrap_err();
        assert_eq!(error.key.as_deref(), Some(key));
    }
    assert_eq!(window.file(), FILE);
}

#[tokio::test]
async fn a_source_or_destination_keeps_its_newer_keys() {
    let window = Window::open();
    for (kind, index) in [("source", 0), ("destination", 0), ("destination", 3)] {
        let mut draft = window.configuration().await[format!("{kind}s")][index].take();
        draft["settings"]["enabled"] = json!(true);
        let component = json!({ "kind": kind, "name": draft["name"] });
        window
            .edit(json!({ "type": "set_component", "component": component, "draft": draft }))
            .await
            .unwrap();
    }
    assert_eq!(window.file().matches("enabled = true\n").count(), 3);
    assert_eq!(window.file().replace("enabled = true\n", ""), FILE);
}

#[tokio::test]
async fn a_whole_rule_is_saved_with_its_branches_as_written() {
    let window = Window::open();
    let mut rule = window.configuration().await["rule_definitions"][0].take();
    window.save_rule(Some("Triage"), &rule).await.unwrap();
    assert_eq!(window.file(), FILE);

    rule["then"][0]["approve"] = json!(null);
    window.save_rule(Some("Triage"), &rule).await.unwrap();
    assert_eq!(window.file(), FILE.replace("approve = true\n", ""));

    rule["name"] = json!("Copy");
    assert_eq!(window.save_rule(None, &rule).await.unwrap()["rule_definitions"][2], rule);
    assert_eq!(window.file().matches("[[rules.then]]").count(), 4);

    rule["name"] = json!("Triage");
    rule["then"].as_array_mut().unwrap().remove(0);
    assert_eq!(window.save_rule(Some("Triage"), &rule).await.unwrap()["rule_definitions"][0], rule);
    assert!(window.file().contains("# the rest") && window.file().contains("# Urgent first."));
}

#[tokio::test]
async fn a_rule_is_not_saved_over_a_newer_file_or_with_a_mistake() {
    let window = Window::open();
    let mut rule = window.configuration().await["rule_definitions"][1].take();
    let stale = json!({ "type": "save_rule", "revision": "earlier", "replaces": "Plain", "rule": rule });
    assert_eq!(window.ask(stale).await.unwrap_err().code, waybill_hub::ErrorCode::Conflict);
    rule["limit"] = json!("often");
    assert_eq!(window.save_rule(Some("Plain"), &rule).await.unwrap_err().key.as_deref(), Some("limit"));
    assert_eq!(window.file(), FILE);
}

#[tokio::test]
async fn removing_a_rule_removes_its_branches_and_keeps_their_comments() {
    let window = Window::open();
    let left = window.edit(json!({ "type": "remove_rule", "name": "Triage" })).await.unwrap();
    assert_eq!(left["rule_definitions"][0]["then"], json!([]));
    assert!(window.file().contains("# Urgent first.") && !window.file().contains("rules.then"));
}

#[tokio::test]
async fn no_mistake_in_any_form_is_told_in_rust() {
    let window = Window::open();
    let catalog = window.ask(json!({ "type": "catalog" })).await.unwrap();
    let rust = regex::Regex::new(
        r"\b([ui](8|16|32|64|size)|f64|nonzero|struct|enum|variant|sequence|invalid (type|value))\b",
    )
    .unwrap();
    for kind in ["source", "destination"] {
        for entry in catalog[format!("{kind}s")].as_array().unwrap() {
            for key in entry["schema"]["properties"].as_object().unwrap().keys() {
                for value in [json!(-1.5), json!([[]]), json!("?")] {
                    let draft = json!({ "type": entry["type"], "settings": { key: value } });
                    let set = json!({ "type": "set_component", "component": { "kind": kind, "name": "new" }, "draft": draft });
                    // This makes the whole file invalid, so that nothing is ever saved.
                    let spoiler = json!({ "type": "set_general", "key": "alerts", "value": "nowhere" });
                    let revision = &window.configuration().await["revision"];
                    let request =
                        json!({ "type": "edit_file", "revision": revision, "edits": [set, spoiler] });
                    let error = window.ask(request).await.unwrap_err();
                    assert!(!rust.is_match(&error.message), "{} {key}: {error}", entry["type"]);
                }
            }
        }
    }
}

#[tokio::test]
async fn a_hidden_secret_follows_its_renamed_header() {
    let window = Window::open();
    let save = |url: Value, headers: Value| {
        let draft = json!({ "type": "webhook", "settings": { "url": url, "headers": headers } });
        window.edit(json!({ "type": "set_component", "component": { "kind": "destination", "name": "hook" }, "draft": draft }))
    };
    save(json!("http://127.0.0.1:9"), json!({ "A": "one", "B": "two" })).await.unwrap();
    let hidden = |was: &str| json!({ "hidden": true, "was": [was] });
    save(json!({ "hidden": true }), json!({ "B": hidden("A"), "A": hidden("B") })).await.unwrap();
    assert!(window.file().contains(r#"headers = { A = "two", B = "one" }"#), "{}", window.file());

    let error = save(json!({ "new": "no address" }), json!({})).await.unwrap_err();
    assert_eq!(error.key.as_deref(), Some("url"));
}

#[tokio::test]
async fn a_repeated_field_hides_its_secrets_and_a_long_id_keeps_its_digits() {
    let window = Window::open();
    let save = |name: &str, type_name: &str, settings: Value| {
        let (component, draft) = (
            json!({ "kind": "destination", "name": name }),
            json!({ "type": type_name, "settings": settings }),
        );
        window.edit(json!({ "type": "set_component", "component": component, "draft": draft }))
    };
    let api = |form: Value| json!({ "url": "http://127.0.0.1:9", "form": form });
    let shown = save("api", "http", api(json!({ "token": ["one", "two"] }))).await.unwrap();
    assert_eq!(
        shown["destinations"][4]["settings"]["form"]["token"],
        json!([{ "hidden": true }, { "hidden": true }])
    );
    save("api", "http", api(json!({ "token": { "hidden": true, "was": ["token", "1"] } }))).await.unwrap();
    assert!(window.file().contains(r#"form = { token = "two" }"#), "{}", window.file());

    let chat = json!({ "token": "a-token", "channel": 123_456_789_012_345_678_i64, "api_url": "http://127.0.0.1:9" });
    let mut shown = save("chat", "discord", chat).await.unwrap();
    let (settings, written) = (shown["destinations"][5]["settings"].take(), window.file());
    assert_eq!(settings["channel"], "123456789012345678");
    save("chat", "discord", settings).await.unwrap();
    assert_eq!(window.file(), written);
}

#[tokio::test]
async fn a_renamed_agent_keeps_its_place_and_takes_no_other_name() {
    let window = Window::open();
    let edit = async |edits: Value| {
        let revision = &window.configuration().await["revision"];
        window.ask(json!({ "type": "edit_file", "revision": revision, "edits": edits })).await
    };
    let set = |name: &str| json!({ "type": "set_agent", "name": name, "grant": { "send": "log" } });
    let rename = |old: &str, new: &str| edit(json!([{ "type": "remove_agent", "name": old }, set(new)]));
    edit(json!([set("coder"), set("reader")])).await.unwrap();
    let written = window.file();
    for (old, new) in [("coder", "reader"), ("coder", ""), ("nobody", "new")] {
        rename(old, new).await.unwrap_err();
    }
    rename("coder", "my coder").await.unwrap();
    assert_eq!(window.file(), written.replace("[agents.coder]", "[agents.\"my coder\"]"));
}
