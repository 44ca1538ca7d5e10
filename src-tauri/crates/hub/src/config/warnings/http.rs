//! `http` destinations whose request is not what its writer is likely to mean.

use serde::Deserialize;
use serde_json::Value;
use waybill_connectors::{Secret, wrapped_secret};
use waybill_engine::{Destination, RuleDefinition};

use super::warning;
use crate::config::{Component, Config, ConfigError};

type Http = Component<dyn Destination>;

pub fn warnings(config: &Config) -> Vec<ConfigError> {
    let mut found = Vec::new();
    for destination in config.destinations.iter().filter(|each| each.type_name() == "http") {
        found.extend(of_request(destination));
        for (index, rule) in config.rules.iter().enumerate() {
            let flaws = [
                lacks_file(config, rule, destination),
                ignores_approved_text(rule, destination),
                loses_answers(config, rule, destination),
            ];
            for (key, flaw) in flaws.into_iter().flatten() {
                let message = format!("in \"{}\", \"{}\" {flaw}", rule.name, destination.name);
                found.push(warning(&["rules", &index.to_string()], key, message));
            }
        }
    }
    found
}

fn of_request(destination: &Http) -> Vec<ConfigError> {
    const IGNORED: &str = "most servers ignore the body of a GET; use `form`, whose fields go in the address";
    const DATA: &str =
        "this table is sent as data; in `json`, write a secret as { secret = { keyring = \"name\" } }";

    let settings = &destination.settings;
    let warn =
        |key: &str, message: &str| warning(&["destinations", &destination.name], key, message.to_owned());
    let is_get = destination.list("method").any(|method| method.trim().eq_ignore_ascii_case("GET"));
    let ignored = ["json", "body"].into_iter().filter(|key| is_get && settings.contains_key(*key));
    let bare = settings.get("json").map(|json| unwrapped_secrets("json", json)).unwrap_or_default();
    ignored.map(|key| warn(key, IGNORED)).chain(bare.iter().map(|key| warn(key, DATA))).collect()
}

/// The rule's key at fault, and what is wrong.
type Flaw = (&'static str, &'static str);

/// A `folder` destination takes a watched file without `attach`, so people expect an upload to do so too.
fn lacks_file(config: &Config, rule: &RuleDefinition, destination: &Http) -> Option<Flaw> {
    let name = &destination.name;
    let is_left_out = rule.attach.is_none()
        && (rule.via.contains(name)
            || rule.to.contains(name)
            || rule.then.iter().any(|branch| branch.attach.is_none() && branch.to.contains(name)));
    let is_watched = config.sources_of(rule).any(|source| source.type_name() == "folder");
    (is_left_out && is_watched && destination.connector.carries_files())
        .then_some(("attach", "gets no file to upload; add attach = true"))
}

fn loses_answers(config: &Config, rule: &RuleDefinition, destination: &Http) -> Option<Flaw> {
    let is_per_file = destination.settings.get("request_per_file") == Some(&Value::Bool(true));
    let may_have_several = config.sources_of(rule).any(|source| source.type_name() != "folder");
    (is_per_file && may_have_several && rule.via.contains(&destination.name))
        .then_some(("via", "makes a request for each file, and only the last reply is its answer"))
}

fn ignores_approved_text(rule: &RuleDefinition, destination: &Http) -> Option<Flaw> {
    let is_approved = |own: Option<bool>| own.or(rule.approve) == Some(true);
    let asks_first = rule.to.contains(&destination.name) && is_approved(None)
        || rule
            .then
            .iter()
            .any(|branch| branch.to.contains(&destination.name) && is_approved(branch.approve));
    let sends_text = destination.settings.values().any(|value| value.to_string().contains("message.text"));
    (asks_first && !sends_text && !destination.connector.carries_files()).then_some((
        "approve",
        "does not use `message.text`, so the text that you approve or edit is not sent",
    ))
}

/// The dotted keys of the tables that would be secrets anywhere but in `json`.
fn unwrapped_secrets(key: &str, value: &Value) -> Vec<String> {
    let inner = |step: String, value: &Value| unwrapped_secrets(&format!("{key}.{step}"), value);
    match value {
        _ if wrapped_secret(value).is_some() => Vec::new(),
        Value::Object(_) if key != "json" && Secret::deserialize(value).is_ok() => vec![key.to_owned()],
        Value::Object(table) => table.iter().flat_map(|(name, value)| inner(name.clone(), value)).collect(),
        Value::Array(list) => {
            list.iter().enumerate().flat_map(|(at, value)| inner(at.to_string(), value)).collect()
        }
        _ => Vec::new(),
    }
}
