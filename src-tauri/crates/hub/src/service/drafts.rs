//! The secrets and numbers in a table that the window sends back.

use serde_json::{Map, Value};
use waybill_connectors::{destinations, sources};
use waybill_engine::view::{ComponentKind, ComponentRef};

use crate::config::{Config, long_number_as_text, schema};
use crate::{ComponentDraft, RequestError};

pub fn saved_settings<'a>(config: &'a Config, component: &ComponentRef) -> Option<&'a Map<String, Value>> {
    match component.kind {
        ComponentKind::Source => config.source(&component.name).map(|source| &source.settings),
        _ => config.destination(&component.name).map(|destination| &destination.settings),
    }
}

/// Puts the saved secret in the place of each `{"hidden": true}`, and whatever `keep` returns in the
/// place of each `{"new": "…"}`. `keep` gets the dotted key and the typed value. A hidden secret that has
/// moved, such as a renamed header's, gives in `was` the steps that led to it below its top key.
pub fn resolve(
    draft: &mut ComponentDraft,
    kind: ComponentKind,
    saved: Option<&Map<String, Value>>,
    mut keep: impl FnMut(&str, &str) -> Value,
) -> Result<(), RequestError> {
    let is_drafted = |name: &str| name.eq_ignore_ascii_case(&draft.type_name);
    let schema = match kind {
        ComponentKind::Source => sources().find(|kind| is_drafted(kind.name)).map(|kind| kind.schema),
        _ => destinations().find(|kind| is_drafted(kind.name)).map(|kind| kind.schema),
    };
    // An unknown type is reported when the table is loaded.
    let Some(schema) = schema else { return Ok(()) };
    for (key, drafted) in &mut draft.settings {
        let saved = saved.and_then(|saved| saved.get(key)).unwrap_or(&Value::Null);
        if long_number_as_text(saved).is_some_and(|text| text == *drafted) {
            *drafted = saved.clone();
        }
        restore_numbers(drafted, saved);
    }
    let mut lost = None;
    schema::each_secret(schema().as_value(), &mut draft.settings, &mut |path, value| {
        if let Some(typed) = value["new"].as_str() {
            *value = keep(&path.join("."), typed);
        } else if value["hidden"] == true {
            let old_path: Vec<&str> = match value["was"].as_array() {
                Some(steps) => {
                    path.iter().copied().take(1).chain(steps.iter().filter_map(Value::as_str)).collect()
                }
                None => path.to_vec(),
            };
            match saved.and_then(|saved| lookup(saved, &old_path)) {
                Some(secret) => *value = secret.clone(),
                None => lost = Some(path.join(".")),
            }
        }
    });
    match lost {
        None => Ok(()),
        key => {
            Err(RequestError { key, ..RequestError::invalid("no secret is saved here yet: type it again") })
        }
    }
}

fn lookup<'a>(table: &'a Map<String, Value>, path: &[&str]) -> Option<&'a Value> {
    let (first, rest) = path.split_first()?;
    rest.iter().try_fold(table.get(*first)?, |value, step| child(value, step))
}

fn child<'a>(value: &'a Value, step: &str) -> Option<&'a Value> {
    value.get(step).or_else(|| value.get(step.parse::<usize>().ok()?))
}

/// The window has one kind of number, so it sends 2.0 back as 2, and a long id with other last digits.
fn restore_numbers(drafted: &mut Value, saved: &Value) {
    match drafted {
        Value::Number(number) if number.as_f64() == saved.as_f64() => *drafted = saved.clone(),
        Value::Object(table) => table.iter_mut().for_each(|(key, inner)| restore_numbers(inner, &saved[key])),
        Value::Array(list) => {
            list.iter_mut().enumerate().for_each(|(at, inner)| restore_numbers(inner, &saved[at]))
        }
        _ => {}
    }
}
