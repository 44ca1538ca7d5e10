//! An entry's title and text. Most feeds do not say whether these are HTML, so their tags decide.

use std::borrow::Cow;

use html_escape::{decode_html_entities, encode_text};

use super::tree::Element;
use crate::markup::{self, Tag, Token, filled, html, one_line, tokens};

/// HTML elements that stay within a line.
const INLINE: &str = "a abbr acronym b bdi bdo big cite code del dfn em font i ins kbd mark nobr q rp rt ruby s \
    samp small span strike strong sub sup time tt u var";
/// The HTML elements that are neither inline nor blocks.
const OTHERS: &str = "audio body button embed head html iframe img link math meta noscript object picture \
    script source style svg tbody td th video";

/// A title is text, so `Vec<T>` and `All about <head>` stay, but a pair of inline tags is markup. Entities
/// are resolved twice, because many generators escape what was already HTML.
pub fn title(element: Element) -> Option<String> {
    let has_elements =
        element.children().any(|child| !child.inner().is_empty()) && element.inner().contains("</");
    match declared_text(element) {
        Some(text) => one_line(&text),
        None if has_elements => one_line(&xhtml_text(element.inner())),
        None => one_line(&decode_html_entities(&without_markup(&element.text()?))),
    }
}

pub fn body(element: Element) -> Option<String> {
    let text = declared_text(element).or_else(|| {
        let text = element.text()?;
        let is_rss = element.tag().is(&["description", "encoded"]) && element.tag().split_name().0 != "media";
        Some(match is_html(&text) {
            true => html::text(&text),
            // RSS asks for HTML, so even plain words may be escaped for it.
            false if is_rss => without_indents(&decode_html_entities(&text)),
            false => text,
        })
    })?;
    filled(&text)
}

/// The text of an element whose `type` says how to read it.
fn declared_text(element: Element) -> Option<String> {
    let kind = element.tag().attribute("type")?.to_lowercase();
    let escaped = element.tag().attribute("mode").is_some_and(|mode| mode == "escaped");
    Some(match kind.as_str() {
        "xhtml" | "application/xhtml+xml" if !escaped => xhtml_text(element.inner()),
        kind if kind.contains("html") => html::text(&markup::unescape(element.inner())),
        _ => markup::unescape(element.inner()),
    })
}

/// HTML would take a CDATA section for a comment.
fn xhtml_text(xml: &str) -> String {
    let written = tokens(xml).map(|(span, token)| match token {
        Token::CData(words) => encode_text(words),
        _ => Cow::from(&xml[span]),
    });
    html::text(&written.collect::<String>())
}

fn name(tag: Tag) -> String {
    tag.split_name().1.to_ascii_lowercase()
}

fn is_in(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// One lone tag proves little, since people write about `<head>` and `Vec<T>`.
fn is_html(text: &str) -> bool {
    let is_known = |name: &str| html::is_block(name) || is_in(INLINE, name) || is_in(OTHERS, name);
    let has_proof = tokens(text).any(|(span, token)| match token {
        Token::Close(tag) => is_known(&name(tag)),
        Token::Open(tag) if tag.is(&["br", "hr"]) => true,
        Token::Open(tag) if tag.0.contains('=') || tag.closes_itself() => is_known(&name(tag)),
        Token::Open(tag) => {
            let is_a_word =
                text[..span.start].ends_with(' ') && text[span.end..].starts_with([' ', ',', '.']);
            let starts_text = span.start == 0 && tag.is(&["b", "div", "em", "i", "span", "strong"]);
            starts_text || (tag.is(&["p", "li"]) && !is_a_word)
        }
        // One that is left after the XML was read was escaped by the feed's generator.
        Token::CData(_) => span.start == 0,
        Token::Text(_) => false,
    });
    has_proof || (text.contains("<!--") && text.contains("-->"))
}

/// Removes pairs of inline tags around words, a block around the whole title, and line breaks.
fn without_markup(title: &str) -> String {
    const MOST_TAGS: usize = 200;

    let mut open: Vec<(String, std::ops::Range<usize>)> = Vec::new();
    let mut cuts = Vec::new();
    for (span, token) in tokens(title).filter(|(_, token)| !matches!(token, Token::Text(_))).take(MOST_TAGS) {
        match token {
            // In "The <br> tag" it is a word.
            Token::Open(tag)
                if tag.is(&["br"]) && (tag.closes_itself() || !title[..span.start].ends_with(' ')) =>
            {
                cuts.push((span, " "));
            }
            Token::Open(tag) => open.push((name(tag), span)),
            Token::Close(tag) => {
                let name = name(tag);
                let Some(at) = open.iter().rposition(|(other, _)| *other == name) else { continue };
                let (_, start) = open.remove(at);
                let is_around_all = html::is_block(&name) && start.start == 0 && span.end == title.len();
                if start.end < span.start && (is_in(INLINE, &name) || is_around_all) {
                    cuts.extend([(start, ""), (span, "")]);
                }
            }
            _ => {}
        }
    }
    cuts.sort_by_key(|(span, _)| span.start);
    let (mut kept, mut read) = (String::new(), 0);
    for (span, replacement) in cuts {
        kept.extend([&title[read..span.start], replacement]);
        read = span.end;
    }
    kept + &title[read..]
}

/// An indented line was wrapped by whoever laid out the XML, and goes on from the one before.
fn without_indents(text: &str) -> String {
    let mut joined = String::new();
    for line in text.lines() {
        let words = one_line(line).unwrap_or_default();
        let goes_on = line.starts_with([' ', '\t']) && !words.is_empty() && !joined.ends_with('\n');
        joined.push(if goes_on { ' ' } else { '\n' });
        joined.push_str(&words);
    }
    joined
}

#[cfg(test)]
mod tests;
