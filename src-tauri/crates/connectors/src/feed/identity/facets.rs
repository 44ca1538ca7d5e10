//! What an entry can be recognised by.

use std::borrow::Cow;
use std::collections::HashMap;

use url::Url;
use waybill_engine::{Fault, Known};

use super::count;
use crate::feed::entry::{Entry, Feed};
use crate::saved::digest;

/// Parameters that tell one entry from another, where others carry tokens and sessions.
const NUMBER_NAMES: [&str; 11] =
    ["p", "n", "no", "page", "post", "item", "article", "story", "topic", "episode", "build"];

/// Fingerprints are stored, so the names and what each stands for must never change.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Facet {
    /// An id that no other entry has.
    Id,
    /// A link, or else an enclosure, that neither another entry nor the site itself has.
    Link,
    /// The link as it is written, whoever else has it.
    AnyLink,
    /// What tokens and moves leave alone of the link and the enclosure.
    Path,
    Title,
    Date,
    Text,
}

impl Facet {
    fn name(self) -> &'static str {
        ["id", "link", "any link", "path", "title", "date", "text"][self as usize]
    }
}

pub struct Facets {
    /// A digest for each [`Facet`] that the entry has, in their order.
    values: [Option<String>; 7],
    /// Differs when anything at all does.
    pub exact: String,
    /// Marks which remember that its id or link is not its own, for when it is listed alone.
    pub shared: Vec<String>,
    /// Many entries can share a date that has none.
    pub has_time_of_day: bool,
}

impl Facets {
    pub fn of_all(feed: &Feed, known: &dyn Known) -> Result<Vec<Self>, Fault> {
        // An entry that is listed twice shares nothing with itself.
        let exact: Vec<_> = feed.entries.iter().map(exact).collect();
        let distinct: HashMap<_, _> = exact.iter().zip(&feed.entries).collect();
        let ids = count(distinct.values().filter_map(|entry| entry.id.as_deref()));
        let links = count(distinct.values().flat_map(|entry| addresses(entry)));
        let home = feed.home.as_deref().map(|home| home.trim_end_matches('/'));

        let facets = |(entry, exact): (&Entry, &String)| {
            let mut shared = Vec::new();
            let mut is_own = |value: &str, counts: &HashMap<&str, usize>| {
                let mark = digest(&["shared", value]);
                let was_shared = known.contains(&mark)?;
                shared.extend((counts[value] > 1 && !was_shared).then_some(mark));
                Ok::<_, Fault>(counts[value] == 1 && !was_shared)
            };
            let (mut id, mut link) = (None, None);
            if let Some(written) = entry.id.as_deref()
                && is_own(written, &ids)?
            {
                id = Some(written);
            }
            for address in addresses(entry).filter(|address| Some(address.trim_end_matches('/')) != home) {
                if link.is_none() && is_own(address, &links)? {
                    link = Some(address);
                }
            }
            let (path, date) =
                (addresses(entry).map(path).collect::<String>(), entry.time.map(|it| it.to_string()));
            let (title, text) = (entry.format_1_title(), entry.format_1_text());
            let values = [id, link, entry.link.as_deref(), Some(&*path), title, date.as_deref(), text];
            let values = values.map(|value| Some(digest(&[value?])));
            let has_time_of_day = entry.time.is_some_and(|time| time.as_second() % 86_400 != 0);
            Ok(Self { values, exact: exact.clone(), shared, has_time_of_day })
        };
        feed.entries.iter().zip(&exact).map(facets).collect()
    }

    pub fn has(&self, facet: Facet) -> bool {
        self.values[facet as usize].is_some()
    }

    pub fn forget_id(&mut self) {
        self.values[Facet::Id as usize] = None;
    }

    /// Equal for entries that agree in these facets, or both lack them. `None` without the id or link asked for.
    pub fn fingerprint(&self, facets: &[Facet]) -> Option<String> {
        let mut parts = Vec::new();
        for facet in facets {
            let value = self.values[*facet as usize].as_deref();
            let is_needed = matches!(facet, Facet::Id | Facet::Link);
            parts.extend([facet.name(), if is_needed { value? } else { value.unwrap_or_default() }]);
        }
        Some(digest(&parts))
    }

    pub fn is_known_by(&self, facets: &[Facet], known: &dyn Known) -> Result<bool, Fault> {
        self.fingerprint(facets).map_or(Ok(false), |fingerprint| known.contains(&fingerprint))
    }
}

fn addresses(entry: &Entry) -> impl Iterator<Item = &str> {
    let enclosure = entry.enclosures.first().map(|enclosure| enclosure.url.as_str());
    entry.link.as_deref().into_iter().chain(enclosure.filter(|url| Some(*url) != entry.link.as_deref()))
}

fn exact(entry: &Entry) -> String {
    let date = entry.time.map(|time| time.to_string());
    let parts = [entry.id.as_deref(), entry.format_1_title(), date.as_deref(), entry.format_1_text()];
    digest(&parts.map(Option::unwrap_or_default).into_iter().chain(addresses(entry)).collect::<Vec<_>>())
}

/// Leaves out the scheme, the host, and every parameter that does not look like the entry's number.
fn path(address: &str) -> String {
    let Ok(url) = Url::parse(address) else { return address.to_owned() };
    let is_number = |(name, value): &(Cow<str>, Cow<str>)| {
        let is_small = value.len() <= 8 && value.parse::<u32>().is_ok();
        name == "id" || (is_small && NUMBER_NAMES.contains(&name.trim_end_matches("_id")))
    };
    let path = url.path().split(';').next().unwrap_or_default().trim_end_matches('/').to_owned();
    url.query_pairs().filter(is_number).fold(path, |path, (name, value)| format!("{path}?{name}={value}"))
}
