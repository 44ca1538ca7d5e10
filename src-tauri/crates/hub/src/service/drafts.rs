//! The secrets in a table that the window sends back.

use serde_json::{Map, Value, json};
use waybill_connectors::{destinations, sources};
use waybill_engine::view::{ComponentKind, ComponentRef};

use crate::config::{Config, schema};
use crate::{ComponentDraft, RequestError};

/// Puts the saved secret in the place of each `{"hidden": true}`, and whatever `keep` returns in the
/// place of each `{"new": "…"}`. `keep` gets the dotted key and the typed value.
pub fn resolve(
    draft: &mut ComponentDraft,
    component: &ComponentRef,
    config: &Config,
    mut keep: impl FnMut(&str, &str) -> Value,
) -> Result<(), RequestError> {
    let is_drafted = |name: &str| name.eq_ignore_ascii_case(&draft.type_name);
    let (schema, saved) = match component.kind {
        ComponentKind::Source => (
            sources().find(|kind| is_drafted(kind.name)).map(|kind| kind.schema),
            config.source(&component.name).map(|source| &source.settings),
        ),
        _ => (
            destinations().find(|kind| is_drafted(kind.name)).map(|kind| kind.schema),
            config.destination(&component.name).map(|destination| &destination.settings),
        ),
    };
    // An unknown type is reported when the table is loaded.
    let Some(schema) = schema else { return Ok(()) };
    let mut lost = None;
    schema::each_secret(schema().as_value(), &mut draft.settings, &mut |path, value| {
        if let Some(typed) = value["new"].as_str() {
            *value = keep(&path.join("."), typed);
        } else if *value == json!({ "hidden": true }) {
            match saved.and_then(|saved| lookup(saved, path)) {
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
    rest.iter().try_fold(table.get(*first)?, |value, key| value.get(key))
}
