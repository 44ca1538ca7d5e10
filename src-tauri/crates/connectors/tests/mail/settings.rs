//! Building a connector touches no network, so nothing here is contacted.

use serde_json::json;

use crate::servers::changed;
use crate::support::Home;

#[test]
fn a_wrong_setting_is_named() {
    let home = Home::new();
    let imap = json!({ "host": "127.0.0.1", "user": "me", "password": "p" });
    for (changes, key) in [
        (json!({ "host": "imaps://127.0.0.1:993" }), "host"),
        (json!({ "port": 0 }), "port"),
        (json!({ "security": "ssl" }), "security"),
        (json!({ "user": "me\r\nw1 LOGOUT" }), "user"),
        (json!({ "password": null }), "password"),
        (json!({ "oauth": { "provider": "google", "client_id": "app" } }), "oauth"),
        (json!({ "mailbox": "a\r\nb" }), "mailbox"),
        (json!({ "require_auth": true }), "require_auth"),
        (json!({ "require_auth": true, "auth_server": " " }), "auth_server"),
        (json!({ "auth_server": "mx.example.test" }), "auth_server"),
    ] {
        assert_eq!(home.try_source("imap", changed(imap.clone(), changes)).err().unwrap().key, key);
    }
    let smtp =
        |changes| changed(json!({ "host": "127.0.0.1", "from": "a@b.test", "to": "c@d.test" }), changes);
    for (kind, keys, key) in [
        ("smtp", smtp(json!({ "from": "nobody" })), "from"),
        ("smtp", smtp(json!({ "to": [] })), "to"),
        ("smtp", smtp(json!({ "to": "a@b.test\r\nBcc: c@d.test" })), "to"),
        ("smtp", smtp(json!({ "subject": "{{ titel }}" })), "subject"),
        ("smtp", smtp(json!({ "password": "p" })), "user"),
        ("mailbox", json!({}), "move_to"),
        ("mailbox", json!({ "flags": ["two words"] }), "flags"),
    ] {
        assert_eq!(home.try_destination(kind, keys).err().unwrap().key, key);
    }
}
