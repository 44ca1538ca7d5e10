//! Subscription lists as feed readers export them. Most are not well-formed XML: titles and
//! descriptions hold bare `&`, quotes and whole HTML tags. So each outline is searched, not parsed.

use std::collections::HashMap;
use std::sync::LazyLock;

use html_escape::decode_html_entities;
use regex::Regex;

use crate::markup::{self, pattern};

const LARGEST: usize = 20 * 1024 * 1024;
/// Further folders of a feed are left out, and so is the rest of a longer name.
const MOST_FOLDERS: usize = 16;
const LONGEST_FOLDER_NAME: usize = 60;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?-->"));
static OUTLINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)<outline\b"));
static CLOSING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)</(outline|body|opml)\s*>"));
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

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Filed {
    pub subscription: Subscription,
    /// The name of each folder that holds it at any depth, outermost first.
    pub folders: Vec<String>,
}

/// The distinct feeds at any depth, in document order. The error is a clause about the file.
pub fn read(bytes: &[u8]) -> Result<Vec<Subscription>, String> {
    Ok(read_with_folders(bytes)?.into_iter().map(|feed| feed.subscription).collect())
}

/// Like [`read`]. A feed that is listed several times has the folders of each listing.
pub fn read_with_folders(bytes: &[u8]) -> Result<Vec<Filed>, String> {
    if bytes.len() > LARGEST {
        return Err("it is larger than the limit of 20 MB".into());
    }
    let text = markup::decode(bytes, "");
    let text = COMMENT.replace_all(&text, "");
    if !ROOT.is_match(&text) {
        return Err("it is not OPML: it has no <opml> or <outline> element".into());
    }
    let feeds = feeds(&text);
    if feeds.is_empty() {
        return Err("it lists no feeds: no <outline> has an xmlUrl".into());
    }
    Ok(feeds)
}

fn feeds(text: &str) -> Vec<Filed> {
    let (mut feeds, mut positions) = (Vec::new(), HashMap::new());
    // The outlines that are not closed yet, each with its name if it is a folder.
    let mut open: Vec<Option<String>> = Vec::new();
    for piece in OUTLINE.split(text).skip(1) {
        let outline = CLOSING.split(piece).next().unwrap_or(piece);
        let folder = match subscription(outline) {
            Some(subscription) => {
                let position = *positions.entry(subscription.url.clone()).or_insert(feeds.len());
                if position == feeds.len() {
                    feeds.push(Filed { subscription, folders: Vec::new() });
                }
                feeds[position].add_folders(open.iter().take(MOST_FOLDERS).flatten());
                None
            }
            None => name(outline).map(|name| name.chars().take(LONGEST_FOLDER_NAME).collect()),
        };
        if !outline.trim_end().ends_with("/>") {
            open.push(folder);
        }
        let closed =
            CLOSING.captures_iter(piece).filter(|tag| tag[1].eq_ignore_ascii_case("outline")).count();
        open.truncate(open.len().saturating_sub(closed));
    }
    feeds
}

impl Filed {
    fn add_folders<'a>(&mut self, names: impl Iterator<Item = &'a String>) {
        for name in names {
            if self.folders.len() < MOST_FOLDERS && !self.folders.contains(name) {
                self.folders.push(name.clone());
            }
        }
    }
}

fn name(outline: &str) -> Option<String> {
    attribute(outline, "title").or_else(|| attribute(outline, "text"))
}

fn subscription(outline: &str) -> Option<Subscription> {
    let url = attribute(outline, "xmlUrl")?;
    // Browsers once handed addresses to feed readers under this scheme.
    let url = match url.strip_prefix("feed:") {
        Some(rest) if rest.starts_with("//") => format!("http:{rest}"),
        Some(rest) => rest.to_owned(),
        None => url,
    };
    Some(Subscription { title: name(outline), url })
}

fn attribute(outline: &str, name: &str) -> Option<String> {
    let start = START.captures_iter(outline).find(|found| found[1].eq_ignore_ascii_case(name))?.get(0)?;
    let (quote, rest) = (start.as_str().chars().last()?, &outline[start.end()..]);
    let end = END.find_iter(rest).find(|end| end.as_str().starts_with(quote)).map(|end| end.start());
    markup::one_line(&decode_html_entities(&rest[..end.or_else(|| rest.find(quote))?]))
}
