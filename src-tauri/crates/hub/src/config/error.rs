//! What is wrong with a configuration, and where.

use std::fmt;

use toml_edit::{Document, Item};
use waybill_connectors::SettingError;
use waybill_engine::{Fault, PlanError, PlanPart, RuleDefinition};

use crate::RequestError;

const MOST_CHOICES: usize = 30;

#[derive(Debug, Clone, PartialEq)]
pub struct ConfigError {
    line: Option<usize>,
    /// The table that it is in, such as `["sources", "blog"]` or `["rules", "0"]`.
    table: Vec<String>,
    /// The key within that table, dotted if nested.
    key: String,
    /// The way from the key to the line at fault, such as the position in a list. It is not printed.
    within: Vec<String>,
    message: String,
}

impl ConfigError {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            line: None,
            table: Vec::new(),
            key: String::new(),
            within: Vec::new(),
            message: message.into(),
        }
    }

    pub fn in_table(table: &[&str], error: SettingError) -> Self {
        let table = table.iter().map(|&step| step.to_owned()).collect();
        Self { line: None, table, key: error.key, within: Vec::new(), message: reword(&error.message) }
    }

    pub fn at_offset(self, text: &[u8], offset: usize) -> Self {
        Self { line: Some(1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count()), ..self }
    }

    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub fn at_element(self, index: usize) -> Self {
        Self { within: vec![index.to_string()], ..self }
    }

    /// The engine's errors about any branch have the key `then`. Their message tells the branch and its key.
    pub fn at_branch(self, rules: &[RuleDefinition]) -> Self {
        let rule = self.table.get(1).and_then(|index| rules.get(index.parse::<usize>().ok()?));
        let Some(rule) = rule.filter(|_| self.key == "then") else { return self };
        let cause = self.message.strip_prefix(&format!("rule \"{}\": ", rule.name)).unwrap_or(&self.message);
        let within = branch_at_fault(rule, cause).map(|(index, key)| vec![index.to_string(), key.to_owned()]);
        Self { within: within.unwrap_or_default(), ..self }
    }

    /// Gives it the line of its key, or else of the nearest table around that.
    pub fn locate(self, document: &Document<&str>) -> Self {
        let key = self.key.split(['.', '[', ']']).filter(|step| !step.is_empty());
        let within = self.within.iter().map(String::as_str);
        let (mut item, mut offset) = (document.as_item(), None);
        for step in self.table.iter().map(String::as_str).chain(key).chain(within) {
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
        let number = |index: &str| index.parse().map_or(0, |index: usize| index + 1);
        let table = match self.table.as_slice() {
            [rules, index] if rules == "rules" => format!("rule {}", number(index)),
            [rules, index, _then, branch] if rules == "rules" => {
                format!("branch {} of rule {}", number(branch), number(index))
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

/// Reads "`text` of branch 2: …", "branch 2 …" or a cause that starts by naming a branch's destination.
fn branch_at_fault<'a>(rule: &RuleDefinition, cause: &'a str) -> Option<(usize, &'a str)> {
    let (key, rest) =
        cause.strip_prefix('`').and_then(|rest| rest.split_once("` of ")).unwrap_or(("", cause));
    if let Some(rest) = rest.strip_prefix("branch ") {
        let number: usize = rest.split([' ', ':']).next()?.parse().ok()?;
        return Some((number.checked_sub(1)?, key));
    }
    let name = cause.split('"').nth(1)?;
    Some((rule.then.iter().position(|branch| branch.to.iter().any(|to| to == name))?, "to"))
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
        Self { line: None, table, key: error.key.to_owned(), within: Vec::new(), message: error.message }
    }
}

/// Lists the names that would do, after the nearest if one is near.
pub fn suggest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&wrong, &name.to_lowercase());
    let choices = match names.as_slice() {
        [] => return "there are none".to_owned(),
        [only] => format!("the only choice is {only}"),
        _ if names.len() > MOST_CHOICES => {
            format!("the choices include {}", names[..MOST_CHOICES].join(", "))
        }
        _ => format!("the choices are {}", names.join(", ")),
    };
    match names.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) >= 0.5 => format!("did you mean `{nearest}`? ({choices})"),
        _ => choices,
    }
}

/// The message for a key that is none of `known`.
pub fn unknown_key<'a>(key: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match key {
        // A line that is added at the end of the file lands in its last table.
        "region" | "retention" | "alerts" | "heartbeat" => {
            "unknown key; it belongs at the top of the file, before any table".to_owned()
        }
        _ => format!("unknown key; {}", suggest(key, known)),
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
    if let Some((wrong, names)) = wrong_and_expected(message, "unknown field `") {
        return unknown_key(wrong, names);
    }
    if let Some((wrong, names)) = wrong_and_expected(message, "unknown variant `") {
        return format!("unknown value; {}", suggest(wrong, names));
    }
    message.to_owned()
}

/// Takes apart a message such as "unknown field `x`, expected one of `a`, `b`, `c`".
fn wrong_and_expected<'a>(
    message: &'a str,
    start: &str,
) -> Option<(&'a str, impl Iterator<Item = &'a str> + use<'a>)> {
    let rest = message.strip_prefix(start)?;
    let (wrong, names) = rest.rsplit_once("`, expected ").or(rest.rsplit_once("`, there are no "))?;
    Some((wrong, names.split('`').skip(1).step_by(2)))
}

fn plain_type(expected: &str) -> &str {
    match expected {
        "a boolean" => "true or false",
        "a sequence" => "a list, in [square brackets]",
        "a map" => "a table",
        "u8" => "a whole number up to 255",
        "u16" => "a whole number up to 65535",
        "u32" | "u64" | "usize" => "a whole number, not below 0",
        "i8" | "i16" | "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a nonzero u16" => "a whole number from 1 to 65535",
        _ if expected.starts_with("a nonzero u") => "a whole number above 0",
        _ if expected.starts_with("struct ") => "a table",
        _ => expected,
    }
}
