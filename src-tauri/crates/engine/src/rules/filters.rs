//! The filters that Waybill adds to MiniJinja. Those that answer yes or no are tests too.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, Value};
use parking_lot::Mutex;
use regex::{Regex, RegexBuilder};

use super::spelling::{composed, folded};

const CACHED_PATTERNS: usize = 32;
const ANY_TYPE: &str = "application/octet-stream";

pub(super) fn register(env: &mut Environment<'static>, zone: Option<TimeZone>) {
    let zone = move || zone.clone().unwrap_or_else(TimeZone::system);
    let patterns = std::sync::Arc::new(Patterns::default());

    let cache = patterns.clone();
    let matches = move |text: &Value, pattern: &str| {
        Ok::<_, Error>(cache.get(pattern)?.is_match(&composed(&string(text))))
    };
    let in_zone = zone.clone();
    let before = move |time: &Value, limit: &str| compare(time, limit, in_zone(), |time, limit| time < limit);
    let in_zone = zone.clone();
    let after = move |time: &Value, limit: &str| compare(time, limit, in_zone(), |time, limit| time >= limit);

    env.add_test("contains", contains);
    env.add_filter("contains", contains);
    env.add_test("matches", matches.clone());
    env.add_filter("matches", matches);
    env.add_test("before", before.clone());
    env.add_filter("before", before);
    env.add_test("after", after.clone());
    env.add_filter("after", after);
    env.add_filter("domain", domain);
    env.add_filter("attachment", move |all: &Value, glob: &str| attachment(all, glob, &patterns));
    env.add_filter("date", move |time: &Value, format: Option<&str>| date(time, format, zone()));
}

/// Compiling a pattern costs a thousand times more than using it.
#[derive(Default)]
struct Patterns(Mutex<HashMap<String, Regex>>);

impl Patterns {
    fn get(&self, pattern: &str) -> Result<Regex, Error> {
        let mut cache = self.0.lock();
        if let Some(regex) = cache.get(pattern) {
            return Ok(regex.clone());
        }
        let regex = RegexBuilder::new(&composed(pattern))
            .build()
            .map_err(|error| invalid(format!("\"{pattern}\" is not a regular expression: {error}")))?;
        if cache.len() < CACHED_PATTERNS {
            cache.insert(pattern.to_owned(), regex.clone());
        }
        Ok(regex)
    }
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidOperation, message)
}

fn string(value: &Value) -> String {
    if value.is_none() { String::new() } else { value.to_string() }
}

fn contains(within: &Value, part: &str) -> Result<bool, Error> {
    let part = folded(part);
    let is_phrase = part.contains(' ');
    let has = |value: &Value| {
        let text = folded(&string(value));
        text.contains(&part) || is_phrase && unwrapped(&text).contains(&part)
    };
    Ok(if within.kind() == ValueKind::Seq {
        within.try_iter()?.any(|value| has(&value))
    } else {
        has(within)
    })
}

/// A phrase can be broken wherever its writer's program ended a line.
fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Of a mail address, a Matrix id or a URL.
fn domain(value: &Value) -> String {
    let text = string(value).to_lowercase();
    let host = match (text.split_once("://"), text.strip_prefix('@')) {
        (Some((_, rest)), _) => {
            let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
            authority.rsplit('@').next().and_then(|host| host.split(':').next())
        }
        (None, Some(matrix_id)) => matrix_id.split(':').nth(1),
        (None, None) => text.rsplit_once('@').map(|(_, host)| host.trim_end_matches('>')),
    };
    host.unwrap_or_default().to_owned()
}

/// A glob with a slash is matched against the type, and any other against the name.
fn attachment(all: &Value, glob: &str, patterns: &Patterns) -> Result<Vec<Value>, Error> {
    let regex = |glob: &str| {
        let pattern = regex::escape(glob).replace(r"\*", ".*").replace(r"\?", ".");
        patterns.get(&format!("(?is)^{pattern}$"))
    };
    // Folding alone would make two letters of the "ß" that a "?" stands for.
    let (as_written, caseless) = (regex(glob)?, regex(&folded(glob))?);
    let fits = |text: &str| as_written.is_match(&composed(text)) || caseless.is_match(&folded(text));
    let is_wanted = |one: &Value| {
        let [name, media_type] = ["name", "type"].map(|key| string(&one.get_attr(key).unwrap_or_default()));
        match glob.contains('/') {
            true => fits(&media_type) || implied_type(&name, &media_type).is_some_and(fits),
            false => {
                let mut extensions = implied_extensions(&name, &media_type).iter();
                fits(&name) || extensions.any(|extension| fits(&format!("{name}.{extension}")))
            }
        }
    };
    Ok(all.try_iter()?.filter(is_wanted).collect())
}

/// The type of a file that is known only by its name.
fn implied_type(name: &str, media_type: &str) -> Option<&'static str> {
    mime_guess::from_path(name).first_raw().filter(|_| media_type.is_empty() || media_type == ANY_TYPE)
}

/// The extensions of a file that is known only by its type, such as a photo in a chat.
fn implied_extensions(name: &str, media_type: &str) -> &'static [&'static str] {
    let is_extension =
        |end: &str| end.chars().all(char::is_alphanumeric) && end.contains(char::is_alphabetic);
    match media_type {
        _ if name.rsplit_once('.').is_some_and(|(_, end)| is_extension(end)) => &[],
        // Hundreds of extensions have these types.
        ANY_TYPE | "text/plain" => &[],
        _ if media_type.contains('*') => &[],
        _ => mime_guess::get_mime_extensions_str(media_type).unwrap_or_default(),
    }
}

fn instant(text: &str, zone: TimeZone) -> Result<Timestamp, Error> {
    text.parse()
        .or_else(|_| zone.to_timestamp(text.parse::<DateTime>()?))
        .map_err(|_| invalid(format!("\"{text}\" is not a date such as \"2026-12-31\"")))
}

/// An item without a date is neither before nor after anything.
fn compare(
    time: &Value,
    limit: &str,
    zone: TimeZone,
    holds: fn(Timestamp, Timestamp) -> bool,
) -> Result<bool, Error> {
    let (time, limit) = (string(time), instant(limit, zone.clone())?);
    Ok(!time.is_empty() && holds(instant(&time, zone)?, limit))
}

fn date(time: &Value, format: Option<&str>, zone: TimeZone) -> Result<String, Error> {
    let (time, format) = (string(time), format.unwrap_or("%Y-%m-%d"));
    let at = if time.is_empty() { Timestamp::UNIX_EPOCH } else { instant(&time, zone.clone())? };
    let text = jiff::fmt::strtime::format(format, &at.to_zoned_datetime(zone))
        .map_err(|error| invalid(format!("\"{format}\" is not a date format: {error}")))?;
    Ok(if time.is_empty() { String::new() } else { text })
}
