mod files;
mod large;
mod spelling;
mod text;
mod wrapped;

use super::*;

fn read(raw: &[u8], verifier: Option<&Verifier>) -> Result<Mail, String> {
    super::read(raw.to_vec(), verifier)
}

fn attachments(raw: &[u8]) -> Result<Vec<Attached>, String> {
    super::attachments(raw.to_vec())
}

fn mail(raw: &str) -> Mail {
    read(raw.as_bytes(), None).unwrap()
}

fn html(body: &str) -> String {
    mail(&format!("Content-Type: text/html\n\n{body}")).content.text.unwrap()
}

#[test]
fn html_keeps_words_apart_and_drops_what_is_not_shown() {
    let page = "<html><head><title>T</title></head><body><style type=\"text/css\">p { x: y }</style>\
        <div>One<div>two &amp; <b>th</b>ree</div></div><table><tr><td>Total</td><td>9&euro;</td></tr></table>\
        <script type=\"a\">hidden()</script><p class=\"a\">four<br class=\"x\">five<br/>six</p></body></html>";
    assert_eq!(html(page), "One\ntwo & three\nTotal 9€\nfour\nfive\nsix");
    assert_eq!(html(&format!("{}deep", "<div>".repeat(20_000))), "deep");
}

#[test]
fn an_empty_plain_part_gives_way_to_the_html() {
    let raw = "Content-Type: multipart/alternative; boundary=b\n\n--b\nContent-Type: text/plain\n\n \n\
               --b\nContent-Type: text/html\n\n<p>Shown</p>\n--b--\n";
    assert_eq!(mail(raw).content.text.as_deref(), Some("Shown"));
}

#[test]
fn headers_are_decoded_into_fields() {
    let content = mail(
        "From: =?utf-8?q?Z=C3=BC?= <a@example.org>\nTo: b@example.org, C <c@example.org>\n\
         List-Id: News <news.example.org>\nX-Tag: =?utf-8?q?=C3=A4?=\n b\nX-Tag: lower\nDate: soon\n\nText",
    )
    .content;
    assert_eq!(content.fields["from_name"], "Zü");
    assert_eq!(content.fields["to"], json!(["b@example.org", "c@example.org"]));
    assert_eq!(content.fields["list_id"], "news.example.org");
    assert_eq!(content.fields["headers"]["x-tag"], "ä b");
    assert_eq!(content.time, None);
    assert!(content.fields.keys().all(|name| FIELDS.contains(&name.as_str())));
}

#[test]
fn attached_text_keeps_its_bytes() {
    let part = |encoding, body| {
        format!(
            "--b\r\nContent-Type: text/csv; charset=iso-8859-1; name=a.csv\r\n\
             Content-Transfer-Encoding: {encoding}\r\n\r\n{body}\r\n"
        )
    };
    let parts =
        [part("base64", "5DsxDQoy"), part("quoted-printable", "=E4;1\r\n=\r\n2"), part("7bit", "a;1")];
    let raw = format!("Content-Type: multipart/mixed; boundary=b\r\n\r\n{}--b--\r\n", parts.concat());
    let files: Vec<_> = attachments(raw.as_bytes()).unwrap().into_iter().map(|file| file.bytes).collect();
    assert_eq!(files, [&b"\xe4;1\r\n2"[..], b"\xe4;1\r\n2", b"a;1"]);
}

#[test]
fn nesting_and_text_are_bounded() {
    let nested =
        |header: &str, depth| read(format!("{}Subject: x\n\nx", header.repeat(depth)).as_bytes(), None);
    assert!(nested("Content-Type: message/rfc822\n\n", 1000).is_ok());
    for header in ["Content-Type: message/rfc822\n\n", "content- type :\n Message/RFC822\n\n"] {
        assert!(nested(header, 50_000).is_err_and(|cause| cause.contains("nested")));
    }
    let text = mail(&format!("Subject: x\n\n{}", "€".repeat(400_000))).content.text.unwrap();
    assert!(text.len() < 1_100_000 && text.ends_with("€\n[Shortened at 1 MB]"));
}

#[test]
fn a_fingerprint_ignores_folding_and_tells_mails_with_one_id_apart() {
    let print = |head: &str| fingerprint(head.as_bytes());
    assert_eq!(
        print("Message-ID: <1@a>\nSubject: a b\n\n"),
        print("subject: a\r\n b\r\nMessage-Id: <1@a>\r\n\r\n")
    );
    assert_ne!(print("Message-ID: <1@a>\nSubject: a\n\n"), print("Message-ID: <1@a>\nSubject: b\n\n"));
}

#[test]
fn own_mail_and_machines_answers_to_it_are_quiet_but_a_persons_reply_is_not() {
    let id = own::message_id("job", "example.org");
    for (headers, quiet) in [
        ("X-Waybill-Job: job".to_owned(), true),
        (format!("Message-ID: {id}"), true),
        (format!("Auto-Submitted: auto-replied\nIn-Reply-To: {id}"), true),
        (format!("Return-Path: <>\n\nUndeliverable:\nMessage-ID: {id}"), true),
        (format!("In-Reply-To: {id}"), false),
        ("Auto-Submitted: auto-generated".to_owned(), false),
    ] {
        assert_eq!(mail(&format!("{headers}\n\nText")).quiet.is_some(), quiet, "{headers}");
    }
}

fn vouched(host: &str, results: &[&str], from: &str) -> bool {
    let verifier = Verifier::of_account(host, "me@example.test").unwrap();
    let headers: String =
        results.iter().map(|result| format!("Authentication-Results: {result}\n")).collect();
    let content = read(format!("{headers}From: {from}\n\nText").as_bytes(), Some(&verifier)).unwrap().content;
    assert_eq!(content.fields["authenticated"], content.sender.is_some());
    content.sender.is_some()
}

#[test]
fn each_providers_pass_counts() {
    for (host, results) in [
        (
            "imap.gmail.com",
            &["mx.google.com;\n spf=pass;\n dmarc=pass (p=NONE) header.from=bank.example"][..],
        ),
        (
            "outlook.office365.com",
            &["spf=pass (sender IP is 192.0.2.1); dmarc=pass action=none header.from=bank.example;"],
        ),
        (
            "imap.mail.me.com",
            &["bimi.icloud.com; bimi=none", "dmarc.icloud.com; dmarc=pass header.from=bank.example"],
        ),
        ("imap.host.example", &["MX1.host.example 1; DMARC = pass header.from=\"Bank.example\""]),
        ("127.0.0.1", &["mx.example.test; dmarc=pass header.from=bank.example"]),
    ] {
        assert!(vouched(host, results, "Bank <a@Bank.example>"), "{host}");
    }
}

#[test]
fn a_forged_pass_does_not_count() {
    const PASS: &str = "mx.google.com; dmarc=pass header.from=bank.example";
    for results in [
        &[][..],
        &["mx.google.com; dmarc=fail header.from=bank.example", PASS],
        &["mx.google.com; spf=none", PASS],
        &["other.example; spf=none", PASS],
        &["notmx.google.com; dmarc=pass header.from=bank.example"],
        &["dmarc=pass header.from=bank.example"],
        &["mx.google.com; dmarc=pass header.from=other.example"],
        &["mx.google.com; dmarc=bestguesspass header.from=bank.example"],
        &["mx.google.com; spf=fail (a (b); dmarc=pass header.from=bank.example )"],
        &[
            "mx.google.com; spf=fail smtp.mailfrom=\"a\\\"; dmarc=pass header.from=bank.example \"@other.example",
        ],
        &["mx.google.com; dmarc=pass header.from=bank.example; dmarc=fail header.from=bank.example"],
    ] {
        assert!(!vouched("imap.gmail.com", results, "a@bank.example"), "{results:?}");
    }
    for from in ["a@bank.example, b@other.example", "a@bank.example\nFrom: b@other.example"] {
        assert!(!vouched("imap.gmail.com", &[PASS], from), "{from}");
    }
    let icloud = ["dmarc.icloud.com; dmarc=none", "dmarc.icloud.com; dmarc=pass header.from=bank.example"];
    assert!(!vouched("imap.mail.me.com", &icloud, "a@bank.example"));
}
