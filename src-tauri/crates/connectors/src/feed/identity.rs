//! Which entries are new. Ids can be missing, repeated or regenerated, and titles get corrected.

use std::collections::{HashMap, HashSet};

use waybill_engine::{Fault, Known};

use super::entry::{Entry, Feed};
use crate::saved::digest;

pub struct Fresh {
    pub key: String,
    pub aliases: Vec<String>,
    pub entry: Entry,
}

#[derive(Default)]
pub struct Sorted {
    /// Oldest first.
    pub fresh: Vec<Fresh>,
    /// New keys of old entries.
    pub renamed: Vec<String>,
    /// How many entries were seen before.
    pub old: usize,
}

/// What an entry can be recognised by.
struct Names {
    key: String,
    has_id: bool,
    /// Link and title.
    look: String,
    /// Link, title and date.
    dated_look: String,
    /// Link and date, for an entry without an id that alone has its link.
    place: Option<String>,
}

pub fn sort(feed: Feed, known: &dyn Known) -> Result<Sorted, Fault> {
    let names = names(&feed);
    let by_key = names.iter().map(|names| known.contains(&names.key)).collect::<Result<Vec<_>, _>>()?;
    // An entry that looks like one which is still listed under its old key is a second one.
    let listed: HashSet<_> =
        names.iter().zip(&by_key).filter(|(_, known)| **known).map(|(names, _)| names.look.clone()).collect();
    let all_keys_changed = listed.is_empty() && names.len() > 1;

    let (mut sorted, mut taken) = (Sorted::default(), HashSet::new());
    for ((entry, names), by_key) in feed.entries.into_iter().zip(names).zip(by_key) {
        // A recurring title and link under a new id and a new date is news, such as a second outage.
        let look = if all_keys_changed || !names.has_id { &names.look } else { &names.dated_look };
        let retitled = || names.place.as_ref().map_or(Ok(false), |place| known.contains(place));
        if by_key {
            sorted.old += 1;
        } else if !listed.contains(&names.look) && (known.contains(look)? || retitled()?) {
            sorted.old += 1;
            sorted.renamed.push(names.key);
        } else if taken.insert(names.key.clone()) {
            let aliases = [names.look, names.dated_look].into_iter().chain(names.place).collect();
            sorted.fresh.push(Fresh { key: names.key, aliases, entry });
        }
    }
    sorted.fresh.reverse();
    if sorted.fresh.iter().all(|fresh| fresh.entry.time.is_some()) {
        sorted.fresh.sort_by_key(|fresh| fresh.entry.time);
    }
    Ok(sorted)
}

fn names(feed: &Feed) -> Vec<Names> {
    let ids = count(feed.entries.iter().filter_map(|entry| entry.id.as_deref()));
    let links =
        count(feed.entries.iter().filter_map(|entry| entry.link.as_deref()).chain(feed.home.as_deref()));
    let looks: Vec<_> = feed.entries.iter().map(look).collect();
    let alike = count(looks.iter().map(String::as_str));
    let names = |(entry, look): (&Entry, &String)| {
        let date = entry.time.map(|time| time.to_string()).unwrap_or_default();
        let key = match entry.id.as_deref() {
            Some(id) if ids[id] == 1 => digest(&["id", id]),
            _ if alike[look.as_str()] == 1 => look.clone(),
            _ => digest(&[look, &date, entry.format_1_text().unwrap_or_default()]),
        };
        let own_link = entry.link.as_deref().filter(|link| entry.id.is_none() && links[link] == 1);
        Names {
            key,
            has_id: entry.id.is_some(),
            look: look.clone(),
            dated_look: digest(&[look, &date]),
            place: own_link.map(|link| digest(&["place", link, &date])),
        }
    };
    feed.entries.iter().zip(&looks).map(names).collect()
}

/// An entry that lacks a link or a title is told apart by its text and its enclosure too.
fn look(entry: &Entry) -> String {
    let rest = match (&entry.link, entry.format_1_title()) {
        (Some(_), Some(_)) => [None, None],
        _ => [entry.format_1_text(), entry.enclosures.first().map(|enclosure| enclosure.url.as_str())],
    };
    let parts = [entry.link.as_deref(), entry.format_1_title(), rest[0], rest[1]];
    digest(&parts.map(|part| part.unwrap_or_default()))
}

fn count<'a>(values: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    counts
}
