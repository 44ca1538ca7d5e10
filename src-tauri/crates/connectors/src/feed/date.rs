//! Dates as feeds write them. One without a zone is taken as UTC.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::tz::TimeZone;
use regex::Regex;

use crate::markup::pattern;

/// RFC 2822 and its misspellings: any weekday, long month names, the month first, parts left out.
static WORDY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi-u) \b (?: (?<day>\d\d?) [\ -]+ (?<month>[a-z]{3})[a-z]*\.? | (?<month2>[a-z]{3})[a-z]*\.?\ + (?<day2>\d\d?) )
        ,? [\ -]+ (?<year>\d{4}|\d\d) \b
        (?: [,\ -]+ (?<hour>\d\d?) : (?<minute>\d\d) (?: : (?<second>\d\d) )? \ * (?<half>[ap]m\b)? )?
        \ * (?: (?:GMT|UTC)? (?<offset>[-+]\d\d) :? (?<offset2>\d\d) | (?<zone>[a-z]{1,5}) )?",
    )
});

pub fn parse(text: &str) -> Option<Timestamp> {
    let numeric = text.trim().replace('/', "-").replace(" +", "+").replace(" -", "-").replace(" UTC", "Z");
    let zoneless = || TimeZone::UTC.to_timestamp(numeric.parse::<DateTime>().ok()?).ok();
    // Generators write the zero of their date type where they have no date.
    numeric
        .parse()
        .ok()
        .or_else(zoneless)
        .or_else(|| wordy(text))
        .filter(|time| *time > Timestamp::UNIX_EPOCH)
}

fn wordy(text: &str) -> Option<Timestamp> {
    let found = WORDY.captures(text)?;
    let part = |name| found.name(name).map(|part| part.as_str());
    let (day, month) = (part("day").or(part("day2"))?, part("month").or(part("month2"))?);
    let hour: u8 = part("hour").unwrap_or("0").parse().ok()?;
    let hour =
        part("half").map_or(hour, |half| hour % 12 + if half.eq_ignore_ascii_case("pm") { 12 } else { 0 });
    let (minute, second) = (part("minute").unwrap_or("00"), part("second").unwrap_or("00"));
    let zone = match (part("offset"), part("zone")) {
        (Some(hours), _) => format!("{hours}{}", part("offset2")?),
        (None, Some("CET" | "BST")) => "+0100".to_owned(),
        (None, Some("CEST" | "EET")) => "+0200".to_owned(),
        (None, Some("EEST" | "MSK")) => "+0300".to_owned(),
        (None, Some("JST" | "KST")) => "+0900".to_owned(),
        (None, zone) => zone.unwrap_or("GMT").to_owned(),
    };
    let regular = format!("{day} {month} {} {hour:02}:{minute}:{second} {zone}", part("year")?);
    DateTimeParser::new().parse_timestamp(regular).ok()
}
