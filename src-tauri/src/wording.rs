//! The engine's words for a person at the desktop. Its own name commands and times in UTC, which suit a terminal.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;
use waybill_hub::RequestError;

const COMMAND: &str = "`waybill ";
const FLAG: &str = "`--";

/// How a sentence with a command begins, and what is said in its place. Any other such sentence is left out,
/// or its clause with the command if it has several.
const REPLACEMENTS: [(&str, &str); 6] = [
    ("Run `waybill approve`", "Read what waits, then approve or dismiss it."),
    ("Messages on hold wait", "Messages on hold wait for you to read them."),
    ("Run `waybill sign-in`", "Enter a new access token in the settings, then retry."),
    ("`waybill pause`", "Pausing the automations stops it meanwhile."),
    ("Store it ", "Enter it again in the settings."),
    ("Restore ", "Restore the file from a backup, or set it aside and start a new one."),
];

pub fn for_desktop(text: &str) -> String {
    with_times_in(&TimeZone::system(), &without_commands(text))
}

fn with_times_in(zone: &TimeZone, text: &str) -> String {
    let word = |word: &str| {
        let (stamp, rest) = word.split_at(word.trim_end_matches([' ', '.', ',']).len());
        match stamp.parse::<Timestamp>() {
            Ok(time) => {
                format!("{}{rest}", time.to_zoned_datetime(zone.clone()).strftime("%H:%M on %-d %b %Y"))
            }
            Err(_) => word.to_owned(),
        }
    };
    text.split_inclusive(' ').map(word).collect()
}

fn without_commands(text: &str) -> String {
    if !text.contains(COMMAND) {
        return text.to_owned();
    }
    let line = |line: &str| line.split_inclusive(". ").filter_map(sentence).collect::<Vec<_>>().join(" ");
    let rest = text.lines().map(line).collect::<Vec<_>>().join("\n");
    // A sentence with a command still says more than nothing.
    if rest.is_empty() { text.to_owned() } else { rest }
}

fn sentence(text: &str) -> Option<&str> {
    let Some((before, _)) = text.split_once(COMMAND).or_else(|| text.split_once(FLAG)) else {
        return Some(text.trim_end());
    };
    let replacement = REPLACEMENTS.iter().find(|(start, _)| text.starts_with(start));
    replacement.map(|(_, instead)| *instead).or_else(|| Some(before.rsplit_once("; ")?.0))
}

pub fn reword_error(error: RequestError) -> RequestError {
    let remedy = error.remedy.as_deref().map(for_desktop);
    RequestError { message: without_commands(&error.message), remedy, ..error }
}

/// Rewords every cause, remedy and notice in one of the hub's replies, and what a check left open. An item's fields
/// and a component's settings are the person's own data, whatever their keys are called.
pub fn reword(reply: &mut Value) {
    match reply {
        Value::Array(list) => list.iter_mut().for_each(reword),
        Value::Object(table) => {
            for (key, value) in table {
                match (key.as_str(), value) {
                    ("cause" | "remedy" | "does_not_prove", text) => reword_text(text),
                    ("notices", Value::Array(notices)) => {
                        notices.iter_mut().filter_map(|notice| notice.get_mut("text")).for_each(reword_text)
                    }
                    ("fields" | "settings", _) => {}
                    (_, value) => reword(value),
                }
            }
        }
        _ => {}
    }
}

fn reword_text(value: &mut Value) {
    if let Value::String(text) = value {
        *text = for_desktop(text);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_sentences_with_a_command_change() {
        for (text, expected) in [
            ("Raise its `expect_every`.  Then wait.", "Raise its `expect_every`.  Then wait."),
            (
                "Correct waybill.toml and save it. `waybill check` tests it.",
                "Correct waybill.toml and save it.",
            ),
            (
                "It asks. Run `waybill approve` to read. Or `waybill dismiss JOB`. Both take `--agent A`.",
                "It asks. Read what waits, then approve or dismiss it.",
            ),
            (
                "One\nMessages on hold wait for `waybill approve`.",
                "One\nMessages on hold wait for you to read them.",
            ),
            ("It is taken by `waybill send`", "It is taken by `waybill send`"),
            ("j1 is on hold; `waybill approve` releases it", "j1 is on hold"),
            (
                "Fix it. `waybill pause` stops it meanwhile.",
                "Fix it. Pausing the automations stops it meanwhile.",
            ),
        ] {
            assert_eq!(without_commands(text), expected);
        }
    }

    #[test]
    fn times_are_in_the_persons_zone() {
        let zone = TimeZone::fixed(jiff::tz::offset(2));
        let text = with_times_in(&zone, "At 2026-03-01T23:30:00Z it had 2026 entries, on 2026-03-01.");
        assert_eq!(text, "At 01:30 on 2 Mar 2026 it had 2026 entries, on 2026-03-01.");
    }

    #[test]
    fn an_items_fields_stay_as_they_are() {
        let stored = "Store it with `waybill secret set a`.";
        let mut reply = json!([{ "remedy": stored, "fields": { "remedy": stored } }]);
        reword(&mut reply);
        assert_eq!(
            reply,
            json!([{ "remedy": "Enter it again in the settings.", "fields": { "remedy": stored } }])
        );
    }
}
