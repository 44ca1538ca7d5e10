//! Cuts a mail into its parts.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use mail_parser::parsers::MessageStream;
use mail_parser::{HeaderName, Message, MessageParser, MessagePart};
use regex::bytes::{Match, Regex};

use super::header;

const MOST_CONTAINERS: usize = 1000;

/// It undoes no transfer encoding. If it did, it would descend into encoded mails, whose depth nobody has
/// counted, and would recode attached text files.
static PARSER: LazyLock<MessageParser> = LazyLock::new(|| {
    (MessageParser::new().with_mime_headers().with_minimal_headers().with_address_headers())
        .with_message_ids()
        .header_address(HeaderName::ListId)
        .ignore_header(HeaderName::ContentTransferEncoding)
});

/// Headers that may open a multipart or an attached mail. The parser ignores spaces in a name.
static CONTAINER: LazyLock<Regex> = LazyLock::new(|| {
    let name = "content-type".chars().map(String::from).collect::<Vec<_>>().join(r"\s*");
    Regex::new(&format!(r"(?i-u){name}\s*:\s*[^\staiv]")).expect("a valid pattern")
});

/// An attached mail that has no blank line before the next boundary.
static UNENDED_HEAD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?imx-u) ^content-type: \s* message/(?:rfc822|global) [^\n]* \n (?: [^\r\n] [^\n]* \n )*
        \r?\n (?: [^-\r\n] [^\n]* \n )+ (--[^\r\n]*)";
    Regex::new(pattern).expect("a valid pattern")
});
static BOUNDARY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i-u)boundary\s*=\s*"?([^";\r\n]+)"#).expect("a valid pattern"));

/// Ends the headers of each attached mail, or the parser would take the parts that follow for its body.
pub fn repaired(raw: &[u8]) -> Cow<'_, [u8]> {
    let (mut repaired, mut read) = (Vec::new(), 0);
    // A text that only quotes such headers must keep its bytes.
    let declared = LazyCell::new(|| declared_boundaries(raw));
    let is_boundary = |line: &Match| {
        let name = line.as_bytes()["--".len()..].trim_ascii_end();
        declared.contains(name) || name.strip_suffix(b"--").is_some_and(|name| declared.contains(name))
    };
    let lines = UNENDED_HEAD.captures_iter(raw).take(MOST_CONTAINERS).filter_map(|found| found.get(1));
    for boundary in lines.filter(is_boundary).map(|line| line.start()) {
        repaired.extend_from_slice(&raw[read..boundary]);
        repaired.extend_from_slice(b"\r\n");
        read = boundary;
    }
    if repaired.is_empty() {
        return raw.into();
    }
    repaired.extend_from_slice(&raw[read..]);
    repaired.into()
}

fn declared_boundaries(raw: &[u8]) -> HashSet<&[u8]> {
    let names = BOUNDARY.captures_iter(raw).take(MOST_CONTAINERS).filter_map(|found| found.get(1));
    names.map(|name| name.as_bytes().trim_ascii()).collect()
}

pub fn parse(raw: &[u8]) -> Result<Message<'_>, String> {
    // The parsed tree is as deep as the mail is nested, and freeing it recurses.
    if CONTAINER.find_iter(raw).nth(MOST_CONTAINERS).is_some() {
        return Err(format!("The mail has more than {MOST_CONTAINERS} nested parts"));
    }
    let message = PARSER.parse(raw).filter(|message| !message.parts.is_empty());
    message.map(header::read_again).ok_or_else(|| "The mail has no headers".to_owned())
}

pub fn parse_head(raw: &[u8]) -> Message<'_> {
    PARSER.parse_headers(raw).map(header::read_again).unwrap_or_default()
}

/// In lower case, and empty if the part names none.
pub fn transfer_encoding(message: &Message, part: &MessagePart) -> Vec<u8> {
    let named = part.headers.iter().rfind(|header| header.name == HeaderName::ContentTransferEncoding);
    named
        .map(|named| header::raw(&message.raw_message, named).trim_ascii().to_ascii_lowercase())
        .unwrap_or_default()
}

/// A part's content without its transfer encoding. What does not decode is given as it is written.
pub fn bytes<'a>(message: &'a Message, part: &MessagePart) -> Cow<'a, [u8]> {
    const FAILED: usize = usize::MAX;

    let raw = &message.raw_message;
    let body = raw.get(part.offset_body as usize..part.offset_end as usize).unwrap_or_default();
    let (end, decoded) = match transfer_encoding(message, part) {
        name if name.starts_with(b"base64") => MessageStream::new(body).decode_base64_mime(b""),
        name if name.starts_with(b"quoted-printable") => {
            MessageStream::new(body).decode_quoted_printable_mime(b"")
        }
        _ => return body.into(),
    };
    if end == FAILED { body.into() } else { decoded }
}
