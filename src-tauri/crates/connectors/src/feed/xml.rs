//! RSS 0.9 to 2.0 and Atom, read as one format, because real feeds mix their elements freely.

use url::Url;

use super::entry::{Enclosure, Entry, Feed, MOST_DETAILS, MOST_ENTRIES, absolute, shared};
use super::tree::{ENTRIES, Element, LISTS, Tree};
use super::wording::{body, title};
use super::{date, format_1};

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
        text: text(item, body),
        format_1_title: item.first(&TITLES, format_1::title),
        format_1_text: text(item, format_1::body),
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

fn text(item: Element, read: fn(Element) -> Option<String>) -> Option<String> {
    (item.first(&TEXTS, read))
        .or_else(|| item.first(&["media:group"], |group| group.first(&["media:description"], read)))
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
