//! Values as people read them.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use waybill_hub::engine::view::v2::{JobBrief, JobHold, JobRole, JobState};
use waybill_hub::engine::{Attachment, Item};

/// Control characters, and the marks that reverse the text after them.
pub fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line, with nothing in it that a terminal would obey.
pub fn printable(text: &str) -> String {
    let shown = |character| match character {
        '\t' | '\n' | '\r' => ' ',
        _ if is_unsafe(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(shown).collect()
}

/// The start of a text, on one line of at most `width` characters.
pub fn excerpt(text: &str, width: usize) -> String {
    let mut characters = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut start: String = characters.by_ref().take(width).collect();
    if characters.next().is_some() {
        start.pop();
        start.push('…');
    }
    start
}

/// What best tells an item from others.
pub fn headline(item: &Item) -> String {
    let texts = [&item.content.title, &item.content.text, &item.content.url];
    texts
        .into_iter()
        .flatten()
        .map(|text| excerpt(text, 60))
        .find(|text| !text.is_empty())
        .unwrap_or_default()
}

pub fn local(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// A state or another enum, by its name in the JSON output.
pub fn label(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().replace('_', " ")
}

pub fn hold_reason(hold: JobHold) -> &'static str {
    match hold {
        JobHold::Approval => "on hold for approval",
        JobHold::Limit => "on hold over its limit",
        JobHold::Quiet => "on hold for quiet hours",
    }
}

/// A destination's name, and for a reply also who gets it.
pub fn target(destination: &str, recipient: Option<&str>) -> String {
    recipient.map_or_else(|| destination.to_owned(), |who| format!("{destination} (reply to {who})"))
}

/// A job's state, with the reason if it is on hold.
pub fn job_state(state: JobState, hold: Option<JobHold>) -> String {
    hold.filter(|_| state == JobState::OnHold)
        .map_or_else(|| label(state), |hold| hold_reason(hold).to_owned())
}

/// A step that ran has sent nothing yet, so it must not make its item look delivered.
pub fn brief_state(job: &JobBrief) -> String {
    match (job.role, job.state) {
        (JobRole::Step, JobState::Delivered) => "step ran".to_owned(),
        _ => job_state(job.state, job.hold),
    }
}

pub fn describe_file(file: &Attachment) -> String {
    let size = file.size.map(|size| format!("{size} bytes"));
    let facts: Vec<_> = file.media_type.clone().into_iter().chain(size).collect();
    if facts.is_empty() { file.name.clone() } else { format!("{} ({})", file.name, facts.join(", ")) }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A clause with its full stop. Its first letter stays as it is, since the clause may begin with a name.
pub fn sentence(clause: &str) -> String {
    if clause.ends_with(['.', '?', '!']) { clause.to_owned() } else { format!("{clause}.") }
}
