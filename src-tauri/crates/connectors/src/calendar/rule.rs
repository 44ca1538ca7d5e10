//! An RRULE, in local time and at a bounded cost.
//!
//! The `rrule` crate does the calendar arithmetic. Left to itself it counts from the first occurrence, and
//! searches for the next one without regard to any window, so this module keeps it from doing either for long.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use calcard::common::PartialDateTime;
use chrono::{DateTime, Datelike, Months, NaiveDate, Timelike};
use rrule::{Frequency, NWeekday, RRule, RRuleError, RRuleSet, Tz, Unvalidated};
use serde::{Deserialize, Serialize};

use super::DAY;
use super::model::{Basis, Time};
use super::zone::Zone;

/// The crate makes all occurrences of a period at once, and a period can be a year.
const MOST_TIMES_A_DAY: usize = 1440;
/// The crate searches no further.
const LAST_YEAR: i32 = 9999;

type Pattern = RRule<Unvalidated>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Rule {
    /// Without COUNT and UNTIL.
    pattern: String,
    count: Option<i64>,
    pub until: Option<Time>,
}

/// A limit ended the search, so there may be more occurrences.
pub struct CutOff;

impl Rule {
    pub fn new(written: &str, start: &Time) -> Result<Self, String> {
        let written = written.to_uppercase().replace(char::is_whitespace, "");
        let (mut parts, mut count, mut until) = (Vec::new(), None, None);
        for part in written.split(';').map(|part| part.trim_end_matches(',')) {
            match part.split_once('=').unwrap_or((part, "")) {
                (_, "") | ("RSCALE", "GREGORIAN") | ("SKIP", "OMIT") => {}
                (name, _) if name.starts_with("X-") => {}
                ("BYHOUR" | "BYMINUTE" | "BYSECOND", _) if start.is_whole_day() => {}
                ("UNTIL", date) => until = Some(read_until(date).ok_or("UNTIL is not a date")?),
                // Some programs write -1 for no limit.
                ("COUNT", number) => {
                    count = Some(number.parse().map_err(|_| "COUNT is not a number")?).filter(|it| *it >= 0);
                }
                _ => parts.push(part),
            }
        }
        let rule = Self { pattern: parts.join(";"), count, until };
        let pattern: Pattern = rule.pattern.parse().map_err(|error: RRuleError| error.to_string())?;
        let lengths =
            [pattern.get_by_hour(), pattern.get_by_minute(), pattern.get_by_second()].map(<[u8]>::len);
        if pattern.get_interval() == 0 {
            return Err("INTERVAL is 0".to_owned());
        } else if pattern.get_freq() < Frequency::Daily
            && lengths.iter().map(|length| *length.max(&1)).product::<usize>() > MOST_TIMES_A_DAY
        {
            return Err("it names more than the limit of 1,440 times a day".to_owned());
        }
        let validate =
            |pattern: Pattern| pattern.validate(at(start.local)).map_err(|error| error.to_string());
        validate(without_filters(&pattern)).and(validate(pattern))?;
        Ok(rule)
    }

    /// The last local time that UNTIL allows, for an event that starts at `start` in `zone`.
    pub fn last_local(&self, start: &Time, zone: &Zone) -> i64 {
        let Some(until) = &self.until else { return i64::MAX };
        // For whole days, some write a date with a made-up time in UTC, and some the true instant.
        let is_date = start.is_whole_day() && matches!(until.local.rem_euclid(DAY), 0 | 86_399);
        match until.basis {
            Basis::WholeDay => until.local + DAY - 1,
            Basis::Offset(offset) if !is_date => zone.local(until.local - offset),
            _ => until.local,
        }
    }

    /// Gives `keep` each local time within `window`, in order, until it says to stop. Each time that is looked
    /// at takes one of the `steps`.
    pub fn each_in(
        &self,
        start: i64,
        mut window: Range<i64>,
        steps: &mut usize,
        mut keep: impl FnMut(i64) -> bool,
    ) -> Result<(), CutOff> {
        let pattern: Pattern = self.pattern.parse().map_err(|_| CutOff)?;
        let mut left = self.count;
        if let (Some(count), Some(period), false) = (left, period(&pattern), self.pattern.contains("BY")) {
            (window.end, left) = (window.end.min(start.saturating_add(count.saturating_mul(period))), None);
        }
        if window.is_empty() || window.end <= start {
            return Ok(());
        }
        let start = if left.is_some() { start } else { later_start(&pattern, start, window.start) };
        let shift = shift_towards_last_year(at(start).year() - 1..at(window.end).year() + 2);
        let rule = without_filters(&pattern).validate(at(start + shift)).map_err(|_| CutOff)?;
        let search = || {
            for time in &RRuleSet::new(at(start + shift)).rrule(rule).limit() {
                let local = time.timestamp() - shift;
                if local >= window.end || left == Some(0) {
                    break;
                }
                *steps = steps.checked_sub(1).ok_or(CutOff)?;
                if passes_filters(&pattern, &time) {
                    left = left.map(|left| left - 1);
                    if local >= window.start && !keep(local) {
                        break;
                    }
                }
            }
            Ok(())
        };
        // A rule that the crate cannot handle must not take the other events with it.
        catch_unwind(AssertUnwindSafe(search)).unwrap_or(Err(CutOff))
    }
}

fn read_until(written: &str) -> Option<Time> {
    let mut until = PartialDateTime::default();
    until
        .parse_timestamp(&mut written.as_bytes().iter().peekable(), false)
        .then(|| Time::new(&until, None))?
}

/// A local time as the crate takes it.
fn at(local: i64) -> DateTime<Tz> {
    DateTime::from_timestamp(local, 0).unwrap_or_default().with_timezone(&Tz::UTC)
}

/// In seconds. `None` for months and years.
fn period(pattern: &Pattern) -> Option<i64> {
    let unit = match pattern.get_freq() {
        Frequency::Yearly | Frequency::Monthly => return None,
        Frequency::Weekly => 7 * DAY,
        Frequency::Daily => DAY,
        Frequency::Hourly => 3600,
        Frequency::Minutely => 60,
        Frequency::Secondly => 1,
    };
    Some(unit * i64::from(pattern.get_interval()))
}

/// A start that is whole periods later, and gives the same occurrences from `wanted` on.
fn later_start(pattern: &Pattern, start: i64, wanted: i64) -> i64 {
    if let Some(period) = period(pattern) {
        return start + ((wanted - start) / period - 1).max(0) * period;
    }
    let months =
        u32::from(pattern.get_interval()) * if pattern.get_freq() == Frequency::Yearly { 12 } else { 1 };
    let (first, wanted) = (at(start), at(wanted));
    let apart = (wanted.year() - first.year()) * 12 + wanted.month() as i32 - first.month() as i32;
    let periods = (1..apart.max(0) as u32 / months).rev();
    let mut starts = periods.filter_map(|periods| first.checked_add_months(Months::new(periods * months)));
    starts.find(|later| later.day() == first.day()).map_or(start, |later| later.timestamp())
}

/// The seconds to the latest run of years that has the same calendar. A search from there for a day that never
/// comes, such as 30 February, reaches the last year after some decades and not after 8,000 years.
fn shift_towards_last_year(years: Range<i32>) -> i64 {
    let new_year = |year| NaiveDate::from_ymd_opt(year, 1, 1).unwrap_or_default();
    let calendar = |year| (new_year(year).weekday(), new_year(year).leap_year());
    let is_same = |ahead: &i32| years.clone().all(|year| calendar(year) == calendar(year + ahead));
    let ahead = (0..=LAST_YEAR - years.end).rev().find(is_same).unwrap_or(0);
    (new_year(years.start + ahead) - new_year(years.start)).num_seconds()
}

/// In a daily or faster rule, the parts that only leave times out are applied by [`passes_filters`], where
/// they count as steps.
fn without_filters(pattern: &Pattern) -> Pattern {
    let (frequency, mut plain) = (pattern.get_freq(), pattern.clone());
    if frequency >= Frequency::Daily {
        plain = plain.by_month(&[]).by_month_day(Vec::new()).by_year_day(Vec::new()).by_weekday(Vec::new());
    }
    match frequency {
        Frequency::Hourly => plain.by_hour(Vec::new()),
        Frequency::Minutely => plain.by_hour(Vec::new()).by_minute(Vec::new()),
        Frequency::Secondly => plain.by_hour(Vec::new()).by_minute(Vec::new()).by_second(Vec::new()),
        _ => plain,
    }
}

fn passes_filters(pattern: &Pattern, time: &DateTime<Tz>) -> bool {
    /// A negative number counts back from `last`.
    fn allows<T: Copy + Into<i64>>(listed: &[T], value: u32, last: u32) -> bool {
        let spellings = [i64::from(value), i64::from(value) - i64::from(last) - 1];
        listed.is_empty() || listed.iter().any(|each| spellings.contains(&(*each).into()))
    }
    let is_weekday = |(NWeekday::Every(day) | NWeekday::Nth(_, day)): &NWeekday| *day == time.weekday();
    pattern.get_freq() < Frequency::Daily
        || allows(pattern.get_by_hour(), time.hour(), 24)
            && allows(pattern.get_by_minute(), time.minute(), 60)
            && allows(pattern.get_by_second(), time.second(), 60)
            && allows(pattern.get_by_month(), time.month(), 12)
            && allows(pattern.get_by_month_day(), time.day(), time.num_days_in_month().into())
            && allows(
                pattern.get_by_year_day(),
                time.ordinal(),
                365 + u32::from(time.date_naive().leap_year()),
            )
            && (pattern.get_by_weekday().is_empty() || pattern.get_by_weekday().iter().any(is_weekday))
}
