//! The occurrences of one series: what its rules and dates give, less what is removed, moved or cancelled.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::DAY;
use super::model::{Basis, Details, End, Event, Series, Time};
use super::rule::CutOff;
use super::zone::Zones;

pub struct Occurrence {
    pub details: Arc<Details>,
    /// As instants.
    pub start: i64,
    pub end: i64,
    pub is_whole_day: bool,
    /// Its start in a form that stays the same when the person changes zone.
    pub fixed_start: i64,
}

/// One search for occurrences.
pub struct Search<'a> {
    pub zones: &'a Zones<'a>,
    /// The instants at which they start.
    pub starts: Range<i64>,
    /// The instants at which they end.
    pub ends: Range<i64>,
    /// How many more times the rules may give.
    pub steps: usize,
    /// A rule that has given this many is left, and the search counts as cut off.
    pub most: usize,
    pub found: Vec<Occurrence>,
}

/// What an EXDATE or a RECURRENCE-ID points at.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    /// Every occurrence on the day with this number.
    Day(i64),
    Instant(i64),
}

/// The master's occurrences from a local time on, which look like `event` and are later by `shift`.
struct Stretch<'a> {
    from: i64,
    event: &'a Event,
    shift: i64,
}

impl Search<'_> {
    pub fn run(&mut self, series: &Series) -> Result<(), CutOff> {
        let Some(first) = series.events().next() else { return Ok(()) };
        let master = series.master.as_ref();
        let removed = master.iter().flat_map(|master| &master.removed);
        let mut taken: HashSet<_> = removed.map(|time| self.slot(first, time)).collect();
        let mut stretches =
            Vec::from_iter(master.map(|event| Stretch { from: i64::MIN / 2, event, shift: 0 }));
        for event in &series.overrides {
            let Some(replaces) = &event.replaces else { continue };
            let (slot, original) = (self.slot(first, replaces), self.local_in(first, replaces));
            if master.is_some_and(|master| self.is_outdated(event, master, original)) {
                continue;
            }
            // The latest revision comes first.
            if taken.insert(slot) && !event.is_cancelled {
                self.add(event, event.start.local, None);
            }
            if event.replaces_later_ones && stretches.iter().all(|stretch| stretch.from != original) {
                stretches.push(Stretch { from: original, event, shift: event.start.local - original });
            }
        }
        let Some(master) = master.filter(|master| !master.is_cancelled) else { return Ok(()) };
        stretches.sort_by_key(|stretch| stretch.from);
        let mut result = Ok(());
        for (index, stretch) in stretches.iter().enumerate().filter(|(_, it)| !it.event.is_cancelled) {
            let until = stretches.get(index + 1).map_or(i64::MAX / 2, |next| next.from);
            result = self.repeat(master, stretch, until, &taken).and(result);
        }
        result
    }

    /// Adds the occurrences of one stretch, which ends at the master's local time `until`.
    fn repeat(
        &mut self,
        master: &Event,
        stretch: &Stretch,
        until: i64,
        taken: &HashSet<Slot>,
    ) -> Result<(), CutOff> {
        let (start, zone) = (&master.start, self.zones.of(&master.start.basis));
        let is_free = |local: i64| {
            let slots = || [Slot::Day(local.div_euclid(DAY)), Slot::Instant(zone.instant(local))];
            (stretch.from..until).contains(&local) && !slots().iter().any(|slot| taken.contains(slot))
        };
        // The start is an occurrence even where the rule does not name it, unless the rule ended before.
        let has_begun = master.rules.is_empty()
            || master.rules.iter().any(|it| it.last_local(start, &zone) >= start.local);
        let mut listed = BTreeMap::from_iter(has_begun.then_some((start.local, None)));
        for (time, end) in &master.added {
            listed.insert(self.local_in(master, time), end.as_ref().map(|end| self.length(time, end)));
        }
        for (local, length) in listed.iter().filter(|(local, _)| is_free(**local)) {
            self.add(stretch.event, local + stretch.shift, *length);
        }

        let (mut seen, window): (HashSet<_>, _) = (listed.into_keys().collect(), self.locals(stretch.event));
        let mut result = Ok(());
        for rule in &master.rules {
            let end =
                (window.end - stretch.shift).min(until).min(rule.last_local(start, &zone).saturating_add(1));
            let (window, most) =
                ((window.start - stretch.shift).max(stretch.from)..end, self.found.len() + self.most);
            let mut steps = self.steps;
            let searched = rule.each_in(start.local, window, &mut steps, |local| {
                let local = if start.is_whole_day() { local - local.rem_euclid(DAY) } else { local };
                if is_free(local) && seen.insert(local) {
                    self.add(stretch.event, local + stretch.shift, None);
                }
                self.found.len() < most
            });
            self.steps = steps;
            result = searched.and(if self.found.len() < most { result } else { Err(CutOff) });
        }
        result
    }

    /// Holds the local times at which an occurrence like `event` can start and be wanted.
    fn locals(&self, event: &Event) -> Range<i64> {
        let (days, seconds) = self.length(&event.start, &event.end);
        let longest = if days > 0 { (days + 1) * DAY + seconds } else { seconds };
        let starts = self.starts.start.max(self.ends.start - longest)..self.starts.end;
        self.zones.of(&event.start.basis).locals(&starts)
    }

    /// Adds an occurrence that looks like `event`, if it is wanted.
    fn add(&mut self, event: &Event, local: i64, length: Option<(i64, i64)>) {
        let (basis, zone) = (&event.start.basis, self.zones.of(&event.start.basis));
        let (days, seconds) = length.unwrap_or_else(|| self.length(&event.start, &event.end));
        let (start, end) = (zone.instant(local), zone.instant(local + days * DAY) + seconds);
        if self.starts.contains(&start) && self.ends.contains(&end) {
            let fixed_start = if self.zones.floats(basis) { local } else { start };
            let (details, is_whole_day) = (event.details.clone(), event.start.is_whole_day());
            self.found.push(Occurrence { details, start, end, is_whole_day, fixed_start });
        }
    }

    /// In days and seconds. A whole day is never shorter than that, although some give it no length.
    fn length(&self, start: &Time, end: &End) -> (i64, i64) {
        let length = match end {
            End::After { days, seconds } => (*days, *seconds),
            End::At(end) if start.is_whole_day() && end.is_whole_day() => {
                ((end.local - start.local) / DAY, 0)
            }
            End::At(end) => {
                let basis = if end.basis == Basis::Floating { &start.basis } else { &end.basis };
                (0, self.zones.of(basis).instant(end.local) - self.zones.instant(start))
            }
        };
        if length > (0, 0) { length } else { (start.is_whole_day().into(), 0) }
    }

    /// Some programs leave an override behind when they cancel or shorten its series.
    fn is_outdated(&self, event: &Event, master: &Event, original: i64) -> bool {
        let zone = self.zones.of(&master.start.basis);
        let is_past_the_end =
            || master.rules.iter().all(|rule| rule.last_local(&master.start, &zone) < original);
        event.sequence < master.sequence && (master.is_cancelled || event.recurs() && is_past_the_end())
    }

    fn slot(&self, master: &Event, time: &Time) -> Slot {
        let local = self.local_in(master, time);
        match master.start.is_whole_day() || time.is_whole_day() {
            true => Slot::Day(local.div_euclid(DAY)),
            false => Slot::Instant(self.zones.of(&master.start.basis).instant(local)),
        }
    }

    /// The master's local time for one of its dates, which may be written in another form than its start.
    fn local_in(&self, master: &Event, time: &Time) -> i64 {
        let start = &master.start;
        let converted = || self.zones.of(&start.basis).local(self.zones.instant(time));
        match &time.basis {
            Basis::WholeDay => time.local + start.local.rem_euclid(DAY),
            // The midnight of a whole day, written in UTC.
            Basis::Offset(_) if start.is_whole_day() && converted().rem_euclid(DAY) == 0 => converted(),
            _ if start.is_whole_day() => time.local - time.local.rem_euclid(DAY),
            basis
                if *basis == Basis::Floating || *basis == start.basis || self.zones.floats(&start.basis) =>
            {
                time.local
            }
            _ => converted(),
        }
    }
}
