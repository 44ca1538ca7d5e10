//! The text and the files of one mail, with the files that hold others still closed.

use std::collections::HashSet;
use std::sync::LazyLock;

use mail_parser::{Message, MessagePart, MimeHeaders, PartType};
use regex::Regex;

use super::file::Part;
use super::{charset, flowed, header, mime};
use crate::markup::{filled, html, pattern};

/// What a mail, a signed text or a winmail.dat holds.
#[derive(Default)]
pub struct Body {
    pub text: Option<String>,
    pub parts: Vec<Part>,
}

pub fn read(message: &Message) -> Body {
    let charset = header::charset(message);
    let shown = shown_ids(message);
    let file = |part: &MessagePart| {
        let (name, media_type) = (header::file_name(message, part, charset), media_type(part));
        let is_attachment = is_attachment(part);
        let is_file = is_unnamed_file(media_type.as_deref(), is_attachment) && !is_decoration(part, &shown);
        (name.is_some() || is_file).then(|| Part {
            name,
            media_type,
            is_attachment,
            bytes: mime::bytes(message, part).into_owned(),
        })
    };
    let parts = message.parts.iter().filter(|part| !part.is_multipart()).filter_map(file);
    let parts: Vec<_> = parts.filter(|it| it.name.is_some() || !it.bytes.is_empty()).collect();
    let text = text(message).or_else(|| parts.is_empty().then(|| whole_as_text(message))?);
    Body { text, parts }
}

/// The Content-IDs of the pictures that the mail's HTML shows.
fn shown_ids(message: &Message) -> HashSet<String> {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)cid:([^\s"'<>)]+)"#));

    let pages = message.parts.iter().filter(|part| part.is_content_type("text", "html"));
    let ids =
        |page: String| REFERENCE.captures_iter(&page).map(|found| found[1].to_owned()).collect::<Vec<_>>();
    pages.map(|page| decoded(message, page)).flat_map(ids).collect()
}

/// Such as a newsletter's logo, which nobody would call an attachment.
fn is_decoration(part: &MessagePart, shown: &HashSet<String>) -> bool {
    let is_image = part.content_type().is_some_and(|kind| kind.ctype().eq_ignore_ascii_case("image"));
    is_image && !is_attachment(part) && part.content_id().is_some_and(|id| shown.contains(id))
}

/// The one part of a mail that is text of an unusual type, or that announces parts and has none.
fn whole_as_text(message: &Message) -> Option<String> {
    let [root] = &message.parts[..] else { return None };
    let kind = root.content_type()?.ctype().to_ascii_lowercase();
    let text = matches!(kind.as_str(), "text" | "multipart").then(|| decoded(message, root))?;
    filled(&text.replace("\r\n", "\n"))
}

fn is_attachment(part: &MessagePart) -> bool {
    part.content_disposition().is_some_and(|disposition| disposition.is_attachment())
}

fn media_type(part: &MessagePart) -> Option<String> {
    match part.content_type() {
        Some(kind) => Some(format!("{}/{}", kind.ctype(), kind.subtype()?).to_lowercase()),
        // The parts of a digest are mails without saying so.
        None => part.is_message().then(|| "message/rfc822".to_owned()),
    }
}

/// Not the mail's text in another form, a signature, or the report in a bounce.
fn is_unnamed_file(media_type: Option<&str>, is_attachment: bool) -> bool {
    match media_type.and_then(|known| known.split_once('/')).unwrap_or(("text", "plain")) {
        ("message", subtype) => matches!(subtype, "rfc822" | "global"),
        ("multipart", _) | ("text", "rfc822-headers") => false,
        ("text", "calendar" | "csv" | "vcard" | "x-vcard" | "xml") => true,
        ("text", _) => is_attachment,
        (_, subtype) => !subtype.ends_with("-signature") && !matches!(subtype, "applefile" | "pgp-encrypted"),
    }
}

/// The plain text, or else the HTML's text.
fn text(message: &Message) -> Option<String> {
    let joined = |parts: &mut dyn Iterator<Item = &MessagePart>| {
        let texts = parts.filter_map(|part| part_text(message, part)).filter(|text| !text.trim().is_empty());
        Some(texts.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
    };
    // The parser counts a last part whose closing boundary is missing as no text.
    let mut unclosed = message.parts.iter().filter(|part| {
        let is_text = matches!(media_type(part).as_deref(), None | Some("text/plain" | "text/html"));
        part.is_encoding_problem && is_text && !is_attachment(part) && part.attachment_name().is_none()
    });
    let text = (joined(&mut message.text_bodies()))
        .or_else(|| joined(&mut message.html_bodies()))
        .or_else(|| joined(&mut unclosed))?;
    Some(text.trim_end().replace("\r\n", "\n"))
}

fn part_text(message: &Message, part: &MessagePart) -> Option<String> {
    if !matches!(part.body, PartType::Text(_) | PartType::Html(_)) {
        return None;
    }
    let parameter = |name| part.content_type().and_then(|kind| kind.attribute(name)).unwrap_or_default();
    let text = decoded(message, part);
    Some(if part.is_content_type("text", "html") {
        html::text_with_links(&text)
    } else if parameter("format").eq_ignore_ascii_case("flowed") {
        flowed::unwrapped(&text, parameter("delsp").eq_ignore_ascii_case("yes"))
    } else {
        text
    })
}

fn decoded(message: &Message, part: &MessagePart) -> String {
    let label = part.content_type().and_then(|kind| kind.attribute("charset"));
    charset::text(&mime::bytes(message, part), label.unwrap_or_default())
}
