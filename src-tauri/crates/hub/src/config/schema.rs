//! What the connectors' schemas say of a table: which keys it takes, and which of them are secrets.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};
use waybill_connectors::{Kind, destinations, sources};

use super::tables::{DestinationKeys, PARALLEL_TYPES, SourceKeys};
use crate::{Catalog, CatalogEntry, CatalogPreset};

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

/// Calls `visit` with the path and the value of every secret in a table, however deep.
pub fn each_secret(
    schema: &Value,
    table: &mut Map<String, Value>,
    visit: &mut dyn FnMut(&[&str], &mut Value),
) {
    for (key, value) in table {
        let named = properties(schema).find(|(name, _)| name == key).map(|(_, property)| property);
        let any_key = || forms(schema).into_iter().find_map(|form| form.get("additionalProperties"));
        let Some(property) = named.or_else(any_key) else { continue };
        if forms(property).iter().any(|form| form["format"] == "secret") {
            visit(&[key], value);
        } else if let Value::Object(inner) = value {
            each_secret(property, inner, &mut |path, value| visit(&[&[key.as_str()], path].concat(), value));
        }
    }
}
