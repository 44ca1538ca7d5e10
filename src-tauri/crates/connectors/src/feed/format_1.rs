//! Titles and texts as format 1 of the store read them. Stored keys derive from these, so a change here, or in
//! the parts of `markup` that this uses, makes old entries fire again. People see those of [`super::wording`].

use html_escape::decode_html_entities;

use super::tree::Element;
use crate::markup::{self, Token, joined, one_line, tokens};

/// HTML elements that start a new line.
const BLOCKS: [&str; 20] = [
    "blockquote",
    "br",
    "dd",
    "div",
    "dt",
    "figcaption",
    "figure",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "hr",
    "li",
    "ol",
    "p",
    "pre",
    "tr",
    "ul",
];

pub fn title(element: Element) -> Option<String> {
    let has_elements =
        element.children().any(|child| !child.inner().is_empty()) && element.inner().contains("</");
    match declared_text(element) {
        Some(text) => one_line(&text),
        None if has_elements => one_line(&plain_text(element.inner())),
        None => one_line(&decode_html_entities(&element.text()?)),
    }
}

pub fn body(element: Element) -> Option<String> {
    let text = declared_text(element).or_else(|| {
        let text = element.text()?;
        let is_html =
            element.tag().is(&["description", "encoded"]) && element.tag().split_name().0 != "media";
        Some(if is_html || text.contains("</") { plain_text(&text) } else { text })
    })?;
    markup::filled(&text)
}

fn declared_text(element: Element) -> Option<String> {
    let kind = element.tag().attribute("type")?.to_lowercase();
    let escaped = element.tag().attribute("mode").is_some_and(|mode| mode == "escaped");
    Some(match kind.as_str() {
        "xhtml" | "application/xhtml+xml" if !escaped => plain_text(element.inner()),
        kind if kind.contains("html") => plain_text(&markup::unescape(element.inner())),
        _ => markup::unescape(element.inner()),
    })
}

pub fn plain_text(html: &str) -> String {
    let (mut text, mut hidden, mut preformatted) = (String::new(), false, false);
    for (_, token) in tokens(html) {
        match token {
            Token::Open(tag) | Token::Close(tag) => {
                let opens = matches!(token, Token::Open(_)) && !tag.closes_itself();
                hidden = if tag.is(&["script", "style", "title"]) { opens } else { hidden };
                preformatted = if tag.is(&["pre"]) { opens } else { preformatted };
                text.extend(tag.is(&BLOCKS).then_some('\n').or(tag.is(&["td", "th"]).then_some(' ')));
            }
            _ if hidden => {}
            Token::Text(words) if preformatted => text += &decode_html_entities(words),
            Token::Text(words) | Token::CData(words) => {
                text += &decode_html_entities(words).replace('\n', " ")
            }
        }
    }
    joined(text.lines().filter_map(one_line), '\n')
}
