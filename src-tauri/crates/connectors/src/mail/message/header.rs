//! Header values that the parser alone would garble: raw bytes that are not UTF-8, and letters that are
//! split between two encoded words or two sections of a parameter.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, WINDOWS_1252};
use mail_parser::parsers::MessageStream;
use mail_parser::{Header, HeaderName, Message, MessagePart, MimeHeaders};
use percent_encoding::percent_decode_str;
use regex::Regex;

use super::charset::{self, usual_label};
use crate::markup::pattern;

/// RFC 2047: the charset and the encoding, and then the data.
static ENCODED_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"=\?([^?\s]+\?[bBqQ])\?([^?\r\n]*)\?="));
/// RFC 2231: the name, the section's number, a star if it is encoded, and the value with or without quotes.
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"([-A-Za-z0-9]+)(?:\*([0-9]+))?(\*)?\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;\r\n]*))"#)
});

pub fn raw<'a>(mail: &'a [u8], header: &Header) -> &'a [u8] {
    mail.get(header.offset_start as usize..header.offset_end as usize).unwrap_or_default()
}

/// The charset of headers that are not UTF-8. Mailers write them in that of the mail's text.
pub fn charset(message: &Message) -> &'static Encoding {
    let label = message.parts.iter().find_map(|part| part.content_type()?.attribute("charset"));
    let declared = label.and_then(|label| Encoding::for_label_no_replacement(usual_label(label).as_bytes()));
    declared.map(Encoding::output_encoding).filter(|declared| *declared != UTF_8).unwrap_or(WINDOWS_1252)
}

/// Parses the headers that people read once more, where the first reading may be wrong.
pub fn read_again(mut message: Message<'_>) -> Message<'_> {
    use HeaderName::{Cc, ContentDisposition, ContentType, From, ListId, ReplyTo, Subject, To};

    let charset = charset(&message);
    for header in message.parts.iter_mut().flat_map(|part| &mut part.headers) {
        if !matches!(
            header.name,
            Subject | From | To | Cc | ReplyTo | ListId | ContentType | ContentDisposition
        ) {
            continue;
        }
        let written = raw(&message.raw_message, header);
        let value = readable(written, charset);
        if value.as_bytes() != written {
            let mut stream = MessageStream::new(value.as_bytes());
            let parsed = match header.name {
                Subject => stream.parse_unstructured(),
                ContentType | ContentDisposition => stream.parse_content_type(),
                _ => stream.parse_address(),
            };
            header.value = parsed.into_owned();
        }
    }
    message
}

/// Any header's value as text.
pub fn text(written: &[u8], charset: &'static Encoding) -> String {
    let line = format!("{}\n", readable(written, charset).trim_end());
    MessageStream::new(line.as_bytes()).parse_unstructured().as_text().unwrap_or_default().to_owned()
}

pub fn file_name(message: &Message, part: &MessagePart, charset: &'static Encoding) -> Option<String> {
    let places = [
        (HeaderName::ContentDisposition, part.content_disposition(), "filename"),
        (HeaderName::ContentType, part.content_type(), "name"),
    ];
    places.into_iter().find_map(|(header, parsed, parameter)| {
        let plain = parsed?.attribute(parameter);
        let written = raw(&message.raw_message, part.headers.iter().rfind(|it| it.name == header)?);
        let name = extended(&readable(written, charset), parameter, charset).or(plain.map(str::to_owned))?;
        crate::markup::filled(&name)
    })
}

/// A parameter in the form of RFC 2231, which goes before a plain one of the same name.
fn extended(header: &str, name: &str, mail_charset: &'static Encoding) -> Option<String> {
    let mut sections = BTreeMap::new();
    for found in PARAMETER.captures_iter(header).filter(|found| found[1].eq_ignore_ascii_case(name)) {
        let (number, is_encoded) = (found.get(2), found.get(3).is_some());
        if number.is_some() || is_encoded {
            let value = found.get(4).map_or_else(|| found[5].trim(), |quoted| quoted.as_str());
            let number: u32 = number.map_or(Some(0), |number| number.as_str().parse().ok())?;
            sections.insert(number, (is_encoded, value.replace(['\r', '\n'], "").replace("\\\"", "\"")));
        }
    }
    let (mut bytes, mut decoder) = (Vec::new(), None);
    for (index, (is_encoded, value)) in sections.values().enumerate() {
        match value.splitn(3, '\'').collect::<Vec<_>>()[..] {
            _ if !is_encoded => bytes.extend(value.bytes()),
            [label, _language, value] if index == 0 => {
                decoder = charset::decoder(label);
                bytes.extend(percent_decode_str(value));
            }
            _ => bytes.extend(percent_decode_str(value)),
        }
    }
    // Some mailers cut encoded words into sections, so the whole is read as a header's text.
    let whole = decoder.map_or_else(|| text(&bytes, mail_charset), |decode| decode(&bytes));
    (!whole.is_empty()).then_some(whole)
}

fn readable<'a>(written: &'a [u8], charset: &'static Encoding) -> Cow<'a, str> {
    let value = match str::from_utf8(written) {
        // The one charset in use whose bytes are all ASCII.
        Ok(value) if value.contains("\x1b$") => ISO_2022_JP.decode_without_bom_handling(written).0,
        Ok(value) => value.into(),
        Err(error) if is_cut_utf8(written, error.valid_up_to()) => String::from_utf8_lossy(written),
        Err(_) => charset.decode_without_bom_handling(written).0,
    };
    if value.contains("?=") { joined_words(&value).into() } else { value }
}

/// A program that shortens a subject by bytes can cut its last letter in two.
fn is_cut_utf8(written: &[u8], valid: usize) -> bool {
    let (whole, rest) = written.split_at(valid);
    let is_cut = str::from_utf8(rest.trim_ascii_end()).is_err_and(|error| error.error_len().is_none());
    is_cut && !whole.is_ascii()
}

/// Makes one encoded word of neighbours in the same charset, so that a letter that they share is whole.
fn joined_words(value: &str) -> String {
    let (mut joined, mut read, mut open_form) = (String::new(), 0, None);
    for word in ENCODED_WORD.captures_iter(value) {
        let (span, form, data) = (word.get_match().range(), word[1].to_ascii_lowercase(), &word[2]);
        let between = &value[read..span.start];
        let is_neighbour = read > 0 && between.trim().is_empty();
        if is_neighbour && open_form.as_ref() == Some(&form) {
            joined.truncate(joined.len() - "?=".len());
            joined.extend([data, "?="]);
        } else {
            let (label, encoding) = word[1].split_at(word[1].len() - "?b".len());
            joined.extend([
                if is_neighbour { "" } else { between },
                "=?",
                usual_label(label),
                encoding,
                "?",
                data,
                "?=",
            ]);
        }
        // Each word in these charsets starts its own state, and base64 without padding cannot be continued.
        let has_state = ["2022", "utf-7", "utf-16"].iter().any(|name| form.contains(name));
        let can_go_on = !has_state && (form.ends_with('q') || data.len().is_multiple_of(4));
        (read, open_form) = (span.end, can_go_on.then_some(form));
    }
    joined + &value[read..]
}
