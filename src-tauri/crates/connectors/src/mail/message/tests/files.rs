//! Files that are known only by their type, their name or their first bytes.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

pub const PDF: &[u8] = b"%PDF-1.7\r\n\xff\x00 a bill\n";

pub fn encoded(headers: &str, bytes: &[u8]) -> String {
    format!("{headers}\r\nContent-Transfer-Encoding: base64\r\n\r\n{}\r\n", BASE64_STANDARD.encode(bytes))
}

pub fn mixed(boundary: &str, parts: &[&str]) -> String {
    let parts: String = parts.iter().map(|part| format!("--{boundary}\r\n{part}\r\n")).collect();
    format!("Content-Type: multipart/mixed; boundary={boundary}\r\n\r\n{parts}--{boundary}--\r\n")
}

/// The mail's files, once it is sure that what is listed is what is given.
pub fn files(raw: impl AsRef<[u8]>) -> Vec<Attached> {
    let (listed, given) =
        (read(raw.as_ref(), None).unwrap().content.attachments, attachments(raw.as_ref()).unwrap());
    let sizes = given.iter().map(|file| (&file.name, Some(file.bytes.len() as u64)));
    assert!(sizes.eq(listed.iter().map(|file| (&file.name, file.size))));
    given
}

pub fn names(raw: impl AsRef<[u8]>) -> Vec<String> {
    files(raw).into_iter().map(|file| file.name).collect()
}

#[test]
fn a_pdf_gets_its_name_and_its_type_from_whichever_is_known() {
    for (kind, name) in [
        ("application/pdf; name=bill.pdf", "bill.pdf"),
        ("application/pdf\r\nContent-Disposition: attachment", "attachment.pdf"),
        ("application/pdf\r\nContent-Disposition: inline; filename=\" \"", "attachment.pdf"),
        ("application/pdf; name=\"Invoice 12\"", "Invoice 12.pdf"),
        ("application/x-pdf; name=\"Bill 1.2.2026\"", "Bill 1.2.2026.pdf"),
        ("application/pdf; name=\"Bill from Shop.com\"", "Bill from Shop.com.pdf"),
        ("application/octet-stream; name=bill.PDF", "bill.PDF"),
        ("application/force-download; name=bill", "bill.pdf"),
        ("application/octet-stream", "attachment.pdf"),
        ("text/plain; name=bill.pdf", "bill.pdf"),
    ] {
        let raw = mixed("b", &["\r\nText", &encoded(&format!("Content-Type: {kind}"), PDF)]);
        let files = files(&raw);
        assert_eq!((files.len(), files[0].name.as_str(), &files[0].bytes[..]), (1, name, PDF));
        assert_eq!(
            mail(&raw).content.attachments[0].media_type.as_deref(),
            Some("application/pdf"),
            "{kind}"
        );
    }
}

#[test]
fn other_files_are_named_without_spoiling_a_name_that_is_whole() {
    for (kind, expected) in [
        ("image/jpeg\r\nContent-ID: <1>", &["attachment.jpg"][..]),
        ("image/png; name=logo", &["logo.png"]),
        ("text/calendar; method=REQUEST", &["attachment.ics"]),
        ("text/plain\r\nContent-Disposition: attachment", &["attachment.txt"]),
        ("text/plain; name=Makefile", &["Makefile"]),
        ("application/zip; name=essay.pages", &["essay.pages"]),
        ("application/pdf; name=sums.xlsx", &["sums.xlsx"]),
        ("application/octet-stream; name=core", &["core"]),
        ("application/pgp-signature", &[]),
        ("message/delivery-status", &[]),
        ("text/html", &[]),
    ] {
        assert_eq!(names(mixed("b", &[&encoded(&format!("Content-Type: {kind}"), b"some bytes")])), expected);
    }
}

#[test]
fn a_missing_last_boundary_costs_neither_file_nor_text() {
    let unclosed = |part: &str| mixed("b", &[part]).replace("--b--\r\n", "");
    assert_eq!(files(unclosed(&encoded("Content-Type: application/pdf", PDF)))[0].bytes, PDF);
    assert_eq!(mail(&unclosed("Content-Type: text/html\r\n\r\n<p>Last</p>")).content.text.unwrap(), "Last");
}

#[test]
fn a_name_that_a_program_needs_is_kept() {
    for (kind, bytes, name) in [
        ("application/pdf; name=logo.ai", PDF, "logo.ai"),
        ("application/x-7z-compressed; name=backup.7z.001", b"7z\xbc\xaf\x27\x1c", "backup.7z.001"),
        ("application/octet-stream; name=bill.pdf.", PDF, "bill.pdf"),
    ] {
        assert_eq!(names(encoded(&format!("Content-Type: {kind}"), bytes)), [name]);
    }
}

#[test]
fn a_nameless_picture_that_the_html_shows_is_no_attachment() {
    let page = "Content-Type: text/html\r\n\r\n<img src='cid:logo@a.test'>Hello";
    let picture =
        |id: &str| encoded(&format!("Content-Type: image/png\r\nContent-ID: <{id}@a.test>"), id.as_bytes());
    let files = files(mixed("b", &[page, &picture("logo"), &picture("photo")]));
    assert_eq!(Vec::from_iter(files.iter().map(|file| &file.bytes[..])), [b"photo"]);
}

#[test]
fn a_file_that_speaks_of_attached_mail_keeps_its_bytes() {
    for words in
        ["message/rfc822 eml\r\n\r\nAnn\r\n-- \r\nx", "Content-Type: message/rfc822\r\n\r\nTo: a\r\n--other"]
    {
        let raw = mixed("b", &[&format!("Content-Type: text/plain; name=notes.txt\r\n\r\n{words}")]);
        assert_eq!(files(raw)[0].bytes, words.as_bytes());
    }
}
