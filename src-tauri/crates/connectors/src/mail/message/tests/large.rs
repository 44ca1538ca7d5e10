use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::mail::message::large_file::SMALLEST;

fn mail_with(head: &str, encoded: &str) -> Vec<u8> {
    let lines: Vec<_> = encoded.as_bytes().chunks(76).map(String::from_utf8_lossy).collect();
    let mail = format!(
        "Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nHello\r\n\
         --b\r\n{head}\r\nContent-Transfer-Encoding: base64\r\n\r\n{}\r\n\
         --b\r\nContent-Type: image/png; name=last.png\r\n\r\nlast\r\n--b--\r\n",
        lines.join("\r\n")
    );
    mail.into()
}

#[test]
fn a_large_file_reads_as_it_would_if_it_were_copied() {
    let mut random = fastrand::Rng::with_seed(1);
    let content: Vec<u8> = (0..SMALLEST * 3 / 4 + 2).map(|_| random.u8(..)).collect();
    let encoded = |cut: usize| BASE64_STANDARD.encode(&content[cut..]);
    for (head, encoded, is_taken) in [
        ("Content-Type: application/pdf; name=a.pdf", encoded(0), true),
        ("Content-Type: text/csv\r\nContent-Disposition: attachment", encoded(1), true),
        ("Content-Type: application/octet-stream", encoded(2), true),
        ("Content-Type: text/plain", encoded(0), false),
        ("Content-Type: application/pdf", encoded(0) + "QQ==", false),
        ("Content-Type: application/pdf", encoded(2) + "*!", false),
    ] {
        let raw = mail_with(head, &encoded);
        assert_eq!(LargeFile::take_from(&mut raw.clone()).is_some(), is_taken, "{head}");
        let (_, copied) = unpack::text_and_files(&mime::parse(&raw).unwrap(), None);
        let copied: Vec<_> =
            copied.into_iter().map(|File { name, bytes, .. }| Attached { name, bytes }).collect();
        assert!(attachments(&raw).unwrap() == copied, "{head}");
    }
}
