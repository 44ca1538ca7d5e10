//! JSON Feed 1.0 and 1.1. A value of the wrong type costs that value, not the feed.

use serde_json::Value;
use url::Url;

use super::entry::{Enclosure, Entry, Feed, MOST_DETAILS, absolute, shared};
use super::{date, format_1};
use crate::markup::{filled, html, one_line};

/// A parsed value takes many times the room of its text.
const MOST_VALUES: usize = 400_000;

pub fn read(text: &str, base: &Url) -> Result<Feed, String> {
    if count_values(text) > MOST_VALUES {
        return Err("it has more than the limit of 400,000 JSON values".into());
    }
    let feed: Value = serde_json::from_str(text).map_err(|error| format!("it is not valid JSON: {error}"))?;
    let items =
        feed["items"].as_array().ok_or("it is JSON, but not a JSON Feed: it has no list of \"items\"")?;
    let feed_author = author(&feed).as_deref().map(shared);
    let entry = |item: &Value| Entry {
        id: string(&item["id"]),
        title: title(item),
        link: string(&item["url"]).or_else(|| string(&item["external_url"])).map(|link| absolute(link, base)),
        text: body(item, html::text),
        format_1_title: title(item),
        format_1_text: body(item, format_1::plain_text),
        author: author(item).or_else(|| feed_author.clone()),
        time: ["date_published", "date_modified"].iter().find_map(|key| date::parse(item[key].as_str()?)),
        categories: list(&item["tags"]).filter_map(string).collect(),
        enclosures: list(&item["attachments"]).filter_map(|attachment| enclosure(attachment, base)).collect(),
    };
    Ok(Feed {
        title: string(&feed["title"]).as_deref().map(shared),
        home: string(&feed["home_page_url"]),
        entries: items.iter().filter(|item| item.is_object()).map(entry).collect(),
        cut_short: false,
    })
}

fn title(item: &Value) -> Option<String> {
    one_line(&string(&item["title"])?)
}

fn body(item: &Value, read_html: fn(&str) -> String) -> Option<String> {
    (string(&item["content_text"]))
        .or_else(|| filled(&read_html(item["content_html"].as_str()?)))
        .or_else(|| string(&item["summary"]))
}

fn count_values(text: &str) -> usize {
    let (mut count, mut quoted, mut escaped) = (0, false, false);
    for byte in text.bytes() {
        quoted ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        count += usize::from(!quoted && matches!(byte, b',' | b'[' | b'{'));
    }
    count
}

fn string(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => filled(text),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().take(MOST_DETAILS)
}

fn author(owner: &Value) -> Option<String> {
    let mut authors = list(&owner["authors"]).chain([&owner["author"]]);
    authors.find_map(|author| string(&author["name"]).or_else(|| string(author)))
}

fn enclosure(attachment: &Value, base: &Url) -> Option<Enclosure> {
    Some(Enclosure {
        url: absolute(string(&attachment["url"])?, base),
        media_type: string(&attachment["mime_type"]),
        size: attachment["size_in_bytes"].as_u64(),
    })
}
