//! Changes to the file's text that leave the rest as the person wrote it.

use serde_json::{Map, Value, json};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike};
use waybill_engine::view::{ComponentKind, ComponentRef};
use waybill_engine::{RuleDefinition, RuleSpec};

use super::{comments, json, rule_form, tables};
use crate::{Edit, RequestError};

/// The result may be an invalid configuration, so load it before saving it.
pub fn apply(text: &str, edits: &[Edit]) -> Result<String, RequestError> {
    let mut document: DocumentMut = text.parse().map_err(|_| not_editable())?;
    for edit in edits {
        let (position, orphans) = match edit {
            Edit::SetComponent { component, draft } => {
                let group = group(&mut document, component)?;
                merge_table(group.entry(&component.name).or_insert(toml_edit::table()), &draft.table())?
            }
            Edit::RemoveComponent { component } => {
                let removed = group(&mut document, component)?.remove(&component.name);
                comments_of(removed.ok_or_else(|| missing(&component.name))?.as_table())
            }
            Edit::SetRule { replaces, rule } => set_form(rules(&mut document)?, replaces.as_deref(), rule)?,
            Edit::RemoveRule { name } => {
                let rules = rules(&mut document)?;
                let index = find_rule(rules, name)?;
                comments_of(Some(&rules.remove(index)))
            }
        };
        comments::reattach(&mut document, position, &orphans);
    }
    Ok(document.to_string())
}

/// Like [`apply`], for one rule with all of its keys.
pub fn save_rule(text: &str, replaces: Option<&str>, rule: &RuleDefinition) -> Result<String, RequestError> {
    let mut document: DocumentMut = text.parse().map_err(|_| not_editable())?;
    let (position, orphans) = set_rule(rules(&mut document)?, replaces, rule)?;
    comments::reattach(&mut document, position, &orphans);
    Ok(document.to_string())
}

/// Where an edited table stands in the file, and the comments that the edit left without a place.
type Orphans = (Option<isize>, String);

fn comments_of(removed: Option<&Table>) -> Orphans {
    let Some(table) = removed else { return Orphans::default() };
    let mut kept = comments::above(table.decor()).to_owned();
    for (key, item) in table {
        kept += table.key(key).map_or("", |key| comments::above(key.leaf_decor()));
        kept += &comments_within(item);
    }
    (table.position(), kept)
}

fn comments_within(item: &Item) -> String {
    let tables = item.as_table().into_iter().chain(item.as_array_of_tables().into_iter().flatten());
    tables.map(|table| comments_of(Some(table)).1).collect()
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
    document.entry(key).or_insert(headless.into()).as_table_like_mut().ok_or_else(not_editable)
}

/// Rules that were written as an inline list become `[[rules]]` tables.
fn rules(document: &mut DocumentMut) -> Result<&mut ArrayOfTables, RequestError> {
    if !document.contains_array_of_tables("rules") {
        let inline = document.remove("rules").and_then(|list| list.into_array_of_tables().ok());
        document.insert("rules", inline.unwrap_or_default().into());
    }
    document["rules"].as_array_of_tables_mut().ok_or_else(not_editable)
}

fn find_rule(rules: &ArrayOfTables, name: &str) -> Result<usize, RequestError> {
    rules
        .iter()
        .position(|rule| rule.get("name").and_then(Item::as_str) == Some(name))
        .ok_or_else(|| missing(name))
}

fn set_form(
    rules: &mut ArrayOfTables,
    replaces: Option<&str>,
    form: &RuleSpec,
) -> Result<Orphans, RequestError> {
    let saved = replaces.map(|name| {
        let index = find_rule(rules, name)?;
        let table = rules.get(index).ok_or_else(not_editable)?;
        Ok::<_, RequestError>(tables::rule(index, json::from_table(table))?)
    });
    set_rule(rules, replaces, &rule_form::merge(form.clone(), saved.transpose()?.as_ref())?)
}

fn set_rule(
    rules: &mut ArrayOfTables,
    replaces: Option<&str>,
    rule: &RuleDefinition,
) -> Result<Orphans, RequestError> {
    let index = match replaces {
        Some(name) => find_rule(rules, name)?,
        None => {
            rules.push(Table::new());
            rules.len() - 1
        }
    };
    let table = rules.get_mut(index).ok_or_else(not_editable)?;
    let keys = as_written(&json!(rule), &json::from_table(table).into());
    if !rule.then.is_empty() && !table.contains_key("then") {
        table.insert("then", ArrayOfTables::new().into());
    }
    Ok((table.position(), merge(table, &keys)))
}

/// A rule's or branch's keys as a person writes them: none that is empty, and a lone name without
/// brackets unless the saved table has them.
fn as_written(keys: &Value, saved: &Value) -> Map<String, Value> {
    let written = |(key, value): (&String, &Value)| {
        let value = match value.as_array().map(Vec::as_slice) {
            _ if value.is_null() => return None,
            Some([]) if saved[key] != *value => return None,
            Some([only @ Value::String(_)]) if !saved[key].is_array() => only.clone(),
            Some(branches) if key == "then" => branches
                .iter()
                .enumerate()
                .map(|(index, branch)| as_written(branch, &saved[key][index]))
                .collect(),
            _ => value.clone(),
        };
        Some((key.clone(), value))
    };
    keys.as_object().into_iter().flatten().filter_map(written).collect()
}

fn merge_table(item: &mut Item, keys: &Map<String, Value>) -> Result<Orphans, RequestError> {
    let position = item.as_table().and_then(Table::position);
    Ok((position, merge(item.as_table_like_mut().ok_or_else(not_editable)?, keys)))
}

/// Makes the table hold exactly `keys`, and touches only what differs. Returns the comments that stood
/// above the keys that it removed.
fn merge(table: &mut dyn TableLike, keys: &Map<String, Value>) -> String {
    let mut orphans = String::new();
    let old: Vec<String> = table.iter().map(|(key, _)| key.to_owned()).collect();
    for key in old.iter().filter(|&key| keys.get(key).is_none_or(Value::is_null)) {
        orphans += table.key(key).map_or("", |key| comments::above(key.leaf_decor()));
        orphans.extend(table.remove(key).as_ref().map(comments_within));
    }
    for (key, wanted) in keys {
        let Some(mut value) = json::to_value(wanted) else { continue };
        match (table.get_mut(key), wanted) {
            (Some(item), _) if json::from_item(item) == *wanted => {}
            (Some(Item::Table(inner)), Value::Object(keys)) => orphans += &merge(inner, keys),
            (Some(Item::ArrayOfTables(tables)), Value::Array(values)) => {
                orphans += &merge_tables(tables, values)
            }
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

/// Merges the tables by position. Returns the comments of what it removed.
fn merge_tables(tables: &mut ArrayOfTables, wanted: &[Value]) -> String {
    let mut orphans = String::new();
    while tables.len() > wanted.len() {
        let differs = |(table, keys): (&Table, &Value)| Some(&json::from_table(table)) != keys.as_object();
        let index = tables.iter().zip(wanted).position(differs).unwrap_or(wanted.len());
        orphans += &comments_of(Some(&tables.remove(index))).1;
    }
    while tables.len() < wanted.len() {
        tables.push(Table::new());
    }
    for (table, keys) in tables.iter_mut().zip(wanted.iter().filter_map(Value::as_object)) {
        orphans += &merge(table, keys);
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
pub(super) fn not_editable() -> RequestError {
    RequestError::invalid("waybill.toml cannot be edited in its present shape")
}
