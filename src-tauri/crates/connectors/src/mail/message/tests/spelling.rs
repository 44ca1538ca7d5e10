//! Headers in every encoding.

use super::files::names;
use super::*;

#[test]
fn a_file_name_is_read_in_any_encoding() {
    let rows: [(&[u8], &str); 12] = [
        (b"filename*=UTF-8''M%C3%A4rz%20'26.pdf", "März '26.pdf"),
        (b"filename=Marz.pdf; filename*=iso-8859-1'de'M%E4rz.pdf", "März.pdf"),
        (b"filename*1*=%A4rz;\r\n filename*0*=utf-8''M%C3;\r\n filename*2=\".pdf\"", "März.pdf"),
        (b"filename*0*=koi8-r''%F3%DE;\r\n filename*1*=%C5%D4.pdf", "Счет.pdf"),
        (b"filename*0=\"=?utf-8?Q?M=C3\";\r\n filename*1=\"=A4rz.pdf?=\"", "März.pdf"),
        (b"filename=\"=?utf-8?B?TcM=?=\r\n =?UTF-8?b?pHJ6LnBkZg==?=\"", "März.pdf"),
        (b"filename=\"=?iso-8859-1?Q?M=E4?= =?utf-8?Q?rz.pdf?=\"", "März.pdf"),
        (b"filename=\"=?iso-2022-jp?B?GyRCJCIbKEI=?= =?iso-2022-jp?B?GyRCJCQbKEIucGRm?=\"", "あい.pdf"),
        (b"filename=\"M\xc3\xa4rz.pdf\"", "März.pdf"),
        (b"filename=\"M\xe4rz.pdf\"", "März.pdf"),
        (b"filename=\"Ma\xcc\x88rz.pdf\"", "Ma\u{308}rz.pdf"),
        (b"filename=\"a; filename*=b.pdf\"", "a; filename*=b.pdf"),
    ];
    for (parameters, name) in rows {
        let head = b"Content-Type: application/pdf\r\nContent-Disposition: attachment; ";
        assert_eq!(names([head, parameters, b"\r\n\r\nx"].concat()), [name]);
    }
}

#[test]
fn raw_headers_are_read_in_the_charset_of_the_text() {
    for (label, word) in
        [("windows-1251", "Счёт"), ("shift_jis", "請求表"), ("iso-2022-jp", "あい"), ("utf-8", "Grüße")]
    {
        let raw = format!(
            "From: \"{word}\" <a@example.org>\r\nSubject: {word}\r\nX-Tag: {word}\r\n\
             Content-Type: text/plain; charset={label}\r\n\r\n{word}"
        );
        let (raw, ..) = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(&raw);
        let content = read(&raw, None).unwrap().content;
        let (name, tag) = (&content.fields["from_name"], &content.fields["headers"]["x-tag"]);
        let found = json!([content.title, content.text, name, tag, summary(&raw, None).title]);
        assert_eq!(found, json!([word, word, word, word, word]));
        assert_eq!(content.sender.as_deref(), Some("a@example.org"));
    }
}

#[test]
fn a_letter_split_between_encoded_words_is_whole_and_an_address_stays_as_written() {
    let content =
        mail("From: jörg@bücher.example\nSubject: Re: =?utf-8?q?Gr=C3?=\n =?utf-8?q?=BCn?= ok\n\nx").content;
    assert_eq!(json!([content.title, content.sender]), json!(["Re: Grün ok", "jörg@bücher.example"]));
}

#[test]
fn encoded_words_of_two_charsets_make_one_name() {
    let content = mail("From: =?iso-8859-1?q?J=F6?=\n =?utf-8?b?cmc=?= <a@example.org>\n\nx").content;
    assert_eq!(json!([content.fields["from_name"], content.sender]), json!(["Jörg", "a@example.org"]));
}

#[test]
fn a_charset_is_known_by_the_names_that_mailers_give_it() {
    for (label, bytes, word) in [
        ("CP932", &b"\x90\xbf"[..], "請"),
        ("cp949", b"\xbe\xc8", "안"),
        ("unicode-1-1-utf-7", b"+AOk-", "é"),
    ] {
        let written = |mark| bytes.iter().map(|byte| format!("{mark}{byte:02X}")).collect::<String>();
        let head =
            format!("Subject: =?{label}?Q?{}?=\nContent-Type: text/plain; charset={label}\n\n", written('='));
        let content = read(&[head.as_bytes(), bytes].concat(), None).unwrap().content;
        assert_eq!(json!([content.title, content.text]), json!([word, word]));
        let file = format!("Content-Type: text/plain; name*={label}''{}\n\nx", written('%'));
        assert_eq!(names(file), [word]);
    }
}

#[test]
fn text_that_is_called_ascii_keeps_its_other_letters() {
    for bytes in [&b"Gr\xc3\xbcn"[..], b"Gr\xfcn"] {
        let raw = [b"Content-Type: text/plain; charset=ANSI_X3.4-1968\n\n", bytes].concat();
        assert_eq!(read(&raw, None).unwrap().content.text.unwrap(), "Grün");
    }
}

#[test]
fn a_subject_survives_a_cut_letter_and_words_with_a_state() {
    for (written, subject) in [
        (&b"Gr\xc3\xbcn \xc3"[..], "Grün \u{fffd}"),
        (b"Caf\xe9", "Café"),
        (b"=?utf-16?B?//5hAGIA?= =?utf-16?B?//5jAGQA?=", "abcd"),
    ] {
        let raw = [b"Subject: ", written, b"\r\n\r\nx"].concat();
        assert_eq!(read(&raw, None).unwrap().content.title.unwrap(), subject);
    }
}
