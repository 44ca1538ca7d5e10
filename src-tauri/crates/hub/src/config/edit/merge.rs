//! Makes a part of the file mean a new value, and touches only what differs.

use serde_json::{Map, Value};
use similar::{Algorithm, capture_diff_slices};
use toml_edit::{Item, Table, TableLike};

use super::comments::{self, Orphans};
use crate::config::json;

/// Returns the comments that the change left without a place in the item.
pub fn item(item: &mut Item, wanted: &Value, orphans: &mut Orphans) -> String {
    match (item, wanted) {
        (item, _) if json::from_item(item) == *wanted => String::new(),
        (Item::Table(table), Value::Object(keys)) if !keys.is_empty() || !table.is_dotted() => {
            let left = self::table(table, keys, orphans);
            if table.is_dotted() {
                return left;
            }
            orphans.push((table.position(), left));
            table.set_implicit(table.is_implicit() && !keys.is_empty());
            String::new()
        }
        (Item::Value(toml_edit::Value::InlineTable(table)), Value::Object(keys)) if table.is_dotted() => {
            table.set_dotted(!keys.is_empty());
            self::table(table, keys, orphans)
        }
        (Item::Value(toml_edit::Value::InlineTable(table)), Value::Object(keys)) => {
            comments::within_braces(table, |table| self::table(table, keys, orphans));
            String::new()
        }
        (item, Value::Array(values)) if can_hold(item, values) => list(item, values, orphans),
        (item, _) => replace(item, wanted),
    }
}

/// Makes the table hold exactly `keys`.
fn table(table: &mut dyn TableLike, keys: &Map<String, Value>, orphans: &mut Orphans) -> String {
    let gone: Vec<String> =
        table.iter().map(|(key, _)| key.to_owned()).filter(|key| !keys.contains_key(key)).collect();
    let wanted = keys.iter().chain(gone.iter().map(|key| (key, &Value::Null)));
    wanted.map(|(key, value)| self::key(table, key, value, orphans)).collect()
}

/// Sets one key, or removes it for null.
pub fn key(table: &mut dyn TableLike, key: &str, wanted: &Value, orphans: &mut Orphans) -> String {
    match (table.get_mut(key), json::to_value(wanted)) {
        (None, None) => String::new(),
        (None, Some(value)) => {
            table.insert(key, value.into());
            String::new()
        }
        (Some(old), None) => match first_position(old) {
            Some(position) => {
                orphans.push((Some(position), comments::of_item(old)));
                table.remove(key);
                String::new()
            }
            None => comments::remove_key(table, key),
        },
        (Some(old), Some(_)) => {
            let was_value = old.is_value();
            let left = item(old, wanted, orphans);
            let is_value = old.is_value();
            if let Some(mut key) = table.key_mut(key).filter(|_| is_value && !was_value) {
                // The spacing of a header does not fit a line.
                key.leaf_decor_mut().clear();
            }
            let line = if is_value { Some(key.to_owned()) } else { comments::next_line(table, key) };
            if line.is_some_and(|line| comments::put_above(table, &line, &left)) {
                String::new()
            } else {
                left
            }
        }
    }
}

fn first_position(item: &Item) -> Option<isize> {
    let headed = item.as_table().filter(|table| !table.is_dotted());
    headed.or_else(|| item.as_array_of_tables()?.get(0))?.position()
}

fn replace(item: &mut Item, wanted: &Value) -> String {
    let Some(mut value) = json::to_value(wanted) else { return String::new() };
    let left = match item.as_value() {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            comments::inside(old)
        }
        None => comments::of_item(item),
    };
    *item = value.into();
    left
}

fn can_hold(list: &Item, values: &[Value]) -> bool {
    list.is_array() || list.is_array_of_tables() && !values.is_empty() && values.iter().all(Value::is_object)
}

/// Keeps the entries that are still wanted, and changes the others in their places.
fn list(list: &mut Item, wanted: &[Value], orphans: &mut Orphans) -> String {
    let spell = |value: &Value| {
        let mut sorted = value.clone();
        sorted.sort_all_objects();
        sorted.to_string()
    };
    let wanted: Vec<_> = wanted.iter().filter(|value| !value.is_null()).collect();
    let old: Vec<_> = json::from_item(list).as_array().into_iter().flatten().map(spell).collect();
    let new: Vec<_> = wanted.iter().copied().map(spell).collect();
    let mut left = String::new();
    let mut at = 0;
    for step in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (old_count, values) = (step.old_range().len(), &wanted[at..at + step.new_range().len()]);
        for (offset, value) in values.iter().enumerate() {
            if offset >= old_count {
                insert(list, at, value, orphans);
            } else if let Some(entry) = list.get_mut(at) {
                left += &item(entry, value, orphans);
            }
            at += 1;
        }
        (values.len()..old_count).for_each(|_| remove(list, at, orphans));
    }
    left
}

/// Adds an entry to a list, whether that is written with `[[headers]]` or in brackets.
pub fn insert(list: &mut Item, index: usize, wanted: &Value, orphans: &mut Orphans) {
    if let (Some(entries), Some(value)) = (list.as_array_mut(), json::to_value(wanted)) {
        comments::insert(entries, index, value);
    } else if let (Some(tables), Some(keys)) = (list.as_array_of_tables_mut(), wanted.as_object()) {
        let mut new = Table::new();
        table(&mut new, keys, orphans);
        tables.insert(index, new);
    }
}

pub fn remove(list: &mut Item, index: usize, orphans: &mut Orphans) {
    if let Some(entries) = list.as_array_mut() {
        comments::remove(entries, index);
    } else if let Some(tables) = list.as_array_of_tables_mut() {
        let removed = tables.remove(index);
        orphans.push((removed.position(), comments::of_table(&removed)));
    }
}
