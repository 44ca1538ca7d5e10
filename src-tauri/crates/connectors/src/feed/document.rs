//! What a reply holds: a feed in any format, or a web page that may point to one.

use url::Url;

use super::entry::{Feed, MOST_ENTRIES};
use super::{json, xml};
use crate::markup::{self, Tag, Token};

const FEED_TYPES: [&str; 5] = [
    "application/rss+xml",
    "application/atom+xml",
    "application/feed+json",
    "application/rdf+xml",
    "application/json",
];

pub enum Document {
    Feed(Feed),
    Page { feed: Option<Url> },
}

/// The error is a clause that says what is wrong with the reply.
pub fn read(body: &[u8], content_type: &str, base: &Url) -> Result<Document, String> {
    let text = markup::decode(body, content_type);
    // The query may hold a token, which a link such as `#top` would inherit.
    let mut address = base.clone();
    address.set_query(None);
    let base = &address;
    let feed = match text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}') {
        "" => return Err("the reply is empty".into()),
        text if text.starts_with(['{', '[']) => json::read(text, base)?,
        text => match root(text) {
            Some(start) => xml::read(&text[start..], base)?,
            None if is_page(text) => return Ok(Document::Page { feed: advertised(text, base) }),
            None => return Err("it is not RSS, Atom or JSON Feed".into()),
        },
    };
    if feed.entries.len() > MOST_ENTRIES {
        return Err("it has more than the limit of 100,000 entries".into());
    }
    if feed.cut_short && feed.entries.is_empty() {
        return Err("it is cut off before the end of its first entry".into());
    }
    Ok(Document::Feed(feed))
}

fn open_tags(text: &str) -> impl Iterator<Item = (usize, Tag<'_>)> {
    markup::tokens(text).filter_map(|(span, token)| match token {
        Token::Open(tag) => Some((span.start, tag)),
        _ => None,
    })
}

/// Where the feed starts. A server's warnings may come before it.
fn root(text: &str) -> Option<usize> {
    open_tags(text)
        .take_while(|(_, tag)| !tag.is(&["html", "head", "body"]))
        .enumerate()
        .find(|(count, (_, tag))| {
            tag.is(&["rss", "feed", "rdf"]) || (*count == 0 && tag.is(&["channel", "entry"]))
        })
        .map(|(_, (start, _))| start)
}

fn is_page(text: &str) -> bool {
    text.get(..14).is_some_and(|start| start.eq_ignore_ascii_case("<!doctype html"))
        || open_tags(text).any(|(_, tag)| tag.is(&["html", "meta", "div", "h1", "p", "form", "script"]))
}

/// The feed that a page names in its head. Sites list their main feed first.
fn advertised(page: &str, address: &Url) -> Option<Url> {
    let base = open_tags(page).find(|(_, tag)| tag.is(&["base"])).and_then(|(_, tag)| tag.attribute("href"));
    let base = base.and_then(|base| address.join(&base).ok()).unwrap_or_else(|| address.clone());
    let feed = |(_, link): (usize, Tag)| {
        let (relation, kind) =
            (link.attribute("rel")?.to_lowercase(), link.attribute("type")?.to_lowercase());
        let rank = FEED_TYPES.iter().position(|known| kind.starts_with(known))?;
        let url = base.join(&link.attribute("href")?).ok()?;
        // Plain JSON comes last, and WordPress announces its API that way on every page.
        let is_feed = relation.contains("alternate") && !url.path().contains("/wp-json/");
        (is_feed && url.scheme().starts_with("http")).then_some((rank == FEED_TYPES.len() - 1, url))
    };
    let feeds = open_tags(page).filter(|(_, tag)| tag.is(&["link"])).filter_map(feed);
    feeds.min_by_key(|(last, _)| *last).map(|(_, url)| url)
}
