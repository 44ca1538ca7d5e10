//! RSS 0.9 to 2.0 and Atom, read as one format, because real feeds mix their elements freely.

use html_escape::decode_html_entities;
use url::Url;

use super::date;
use super::entry::{Enclosure, Entry, Feed, MOST_DETAILS, MOST_ENTRIES, absolute, shared};
use super::tree::{ENTRIES, Element, LISTS, Tree};
use crate::markup::{self, one_line, plain_text};

const TITLES: [&str; 5] = ["title", "dc:title", "atom:title", "itunes:title", "media:title"];
const TEXTS: [&str; 9] = [
    "content:encoded",
    "content",
    "atom:content",
    "description",
    "summary",
    "atom:summary",
    "dc:description",
    "itunes:summary",
    "media:description",
];
const DATES: [&str; 9] = [
    "published",
    "pubDate",
    "issued",
    "dc:date",
    "atom:published",
    "updated",
    "modified",
    "atom:updated",
    "a10:updated",
];
const AUTHORS: [&str; 5] = ["author", "dc:creator", "atom:author", "a10:author", "itunes:author"];

/// `text` starts with the root's tag.
pub fn read(text: &str, address: &Url) -> Result<Feed, String> {
    let tree = Tree::parse(text)?;
    let mut feed = Feed { cut_short: tree.cut_short, ..Feed::default() };
    let Some(root) = tree.root() else { return Ok(feed) };
    let head = root.children().find(|child| child.tag().is(&["channel"])).unwrap_or(root);
    feed.title = head.first(&TITLES, title);
    feed.home = link(head, address);
    collect(root, address, &mut feed.entries);
    // An Atom feed's author stands for that of each entry which names none.
    let author = head.first(&["author"], author);
    for entry in feed.entries.iter_mut().filter(|entry| entry.author.is_none()) {
        entry.author = author.as_deref().map(shared);
    }
    feed.title = feed.title.as_deref().map(shared);
    Ok(feed)
}

fn collect(element: Element, base: &Url, entries: &mut Vec<Entry>) {
    let base = rebase(element, base);
    if element.tag().is(&ENTRIES) {
        entries.extend((entries.len() <= MOST_ENTRIES).then(|| entry(element, &base)));
        return;
    }
    for child in element.children().filter(|child| child.tag().is(&ENTRIES) || child.tag().is(&LISTS)) {
        collect(child, &base, entries);
    }
}

fn entry(item: Element, base: &Url) -> Entry {
    let id =
        item.first(&["guid", "id", "atom:id"], Element::text).or_else(|| item.tag().attribute("rdf:about"));
    let category = |element: Element| element.tag().attribute("term").or_else(|| element.text());
    Entry {
        id,
        title: item.first(&TITLES, title),
        link: link(item, base).or_else(|| item.first(&["guid"], permalink)),
        text: (item.first(&TEXTS, body))
            .or_else(|| item.first(&["media:group"], |group| group.first(&["media:description"], body))),
        author: item.first(&AUTHORS, author),
        time: item.first(&DATES, |element| date::parse(&element.text()?)),
        categories: item
            .all("category")
            .chain(item.all("dc:subject"))
            .filter_map(category)
            .take(MOST_DETAILS)
            .collect(),
        enclosures: item.children().filter_map(|child| enclosure(child, base)).take(MOST_DETAILS).collect(),
    }
}

fn rebase(element: Element, base: &Url) -> Url {
    element.tag().attribute("xml:base").and_then(|own| base.join(&own).ok()).unwrap_or_else(|| base.clone())
}

/// The page that an entry or a feed stands for.
fn link(parent: Element, base: &Url) -> Option<String> {
    parent.first(&["link", "atom:link", "a10:link"], |link| {
        let is_page = link.tag().attribute("rel").is_none_or(|rel| rel.eq_ignore_ascii_case("alternate"));
        let target = link.tag().attribute("href").or_else(|| link.text()).filter(|_| is_page)?;
        Some(absolute(target, &rebase(link, base)))
    })
}

fn permalink(guid: Element) -> Option<String> {
    let denied = guid.tag().attribute("isPermaLink").is_some_and(|value| value.eq_ignore_ascii_case("false"));
    guid.text().filter(|text| !denied && (text.starts_with("http://") || text.starts_with("https://")))
}

fn enclosure(element: Element, base: &Url) -> Option<Enclosure> {
    let tag = element.tag();
    let url = if tag.is(&["enclosure"]) {
        tag.attribute("url")?
    } else if tag.is(&["link"]) && tag.attribute("rel")? == "enclosure" {
        tag.attribute("href")?
    } else {
        return None;
    };
    let size = tag.attribute("length").and_then(|length| length.parse().ok());
    Some(Enclosure { url: absolute(url, base), media_type: tag.attribute("type"), size })
}

fn author(element: Element) -> Option<String> {
    match element.children().next() {
        Some(_) => element.first(&["name", "email"], title),
        None => title(element),
    }
}

/// A title is text unless it says otherwise, so `Vec<T>` stays. Entities are resolved twice, because
/// many generators escape what was already HTML.
fn title(element: Element) -> Option<String> {
    let has_elements =
        element.children().any(|child| !child.inner().is_empty()) && element.inner().contains("</");
    match declared_text(element) {
        Some(text) => one_line(&text),
        None if has_elements => one_line(&plain_text(element.inner())),
        None => one_line(&decode_html_entities(&element.text()?)),
    }
}

/// RSS bodies are HTML, and Atom's are text unless they say otherwise, which many forget to.
fn body(element: Element) -> Option<String> {
    let text = declared_text(element).or_else(|| {
        let text = element.text()?;
        let is_html =
            element.tag().is(&["description", "encoded"]) && element.tag().split_name().0 != "media";
        Some(if is_html || text.contains("</") { plain_text(&text) } else { text })
    })?;
    markup::filled(&text)
}

/// The text of an element whose `type` says how to read it.
fn declared_text(element: Element) -> Option<String> {
    let kind = element.tag().attribute("type")?.to_lowercase();
    let escaped = element.tag().attribute("mode").is_some_and(|mode| mode == "escaped");
    Some(match kind.as_str() {
        "xhtml" | "application/xhtml+xml" if !escaped => plain_text(element.inner()),
        kind if kind.contains("html") => plain_text(&markup::unescape(element.inner())),
        _ => markup::unescape(element.inner()),
    })
}
