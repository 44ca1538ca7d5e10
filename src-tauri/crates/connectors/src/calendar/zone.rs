//! Time zones, by the names and definitions that calendar programs write.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use calcard::common::timezone::Tz;
use calcard::icalendar::{ICalendar, ICalendarComponent, ICalendarProperty as Property};
use chrono::{Offset, TimeZone as _};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::model::{Basis, Calendar, Offsets, Time};
use super::{DAY, event};

/// A file's own zones are worked out from 1970 to 2100.
const DEFINED_TIMES: Range<i64> = 0..130 * 366 * DAY;
const MOST_CHANGES: usize = 5000;

#[derive(Clone)]
pub enum Zone<'a> {
    Fixed(i64),
    /// From this computer's database.
    System(TimeZone),
    /// From the parser's, which also knows the names that Windows uses.
    BuiltIn(Tz),
    Defined(&'a Offsets),
}

impl Zone<'_> {
    fn offset_at(&self, instant: i64) -> i64 {
        match self {
            Self::Fixed(offset) => *offset,
            Self::System(zone) => zone.to_offset(timestamp(instant)).seconds().into(),
            Self::BuiltIn(zone) => {
                let utc = chrono::DateTime::from_timestamp(instant, 0).unwrap_or_default().naive_utc();
                zone.offset_from_utc_datetime(&utc).fix().local_minus_utc().into()
            }
            Self::Defined(changes) => {
                let passed = changes.partition_point(|(from, _)| *from <= instant);
                changes.get(passed.saturating_sub(1)).map_or(0, |(_, offset)| *offset)
            }
        }
    }

    pub fn local(&self, instant: i64) -> i64 {
        instant + self.offset_at(instant)
    }

    /// As RFC 5545 has it: a time that comes twice is the first, and one that is skipped has the old offset.
    pub fn instant(&self, local: i64) -> i64 {
        let [by_old, by_new] = [-DAY, DAY].map(|away| local - self.offset_at(local + away));
        if self.local(by_old) != local && self.local(by_new) == local { by_new } else { by_old }
    }

    /// Holds every local time that means one of these instants.
    pub fn locals(&self, instants: &Range<i64>) -> Range<i64> {
        let near = |instant: i64| [self.offset_at(instant - DAY), self.offset_at(instant + DAY)];
        let ([a, b], [c, d]) = (near(instants.start), near(instants.end));
        instants.start + a.min(b)..instants.end + c.max(d)
    }
}

pub fn timestamp(instant: i64) -> Timestamp {
    Timestamp::from_second(instant).unwrap_or(if instant < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

/// A name such as `Europe/Berlin`, after any prefix such as `/mozilla.org/20050126_1/`. The database is more
/// up to date than the definition that a file gives such a zone.
pub fn of_place(name: &str) -> Option<Zone<'static>> {
    let starts = name.rmatch_indices('/').map(|(slash, _)| slash + 1).chain([0]).skip(1).take(2);
    starts.map(|start| &name[start..]).find_map(|place| TimeZone::get(place).ok()).map(Zone::System)
}

pub fn named(name: &str) -> Option<Zone<'static>> {
    let built_in = || name.parse().ok().filter(|zone: &Tz| !zone.is_floating()).map(Zone::BuiltIn);
    of_place(name).or_else(|| TimeZone::get(name).ok().map(Zone::System)).or_else(built_in)
}

/// What a VTIMEZONE defines. `None` if any part of it cannot be read.
pub fn offsets(file: &ICalendar, definition: &ICalendarComponent) -> Option<Offsets> {
    let (mut changes, mut steps) = (Vec::new(), MOST_CHANGES);
    for id in &definition.component_ids {
        let season = file.component_by_id(*id)?;
        let (from, to) = (offset(season, Property::Tzoffsetfrom)?, offset(season, Property::Tzoffsetto)?);
        let start = event::time(season, Property::Dtstart).ok()??;
        let mut locals = vec![start.local];
        locals.extend(event::dates(season, Property::Rdate, &mut Vec::new()).iter().map(|(it, _)| it.local));
        for rule in event::rules(season, &start).ok()? {
            let last = rule.last_local(&start, &Zone::Fixed(from));
            let times = DEFINED_TIMES.start..DEFINED_TIMES.end.min(last.saturating_add(1));
            let keep = |local| {
                locals.push(local);
                true
            };
            rule.each_in(start.local, times, &mut steps, keep).ok()?;
        }
        changes.extend(locals.into_iter().map(|local| (local - from, from, to)));
    }
    changes.sort_unstable();
    let at_first = (i64::MIN, changes.first()?.1);
    Some([at_first].into_iter().chain(changes.into_iter().map(|(instant, _, to)| (instant, to))).collect())
}

fn offset(season: &ICalendarComponent, name: Property) -> Option<i64> {
    let written = event::value(season, &name)?.1.as_partial_date_time()?;
    let seconds = i64::from(written.tz_hour?) * 3600 + i64::from(written.tz_minute.unwrap_or(0)) * 60;
    Some(if written.tz_minus { -seconds } else { seconds })
}

/// The zones of one calendar.
pub struct Zones<'a> {
    calendar: &'a Calendar,
    /// Where the person is.
    home: Zone<'static>,
    looked_up: RefCell<HashMap<String, Option<Zone<'static>>>>,
}

impl<'a> Zones<'a> {
    pub fn new(calendar: &'a Calendar, home: TimeZone) -> Self {
        Self { calendar, home: Zone::System(home), looked_up: RefCell::default() }
    }

    pub fn of(&self, basis: &Basis) -> Zone<'a> {
        match basis {
            Basis::WholeDay => self.home.clone(),
            Basis::Floating => self.floating().unwrap_or_else(|| self.home.clone()),
            Basis::Offset(offset) => Zone::Fixed(*offset),
            Basis::Zone(name) => self.by_name(name).unwrap_or_else(|| self.of(&Basis::Floating)),
        }
    }

    pub fn instant(&self, time: &Time) -> i64 {
        self.of(&time.basis).instant(time.local)
    }

    /// Whether such a time moves with the person.
    pub fn floats(&self, basis: &Basis) -> bool {
        *basis == Basis::WholeDay || *basis == Basis::Floating && self.floating().is_none()
    }

    fn floating(&self) -> Option<Zone<'a>> {
        self.by_name(self.calendar.floating_zone.as_ref()?)
    }

    fn by_name(&self, name: &str) -> Option<Zone<'a>> {
        let known =
            || self.looked_up.borrow_mut().entry(name.to_owned()).or_insert_with(|| named(name)).clone();
        self.calendar.zones.get(name).map(Zone::Defined).or_else(known)
    }
}
