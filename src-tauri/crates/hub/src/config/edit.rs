//! Changes to the file's text that leave the rest as the person wrote it.

use serde_json::{Map, Value, json};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike};
use waybill_engine::RuleSpec;
use waybill_engine::view::{ComponentKind, ComponentRef};

use super::{comments, json};
use crate::{Edit, RequestError};

/// The result may be an invalid configuration, so load it before saving it.
pub fn apply(text: &str, edits: &[Edit]) -> Result<String, RequestError> {
    let mut document: DocumentMut = text.parse().map_err(|_| misshapen())?;
    for edit in edits {
        let (position, orphans) = match edit {
            Edit::SetComponent { component, draft } => {
                let group = group(&mut document, component)?;
                merge_table(group.entry(&component.name).or_insert(toml_edit::table()), &draft.table())?
            }
            Edit::RemoveComponent { component } => {
                let removed = group(&mut document, component)?.remove(&component.name);
                remains(removed.ok_or_else(|| missing(&component.name))?.as_table())
            }
            Edit::SetRule { replaces, rule } => set_rule(rules(&mut document)?, replaces.as_deref(), rule)?,
            Edit::RemoveRule { name } => {
                let rules = rules(&mut document)?;
                let index = find_rule(rules, name)?;
                remains(Some(&rules.remove(index)))
            }
        };
        comments::rehome(&mut document, position, &orphans);
    }
    Ok(document.to_string())
}

/// Where an edited table stands in the file, and the comments that the edit left without a place.
type Orphans = (Option<isize>, String);

fn remains(removed: Option<&Table>) -> Orphans {
    let Some(table) = removed else { return Orphans::default() };
    let inner = table.iter().filter_map(|(key, _)| table.key(key)).map(|key| key.leaf_decor());
    (table.position(), std::iter::once(table.decor()).chain(inner).map(comments::above).collect())
}

fn group<'a>(
    document: &'a mut DocumentMut,
    component: &ComponentRef,
) -> Result<&'a mut dyn TableLike, RequestError> {
    let key = match component.kind {
        ComponentKind::Source => "sources",
        ComponentKind::Destination => "destinations",
        ComponentKind::System => return Err(missing(&component.name)),
    };
    let mut headless = Table::new();
    headless.set_implicit(true);
    document.entry(key).or_insert(headless.into()).as_table_like_mut().ok_or_else(misshapen)
}

/// Rules that were written as an inline list become `[[rules]]` tables.
fn rules(document: &mut DocumentMut) -> Result<&mut ArrayOfTables, RequestError> {
    if !document.contains_array_of_tables("rules") {
        let inline = document.remove("rules").and_then(|list| list.into_array_of_tables().ok());
        document.insert("rules", inline.unwrap_or_default().into());
    }
    document["rules"].as_array_of_tables_mut().ok_or_else(misshapen)
}

fn find_rule(rules: &ArrayOfTables, name: &str) -> Result<usize, RequestError> {
    rules
        .iter()
        .position(|rule| rule.get("name").and_then(Item::as_str) == Some(name))
        .ok_or_else(|| missing(name))
}

fn set_rule(
    rules: &mut ArrayOfTables,
    replaces: Option<&str>,
    rule: &RuleSpec,
) -> Result<Orphans, RequestError> {
    let index = match replaces {
        Some(name) => find_rule(rules, name)?,
        None => {
            rules.push(Table::new());
            rules.len() - 1
        }
    };
    let table = rules.get_mut(index).ok_or_else(misshapen)?;
    let Value::Object(mut keys) = json!(rule) else { return Err(misshapen()) };
    for (key, names) in [("from", &rule.from), ("to", &rule.to)] {
        if let ([name], false) = (names.as_slice(), table.get(key).is_some_and(Item::is_array)) {
            keys[key] = json!(name);
        }
    }
    Ok((table.position(), merge(table, &keys)))
}

fn merge_table(item: &mut Item, keys: &Map<String, Value>) -> Result<Orphans, RequestError> {
    let position = item.as_table().and_then(Table::position);
    Ok((position, merge(item.as_table_like_mut().ok_or_else(misshapen)?, keys)))
}

/// Makes the table hold exactly `keys`, and touches only what differs. Returns the comments that stood
/// above the keys that it removed.
fn merge(table: &mut dyn TableLike, keys: &Map<String, Value>) -> String {
    let mut orphans = String::new();
    let old: Vec<String> = table.iter().map(|(key, _)| key.to_owned()).collect();
    for key in old.iter().filter(|&key| keys.get(key).is_none_or(Value::is_null)) {
        orphans += table.key(key).map_or("", |key| comments::above(key.leaf_decor()));
        orphans += &remains(table.remove(key).as_ref().and_then(Item::as_table)).1;
    }
    for (key, wanted) in keys {
        let Some(mut value) = json::to_value(wanted) else { continue };
        match (table.get_mut(key), wanted) {
            (Some(item), _) if json::from_item(item) == *wanted => {}
            (Some(Item::Table(inner)), Value::Object(keys)) => orphans += &merge(inner, keys),
            (Some(Item::Value(toml_edit::Value::Array(list))), Value::Array(values)) => {
                merge_list(list, values)
            }
            (Some(Item::Value(old)), _) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            _ => drop(table.insert(key, value.into())),
        }
    }
    orphans
}

/// Keeps the entries that already stand in the wanted order, and appends the rest.
fn merge_list(list: &mut Array, wanted: &[Value]) {
    let mut kept = 0;
    while let Some(entry) = list.get(kept) {
        if wanted.get(kept) == Some(&json::from_value(entry)) {
            kept += 1;
        } else {
            comments::remove(list, kept);
        }
    }
    for value in wanted[kept..].iter().filter_map(json::to_value) {
        comments::push(list, value);
    }
}

fn missing(name: &str) -> RequestError {
    RequestError::invalid(format!("the configuration has nothing named \"{name}\""))
}

/// Edits start from a valid configuration, which rules this out.
fn misshapen() -> RequestError {
    RequestError::invalid("waybill.toml cannot be edited in its present shape")
}
