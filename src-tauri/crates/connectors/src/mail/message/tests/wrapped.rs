//! Files inside attached mail, signed data and winmail.dat.

use fastrand::Rng;

use super::files::{PDF, encoded, files, mixed, names};
use super::*;

const SIGNED: &str = "Content-Type: application/pkcs7-mime; smime-type=signed-data; name=smime.p7m";
const WINMAIL: &str = "Content-Type: application/ms-tnef; name=winmail.dat";

fn bill() -> String {
    let file = encoded("Content-Type: application/pdf; name=bill.pdf", PDF);
    format!("Subject: Bill\r\n{}", mixed("inner", &["\r\nPlease pay", &file]))
}

fn beside_text(part: &str) -> String {
    mixed("outer", &["\r\nSee below", part])
}

fn signed(content: &[u8], is_streamed: bool) -> Vec<u8> {
    let sized =
        |tag: u8, value: &[u8]| [&[tag, 0x84][..], &(value.len() as u32).to_be_bytes(), value].concat();
    let nest = |tag: u8, parts: &[&[u8]]| match is_streamed {
        true => [&[tag, 0x80][..], &parts.concat(), &[0, 0]].concat(),
        false => sized(tag, &parts.concat()),
    };
    let pieces: Vec<u8> = content.chunks(7).flat_map(|piece| sized(4, piece)).collect();
    let octets = if is_streamed { nest(0x24, &[&pieces]) } else { sized(4, content) };
    let kind = |last: u8| [&b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07"[..], &[last]].concat();
    let enclosed = nest(0x30, &[&kind(1), &nest(0xa0, &[&octets])]);
    let data = nest(0x30, &[b"\x02\x01\x01", &nest(0x31, &[]), &enclosed, &nest(0x31, &[])]);
    nest(0x30, &[&kind(2), &nest(0xa0, &[&data])])
}

fn winmail(records: &[(u32, &[u8])]) -> Vec<u8> {
    let record = |(kind, data): &(u32, &[u8])| {
        [&[2][..], &kind.to_le_bytes(), &(data.len() as u32).to_le_bytes(), data, &[0, 0]].concat()
    };
    [&tnef::SIGNATURE[..], &[1, 0], &records.iter().flat_map(record).collect::<Vec<_>>()].concat()
}

/// A named property of fixed width, which must be skipped, and then one with this tag.
fn properties(tag: u32, value: &[u8]) -> Vec<u8> {
    let numbers = [2, 0x8001_0040, 0, 0, 0, 0, 1, 2, 0x41, 7, 7, tag, 1, value.len() as u32];
    let mut bytes = [&numbers.map(u32::to_le_bytes).concat(), value].concat();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}

fn winmail_with_bill() -> Vec<u8> {
    let name: Vec<u8> = "Счёт März.pdf\0".encode_utf16().flat_map(u16::to_le_bytes).collect();
    winmail(&[
        (0x69007, &1251_u32.to_le_bytes()),
        (0x69003, &properties(0x1013_0102, b"<p>\xc4\xe0</p>")),
        (0x69002, &[0; 14]),
        (0x18010, b"SCHET~1.PDF\0"),
        (0x6800f, PDF),
        (0x69005, &properties(0x3707_001f, &name)),
        (0x69002, &[0; 14]),
        (0x18010, b"\xc4.txt\0"),
        (0x6800f, b"text"),
    ])
}

#[test]
fn the_files_of_an_attached_mail_follow_it() {
    let plain = |kind: &str, mail: &str| format!("Content-Type: {kind}\r\n\r\n{mail}");
    let base64 = |kind: &str| encoded(&format!("Content-Type: {kind}"), bill().as_bytes());
    for (part, expected) in [
        (plain("message/rfc822; name=a.eml", &bill()), &["a.eml", "bill.pdf"][..]),
        (plain("message/rfc822", &bill()), &["bill.pdf"]),
        (
            plain("message/global\r\nContent-Disposition: attachment", &bill()),
            &["attachment.eml", "bill.pdf"],
        ),
        (base64("message/rfc822; name=a.eml"), &["a.eml", "bill.pdf"]),
        (base64("application/octet-stream; name=a.EML"), &["a.EML", "bill.pdf"]),
        (plain("message/rfc822", &mixed("middle", &[&base64("message/rfc822")])), &["bill.pdf"]),
        (mixed("d", &[&format!("\r\n{}", bill())]).replacen("mixed", "digest", 1), &["bill.pdf"]),
        (plain("message/rfc822", &encoded(SIGNED, &signed(bill().as_bytes(), true))), &["bill.pdf"]),
    ] {
        let raw = beside_text(&part);
        assert_eq!(names(&raw), expected, "{part}");
        assert_eq!(files(&raw).pop().unwrap().bytes, PDF);
        assert_eq!(mail(&raw).content.text.unwrap(), "See below");
    }
    assert_eq!(files(beside_text(&base64("message/rfc822; name=a.eml")))[0].bytes, bill().as_bytes());
}

#[test]
fn an_attached_mail_without_a_body_does_not_swallow_what_follows() {
    let head = "Content-Type: message/rfc822; name=a.eml\r\n\r\nContent-Type: multipart/mixed; boundary=x";
    assert_eq!(
        names(mixed("b", &[head, &encoded("Content-Type: application/pdf", PDF)])),
        ["a.eml", "attachment.pdf"]
    );
}

#[test]
fn signed_mail_gives_its_text_and_files() {
    for (headers, is_streamed) in [(SIGNED, false), ("Content-Type: application/x-pkcs7-mime", true)] {
        let raw = encoded(headers, &signed(bill().as_bytes(), is_streamed));
        assert_eq!(names(&raw), ["bill.pdf"]);
        assert_eq!(files(&raw)[0].bytes, PDF);
        assert_eq!(mail(&raw).content.text.unwrap(), "Please pay");
        assert_eq!(mail(&beside_text(&raw)).content.text.unwrap(), "Please pay\nSee below");
    }
    let document = encoded("Content-Type: application/octet-stream; name=bill.pdf.p7m", &signed(PDF, false));
    assert_eq!(names(document), ["bill.pdf.p7m", "bill.pdf"]);
}

#[test]
fn winmail_gives_its_files_and_a_text_where_the_mail_has_none() {
    let raw = encoded(WINMAIL, &winmail_with_bill());
    assert_eq!(names(&raw), ["Счёт März.pdf", "Д.txt"]);
    assert_eq!(files(&raw)[0].bytes, PDF);
    assert_eq!(mail(&raw).content.text.unwrap(), "Да");
    assert_eq!(mail(&beside_text(&raw)).content.text.unwrap(), "See below");

    let attached_mail = properties(0x3701_000d, &[&[0; 16][..], &winmail_with_bill()].concat());
    let outer = winmail(&[(0x69002, &[0; 14]), (0x69005, &attached_mail)]);
    assert_eq!(names(encoded("Content-Type: application/octet-stream", &outer)), ["Счёт März.pdf", "Д.txt"]);
}

#[test]
fn what_cannot_be_opened_stays_listed() {
    let whole = signed(bill().as_bytes(), false);
    let mut encrypted = whole.clone();
    encrypted[16] = 3;
    for bytes in [&encrypted[..], &whole[..100], &b"\x30\x80".repeat(50_000)] {
        let files = files(encoded(SIGNED, bytes));
        assert_eq!((files.len(), files[0].name.as_str(), &files[0].bytes[..]), (1, "smime.p7m", bytes));
    }
    let whole = winmail_with_bill();
    assert_eq!(names(encoded(WINMAIL, &whole[..whole.len() - 3])), ["winmail.dat", "Счёт März.pdf"]);
}

#[test]
fn depth_and_count_are_bounded() {
    let nested = |depth| format!("{}{}", "Content-Type: message/rfc822\r\n\r\n".repeat(depth), bill());
    assert_eq!(names(nested(10)), ["bill.pdf"]);
    assert_eq!(names(nested(11)), ["attachment.eml"]);
    let many = mixed("i", &["Content-Type: image/png\r\n\r\nx"; 1001]);
    for inner in [nested(20_000), many] {
        assert_eq!(names(encoded("Content-Type: message/rfc822; name=a.eml", inner.as_bytes())), ["a.eml"]);
    }
}

fn damaged(rng: &mut Rng, sample: &[u8]) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let end = bytes.len().min(start + rng.usize(..8));
        let with = match rng.u8(..4) {
            0 => Vec::new(),
            1 => bytes[start..end].repeat(3),
            2 => vec![rng.choice([0, 0x80, 0xff]).unwrap(); end - start],
            _ => (start..end).map(|_| rng.u8(..)).collect(),
        };
        bytes.splice(start..end, with);
    }
    bytes
}

#[test]
fn a_damaged_wrapper_never_vanishes_without_giving_something() {
    let inner = bill();
    let samples = [
        (SIGNED, signed(inner.as_bytes(), true)),
        (SIGNED, signed(PDF, false)),
        (WINMAIL, winmail_with_bill()),
    ];
    for seed in 0..900 {
        let (headers, sample) = &samples[seed % samples.len()];
        let bytes = damaged(&mut Rng::with_seed(seed as u64), sample);
        let raw = encoded(headers, &bytes);
        let files = files(&raw);
        assert!(files.iter().all(|file| file.bytes.len() <= bytes.len()), "seed {seed}");
        assert!(!files.is_empty() || mail(&raw).content.text.is_some(), "seed {seed}");
    }
}

#[test]
fn damaged_headers_and_texts_list_what_they_give() {
    let sample = beside_text(&format!(
        "Content-Type: message/rfc822; name*0*=utf-8''%C3; name*1*=%A4.eml\r\n\r\n{}",
        mixed(
            "i",
            &[
                "Content-Type: text/plain; format=flowed; delsp=yes\r\n\r\n>> ä \r\n>>  b \r\n-- ",
                "Content-Type: text/html\r\n\r\n<base href=http://a.test><a href=ä><img alt=ö><pre>a\nb<style>x</style>",
                "Content-Type: image/png; name=\"=?utf-8?b?TcM=?= =?utf-8?b?pA==?=\"\r\n\r\nx",
            ]
        )
    ));
    assert_eq!(names(&sample), ["ä.eml", "Mä.png"]);
    for seed in 0..600 {
        let names = names(damaged(&mut Rng::with_seed(seed), sample.as_bytes()));
        assert!(names.iter().all(|name| !name.is_empty()), "seed {seed}");
    }
}
