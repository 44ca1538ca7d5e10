//! A text and its styles, which Telegram takes as a list of entities.
//!
//! Telegram's own HTML mode rejects a whole message for one tag that it does not know, such as `<p>`.

use std::ops::Range;
use std::sync::LazyLock;

use html5gum::{StartTag, State, Token, Tokenizer};
use regex::Regex;
use serde_json::{Value, json};
use url::Url;

use crate::markup::html::is_block;

#[derive(Default)]
pub struct Styled {
    pub text: String,
    spans: Vec<Span>,
}

struct Span {
    /// The entity's type.
    style: &'static str,
    link: Option<Url>,
    bytes: Range<usize>,
}

impl Styled {
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), spans: Vec::new() }
    }

    /// Keeps the styles that Telegram has, and the words and lines of all else.
    pub fn from_html(html: &str) -> Self {
        let mut reader = HtmlReader::default();
        let mut tokens = Tokenizer::new(html);
        let mut is_hidden = false;
        while let Some(Ok(token)) = tokens.next() {
            match token {
                Token::StartTag(tag) if matches!(&tag.name[..], b"script" | b"style" | b"title") => {
                    tokens.set_state(State::RawText);
                    is_hidden = true;
                }
                Token::StartTag(tag) => reader.open(&tag),
                Token::EndTag(tag) => {
                    is_hidden = false;
                    reader.close(&String::from_utf8_lossy(&tag.name));
                }
                Token::String(words) if !is_hidden => reader.add(&String::from_utf8_lossy(&words)),
                _ => {}
            }
        }
        reader.finish()
    }

    /// Puts the title above the text, unless the text begins with it.
    pub fn below_title(mut self, title: &str) -> Self {
        if self.text.lines().next() != Some(title) {
            let shift = title.len() + 1;
            self.text = format!("{title}\n{}", self.text);
            for span in &mut self.spans {
                span.bytes = span.bytes.start + shift..span.bytes.end + shift;
            }
        }
        self.with_bold_first_line()
    }

    pub fn with_bold_first_line(mut self) -> Self {
        let bytes = 0..self.text.find('\n').unwrap_or(self.text.len());
        self.spans.push(Span { style: "bold", link: None, bytes });
        self
    }

    /// Telegram pings an @name even in plain text, but not in code. Offsets count UTF-16 units.
    pub fn entities(&self) -> Vec<Value> {
        static MENTION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"https?://[^ \n]+|(?-u:\B)@[A-Za-z0-9_]{3,}").expect("a valid pattern")
        });

        let units = |bytes: Range<usize>| self.text[bytes].encode_utf16().count();
        let entity = |span: &Span| {
            let (offset, length) = (units(0..span.bytes.start), units(span.bytes.clone()));
            let mut entity = json!({ "type": span.style, "offset": offset, "length": length });
            if let Some(link) = &span.link {
                entity["url"] = link.as_str().into();
            }
            entity
        };
        let mentions = MENTION.find_iter(&self.text).filter(|found| found.as_str().starts_with('@'));
        let mentions = mentions.map(|name| entity(&Span { style: "code", link: None, bytes: name.range() }));
        mentions.chain(self.spans.iter().filter(|span| !span.bytes.is_empty()).map(entity)).collect()
    }
}

#[derive(Default)]
struct HtmlReader {
    styled: Styled,
    /// At most one span of each style, so the depth of nesting costs nothing.
    open_spans: Vec<Span>,
}

impl HtmlReader {
    fn open(&mut self, tag: &StartTag<()>) {
        let name = String::from_utf8_lossy(&tag.name);
        match &*name {
            "br" => self.styled.text.push('\n'),
            "td" | "th" => self.add(" "),
            name if is_block(name) => self.end_line(),
            _ => {}
        }
        if name == "li" {
            self.add("• ");
        }
        let Some(style) = style_of(&name).filter(|style| !self.is_open(style)) else { return };
        let link = if name == "a" { web_link(tag) } else { None };
        if name != "a" || link.is_some() {
            let start = self.styled.text.len();
            self.open_spans.push(Span { style, link, bytes: start..start });
        }
    }

    fn close(&mut self, name: &str) {
        let (style, end) = (style_of(name), self.styled.text.len());
        let closed = self.open_spans.extract_if(.., |span| Some(span.style) == style);
        self.styled.spans.extend(closed.map(|span| Span { bytes: span.bytes.start..end, ..span }));
        if is_block(name) {
            self.end_line();
        }
    }

    fn add(&mut self, words: &str) {
        let is_preformatted = self.is_open("pre");
        let text = &mut self.styled.text;
        for character in words.chars() {
            if is_preformatted || !character.is_ascii_whitespace() {
                text.push(character);
            } else if !text.is_empty() && !text.ends_with([' ', '\n']) {
                text.push(' ');
            }
        }
    }

    fn end_line(&mut self) {
        let text = &mut self.styled.text;
        // The line break takes the place of a last space, so the spans keep their positions.
        text.truncate(text.strip_suffix(' ').unwrap_or(text).len());
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
    }

    fn is_open(&self, style: &str) -> bool {
        self.open_spans.iter().any(|span| span.style == style)
    }

    fn finish(self) -> Styled {
        let Styled { mut text, mut spans } = self.styled;
        text.truncate(text.trim_end().len());
        spans.extend(
            self.open_spans.into_iter().map(|span| Span { bytes: span.bytes.start..text.len(), ..span }),
        );
        for span in &mut spans {
            span.bytes = text.floor_char_boundary(span.bytes.start)..text.floor_char_boundary(span.bytes.end);
        }
        Styled { text, spans }
    }
}

fn style_of(element: &str) -> Option<&'static str> {
    Some(match element {
        "b" | "strong" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => "bold",
        "i" | "em" => "italic",
        "u" | "ins" => "underline",
        "s" | "strike" | "del" => "strikethrough",
        "code" => "code",
        "pre" => "pre",
        "blockquote" => "blockquote",
        "a" => "text_link",
        _ => return None,
    })
}

/// A `tg:` link could ping somebody, and Telegram rejects a message whose link has no public host.
fn web_link(tag: &StartTag<()>) -> Option<Url> {
    let link = Url::parse(&String::from_utf8_lossy(tag.attributes.get(b"href".as_slice())?)).ok()?;
    let has_public_host = link.host_str().is_some_and(|host| host.contains('.'));
    (matches!(link.scheme(), "http" | "https") && has_public_host).then_some(link)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entity as its type and the text that it covers.
    fn covered(styled: &Styled) -> Vec<String> {
        let units: Vec<u16> = styled.text.encode_utf16().collect();
        let describe = |entity: Value| {
            let number = |key: &str| entity[key].as_u64().unwrap() as usize;
            let text = String::from_utf16(&units[number("offset")..][..number("length")]).unwrap();
            format!("{} {text}", entity["type"].as_str().unwrap())
        };
        styled.entities().into_iter().map(describe).collect()
    }

    #[test]
    fn html_becomes_lines_and_styles() {
        let html = "<style>p { }</style><h1>🎉 Day</h1>\n<ul>\n <li><a href='https://example.org/?a=1&amp;b'>A &lt; B</a> \
                    </li><li><a href='tg://user?id=1'>ask</a> @someone<br><i>open";
        let styled = Styled::from_html(html).below_title("Digest");
        assert_eq!(styled.text, "Digest\n🎉 Day\n• A < B\n• ask @someone\nopen");
        let expected = ["code @someone", "bold 🎉 Day", "text_link A < B", "italic open", "bold Digest"];
        assert_eq!(covered(&styled), expected);
        assert_eq!(styled.entities()[2]["url"], "https://example.org/?a=1&b");
    }

    #[test]
    fn any_html_gives_entities_inside_its_text() {
        let pieces =
            ["<b>", "</b>", "<pre>", "</pre>", "<p>", "</p>", "<br>", "<li>", " ", "\n", "é", "👍", "<"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let html: String =
                (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(covered(&Styled::from_html(&html)).iter().all(|entity| !entity.is_empty()), "{html}");
        }
    }
}
