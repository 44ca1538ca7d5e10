//! The hours of each day in which a destination gets nothing.

use std::str::FromStr;

use jiff::civil::{self, Date};
use jiff::tz::TimeZone;

use crate::clock::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct QuietHours {
    start: civil::Time,
    /// On the next day if it is before `start`.
    end: civil::Time,
}

impl QuietHours {
    /// The start and end of the quiet hours that hold at `now`, in the system's zone.
    pub fn around(&self, now: Time) -> Option<(Time, Time)> {
        self.around_in(&TimeZone::system(), now)
    }

    fn around_in(&self, zone: &TimeZone, now: Time) -> Option<(Time, Time)> {
        let at =
            |day: Date, time| zone.to_timestamp(civil::DateTime::from_parts(day, time)).ok().map(Time::from);
        let starting_on = |day: Date| {
            let last_day = if self.end < self.start { day.tomorrow().ok()? } else { day };
            at(day, self.start).zip(at(last_day, self.end))
        };
        let today = zone.to_datetime(now.stamp()).date();
        let days = [today.yesterday().ok()?, today];
        days.into_iter().filter_map(starting_on).find(|(start, end)| (start..end).contains(&&now))
    }
}

impl FromStr for QuietHours {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let times = written.split_once(['-', '–']).and_then(|(start, end)| time(start).zip(time(end)));
        match times {
            None => Err(format!("\"{written}\" is not a span of hours such as \"22:00-07:00\"")),
            Some((start, end)) if start == end => Err(format!(
                "the quiet hours \"{written}\" end when they start; `enabled = false` holds jobs all day"
            )),
            Some((start, end)) => Ok(Self { start, end }),
        }
    }
}

fn time(written: &str) -> Option<civil::Time> {
    match written.trim() {
        "24:00" => Some(civil::Time::midnight()),
        time => civil::Time::strptime("%H:%M", time).ok(),
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    /// All times are in UTC, which Berlin is one hour ahead of in winter and two in summer.
    fn around(hours: &str, now: &str) -> Option<String> {
        let berlin = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let now = format!("2026-{now}Z").parse::<Timestamp>().unwrap().into();
        let (start, end) = hours.parse::<QuietHours>().unwrap().around_in(&berlin, now)?;
        Some([start, end].map(|time| time.stamp().strftime("%m-%dT%H:%M").to_string()).join(" "))
    }

    #[test]
    fn quiet_hours_include_their_start_and_not_their_end() {
        let night = Some("01-10T21:00 01-11T06:00".to_owned());
        assert_eq!(around("22:00-07:00", "01-10T20:59"), None);
        assert_eq!(around("22:00-07:00", "01-10T21:00"), night);
        assert_eq!(around("22:00 – 7:00", "01-11T05:59"), night);
        assert_eq!(around("22:00-07:00", "01-11T06:00"), None);
        assert_eq!(around("12:00-13:30", "01-10T11:10").unwrap(), "01-10T11:00 01-10T12:30");
        assert_eq!(around("18:00-24:00", "01-10T22:59").unwrap(), "01-10T17:00 01-10T23:00");
    }

    #[test]
    fn quiet_hours_follow_the_clock_when_it_changes() {
        assert_eq!(around("22:00-07:00", "03-29T02:00").unwrap(), "03-28T21:00 03-29T05:00");
        assert_eq!(around("22:00-07:00", "10-25T02:00").unwrap(), "10-24T20:00 10-25T06:00");
        assert_eq!(around("22:00-02:30", "03-29T00:00").unwrap(), "03-28T21:00 03-29T01:30");
    }
}
