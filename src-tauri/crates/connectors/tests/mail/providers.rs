//! What particular providers do, as Dovecot and a proxy imitate it.

use std::process::Command;

use serde_json::json;
use waybill_engine::{Delivery, FaultKind, Origin, Outcome, Presence};

use crate::proxy::{Proxy, Trouble};
use crate::servers::{Servers, assert_outcome, fired, item};
use crate::support::{Home, delivery};

#[tokio::test]
async fn gmails_and_outlooks_passing_refusals_do_not_blame_the_password() {
    let servers = Servers::start();
    let proxy = Proxy::before(&servers).await;
    for (command, answer, kind, advice) in [
        (
            "AUTHENTICATE",
            "NO [ALERT] Account exceeded command or bandwidth limits.",
            FaultKind::Busy,
            "keeps",
        ),
        ("AUTHENTICATE", "NO User is authenticated but not connected.", FaultKind::Passing, "turn on IMAP"),
        ("EXAMINE", "BAD User is authenticated but not connected.", FaultKind::Passing, "turn on IMAP"),
        ("AUTHENTICATE", "NO Basic authentication is disabled.", FaultKind::Credentials, "Set oauth"),
    ] {
        proxy.plan(command, Trouble::Answer(answer));
        let fault = servers.source(proxy.keys()).check().await.unwrap_err();
        assert!(fault.kind == kind && fault.remedy.contains(advice), "{fault:?}");
    }
}

#[tokio::test]
async fn smtp_sign_in_that_is_switched_off_is_not_fixed_by_signing_in() {
    let servers = Servers::start();
    let reply =
        "535 5.7.139 Authentication unsuccessful, SmtpClientAuthentication is disabled for the Tenant.";
    servers.call("smtp.answer", json!({ "to": "AUTH", "reply": reply }));
    let outcome = servers.smtp(json!({})).send(&delivery("Hello")).await;
    assert_outcome(&outcome, "destination refused", "switched off");
    assert!(matches!(outcome, Outcome::Refused(_, fault) if fault.remedy.contains("Authenticated SMTP")));
}

/// Handles 40 mails a command, the newest first (RFC 9738).
fn with_message_limit(reply: String) -> String {
    const LIMIT: usize = 40;
    let (data, last) = reply.trim_end().rsplit_once("\r\n").unwrap_or(("", &reply));
    let tag = last.split(' ').next().unwrap();
    let uids: Vec<_> = data.strip_prefix("* SEARCH ").unwrap_or_default().split(' ').collect();
    if uids.len() > LIMIT {
        let kept = &uids[uids.len() - LIMIT..];
        format!("* SEARCH {}\r\n{tag} OK [MESSAGELIMIT {LIMIT} {}] Done\r\n", kept.join(" "), kept[0])
    } else if let Some((start, _)) = data.rmatch_indices("\r\n* ").nth(LIMIT - 1) {
        format!(
            "{}\r\n* NO [MESSAGELIMIT {LIMIT}] Part\r\n{tag} OK [EXPUNGEISSUED] Done\r\n",
            &data[start + 2..]
        )
    } else {
        reply
    }
}

#[tokio::test]
async fn a_server_that_answers_in_part_hides_no_mail() {
    let servers = Servers::start();
    let proxy = Proxy::before(&servers).await;
    proxy.rewrite(with_message_limit);
    let mut reader = servers.reader(proxy.keys()).await;
    servers.call("imap.fill", json!({ "count": 90, "size": 64 }));
    let batch = reader.sync().await;
    assert_eq!(fired(&batch), (0..90).map(|n| format!("Old {n}")).collect::<Vec<_>>());

    let items: Vec<_> = batch.offers.iter().map(item).collect();
    assert_eq!(reader.source.presence(&items).await.unwrap(), [Presence::Present; 90]);
    servers.ask("imap.renumber");
    assert_eq!(reader.source.presence(&items).await.unwrap(), [Presence::Present; 90]);
}

#[tokio::test]
async fn netease_is_told_who_asks_and_its_missing_uidnext_is_no_reset() {
    let servers = Servers::start();
    let proxy = Proxy::before(&servers).await;
    proxy.rewrite(|reply| reply.split_inclusive('\n').filter(|line| !line.contains("[UIDNEXT")).collect());
    let mut reader = servers.reader(proxy.keys()).await;
    assert_eq!(proxy.count(r#" ID ("name" "Waybill""#), 1);
    let uid = servers.deliver("Newest");
    assert_eq!(reader.fired().await, ["Newest"]);

    let cursor = reader.memory.cursor();
    servers.call("imap.remove", json!({ "uid": uid }));
    assert!(reader.sync().await.remarks.is_empty());
    assert_eq!(reader.memory.cursor(), cursor);
    servers.deliver("Next");
    assert_eq!(reader.fired().await, ["Next"]);
}

#[tokio::test]
async fn proton_bridges_certificate_is_accepted_only_if_it_is_the_one_in_ca_file() {
    let home = Home::new();
    for name in ["bridge", "other"] {
        let arguments = format!(
            "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=127.0.0.1 \
             -addext basicConstraints=critical,CA:TRUE -addext subjectAltName=IP:127.0.0.1 \
             -keyout {name}.key -out {name}.pem"
        );
        let made = Command::new("openssl").args(arguments.split(' ')).current_dir(home.path("")).output();
        assert!(made.unwrap().status.success());
    }
    let (certificate, key) = (home.path("bridge.pem"), home.path("bridge.key"));
    let servers =
        Servers::with(&format!("ssl_cert = <{}\nssl_key = <{}", certificate.display(), key.display()));
    servers.source(json!({ "ca_file": certificate })).check().await.unwrap();
    let fault = servers.source(json!({ "ca_file": home.path("other.pem") })).check().await.unwrap_err();
    assert!(fault.cause.contains("No secure connection"), "{fault}");
}

#[tokio::test]
async fn gmail_archives_into_the_folder_of_all_mail() {
    let servers = Servers::with(
        "namespace inbox {\n mailbox Archive {\n special_use =\n }\n \
         mailbox Everything {\n auto = create\n special_use = \\All\n }\n}",
    );
    let mut reader = servers.reader(json!({})).await;
    servers.deliver("Bill");
    let origin = Origin { item: item(&reader.sync().await.offers[0]), source: reader.source };
    let job = Delivery { origin: Some(origin), ..delivery("") };
    let outcome = servers.home.destination("mailbox", json!({ "move_to": r"\Archive" })).send(&job).await;
    assert_outcome(&outcome, "delivered", "moved to Everything");
    assert_eq!(servers.listing("Everything"), ["Bill"]);
}
