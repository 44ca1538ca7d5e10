//! The filters that Waybill adds to MiniJinja. Those that answer yes or no are tests too.

mod number;

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use minijinja::value::{Serde, ValueKind};
use minijinja::{Environment, Error, ErrorKind, State, Value};
use parking_lot::Mutex;
use regex::Regex;

use super::file_pattern::FilePattern;
use super::spelling::{Spelling, composed, folded};
use super::text_cache::Form;

const CACHED_PATTERNS: usize = 32;

pub(super) fn register(env: &mut Environment<'static>, zone: Option<TimeZone>) {
    let zone = move || zone.clone().unwrap_or_else(TimeZone::system);
    let (regexes, globs) = (Patterns::new(regex), Patterns::new(FilePattern::new));

    let matches = move |state: &State, text: &Value, pattern: &str| {
        let text = Form::Respelled(Spelling::WrittenDomains).of(state, &string_value(text));
        Ok::<_, Error>(regexes.get(pattern)?.is_match(text.as_str().unwrap_or_default()))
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
    env.add_filter("attachment", move |all: &Value, glob: &str| attachment(all, &*globs.get(glob)?));
    env.add_filter("number", number::number);
    env.add_filter("fromjson", from_json);
    env.add_filter("date", move |time: &Value, format: Option<&str>| date(time, format, zone()));
}

/// Compiling a pattern costs a thousand times more than using it.
struct Patterns<T> {
    compile: fn(&str) -> Result<T, String>,
    compiled: Mutex<HashMap<String, Arc<T>>>,
}

impl<T> Patterns<T> {
    fn new(compile: fn(&str) -> Result<T, String>) -> Arc<Self> {
        Arc::new(Self { compile, compiled: Mutex::default() })
    }

    fn get(&self, written: &str) -> Result<Arc<T>, Error> {
        let mut compiled = self.compiled.lock();
        if let Some(pattern) = compiled.get(written) {
            return Ok(pattern.clone());
        }
        let pattern = Arc::new((self.compile)(written).map_err(invalid)?);
        if compiled.len() < CACHED_PATTERNS {
            compiled.insert(written.to_owned(), pattern.clone());
        }
        Ok(pattern)
    }
}

fn regex(pattern: &str) -> Result<Regex, String> {
    Regex::new(&composed(pattern))
        .map_err(|error| format!("\"{pattern}\" is not a regular expression: {error}"))
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidOperation, message)
}

fn string(value: &Value) -> String {
    if value.is_none() { String::new() } else { value.to_string() }
}

/// Shares a text that is a string already.
fn string_value(value: &Value) -> Value {
    if value.kind() == ValueKind::String { value.clone() } else { string(value).into() }
}

fn contains(state: &State, within: &Value, part: &str) -> Result<bool, Error> {
    let part = folded(part);
    let is_in = |text: &Value| text.as_str().is_some_and(|text| text.contains(&part));
    let has = |value: &Value| {
        let text = Form::Folded.of(state, &string_value(value));
        // A phrase can be broken wherever its writer's program ended a line.
        is_in(&text) || part.contains(' ') && is_in(&Form::Unwrapped.of(state, &text))
    };
    Ok(if within.kind() == ValueKind::Seq {
        within.try_iter()?.any(|value| has(&value))
    } else {
        has(within)
    })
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

fn attachment(all: &Value, pattern: &FilePattern) -> Result<Vec<Value>, Error> {
    let is_wanted = |one: &Value| {
        let [name, media_type] = ["name", "type"].map(|key| string(&one.get_attr(key).unwrap_or_default()));
        pattern.fits(&name, &media_type)
    };
    Ok(all.try_iter()?.filter(is_wanted).collect())
}

/// Models often put their JSON in a Markdown code fence, with or without a sentence around it.
fn from_json(text: &Value) -> Result<Value, Error> {
    let text = string(text);
    let read = |json: &str| serde_json::from_str::<serde_json::Value>(json.trim_start_matches('\u{feff}'));
    let parsed = read(&text).or_else(|error| fenced(&text).map_or(Err(error), read));
    // The text is not quoted, since an error outlives an item's content.
    parsed.map(|json| Value::from(Serde(json))).map_err(|error| match text.trim() {
        "" => invalid("`fromjson` got an empty text, which is not JSON".to_owned()),
        _ => invalid(format!("`fromjson` got a text that is not JSON ({error})")),
    })
}

/// What the first code fence holds, without the name of its language.
fn fenced(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("```")?;
    // A string inside the JSON can hold three backticks, but not at the start of a line.
    let (code, _) = rest.split_once("\n```").or_else(|| rest.rsplit_once("```"))?;
    let code = code.trim_start_matches(['`', ' ']);
    Some(code.get(..4).filter(|name| name.eq_ignore_ascii_case("json")).map_or(code, |_| &code[4..]))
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
