//! What a reply holds: a feed in any format, or a web page that may point to one.

use jiff::Timestamp;
use serde_json::{Map, json};
use url::Url;
use waybill_engine::{Attachment, Content};

use super::{json, xml};
use crate::markup::{self, Tag, Token};

pub const FIELDS: &[&str] = &["id", "feed", "categories", "enclosure"];
pub const MOST_ENTRIES: usize = 100_000;
/// Of categories and of enclosures, in one entry.
pub const MOST_DETAILS: usize = 100;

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

#[derive(Default)]
pub struct Feed {
    pub title: Option<String>,
    /// The site's own address.
    pub home: Option<String>,
    /// In document order.
    pub entries: Vec<Entry>,
    pub cut_short: bool,
}

#[derive(Default)]
pub struct Entry {
    pub id: Option<String>,
    pub title: Option<String>,
    pub link: Option<String>,
    pub text: Option<String>,
    pub author: Option<String>,
    pub time: Option<Timestamp>,
    pub categories: Vec<String>,
    pub enclosures: Vec<Enclosure>,
}

pub struct Enclosure {
    pub url: String,
    pub media_type: Option<String>,
    pub size: Option<u64>,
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

/// Resolves a relative link, and leaves an absolute one exactly as it is written.
pub fn absolute(link: String, base: &Url) -> String {
    match Url::parse(&link) {
        Ok(_) => link,
        Err(_) => base.join(&link).map_or(link, String::from),
    }
}

/// Shortens a value of the feed that is copied into every entry.
pub fn shared(text: &str) -> String {
    text.chars().take(200).collect()
}

impl Entry {
    pub fn into_content(self, feed: Option<&str>) -> Content {
        let fields = [
            ("id", json!(self.id)),
            ("feed", json!(feed)),
            ("categories", json!(self.categories)),
            ("enclosure", json!(self.enclosures.first().map(|enclosure| &enclosure.url))),
        ];
        let present = fields.into_iter().filter(|(_, value)| !value.is_null());
        Content {
            sender: self.author,
            title: self.title,
            text: self.text,
            url: self.link,
            time: self.time,
            attachments: self.enclosures.into_iter().map(Enclosure::into_attachment).collect(),
            fields: present.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>(),
        }
    }
}

impl Enclosure {
    fn into_attachment(self) -> Attachment {
        let path = self.url.split(['?', '#']).next().unwrap_or_default();
        let name = path.rsplit('/').find(|segment| !segment.is_empty()).unwrap_or_default();
        Attachment {
            name: name.to_owned(),
            media_type: self.media_type,
            size: self.size.filter(|size| *size > 0),
        }
    }
}
