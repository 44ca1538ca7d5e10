use croner::parser::{CronParser, FixedTimeRule};
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// A cron expression in a time zone. A fixed time occurs once across a clock change.
#[derive(Debug, Clone)]
pub struct Cron {
    pattern: croner::Cron,
    zone: Option<TimeZone>,
}

impl Cron {
    /// Without a zone it follows the system's, also when a laptop travels.
    pub fn parse(expression: &str, zone: Option<&str>) -> Result<Self, String> {
        let parser =
            CronParser::builder().sloppy_ranges(true).fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let pattern = parser.parse(expression).map_err(|error| {
            format!("\"{expression}\" is not a cron expression such as \"0 7 * * *\": {error}")
        })?;
        let cron = Self { pattern, zone: zone.map(time_zone).transpose()? };
        match cron.next_after(Timestamp::UNIX_EPOCH) {
            Some(_) => Ok(cron),
            None => Err(format!("\"{expression}\" names a time that never comes")),
        }
    }

    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        Some(self.pattern.find_next_occurrence(&self.local(time)?, false).ok()?.timestamp())
    }

    /// The last occurrence at or before `time`.
    pub fn latest_until(&self, time: Timestamp) -> Option<Timestamp> {
        Some(self.pattern.find_previous_occurrence(&self.local(time)?, true).ok()?.timestamp())
    }

    fn local(&self, time: Timestamp) -> Option<jiff::ZonedDateTime> {
        let whole_second = Timestamp::from_second(time.as_second()).ok()?;
        Some(whole_second.to_zoned_datetime(self.zone.clone().unwrap_or_else(TimeZone::system)))
    }
}

pub(crate) fn time_zone(name: &str) -> Result<TimeZone, String> {
    TimeZone::get(name).map_err(|_| format!("\"{name}\" is not a time zone such as \"Europe/Berlin\""))
}
