use std::str::FromStr;
use std::time::Duration;

use crate::clock::DAY;

const LONGEST_PERIOD: Duration = DAY.saturating_mul(366);

/// How many matches a rule may have within any one period.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Limit {
    pub count: u32,
    pub period: Duration,
}

impl FromStr for Limit {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let malformed = || format!("\"{written}\" is not a limit such as \"20/1h\"");
        let (count, period) = written.split_once('/').ok_or_else(malformed)?;
        let count = count.trim().parse().map_err(|_| malformed())?;
        // Lower case, because humantime reads "15M" as fifteen months.
        let period = period.trim().to_lowercase();
        let period = if period.starts_with(char::is_alphabetic) { format!("1{period}") } else { period };
        let period = humantime::parse_duration(&period).map_err(|_| malformed())?;
        if count == 0 {
            Err(format!("the limit \"{written}\" lets nothing pass; `approve = true` holds every message"))
        } else if !(Duration::from_secs(1)..=LONGEST_PERIOD).contains(&period) {
            Err(format!("the period of the limit \"{written}\" must be from 1 s to a year"))
        } else {
            Ok(Self { count, period })
        }
    }
}
