//! What the connectors' schemas say of a table: which keys it takes, and which of them are secrets.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};
use waybill_connectors::{Kind, destinations, holds_secret, sources, wrapped_secret};

use super::tables::{DestinationKeys, PARALLEL_TYPES, SourceKeys};
use crate::{Catalog, CatalogEntry, CatalogPreset};

/// The types of source that allow nobody until they have an allowlist, so their forms must not fold it away.
const CLOSED_TYPES: [&str; 3] = ["telegram", "matrix", "imessage"];

/// A type, one of its keys, and a mark that gives that key's field a further control: a chooser for its program,
/// rows that may share a name, a button that makes up a secret, several lines, or a switch for an empty list.
const MARKS: [(&str, &str, &str); 5] = [
    ("command", "run", "x-program"),
    ("http", "form", "x-repeats"),
    ("webhook", "token", "x-random"),
    ("llm", "prompt", "x-multiline"),
    ("outbox", "to", "x-may-be-empty"),
];

pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

pub fn catalog() -> Catalog {
    Catalog {
        sources: sources().map(|kind| entry(kind, of::<SourceKeys>())).collect(),
        destinations: destinations().map(|kind| entry(kind, of::<DestinationKeys>())).collect(),
    }
}

fn entry<C: ?Sized>(kind: &Kind<C>, common: Value) -> CatalogEntry {
    let mut schema = (kind.schema)().to_value();
    for (key, property) in properties(&common) {
        if key == "parallel" && !PARALLEL_TYPES.contains(&kind.name) {
            continue;
        }
        schema["properties"][key] = property.clone();
        if key == "allow" && CLOSED_TYPES.contains(&kind.name) {
            schema["properties"][key]["x-advanced"] = false.into();
        }
    }
    for (_, key, mark) in MARKS.iter().filter(|(name, ..)| *name == kind.name) {
        if let Some(property) = schema["properties"].get_mut(key) {
            property[mark] = true.into();
        }
    }
    let presets = (kind.presets)().into_iter().map(|preset| CatalogPreset {
        name: preset.name.to_owned(),
        help: preset.help.to_owned(),
        settings: preset.settings,
    });
    CatalogEntry { type_name: kind.name.to_owned(), schema, presets: presets.collect() }
}

/// The schema itself, and each of the forms that it offers.
fn forms(schema: &Value) -> Vec<&Value> {
    let offered =
        ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|word| schema[word].as_array()).flatten();
    std::iter::once(schema).chain(offered.flat_map(forms)).collect()
}

pub fn properties(schema: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let tables = forms(schema).into_iter().filter_map(|form| form["properties"].as_object());
    tables.flatten().map(|(key, property)| (key.as_str(), property))
}

/// Whether the key's schema, in any of its forms, has this `format`.
pub fn has_format(property: &Value, format: &str) -> bool {
    forms(property).iter().any(|form| form["format"] == format)
}

type Visit<'a> = &'a mut dyn FnMut(&[&str], &mut Value);

/// Calls `visit` with the path and the value of every secret in a table, however deep.
pub fn each_secret(schema: &Value, table: &mut Map<String, Value>, visit: Visit) {
    secrets_in_table(schema, &[], table, visit);
}

fn secrets_in_table(schema: &Value, path: &[&str], table: &mut Map<String, Value>, visit: Visit) {
    for (key, value) in table {
        let named = properties(schema).find(|(name, _)| name == key).map(|(_, property)| property);
        let any_key = || forms(schema).into_iter().find_map(|form| form.get("additionalProperties"));
        let Some(property) = named.or_else(any_key) else { continue };
        let path = [path, &[key.as_str()]].concat();
        if has_format(property, "secret") {
            visit(&path, value);
        } else if has_format(property, "text-or-secret") {
            secrets_among_texts(&path, value, visit);
        } else if has_format(property, "json") {
            secrets_in_json(&path, value, visit);
        } else if let Value::Object(inner) = value {
            secrets_in_table(property, &path, inner, visit);
        }
    }
}

/// A form's field that is sent several times is a list, and each entry may be a secret.
fn secrets_among_texts(path: &[&str], value: &mut Value, visit: Visit) {
    let is_secret = |it: &Value| it.is_object() || it.as_str().is_some_and(|text| holds_secret(path, text));
    match value {
        Value::Array(list) => {
            for (position, entry) in list.iter_mut().enumerate().filter(|(_, entry)| is_secret(entry)) {
                visit(&[path, &[position.to_string().as_str()]].concat(), entry);
            }
        }
        only if is_secret(only) => visit(path, only),
        _ => {}
    }
}

/// A position in a list is a step of the path too.
fn secrets_in_json(path: &[&str], value: &mut Value, visit: Visit) {
    if wrapped_secret(value).is_some() {
        return visit(&[path, &["secret"]].concat(), &mut value["secret"]);
    }
    match value {
        Value::Object(table) => {
            for (key, inner) in table {
                secrets_in_json(&[path, &[key.as_str()]].concat(), inner, visit);
            }
        }
        Value::Array(list) => {
            for (position, inner) in list.iter_mut().enumerate() {
                secrets_in_json(&[path, &[position.to_string().as_str()]].concat(), inner, visit);
            }
        }
        _ => {}
    }
}
