//! Cuts a feed's XML into tags and text. What is not a whole tag is text, so a stray `<` or `&`, at
//! which an XML parser would give up on the whole feed, costs nothing.

pub mod html;
mod stray;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use html_escape::decode_html_entities;
use regex::Regex;

/// Whatever is left open runs to the end, so that no search is repeated and the scan stays linear.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xs) <!-- .*? (?:-->|\z)
        | <!\[CDATA\[ .*? (?:\]\]>|\z)
        | <!(?i-u:DOCTYPE) [^<>\[]* (?:\[ .*? (?:\]|\z) [^<>]*)? >?
        | <\?[A-Za-z] [^<>]* >
        | </? [A-Za-z_][-A-Za-z0-9_.:]* (?: [\ \t\r\n] (?: ="[^"<]*" | ='[^'<]*' | [^<>] )* )? /? >"#,
    )
});
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"([-A-Za-z0-9_.:]+)[ \t\r\n]*=[ \t\r\n]*(?:"([^"]*)"|'([^']*)'|([^ \t\r\n>]+))"#)
});

pub fn pattern(literal: &'static str) -> Regex {
    Regex::new(literal).expect("the pattern is a tested literal")
}

#[derive(Clone, Copy)]
pub enum Token<'a> {
    Open(Tag<'a>),
    Close(Tag<'a>),
    /// With its entities still in place.
    Text(&'a str),
    CData(&'a str),
}

/// From `<` to `>`.
#[derive(Clone, Copy)]
pub struct Tag<'a>(pub &'a str);

impl<'a> Tag<'a> {
    pub fn name(self) -> &'a str {
        let rest = self.0.trim_start_matches(['<', '/']);
        rest.split([' ', '\t', '\r', '\n', '/', '>']).next().unwrap_or(rest)
    }

    /// The namespace prefix, which may be empty, and the local name.
    pub fn split_name(self) -> (&'a str, &'a str) {
        let name = self.name();
        name.split_once(':').unwrap_or(("", name))
    }

    /// Compares the local name, in any letter case.
    pub fn is(self, names: &[&str]) -> bool {
        let (_, local) = self.split_name();
        names.iter().any(|name| name.eq_ignore_ascii_case(local))
    }

    pub fn closes_itself(self) -> bool {
        self.0.ends_with("/>")
    }

    /// `None` for a blank value too.
    pub fn attribute(self, name: &str) -> Option<String> {
        let found = ATTRIBUTE.captures_iter(self.0).find(|found| found[1].eq_ignore_ascii_case(name))?;
        let value = found.iter().skip(2).flatten().next()?;
        filled(&decode_html_entities(value.as_str()))
    }
}

/// Leaves out comments and declarations. Entities that a document defines are never expanded.
pub fn tokens(text: &str) -> impl Iterator<Item = (Range<usize>, Token<'_>)> {
    let mut read = 0;
    let found = MARKUP.find_iter(text).map(|found| found.range()).chain(Some(text.len()..text.len()));
    found.flat_map(move |span| {
        let before = std::mem::replace(&mut read, span.end)..span.start;
        let plain = (!before.is_empty()).then(|| (before.clone(), Token::Text(&text[before])));
        plain.into_iter().chain(classify(&text[span.clone()]).map(|token| (span, token)))
    })
}

fn classify(markup: &str) -> Option<Token<'_>> {
    match markup.as_bytes().get(1)? {
        b'!' => markup.strip_prefix("<![CDATA[").map(|data| Token::CData(data.trim_end_matches("]]>"))),
        b'?' => None,
        b'/' => Some(Token::Close(Tag(markup))),
        _ => Some(Token::Open(Tag(markup))),
    }
}

/// An element's content as a string: entities and CDATA are resolved, and tags stay as they are.
pub fn unescape(xml: &str) -> String {
    tokens(xml)
        .map(|(_, token)| match token {
            Token::Text(text) => decode_html_entities(text),
            Token::CData(text) | Token::Open(Tag(text)) | Token::Close(Tag(text)) => text.into(),
        })
        .collect()
}

/// Collapses white space. `None` when nothing else is there.
pub fn one_line(text: &str) -> Option<String> {
    let words = text.split(|c: char| c.is_whitespace() || c.is_ascii_control());
    Some(joined(words.filter(|word| !word.is_empty()), ' ')).filter(|line| !line.is_empty())
}

/// The first so many characters, and "…" if there were more.
pub fn shorten(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

pub fn filled(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}

/// Needs no list of the parts, which for a long text would be several times its size.
pub fn joined(parts: impl Iterator<Item = impl AsRef<str>>, separator: char) -> String {
    parts.fold(String::new(), |mut all, part| {
        all.extend((!all.is_empty()).then_some(separator));
        all + part.as_ref()
    })
}

/// Decodes by the byte order mark, the XML declaration or the HTTP charset, in that order.
pub fn decode<'a>(bytes: &'a [u8], content_type: &str) -> Cow<'a, str> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]);
    let declared = head.find("<?xml").and_then(|at| Tag(head[at..].split('>').next()?).attribute("encoding"));
    decode_as([declared, served_charset(content_type)], bytes)
}

/// Decodes by the byte order mark or the HTTP charset, whatever the text itself holds.
pub fn decode_text<'a>(bytes: &'a [u8], content_type: &str) -> Cow<'a, str> {
    decode_as([served_charset(content_type), None], bytes)
}

/// Decodes a web page by the byte order mark, the HTTP charset or a `<meta>`, in that order.
pub fn decode_page<'a>(bytes: &'a [u8], content_type: &str) -> Cow<'a, str> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(16 * 1024)]);
    let declared = tokens(&head).find_map(|(_, token)| match token {
        Token::Open(tag) if tag.is(&["meta"]) => {
            tag.attribute("charset").or_else(|| served_charset(&tag.attribute("content")?))
        }
        _ => None,
    });
    decode_as([served_charset(content_type), declared], bytes)
}

fn served_charset(content_type: &str) -> Option<String> {
    Tag(&content_type.replace(';', " ")).attribute("charset")
}

fn decode_as(labels: [Option<String>; 2], bytes: &[u8]) -> Cow<'_, str> {
    // An attribute without quotes takes in the slash that closes its tag.
    let known = |label: String| Encoding::for_label(label.trim_end_matches('/').as_bytes());
    // A label that could be read as ASCII is not in UTF-16, whatever it says.
    labels.into_iter().flatten().find_map(known).map_or(UTF_8, Encoding::output_encoding).decode(bytes).0
}
