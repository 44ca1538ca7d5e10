//! Which entries are new. Ids can be missing, constant or regenerated, titles recur, and links change.

mod facets;
mod format_1;
mod likeness;
mod saving;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use waybill_engine::{Fault, Fetch, Known};

use self::facets::Facet::{self, Date, Id, Link, Path, Text, Title};
use self::facets::Facets;
use self::likeness::{Evidence, Habits, LIKENESSES, Verdict};
use self::saving::Planner;
pub use self::saving::Saving;
use super::entry::{Entry, Feed};

/// After so many downloads in a row that changed most old entries, further changes are not remembered.
const RESTLESS_AFTER: u8 = 3;
/// A date this near to the download may be the server's clock and not the entry's own.
const JUST_NOW_SECONDS: i64 = 120;

/// What earlier downloads have shown of a feed.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct History {
    has_distinct_ids: bool,
    /// An old entry has turned up under another's id, so ids say nothing in this feed.
    reuses_ids: bool,
    /// Downloads in a row in which most old entries had changed, as with a token in each link.
    changes_in_a_row: u8,
}

pub struct Sorted {
    /// Items come last, oldest first.
    pub savings: Vec<Saving>,
    /// How many entries were seen before, or probably so.
    pub old: usize,
    pub history: History,
}

#[derive(Clone, Copy)]
enum Finding {
    Unchanged,
    /// With the facets that it has in common with an earlier entry.
    Like(Verdict, &'static [Facet]),
    New,
}

/// `is_upgrade` says that the last download was made by a release which stored no fingerprints.
pub fn sort(feed: Feed, mut history: History, is_upgrade: bool, fetch: Fetch) -> Result<Sorted, Fault> {
    // At the first sync there is nothing to compare with, and dozens of look-ups for each entry are saved.
    let fetch = Fetch { known: if fetch.cursor.is_some() { fetch.known } else { &Nothing }, ..fetch };
    let known = fetch.known;
    let mut entries = Facets::of_all(&feed, known)?;
    let mut findings = Vec::new();
    for entry in &entries {
        findings.push(if known.contains(&entry.exact)? { Finding::Unchanged } else { Finding::New });
    }
    history.reuses_ids = history.reuses_ids || have_ids_shifted(&entries, &findings, known)?;
    if history.reuses_ids {
        entries.iter_mut().for_each(Facets::forget_id);
    }
    let habits = habits(&feed, &entries, &findings, history, fetch)?;
    if findings.iter().all(|finding| matches!(finding, Finding::Unchanged)) {
        return Ok(Sorted {
            savings: Vec::new(),
            old: entries.len(),
            history: history.after(habits, &findings),
        });
    }
    compare(&entries, &mut findings, habits, known)?;

    let names = format_1::names(&feed);
    let format_1 = format_1::Reader::new(&names, is_upgrade, fetch)?;
    let is_restless = history.changes_in_a_row >= RESTLESS_AFTER;
    let mut planner = Planner::new(known, &format_1, is_restless, habits);
    let (mut savings, mut items) = (Vec::new(), Vec::new());
    for (((entry, facets), names), finding) in
        feed.entries.into_iter().zip(&entries).zip(&names).zip(&mut findings)
    {
        if matches!(finding, Finding::New)
            && let Some(verdict) = format_1.verdict(names)?
        {
            *finding = Finding::Like(verdict, &[]);
        }
        let time = entry.time;
        match planner.saving(entry, facets, names, *finding)? {
            Some(item @ Saving::Item { .. }) => items.push((time, item)),
            marks => savings.extend(marks),
        }
    }
    items.reverse();
    if items.iter().all(|(time, _)| time.is_some()) {
        items.sort_by_key(|(time, _)| *time);
    }
    savings.extend(items.into_iter().map(|(_, item)| item));
    let old = findings.iter().filter(|finding| !matches!(finding, Finding::New)).count();
    Ok(Sorted { savings, old, history: history.after(habits, &findings) })
}

struct Nothing;

impl Known for Nothing {
    fn contains(&self, _key: &str) -> Result<bool, Fault> {
        Ok(false)
    }
}

impl History {
    fn after(self, habits: Habits, findings: &[Finding]) -> Self {
        let unchanged = findings.iter().filter(|finding| matches!(finding, Finding::Unchanged)).count();
        let changed = findings.iter().filter(|finding| matches!(finding, Finding::Like(..))).count();
        let changes_in_a_row = if changed > unchanged { self.changes_in_a_row.saturating_add(1) } else { 0 };
        Self { has_distinct_ids: habits.has_distinct_ids, changes_in_a_row, ..self }
    }
}

/// Some feeds number their entries by position, so that an old entry turns up under another's id.
fn have_ids_shifted(entries: &[Facets], findings: &[Finding], known: &dyn Known) -> Result<bool, Fault> {
    for (entry, _) in entries.iter().zip(findings).filter(|(_, finding)| matches!(finding, Finding::New)) {
        if entry.is_known_by(&[Id], known)?
            && !entry.is_known_by(&[Id, Title, Date, Text], known)?
            && entry.is_known_by(&[Path, Title, Date, Text], known)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn habits(
    feed: &Feed,
    entries: &[Facets],
    findings: &[Finding],
    history: History,
    fetch: Fetch,
) -> Result<Habits, Fault> {
    let keeps = |facet: Facet, with: &[Facet]| {
        for (entry, finding) in entries.iter().zip(findings).filter(|(entry, _)| entry.has(facet)) {
            if matches!(finding, Finding::Unchanged) || entry.is_known_by(with, fetch.known)? {
                return Ok(true);
            }
        }
        Ok::<_, Fault>(false)
    };
    let is_just_now = |entry: &Entry| {
        entry.time.is_some_and(|time| (time.as_second() - fetch.now.as_second()).abs() <= JUST_NOW_SECONDS)
    };
    Ok(Habits {
        has_several_entries: entries.len() > 1,
        has_distinct_ids: history.has_distinct_ids
            || entries.iter().filter(|entry| entry.has(Id)).count() > 1,
        keeps_ids: keeps(Id, &[Id, Title, Date])?,
        keeps_links: keeps(Link, &[Link, Title, Date])?,
        keeps_dates: findings.iter().any(|it| matches!(it, Finding::Unchanged))
            || keeps(Date, &[Title, Date])?,
        invents_dates: feed.entries.iter().all(is_just_now),
        has_one_date: entries.len() > 1 && feed.entries.windows(2).all(|pair| pair[0].time == pair[1].time),
    })
}

/// Finds the strongest likeness of each entry that has changed or is new.
fn compare(
    entries: &[Facets],
    findings: &mut [Finding],
    feed: Habits,
    known: &dyn Known,
) -> Result<(), Fault> {
    let mut open = Vec::new();
    for (index, entry) in
        entries.iter().enumerate().filter(|(index, _)| matches!(findings[*index], Finding::New))
    {
        let has_known_link = entry.is_known_by(&[Link], known)?;
        let evidence = Evidence {
            feed,
            has_title: entry.has(Title),
            has_date: entry.has(Date),
            has_time_of_day: entry.has_time_of_day,
            has_text: entry.has(Text),
            has_new_id: entry.has(Id) && !entry.is_known_by(&[Id], known)?,
            has_new_link: entry.has(Link) && !has_known_link,
            has_known_link,
        };
        open.push((index, evidence));
    }
    for likeness in LIKENESSES {
        // Likeness to an entry that is still listed makes a second entry, and not the same one.
        let recognised =
            entries.iter().zip(&*findings).filter(|(_, finding)| !matches!(finding, Finding::New));
        let listed: HashSet<_> =
            recognised.filter_map(|(entry, _)| entry.fingerprint(likeness.facets)).collect();
        for (index, evidence) in &open {
            if matches!(findings[*index], Finding::New)
                && let Some(verdict) = (likeness.verdict)(evidence)
                && let Some(fingerprint) = entries[*index].fingerprint(likeness.facets)
                && !listed.contains(&fingerprint)
                && known.contains(&fingerprint)?
            {
                findings[*index] = Finding::Like(verdict, likeness.facets);
            }
        }
    }
    Ok(())
}

fn count<'a>(values: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    counts
}
