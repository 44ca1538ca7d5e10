//! Rules that ask of a destination what it cannot do.

mod replies;

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};
use waybill_engine::{Attach, Destination, RuleDefinition, Source};

use super::warning;
use crate::config::{Component, Config, ConfigError};

/// A rule without branches, or one branch.
struct Route<'a> {
    /// The path of its table in the file.
    table: Vec<String>,
    /// A branch's own condition.
    when: Option<&'a str>,
    to: &'a [String],
    approve: Option<bool>,
    /// Its own `attach`, or else its rule's, unless that is there for a step.
    attach: Option<&'a Attach>,
}

pub fn warnings(config: &Config) -> Vec<ConfigError> {
    let mut found = replies::unused_keys(config);
    for (index, rule) in config.rules.iter().enumerate() {
        for route in routes(index, rule, config) {
            let table: Vec<_> = route.table.iter().map(String::as_str).collect();
            for (step, answer) in impossible_answers(route.when, rule, config) {
                let message = format!(
                    "in \"{}\", the result is never \"{answer}\", which is not among the `choices` of \"{step}\"",
                    rule.name
                );
                found.push(warning(&table, "when", message));
            }
            for destination in route.to.iter().filter_map(|name| config.destination(name)) {
                let subject = format!("in \"{}\", \"{}\"", rule.name, destination.name);
                for source in config.sources_of(rule) {
                    if let Some(why) = mismatch(source, destination) {
                        let message =
                            format!("{subject} can never take an item of \"{}\": {why}", source.name);
                        found.push(warning(&table, "to", message));
                    }
                    if let Some(flaw) = replies::flaw(source, destination, route.approve == Some(true)) {
                        found.push(warning(&table, "to", format!("{subject} {flaw}")));
                    }
                }
                if leaves_files_out(route.attach, destination) {
                    let why = match destination.type_name() {
                        "http" => "it has no `files`, the form's field for them".to_owned(),
                        other => format!("a {other} destination carries none"),
                    };
                    let message = format!("{subject} gets the message without its files: {why}");
                    found.push(warning(&table, "attach", message));
                }
            }
        }
    }
    found
}

fn routes<'a>(index: usize, rule: &'a RuleDefinition, config: &Config) -> Vec<Route<'a>> {
    let mut steps = rule.via.iter().filter_map(|name| config.destination(name));
    let step_reads_files = steps.any(|step| step.connector.carries_files());
    let of_rule = rule.attach.as_ref().filter(|_| !step_reads_files);
    let table = vec!["rules".to_owned(), index.to_string()];
    if rule.then.is_empty() {
        return vec![Route { table, when: None, to: &rule.to, approve: rule.approve, attach: of_rule }];
    }
    let branches = rule.then.iter().enumerate().map(|(position, branch)| Route {
        table: [table.as_slice(), &["then".to_owned(), position.to_string()]].concat(),
        when: branch.when.as_deref(),
        to: &branch.to,
        approve: branch.approve.or(rule.approve),
        attach: branch.attach.as_ref().or(of_rule),
    });
    branches.collect()
}

/// The texts that a condition compares `result` with, and that the last step's `choices` rule out.
fn impossible_answers<'a>(
    when: Option<&'a str>,
    rule: &RuleDefinition,
    config: &'a Config,
) -> Vec<(&'a str, &'a str)> {
    static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:^|[\s(])result\s*[=!]=\s*(?:'([^'\\]*)'|"([^"\\]*)")"#).expect("a valid pattern")
    });
    let step = rule.via.last().and_then(|name| config.destination(name));
    let Some(step) = step.filter(|step| step.settings.contains_key("choices")) else { return Vec::new() };
    let compared = COMPARISON.captures_iter(when.unwrap_or_default()).map(|found| found.extract::<1>().1[0]);
    let impossible = compared.filter(|answer| step.list("choices").all(|choice| choice != *answer));
    impossible.map(|answer| (step.name.as_str(), answer)).collect()
}

/// A `mailbox` files the whole mail, so `attach` makes no difference to it.
fn leaves_files_out(attach: Option<&Attach>, destination: &Component<dyn Destination>) -> bool {
    attach.is_some_and(|attach| *attach != Attach::All(false))
        && !destination.connector.carries_files()
        && destination.type_name() != "mailbox"
}

fn mismatch(source: &Component<dyn Source>, destination: &Component<dyn Destination>) -> Option<String> {
    match (source.type_name(), destination.type_name()) {
        ("imap", _) => None,
        (_, "mailbox") => Some("a mailbox destination files only the mail of an imap source".to_owned()),
        ("folder", "folder") => {
            let (read, saved) = (only_ending(&source.settings)?, only_ending(&destination.settings)?);
            let overlap = read.ends_with(&saved) || saved.ends_with(&read);
            (!overlap).then(|| format!("no file's name ends in both {read} and {saved}"))
        }
        (other, "folder") if source.connector.payload_limit().is_none() => {
            Some(format!("a folder destination saves files, and the items of a {other} source have none"))
        }
        _ => None,
    }
}

/// What every name that the table's `glob` matches ends in, if that is plain text.
fn only_ending(settings: &Map<String, Value>) -> Option<String> {
    let ending = settings.get("glob")?.as_str()?.rsplit(['*', '?', ']', '}', '/', '\\']).next()?;
    Some(ending.to_ascii_lowercase()).filter(|ending| ending.is_ascii())
}
