//! A mail's text and attachments.

use std::borrow::Cow;
use std::sync::LazyLock;

use mail_parser::parsers::MessageStream;
use mail_parser::{Encoding, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use regex::bytes;
use waybill_engine::{Attached, Attachment};

use super::shortened;
use crate::markup::plain_text;

const MOST_CONTAINERS: usize = 1000;

/// Headers that may open a multipart or an attached mail. The parser ignores spaces in a name.
static CONTAINER: LazyLock<bytes::Regex> = LazyLock::new(|| {
    let name = "content-type".chars().map(String::from).collect::<Vec<_>>().join(r"\s*");
    bytes::Regex::new(&format!(r"(?i-u){name}\s*:\s*[^\staiv]")).expect("a valid pattern")
});

pub fn parse(raw: &[u8]) -> Result<Message<'_>, String> {
    // The parsed tree is as deep as the mail is nested, and freeing it recurses.
    if CONTAINER.find_iter(raw).nth(MOST_CONTAINERS).is_some() {
        return Err(format!("The mail has more than {MOST_CONTAINERS} nested parts"));
    }
    let message = MessageParser::new().parse(raw).filter(|message| !message.parts.is_empty());
    message.ok_or_else(|| "The mail has no headers".to_owned())
}

/// The plain text, or else the HTML's text.
pub fn text(message: &Message) -> Option<String> {
    let joined = |parts: &mut dyn Iterator<Item = &MessagePart>| {
        let texts: Vec<_> = parts.filter_map(part_text).filter(|text| !text.trim().is_empty()).collect();
        (!texts.is_empty()).then(|| texts.join("\n"))
    };
    let text = joined(&mut message.text_bodies()).or_else(|| joined(&mut message.html_bodies()))?;
    Some(shortened(text.trim_end().replace("\r\n", "\n")))
}

fn part_text<'a>(part: &'a MessagePart) -> Option<Cow<'a, str>> {
    match &part.body {
        PartType::Text(text) => Some(text.as_ref().into()),
        PartType::Html(html) => Some(plain_text(html).into()),
        _ => None,
    }
}

pub fn listed(message: &Message) -> Vec<Attachment> {
    let attachment = |(name, part): (&str, &MessagePart)| Attachment {
        name: name.to_owned(),
        media_type: part
            .content_type()
            .and_then(|kind| Some(format!("{}/{}", kind.ctype(), kind.subtype()?).to_lowercase())),
        size: Some(file_bytes(message, part).len() as u64),
    };
    named_parts(message).map(attachment).collect()
}

pub fn files(message: &Message) -> Vec<Attached> {
    named_parts(message)
        .map(|(name, part)| Attached { name: name.to_owned(), bytes: file_bytes(message, part).into_owned() })
        .collect()
}

fn named_parts<'a>(message: &'a Message) -> impl Iterator<Item = (&'a str, &'a MessagePart<'a>)> {
    let leaves = message.parts.iter().filter(|part| !part.is_multipart());
    leaves
        .filter_map(|part| Some((part.attachment_name()?.trim(), part)))
        .filter(|(name, _)| !name.is_empty())
}

/// The file as it was attached. The parser recodes text to UTF-8, so that is decoded again.
fn file_bytes<'a>(message: &'a Message, part: &'a MessagePart) -> Cow<'a, [u8]> {
    if let PartType::Binary(bytes) | PartType::InlineBinary(bytes) = &part.body {
        return bytes.as_ref().into();
    }
    let raw =
        message.raw_message.get(part.offset_body as usize..part.offset_end as usize).unwrap_or_default();
    match part.encoding {
        Encoding::None => raw.into(),
        Encoding::Base64 => MessageStream::new(raw).decode_base64_mime(b"").1,
        Encoding::QuotedPrintable => MessageStream::new(raw).decode_quoted_printable_mime(b"").1,
    }
}
