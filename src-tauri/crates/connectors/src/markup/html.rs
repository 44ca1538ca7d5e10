//! The text of HTML. No tree is built, so the depth of nesting costs nothing.

use std::collections::HashSet;

use html5gum::{StartTag, State, Token, Tokenizer};
use url::Url;

use super::{one_line, stray};

/// Elements that start a new line.
const BLOCKS: &str = "address article aside blockquote br caption center dd details div dl dt fieldset figcaption \
    figure footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section summary table tr ul";
/// They show nothing, yet would keep a phrase from matching: a soft hyphen and marks of no width.
const INVISIBLE: [char; 5] = ['\u{ad}', '\u{34f}', '\u{200b}', '\u{2060}', '\u{feff}'];
/// A `<base>` is copied into every relative link. Past this many bytes of copies, links stay as written.
const MOST_BASE_BYTES: usize = 1 << 20;

/// The words, with a line for each block.
pub fn text(html: &str) -> String {
    Writer::default().write(html)
}

/// As [`text`], and each link's address has a line of its own below its block, where it cuts no phrase.
pub fn text_with_links(html: &str) -> String {
    Writer { keeps_links: true, ..Writer::default() }.write(html)
}

pub fn is_block(name: &str) -> bool {
    BLOCKS.split(' ').any(|block| block == name)
}

#[derive(Default)]
struct Writer {
    keeps_links: bool,
    text: String,
    line: String,
    /// Those of `line`.
    links: Vec<String>,
    /// The link that is open. It is listed below the first line that it has words in, or where it ends.
    open_link: Option<String>,
    is_in_link: bool,
    base: Option<Url>,
    base_bytes: usize,
    is_hidden: bool,
    is_preformatted: bool,
}

impl Writer {
    fn write(mut self, html: &str) -> String {
        let html = stray::escaped(html);
        // A title that never ends would hide the whole page.
        let has_title = html.as_bytes().windows(7).any(|tag| tag.eq_ignore_ascii_case(b"</title"));
        let mut tokens = Tokenizer::new(&*html);
        while let Some(Ok(token)) = tokens.next() {
            match token {
                Token::StartTag(tag) => {
                    let name = local_name(&tag.name);
                    let hides = matches!(name, "script" | "style") || name == "title" && has_title;
                    if hides && !tag.self_closing {
                        // What these hold is no markup, and ends only at their own end tag.
                        tokens.set_state(State::RawText);
                        self.is_hidden = true;
                    }
                    self.separate(name);
                    self.open(name, &tag);
                }
                Token::EndTag(tag) => {
                    let name = local_name(&tag.name);
                    self.is_hidden = false;
                    self.separate(name);
                    self.close(name);
                }
                Token::String(words) if !self.is_hidden => self.add(&String::from_utf8_lossy(&words)),
                _ => {}
            }
        }
        self.close("a");
        self.end_line();
        self.text
    }

    fn separate(&mut self, name: &str) {
        match name {
            "td" | "th" => self.line.push(' '),
            _ if is_block(name) => self.end_line(),
            _ => {}
        }
    }

    fn open(&mut self, name: &str, tag: &StartTag<()>) {
        let attribute =
            |name: &str| tag.attributes.get(name.as_bytes()).map(|it| String::from_utf8_lossy(it));
        match name {
            "pre" => self.is_preformatted = !tag.self_closing,
            "base" => self.base = attribute("href").and_then(|base| Url::parse(&base).ok()),
            "a" | "area" if self.keeps_links => {
                self.close("a");
                self.open_link = attribute("href").and_then(|target| self.address(&target));
                self.is_in_link = name == "a" && self.open_link.is_some();
            }
            // A button that is a picture has no other words.
            "img" if self.is_in_link => self.add(&format!(" {} ", attribute("alt").unwrap_or_default())),
            _ => {}
        }
    }

    fn close(&mut self, name: &str) {
        match name {
            "pre" => self.is_preformatted = false,
            "a" => {
                self.links.extend(self.open_link.take());
                self.is_in_link = false;
            }
            _ => {}
        }
    }

    /// `None` for a link that leads nowhere outside the page.
    fn address(&mut self, target: &str) -> Option<String> {
        let target = target.trim().replace(['\t', '\r', '\n'], "");
        if target.is_empty() || target.starts_with('#') {
            return None;
        }
        let address = match Url::parse(&target) {
            Ok(url) if matches!(url.scheme(), "about" | "cid" | "data" | "javascript") => return None,
            Ok(_) => target,
            Err(_) => self.resolved(&target).map_or(target, String::from),
        };
        Some(address.replace(' ', "%20"))
    }

    fn resolved(&mut self, relative: &str) -> Option<Url> {
        let base = self.base.as_ref().filter(|_| self.base_bytes < MOST_BASE_BYTES)?;
        self.base_bytes += base.as_str().len();
        base.join(relative).ok()
    }

    fn add(&mut self, words: &str) {
        if !words.trim().is_empty() {
            self.links.extend(self.open_link.take());
        }
        for (index, part) in words.split('\n').enumerate() {
            match index {
                0 => {}
                _ if self.is_preformatted => self.end_line(),
                _ => self.line.push(' '),
            }
            self.line.extend(part.split(INVISIBLE));
        }
    }

    fn end_line(&mut self) {
        let line = one_line(&std::mem::take(&mut self.line)).unwrap_or_default();
        let links = std::mem::take(&mut self.links);
        let mut shown: HashSet<&str> =
            if links.is_empty() { HashSet::new() } else { line.split(' ').collect() };
        let unseen = links.iter().filter(|link| shown.insert(link.strip_prefix("mailto:").unwrap_or(link)));
        for line in [&line].into_iter().chain(unseen).filter(|line| !line.is_empty()) {
            self.text.extend((!self.text.is_empty()).then_some('\n'));
            self.text.push_str(line);
        }
    }
}

/// XHTML in a feed may have a namespace prefix.
fn local_name(name: &[u8]) -> &str {
    str::from_utf8(name).unwrap_or_default().rsplit(':').next().unwrap_or_default()
}
