use std::time::Duration;

use serde_json::json;
use waybill_engine::{Outcome, Standing};

use crate::servers::{Servers, assert_outcome};
use crate::support::delivery;

fn answer(servers: &Servers, to: &str, reply: &str) {
    servers.call("smtp.answer", json!({ "to": to, "reply": reply }));
}

#[tokio::test]
async fn every_kind_of_security_delivers_with_the_servers_receipt() {
    let servers = Servers::start();
    let ports = &servers.addresses;
    let kinds = [
        json!({}),
        json!({ "port": ports["smtpTlsPort"], "security": "tls" }),
        json!({ "port": ports["smtpPort"], "security": "none", "user": null, "password": null }),
    ];
    for (keys, n) in kinds.into_iter().zip(0..) {
        let smtp = servers.smtp(keys);
        smtp.check().await.unwrap();
        assert_eq!(servers.received().len(), n);
        assert_outcome(&smtp.send(&delivery("Hello")).await, "delivered", &format!("Queued as {}", n + 1));
    }
    let mails = servers.received();
    assert!(mails.iter().all(|mail| mail["headers"]["message-id"] == mails[0]["headers"]["message-id"]));
    assert_eq!(mails[0]["headers"]["auto-submitted"], "auto-generated");
}

#[tokio::test]
async fn text_stays_text() {
    let servers = Servers::start();
    let smtp = servers.smtp(json!({ "subject": "New: {{ title }}" }));
    let long = "Grüße 😀 ".repeat(500);
    for text in ["one\n.\nRSET\n..two", "a\r.\rb", &long, &"x".repeat(3000), ""] {
        let mut job = delivery(text);
        job.item.content.title = Some("Zü\r\nBcc: other@example.test\r\n\r\nBody".to_owned());
        assert_outcome(&smtp.send(&job).await, "delivered", "250");
        let mail = servers.received().pop().unwrap();
        assert_eq!(mail["text"].as_str().unwrap().trim_end(), text.replace('\r', "\n").trim_end());
        assert_eq!(mail["subject"], "New: Zü Bcc: other@example.test Body");
        assert!(mail["to"] == json!(["you@example.test"]) && mail["headers"]["bcc"].is_null());
    }
}

#[tokio::test]
async fn each_reply_at_each_step_has_its_outcome() {
    let servers = Servers::start();
    let smtp = servers.smtp(json!({}));
    for (step, reply, outcome) in [
        ("me@example.test", "451 4.3.0 Try again", "later"),
        ("me@example.test", "553 5.7.1 Not your address", "destination refused"),
        ("you@example.test", "450 4.2.0 Greylisted", "later"),
        ("you@example.test", "452 4.5.3 Too many recipients", "later"),
        ("you@example.test", "552 Too many recipients", "later"),
        ("you@example.test", "550 5.1.1 No such user", "destination refused"),
        ("DATA", "421 4.7.0 Closing", "later"),
        ("DATA", "552 5.3.4 Too big", "message refused"),
        ("DATA", "554 5.7.1 Spam", "message refused"),
    ] {
        answer(&servers, step, reply);
        assert_outcome(&smtp.send(&delivery("Hello")).await, outcome, reply);
        answer(&servers, step, "");
    }
    for (keys, outcome, words) in [
        (json!({ "password": "wrong" }), "destination refused", "535"),
        (json!({ "user": null, "password": null }), "destination refused", "530"),
        (json!({ "port": servers.addresses["smtpPort"] }), "destination refused", "STARTTLS"),
        (json!({ "ca_file": null }), "later", "certificate"),
    ] {
        assert_outcome(&servers.smtp(keys).send(&delivery("Hello")).await, outcome, words);
    }
    assert!(servers.received().is_empty());
}

#[tokio::test]
async fn the_final_dot_divides_later_from_in_doubt() {
    let mut servers = Servers::start();
    servers.home.timeout = Some(Duration::from_secs(5));
    let smtp = servers.smtp(json!({}));
    for (step, trouble, outcome, stored) in [
        ("you@example.test", "cut", "later", 0),
        ("DATA", "cut", "in doubt", 1),
        ("DATA", "silence", "in doubt", 2),
    ] {
        answer(&servers, step, trouble);
        assert_outcome(&smtp.send(&delivery("Hello")).await, outcome, "");
        assert_eq!(servers.received().len(), stored);
        answer(&servers, step, "");
    }
}

#[tokio::test]
async fn each_refused_recipient_is_named_and_a_retry_mails_only_those_left() {
    let servers = Servers::start();
    let smtp = servers.smtp(json!({ "to": ["a@example.test", "b@example.test, C <c@example.test>"] }));
    let mut job = delivery("Hello");
    answer(&servers, "b@example.test", "550 5.1.1 Unknown");
    answer(&servers, "c@example.test", "450 4.2.0 Greylisted");
    for (outcome, fixed) in [("later", "c@example.test"), ("message refused", "b@example.test")] {
        let got = smtp.send(&job).await;
        assert_outcome(&got, outcome, "b@example.test: 550 5.1.1 Unknown");
        let (Outcome::Later(fault) | Outcome::Refused(_, fault)) = got else { unreachable!() };
        job.progress = fault.progress;
        answer(&servers, fixed, "");
    }
    assert_outcome(&smtp.send(&job).await, "delivered", "250");
    let recipients: Vec<_> = servers.received().iter().map(|mail| mail["to"].clone()).collect();
    assert_eq!(json!(recipients), json!([["a@example.test"], ["c@example.test"], ["b@example.test"]]));
}

#[tokio::test]
async fn a_mail_that_comes_back_to_its_source_is_quiet() {
    let servers = Servers::start();
    let mut reader = servers.reader(json!({})).await;
    assert_outcome(&servers.smtp(json!({})).send(&delivery("Echo")).await, "delivered", "250");
    servers.call("imap.deliver", json!({ "raw": servers.received()[0]["raw"] }));
    assert!(matches!(reader.sync().await.offers[0].standing, Standing::Quiet(_)));
}
