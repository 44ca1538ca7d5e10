//! A feed and its entries, whatever their format.

use jiff::Timestamp;
use serde_json::{Map, json};
use url::Url;
use waybill_engine::{Attachment, Content};

pub const FIELDS: &[&str] = &["id", "feed", "categories", "enclosure"];
pub const MOST_ENTRIES: usize = 100_000;
/// Of categories and of enclosures, in one entry.
pub const MOST_DETAILS: usize = 100;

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
    pub(super) format_1_title: Option<String>,
    pub(super) format_1_text: Option<String>,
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
    /// The title as format 1 read it. Stored keys derive from it, so it must never change.
    pub fn format_1_title(&self) -> Option<&str> {
        self.format_1_title.as_deref()
    }

    /// The text as format 1 read it. Stored keys derive from it, so it must never change.
    pub fn format_1_text(&self) -> Option<&str> {
        self.format_1_text.as_deref()
    }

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
