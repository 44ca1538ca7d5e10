//! Subscription lists as feed readers export them. Most are not well-formed XML: titles and
//! descriptions hold bare `&`, quotes and whole HTML tags. So each outline is searched, not parsed.

use std::collections::HashSet;
use std::sync::LazyLock;

use html_escape::decode_html_entities;
use regex::Regex;

use crate::markup::{self, pattern};

const LARGEST: usize = 20 * 1024 * 1024;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?-->"));
static OUTLINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)<outline\b"));
static ROOT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)<(?:opml|outline)\b"));
static START: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i-u)[\s"'](xmlUrl|title|text)\s*=\s*["']"#));
/// A quote ends a value only where another attribute or the tag's end follows.
static END: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u)["'](?:\s*[-\w:]+\s*=\s*["']|\s*/?>|\s*\z)"#));

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subscription {
    pub title: Option<String>,
    /// As written, so it may not be a valid address.
    pub url: String,
}

/// The distinct feeds at any depth, in document order. The error is a clause about the file.
pub fn read(bytes: &[u8]) -> Result<Vec<Subscription>, String> {
    if bytes.len() > LARGEST {
        return Err("it is larger than the limit of 20 MB".into());
    }
    let text = markup::decode(bytes, "");
    let text = COMMENT.replace_all(&text, "");
    if !ROOT.is_match(&text) {
        return Err("it is not OPML: it has no <opml> or <outline> element".into());
    }
    let mut seen = HashSet::new();
    let outlines = OUTLINE.split(&text).skip(1).filter_map(subscription);
    let feeds: Vec<_> = outlines.filter(|feed| seen.insert(feed.url.clone())).collect();
    if feeds.is_empty() {
        return Err("it lists no feeds: no <outline> has an xmlUrl".into());
    }
    Ok(feeds)
}

fn subscription(outline: &str) -> Option<Subscription> {
    let url = attribute(outline, "xmlUrl")?;
    // Browsers once handed addresses to feed readers under this scheme.
    let url = match url.strip_prefix("feed:") {
        Some(rest) if rest.starts_with("//") => format!("http:{rest}"),
        Some(rest) => rest.to_owned(),
        None => url,
    };
    Some(Subscription { title: attribute(outline, "title").or_else(|| attribute(outline, "text")), url })
}

fn attribute(outline: &str, name: &str) -> Option<String> {
    let start = START.captures_iter(outline).find(|found| found[1].eq_ignore_ascii_case(name))?.get(0)?;
    let (quote, rest) = (start.as_str().chars().last()?, &outline[start.end()..]);
    let end = END.find_iter(rest).find(|end| end.as_str().starts_with(quote)).map(|end| end.start());
    markup::one_line(&decode_html_entities(&rest[..end.or_else(|| rest.find(quote))?]))
}
