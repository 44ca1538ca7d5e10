//! What is saved of an entry once it has been compared.

use std::collections::HashSet;

use waybill_engine::{Fault, Known};

use super::facets::Facet::{self, Date, Id, Link, Path, Text, Title};
use super::facets::Facets;
use super::likeness::{Habits, LIKENESSES, Verdict};
use super::{Finding, format_1};
use crate::feed::entry::Entry;
use crate::saved::digest;

/// What is to be saved of one entry.
pub enum Saving {
    /// More names of an old entry.
    Marks(Vec<String>),
    Item {
        key: String,
        aliases: Vec<String>,
        /// What it resembles, if it is held back on a guess.
        guess: Option<String>,
        entry: Box<Entry>,
    },
}

/// Decides what is saved of each entry.
pub struct Planner<'a> {
    known: &'a dyn Known,
    format_1: &'a format_1::Reader<'a>,
    /// Most old entries change at every download, so remembering each change would fill the store.
    is_restless: bool,
    feed: Habits,
    /// What this download has used so far, which the engine does not know yet.
    keys: HashSet<String>,
}

impl<'a> Planner<'a> {
    pub fn new(
        known: &'a dyn Known,
        format_1: &'a format_1::Reader<'a>,
        is_restless: bool,
        feed: Habits,
    ) -> Self {
        Self { known, format_1, is_restless, feed, keys: HashSet::new() }
    }

    pub(super) fn saving(
        &mut self,
        entry: Entry,
        facets: &Facets,
        names: &format_1::Names,
        finding: Finding,
    ) -> Result<Option<Saving>, Fault> {
        let is_restless = self.is_restless;
        let (key, guess) = match finding {
            Finding::Unchanged => return Ok(None),
            _ if !self.keys.insert(facets.exact.clone()) => return Ok(None),
            Finding::New if self.take(&names.key)? => (Some(names.key.clone()), None),
            Finding::New => (Some(facets.exact.clone()), None),
            Finding::Like(Verdict::Old, _) => (None, None),
            Finding::Like(Verdict::Guess(common), alike) => {
                // A record that was made before the feed turned restless still counts.
                let earlier = self.guess_key(facets, alike, false)?;
                let key = self.guess_key(facets, alike, is_restless && !self.known.contains(&earlier)?)?;
                (
                    self.take(&key)?.then_some(key),
                    Some(format!("It has {common} of an earlier entry, so it is probably that one again")),
                )
            }
        };
        if key.is_none()
            && is_restless
            && matches!(finding, Finding::Like(_, alike) if alike.contains(&Title))
        {
            return Ok(None);
        }
        let compared = LIKENESSES.iter().map(|likeness| likeness.facets).chain([&[Id][..], &[Link]]);
        let mut aliases: Vec<_> = compared.filter_map(|alike| facets.fingerprint(alike)).collect();
        aliases.push(facets.exact.clone());
        aliases.extend(facets.shared.iter().cloned());
        aliases.extend(self.format_1.superseding(names)?);
        aliases.extend((key.as_ref() == Some(&names.key)).then(|| format_1::superseded(&names.key)));
        Ok(Some(match key {
            Some(key) => Saving::Item { key, aliases, guess, entry: Box::new(entry) },
            None => Saving::Marks(aliases),
        }))
    }

    /// Entries that may be different ones get a record each. The key leaves out only what is seen to
    /// change while the entry stays, so that such an entry is recorded once and not at every download.
    fn guess_key(&self, entry: &Facets, alike: &[Facet], is_restless: bool) -> Result<String, Fault> {
        let has = |facet| alike.contains(&facet);
        let has_new_id = entry.has(Id) && !entry.is_known_by(&[Id], self.known)?;
        let is_edited = (has(Id) || has(Link)) && has(Title) && has(Date) && !has_new_id;
        let told_apart_by = [
            (Path, !(is_restless && self.feed.has_several_entries)),
            (Title, !(is_restless && (has(Path) || has(Link)))),
            (Date, self.feed.keeps_dates && !is_restless),
            (Text, !is_restless && !is_edited),
        ];
        let mut facets = alike.to_vec();
        facets.extend(told_apart_by.iter().filter(|(_, counts)| *counts).map(|(facet, _)| facet));
        // The same facets in the same order give the same key, whichever likeness found them.
        facets.sort_by_key(|facet| *facet as u8);
        facets.dedup();
        Ok(digest(&["guess", &entry.fingerprint(&facets).unwrap_or_default()]))
    }

    /// False if the key is in use.
    fn take(&mut self, key: &str) -> Result<bool, Fault> {
        Ok(!self.known.contains(key)? && self.keys.insert(key.to_owned()))
    }
}
