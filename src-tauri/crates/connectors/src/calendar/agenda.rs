//! What a calendar holds for one moment: the reminders that are due, those that were missed, and the next.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use jiff::tz::TimeZone;

use super::DAY;
use super::model::Calendar;
use super::series::{Occurrence, Search};
use super::zone::Zones;

/// The steps and occurrences of one series. Every series gets the small allowance before any gets the large
/// one, so that a few costly ones cannot use up the calendar's.
const SMALL_ALLOWANCE: (usize, usize) = (200, 20);
const LARGE_ALLOWANCE: (usize, usize) = (100_000, 5_000);
const MOST_OCCURRENCES: usize = 20_000;
const LONGEST_SEARCH: Duration = Duration::from_secs(10);
/// A series that has more reminders due at once is looked at only once a minute.
const CROWDED: usize = 500;
const MINUTE: i64 = 60;
const ALWAYS: Range<i64> = i64::MIN / 2..i64::MAX / 2;

#[derive(Clone)]
pub struct Timing {
    /// In seconds.
    pub before: i64,
    /// `None` follows the computer.
    pub zone: Option<TimeZone>,
}

/// Occurrences by their start, each with the position of its series.
#[derive(Default)]
pub struct Found {
    pub occurrences: Vec<(usize, Occurrence)>,
    /// The series that may have more.
    pub cut_off: Vec<usize>,
}

pub struct Agenda {
    /// Their reminder's time has come, and they have not ended.
    pub due: Found,
    /// They have ended since the last look.
    pub ended: Found,
    /// The instant by which to look again.
    pub next_look: i64,
}

impl Timing {
    pub fn agenda(&self, calendar: &Calendar, last_look: i64, now: i64) -> Agenda {
        // Otherwise an event without a length would end at the very moment at which it is due.
        let grace = if self.before == 0 { MINUTE } else { 0 };
        let (last_start, last_end) = (now + self.before, now - grace);
        let due = self.find(calendar, ALWAYS.start..last_start + 1, last_end + 1..ALWAYS.end, None);
        let ended = self.find(calendar, ALWAYS.start..now + 1, last_look - grace + 1..last_end + 1, None);

        let mut counts = HashMap::<usize, usize>::new();
        due.occurrences.iter().for_each(|(series, _)| *counts.entry(*series).or_default() += 1);
        let coming = self.upcoming(calendar, last_start + 1..last_start + DAY);
        let times = coming.occurrences.iter().map(|(series, next)| match counts.get(series) {
            Some(CROWDED..) => (next.start - self.before).max(now + MINUTE),
            _ => next.start - self.before,
        });
        let unsure = (!coming.cut_off.is_empty()).then_some(now + MINUTE);
        Agenda { next_look: times.chain(unsure).min().unwrap_or(now + DAY), due, ended }
    }

    /// At least the first occurrence of each series that starts at one of these instants.
    pub fn upcoming(&self, calendar: &Calendar, starts: Range<i64>) -> Found {
        self.find(calendar, starts, ALWAYS, Some(1))
    }

    /// A series has been searched well enough once it has given `enough`.
    fn find(
        &self,
        calendar: &Calendar,
        starts: Range<i64>,
        ends: Range<i64>,
        enough: Option<usize>,
    ) -> Found {
        if ends.is_empty() {
            return Found::default();
        }
        let zones = Zones::new(calendar, self.zone.clone().unwrap_or_else(TimeZone::system));
        let (began, mut total) = (Instant::now(), 0);
        let mut results: Vec<(Vec<Occurrence>, bool)> =
            calendar.series.iter().map(|_| (Vec::new(), false)).collect();
        for (steps, most) in [SMALL_ALLOWANCE, LARGE_ALLOWANCE] {
            for (series, (found, is_whole)) in calendar.series.iter().zip(&mut results) {
                let is_spent = total >= MOST_OCCURRENCES || began.elapsed() > LONGEST_SEARCH;
                if *is_whole || is_spent && series.events().any(|event| event.recurs()) {
                    continue;
                }
                let (starts, ends, most) = (starts.clone(), ends.clone(), enough.unwrap_or(most));
                let mut search = Search { zones: &zones, starts, ends, steps, most, found: Vec::new() };
                *is_whole = search.run(series).is_ok() || enough.is_some_and(|it| search.found.len() >= it);
                total += search.found.len();
                *found = search.found;
            }
        }
        let mut all = Found::default();
        for (series, (found, is_whole)) in results.into_iter().enumerate() {
            all.occurrences.extend(found.into_iter().map(|occurrence| (series, occurrence)));
            all.cut_off.extend((!is_whole).then_some(series));
        }
        all.occurrences.sort_by_key(|(_, occurrence)| occurrence.start);
        all
    }
}
