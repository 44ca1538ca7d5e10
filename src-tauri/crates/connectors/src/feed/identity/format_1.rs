//! The names under which format 1 stored an entry. Stores hold them, so they must never change.

use std::collections::HashSet;

use jiff::Timestamp;
use waybill_engine::{Fault, Fetch, Known};

use super::count;
use super::likeness::Verdict;
use crate::feed::entry::{Entry, Feed};
use crate::saved::digest;

pub struct Names {
    /// New items get it too, so that an item has the same id whichever release saves it.
    pub key: String,
    is_keyed_by_id: bool,
    has_id: bool,
    time: Option<Timestamp>,
    /// Link and title.
    look: String,
    /// Link, title and date.
    dated_look: String,
    /// Link and date, for an entry without an id that alone has its link.
    place: Option<String>,
}

pub fn names(feed: &Feed) -> Vec<Names> {
    let ids = count(feed.entries.iter().filter_map(|entry| entry.id.as_deref()));
    let links =
        count(feed.entries.iter().filter_map(|entry| entry.link.as_deref()).chain(feed.home.as_deref()));
    let looks: Vec<_> = feed.entries.iter().map(look).collect();
    let alike = count(looks.iter().map(String::as_str));
    let names = |(entry, look): (&Entry, &String)| {
        let date = entry.time.map(|time| time.to_string()).unwrap_or_default();
        let own_id = entry.id.as_deref().filter(|id| ids[id] == 1);
        let key = match own_id {
            Some(id) => digest(&["id", id]),
            None if alike[look.as_str()] == 1 => look.clone(),
            None => digest(&[look, &date, entry.format_1_text().unwrap_or_default()]),
        };
        let own_link = entry.link.as_deref().filter(|link| entry.id.is_none() && links[link] == 1);
        Names {
            key,
            is_keyed_by_id: own_id.is_some(),
            has_id: entry.id.is_some(),
            time: entry.time,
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
    digest(&parts.map(Option::unwrap_or_default))
}

/// The mark which says that the entry behind a name has fingerprints, so that the name no longer counts.
pub fn superseded(name: &str) -> String {
    digest(&["superseded", name])
}

/// Recognises the entries that were last seen by a release which stored no fingerprints.
pub struct Reader<'a> {
    known: &'a dyn Known,
    /// The looks of the entries that are still listed under a known key.
    listed: HashSet<&'a str>,
    have_all_keys_changed: bool,
    is_upgrade: bool,
    last_success: Option<Timestamp>,
}

impl<'a> Reader<'a> {
    pub fn new(
        all: &'a [Names],
        is_upgrade: bool,
        Fetch { known, last_success, .. }: Fetch<'a>,
    ) -> Result<Self, Fault> {
        let mut listed = HashSet::new();
        for names in all {
            if known.contains(&names.key)? {
                listed.insert(names.look.as_str());
            }
        }
        Ok(Self {
            known,
            have_all_keys_changed: listed.is_empty() && all.len() > 1,
            is_upgrade,
            listed,
            last_success,
        })
    }

    pub fn verdict(&self, names: &Names) -> Result<Option<Verdict>, Fault> {
        const GUESS: Verdict = Verdict::Guess("the id or the link");
        let (by_key, by_look) = (self.counts(&names.key)?, self.counts(&names.look)?);
        if by_key && names.is_keyed_by_id {
            return Ok(Some(if by_look { Verdict::Old } else { GUESS }));
        }
        if by_key && names.key != names.look {
            return Ok(Some(Verdict::Old));
        }
        if self.counts(&names.dated_look)? {
            // A second entry beside one that looks the same is new, unless the first has only lost its key.
            let is_second = !by_key && names.has_id && self.listed.contains(names.look.as_str());
            return Ok((!is_second).then_some(Verdict::Old));
        }
        let is_later = names.time.zip(self.last_success).is_some_and(|(time, last)| time > last);
        let is_second = !by_key && self.listed.contains(names.look.as_str());
        let is_retitled = names.place.as_ref().map_or(Ok(false), |place| self.counts(place))?;
        let is_redated = by_key || (by_look && (self.have_all_keys_changed || !names.has_id));
        if !is_second && (is_retitled || (is_redated && !is_later)) {
            return Ok(Some(GUESS));
        }
        // Format 1 kept nothing by which to know an entry whose link has changed.
        let is_readdressed =
            self.is_upgrade && self.have_all_keys_changed && names.time.is_some() && !is_later;
        Ok(is_readdressed.then_some(Verdict::Guess("the age")))
    }

    /// The marks that end the use of an entry's names.
    pub fn superseding(&self, names: &Names) -> Result<Vec<String>, Fault> {
        let mut marks = Vec::new();
        for name in [&names.key, &names.look, &names.dated_look].into_iter().chain(&names.place) {
            if self.counts(name)? {
                marks.push(superseded(name));
            }
        }
        Ok(marks)
    }

    fn counts(&self, name: &str) -> Result<bool, Fault> {
        Ok(self.known.contains(name)? && !self.known.contains(&superseded(name))?)
    }
}
