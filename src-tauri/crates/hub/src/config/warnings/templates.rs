//! Templates in settings that take none, and names in templates that nothing will fill.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use waybill_connectors::wrapped_secret;
use waybill_engine::{Destination, RuleDefinition};

use super::warning;
use crate::config::{Component, Config, ConfigError, schema};

/// Keys in whose values `{{` can mean something else, as it does to Docker or in a pattern.
const FREE_TEXTS: [&str; 3] = ["run", "env", "glob"];

static OUR_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let names = "id|source|sender|title|text|url|time|received|attachments|fields|results?|items|message";
    Regex::new(&format!(r"\{{\{{[\s(-]*({names})\b")).expect("a valid pattern")
});

/// One string of a table.
struct Written<'a> {
    /// Dotted if nested.
    key: String,
    text: &'a str,
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Template,
    /// An address or an id, in which `{{` is never meant.
    Literal,
    /// A password or a program's argument, in which `{{` may be meant.
    FreeText,
}

pub fn warnings(config: &Config) -> Vec<ConfigError> {
    let sources = config.sources.iter().flat_map(|source| misplaced("sources", source));
    let destinations = config.destinations.iter().flat_map(|destination| {
        [misplaced("destinations", destination), never_filled(config, destination)].concat()
    });
    sources.chain(destinations).collect()
}

/// The value is never quoted, since it may be a secret.
fn misplaced<C: ?Sized>(group: &str, component: &Component<C>) -> Vec<ConfigError> {
    let is_misplaced = |written: &Written| match written.reading {
        Reading::Template => false,
        Reading::Literal => written.text.contains("{{"),
        Reading::FreeText => OUR_TAG.is_match(written.text),
    };
    let warn = |Written { key, .. }| {
        let message = match key.split('.').next() {
            Some("run" | "env") if group == "destinations" => {
                "it is not a template, so the program gets {{ as it is written; the item arrives as JSON on \
                 standard input"
            }
            _ => "it is not a template, so its {{ is used as it is written",
        };
        warning(&[group, &component.name], &key, message.to_owned())
    };
    strings(component).into_iter().filter(is_misplaced).map(warn).collect()
}

/// A destination's templates are compiled without its rules, so only here does a mistyped step or field show.
fn never_filled(config: &Config, destination: &Component<dyn Destination>) -> Vec<ConfigError> {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}|\{%.*?%\}").expect("a valid pattern"));
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"[^.\w'"](?:(results|fields)(?:\.|\[['"])([^\s.'"\]|}),\[]+)|result\b)"#)
            .expect("a valid pattern")
    });
    let name = &destination.name;
    let uses_it = |rule: &&RuleDefinition| rule.destinations().any(|to| to == name);
    let rules: Vec<_> = config.rules.iter().filter(uses_it).collect();
    if rules.is_empty() {
        return Vec::new();
    }
    let steps: Vec<_> = rules.iter().flat_map(|rule| steps_before(rule, name)).collect();
    let may_have_field = |field: &str| {
        let mut sources = rules.iter().flat_map(|rule| config.sources_of(rule));
        rules.iter().any(|rule| rule.digest.is_some())
            || sources
                .any(|source| source.connector.profile().fields.is_none_or(|known| known.contains(&field)))
    };
    let mut found = Vec::new();
    for written in strings(destination).into_iter().filter(|each| each.reading == Reading::Template) {
        for named in TAG.find_iter(written.text).flat_map(|tag| NAME.captures_iter(tag.as_str())) {
            let message =
                match named.get(1).zip(named.get(2)).map(|(owner, part)| (owner.as_str(), part.as_str())) {
                    Some(("results", step)) if !steps.iter().any(|known| *known == step) => {
                        format!(
                            "no rule runs a step \"{step}\" before \"{name}\", so there is no such answer"
                        )
                    }
                    Some(("fields", field)) if !may_have_field(field) => {
                        format!("no source whose items go to \"{name}\" has `{field}` in its `fields`")
                    }
                    None if steps.is_empty() => {
                        format!("no rule runs a step before \"{name}\", so `result` is empty")
                    }
                    _ => continue,
                };
            found.push(warning(&["destinations", name], &written.key, message));
        }
    }
    found.dedup();
    found
}

fn steps_before<'a>(rule: &'a RuleDefinition, destination: &str) -> &'a [String] {
    rule.via.split(|step| step == destination).next().unwrap_or_default()
}

/// A key is a template if its schema says `x-template`.
fn strings<C: ?Sized>(component: &Component<C>) -> Vec<Written<'_>> {
    let (schema, mut found) = (component.schema(), Vec::new());
    for (key, value) in &component.settings {
        let property =
            schema::properties(&schema).find(|(name, _)| name == key).map_or(&Value::Null, |(_, it)| it);
        let is_password = schema::has_format(property, "secret") && !key.ends_with("url");
        let reading = if property["x-template"] == true {
            Reading::Template
        } else if is_password || FREE_TEXTS.contains(&key.as_str()) {
            Reading::FreeText
        } else {
            Reading::Literal
        };
        gather(key.clone(), value, reading, &mut found);
    }
    found
}

fn gather<'a>(key: String, value: &'a Value, reading: Reading, found: &mut Vec<Written<'a>>) {
    match value {
        Value::String(text) => found.push(Written { key, text, reading }),
        Value::Array(list) => {
            for (position, entry) in list.iter().enumerate() {
                gather(format!("{key}.{position}"), entry, reading, found);
            }
        }
        Value::Object(table) => {
            let is_secret =
                wrapped_secret(value).is_some() || table.get("command").is_some_and(Value::is_array);
            let reading = if is_secret { Reading::FreeText } else { reading };
            for (name, entry) in table {
                // A key's name is never a template.
                found.push(Written { key: format!("{key}.{name}"), text: name, reading: Reading::Literal });
                gather(format!("{key}.{name}"), entry, reading, found);
            }
        }
        _ => {}
    }
}
