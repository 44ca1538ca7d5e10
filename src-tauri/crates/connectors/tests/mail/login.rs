use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;
use waybill_engine::{Fault, FaultKind, ItemRef};

use crate::proxy::Proxy;
use crate::servers::{Servers, changed};
use crate::support::{Home, Memory, closed_url};

#[tokio::test]
async fn every_kind_of_security_and_password_logs_in() {
    for dovecot in ["", "auth_mechanisms = login"] {
        let servers = Servers::with(dovecot);
        let port = &servers.addresses["imapPort"];
        for keys in [
            json!({}),
            json!({ "port": port, "security": "starttls" }),
            json!({ "port": port, "security": "none" }),
            json!({ "user": "accents@example.test", "password": "pä\"ß\\wort" }),
        ] {
            let checked = servers.source(keys.clone()).check().await;
            assert!(checked.as_ref().is_ok_and(|it| it.proves.contains("0 mails")), "{keys}: {checked:?}");
        }
    }
}

#[tokio::test]
async fn refusals_are_told_from_passing_trouble() {
    let servers = Servers::start();
    let closed_port = url::Url::parse(&closed_url()).unwrap().port();
    for (keys, kind, words) in [
        (json!({ "password": "wrong" }), FaultKind::Credentials, "AUTHENTICATIONFAILED"),
        (json!({ "user": "locked@example.test" }), FaultKind::Credentials, "CONTACTADMIN"),
        (json!({ "user": "busy@example.test" }), FaultKind::Passing, "127.0.0.1"),
        (json!({ "port": closed_port }), FaultKind::Passing, "No connection to 127.0.0.1"),
        (json!({ "ca_file": null }), FaultKind::Passing, "certificate"),
        (json!({ "ca_file": "missing.pem" }), FaultKind::Setup, "missing.pem"),
        (json!({ "port": servers.addresses["smtpPort"], "security": "none" }), FaultKind::Setup, "IMAP"),
    ] {
        let fault = servers.source(keys).check().await.unwrap_err();
        assert!(fault.kind == kind && fault.to_string().contains(words), "{fault:?}");
    }
}

#[tokio::test]
async fn only_a_fetch_tries_a_rejected_password_again() {
    let servers = Servers::start();
    let proxy = Proxy::before(&servers).await;
    let source = servers.source(changed(proxy.keys(), json!({ "password": "wrong" })));
    assert!(Memory::default().pull(&source).await.is_err());
    assert!(source.presence(&[ItemRef::default()]).await.is_err());
    assert!(source.payload(&ItemRef::default()).await.is_err());
    assert!(source.load(&ItemRef::default()).await.is_err());
    assert_eq!(proxy.count("AUTHENTICATE"), 1);
}

#[tokio::test]
async fn no_password_is_sent_when_starttls_is_missing() {
    let servers = Servers::with("ssl = no");
    let proxy = Proxy::before(&servers).await;
    let source = servers.source(changed(proxy.keys(), json!({ "security": "starttls" })));
    assert!(source.check().await.unwrap_err().cause.contains("STARTTLS"));
    assert_eq!(proxy.count(""), 1);
}

/// Checks a source against a server that says `first`, and then `again` for ever.
async fn against(first: &'static str, again: &'static str, pause: Duration) -> Fault {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let keys: Value =
        json!({ "host": "127.0.0.1", "port": port, "security": "none", "user": "u", "password": "p" });
    tokio::spawn(async move {
        let mut client = listener.accept().await.unwrap().0;
        client.write_all(first.as_bytes()).await.unwrap();
        if !pause.is_zero() {
            tokio::time::pause();
        }
        while client
            .write_all(again.repeat(if pause.is_zero() { 1 << 20 } else { 1 }).as_bytes())
            .await
            .is_ok()
        {
            tokio::time::sleep(pause).await;
        }
    });
    Home::new().source("imap", keys).check().await.unwrap_err()
}

#[tokio::test]
async fn an_endless_reply_is_refused() {
    for (first, again) in
        [("* OK", "x"), ("* OK\r\n* 1 FETCH (BODY[] {999999999}\r\n", "x"), ("* OK\r\n", "* x\r\n")]
    {
        let fault = against(first, again, Duration::ZERO).await;
        assert!(fault.cause.contains("too long"), "{fault}");
    }
}

#[tokio::test]
async fn a_trickling_server_meets_a_deadline() {
    let fault = against("* OK\r\n", "* OK Still here\r\n", Duration::from_secs(1)).await;
    assert!(fault.cause.contains("in time"), "{fault}");
}
