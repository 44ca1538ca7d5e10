//! A calendar as Waybill keeps it. The cursor holds one, so that reminders go on while it cannot be fetched.

use std::collections::BTreeMap;
use std::sync::Arc;

use calcard::common::PartialDateTime;
use serde::{Deserialize, Serialize};

use super::DAY;
use super::rule::Rule;

#[derive(Default, Serialize, Deserialize)]
pub struct Calendar {
    pub series: Vec<Series>,
    /// The zones that the file defines itself, by name.
    pub zones: BTreeMap<String, Offsets>,
    /// The zone that the file names for its times that have none.
    pub floating_zone: Option<String>,
    pub unreadable: Vec<Unreadable>,
}

/// Each instant at which a zone's offset from UTC changes, and the offset from then on. Earliest first.
pub type Offsets = Vec<(i64, i64)>;

#[derive(Serialize, Deserialize)]
pub struct Unreadable {
    pub title: String,
    pub cause: String,
}

/// An event with its repetitions, or a single one.
#[derive(Serialize, Deserialize)]
pub struct Series {
    pub uid: Option<String>,
    /// `None` when only single occurrences were shared.
    pub master: Option<Event>,
    pub overrides: Vec<Event>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Event {
    pub details: Arc<Details>,
    pub start: Time,
    pub end: End,
    /// Counts its revisions.
    pub sequence: i64,
    pub is_cancelled: bool,
    pub rules: Vec<Rule>,
    /// RDATE, which may bring an end of its own.
    pub added: Vec<(Time, Option<End>)>,
    /// EXDATE.
    pub removed: Vec<Time>,
    /// The occurrence that an override stands for, by its start in the master.
    pub replaces: Option<Time>,
    /// An override with RANGE=THISANDFUTURE.
    pub replaces_later_ones: bool,
    /// Clauses about what could not be read, and was done without.
    pub doubts: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Details {
    pub title: String,
    pub description: Option<String>,
    pub location: Option<String>,
    pub url: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Time {
    pub local: i64,
    pub basis: Basis,
}

/// Whose clock a time is read on.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Basis {
    /// A date, which begins at midnight wherever the person is.
    WholeDay,
    Floating,
    /// UTC, if it is 0.
    Offset(i64),
    Zone(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum End {
    At(Time),
    /// A day can have 23 or 25 hours.
    After {
        days: i64,
        seconds: i64,
    },
}

impl Time {
    /// `None` for a date that does not exist.
    pub fn new(written: &PartialDateTime, zone: Option<&str>) -> Option<Self> {
        let read = written.to_date_time()?;
        let basis = match (written.hour, read.offset, zone.map(str::trim).filter(|zone| !zone.is_empty())) {
            (None, ..) => Basis::WholeDay,
            (_, Some(offset), _) => Basis::Offset(offset.local_minus_utc().into()),
            (_, _, Some(zone)) => Basis::Zone(zone.to_owned()),
            _ => Basis::Floating,
        };
        Some(Self { local: read.date_time.and_utc().timestamp(), basis })
    }

    pub fn is_whole_day(&self) -> bool {
        self.basis == Basis::WholeDay
    }
}

impl End {
    /// No less than the length of an occurrence that starts at `start`, whatever the zones.
    fn at_most_after(&self, start: &Time) -> i64 {
        match self {
            Self::At(end) => (end.local - start.local).max(0) + 2 * DAY,
            Self::After { days, seconds } => (days + 1) * DAY + seconds,
        }
    }
}

impl Event {
    pub fn recurs(&self) -> bool {
        !self.rules.is_empty() || !self.added.is_empty()
    }

    /// Every time that it names.
    pub fn times(&self) -> impl Iterator<Item = &Time> {
        let end = if let End::At(end) = &self.end { Some(end) } else { None };
        let added = self.added.iter().map(|(time, _)| time);
        [&self.start].into_iter().chain(end).chain(added).chain(&self.removed).chain(&self.replaces)
    }

    fn has_ended_by(&self, instant: i64) -> bool {
        let is_over = |start: i64, length: i64| start + length + DAY < instant;
        let length = self.end.at_most_after(&self.start);
        let own_length =
            |start, end: &Option<End>| end.as_ref().map_or(length, |end| end.at_most_after(start));
        // An override of an occurrence that is still to come keeps that one from reminding.
        [&self.start].into_iter().chain(&self.replaces).all(|start| is_over(start.local, length))
            && self.added.iter().all(|(start, end)| is_over(start.local, own_length(start, end)))
            && self
                .rules
                .iter()
                .all(|rule| rule.until.as_ref().is_some_and(|it| is_over(it.local + DAY, length)))
    }
}

impl Series {
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.master.iter().chain(&self.overrides)
    }

    /// Errs towards no.
    pub fn has_ended_by(&self, instant: i64) -> bool {
        self.events().all(|event| {
            let moved = event.replaces.as_ref().filter(|_| event.replaces_later_ones);
            let delay = moved
                .map_or(0, |from| event.start.local - from.local + event.end.at_most_after(&event.start));
            event.has_ended_by(instant) && self.master.iter().all(|it| it.has_ended_by(instant - delay))
        })
    }

    pub fn title(&self) -> &str {
        self.events().next().map_or("", |event| &event.details.title)
    }
}
