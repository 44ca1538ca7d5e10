//! What is wrong with a configuration, and where.

use std::fmt;

use toml_edit::{Document, Item};
use waybill_connectors::SettingError;
use waybill_engine::{Fault, PlanError, PlanPart};

use crate::RequestError;

#[derive(Debug, Clone, PartialEq)]
pub struct ConfigError {
    line: Option<usize>,
    /// The table that it is in, such as `["sources", "blog"]` or `["rules", "0"]`.
    table: Vec<String>,
    /// The key within that table, dotted if nested.
    key: String,
    message: String,
}

impl ConfigError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { line: None, table: Vec::new(), key: String::new(), message: message.into() }
    }

    pub fn in_table(table: &[&str], error: SettingError) -> Self {
        let table = table.iter().map(|&step| step.to_owned()).collect();
        Self { line: None, table, key: error.key, message: reword(&error.message) }
    }

    pub fn at_offset(self, text: &[u8], offset: usize) -> Self {
        Self { line: Some(1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count()), ..self }
    }

    /// Gives it the line of its key, or else of the nearest table around that.
    pub fn locate(self, document: &Document<&str>) -> Self {
        let within = self.key.split(['.', '[', ']']).filter(|step| !step.is_empty());
        let (mut item, mut offset) = (document.as_item(), None);
        for step in self.table.iter().map(String::as_str).chain(within) {
            let Some(next) = child(item, step) else { break };
            let key = item.as_table_like().and_then(|table| table.key(step));
            offset = next.span().or_else(|| key?.span()).map(|span| span.start).or(offset);
            item = next;
        }
        match offset {
            Some(offset) => self.at_offset(document.raw().as_bytes(), offset),
            None => self,
        }
    }

    /// For a text that was never saved, whose lines would mean nothing to the person.
    pub fn unsaved(self) -> RequestError {
        let key = Some(self.key.clone()).filter(|key| !key.is_empty());
        RequestError { key, ..RequestError::invalid(self.subject_and_message()) }
    }

    pub fn fault(&self) -> Fault {
        Fault::setup(self.to_string(), "Correct waybill.toml and save it. `waybill check` tests it.")
    }

    fn subject_and_message(&self) -> String {
        let table = match self.table.as_slice() {
            [rules, index] if rules == "rules" => {
                format!("rule {}", index.parse().map_or(0, |i: usize| i + 1))
            }
            steps => steps.join("."),
        };
        match (table.as_str(), self.key.as_str()) {
            ("", "") => self.message.clone(),
            (subject, "") | ("", subject) => format!("{subject}: {}", self.message),
            (table, key) => format!("`{key}` of {table}: {}", self.message),
        }
    }
}

fn child<'a>(item: &'a Item, step: &str) -> Option<&'a Item> {
    item.get(step).or_else(|| item.get(step.parse::<usize>().ok()?))
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "waybill.toml, line {line}: {}", self.subject_and_message()),
            None => write!(f, "waybill.toml: {}", self.subject_and_message()),
        }
    }
}

impl From<ConfigError> for RequestError {
    fn from(error: ConfigError) -> Self {
        Self::invalid(error.to_string())
    }
}

impl From<PlanError> for ConfigError {
    fn from(error: PlanError) -> Self {
        let table = match error.part {
            PlanPart::Top => vec![],
            PlanPart::Source(name) => vec!["sources".to_owned(), name],
            PlanPart::Destination(name) => vec!["destinations".to_owned(), name],
            PlanPart::Rule(index) => vec!["rules".to_owned(), index.to_string()],
        };
        Self { line: None, table, key: error.key.to_owned(), message: error.message }
    }
}

/// Suggests the nearest of the names that would do, or else lists them.
pub fn suggest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&wrong, &name.to_lowercase());
    match names.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) >= 0.5 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("the choices are {}", names[..names.len().min(30)].join(", ")),
        None => "there are none".to_owned(),
    }
}

/// Puts Serde's messages in a person's words. They quote the value, which may be a secret.
fn reword(message: &str) -> String {
    if let Some((found, expected)) =
        message.strip_prefix("invalid ").and_then(|m| m.rsplit_once(", expected "))
    {
        let quote =
            if found.starts_with("type: integer") && expected == "a string" { " in quotes" } else { "" };
        return format!("must be {}{quote}", plain_type(expected));
    }
    if let Some(key) = message.strip_prefix("missing field ") {
        return format!("the key {key} is missing");
    }
    for (prefix, noun) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        if let Some((wrong, names)) = message.strip_prefix(prefix).and_then(|m| m.rsplit_once("`, ")) {
            return format!("unknown {noun}; {}", suggest(wrong, names.split('`').skip(1).step_by(2)));
        }
    }
    message.to_owned()
}

fn plain_type(expected: &str) -> &str {
    match expected {
        "a boolean" => "true or false",
        "a sequence" => "a list, in [square brackets]",
        "a map" => "a table",
        "u16" => "a whole number up to 65535",
        "u32" | "u64" | "usize" => "a whole number, not below 0",
        "a nonzero u64" => "a whole number above 0",
        _ if expected.starts_with("struct ") => "a table",
        _ => expected,
    }
}
