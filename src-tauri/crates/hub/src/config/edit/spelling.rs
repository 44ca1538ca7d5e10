//! Of the ways to write one setting, picks the one that the file has, or else the one that a person would.

use serde_json::{Map, Value};

/// The keys that take one name or a list of them.
const NAMES: [&str; 10] = ["allow", "deny", "tags", "control", "from", "via", "to", "alerts", "send", "read"];

/// `keys`, with the saved value for each that means the same.
pub fn as_saved(mut keys: Map<String, Value>, saved: &Value) -> Map<String, Value> {
    for (key, value) in &mut keys {
        if means_the_same(key, value, &saved[key]) {
            *value = saved[key].clone();
        }
    }
    keys
}

fn means_the_same(key: &str, wanted: &Value, saved: &Value) -> bool {
    match (key, wanted, saved) {
        ("type", Value::String(wanted), Value::String(saved)) => wanted.eq_ignore_ascii_case(saved.trim()),
        ("when", Value::String(wanted), Value::String(saved)) => wanted.trim() == saved.trim(),
        (_, Value::Array(wanted), Value::String(_)) => {
            NAMES.contains(&key) && wanted == std::slice::from_ref(saved)
        }
        _ => false,
    }
}

/// A rule's or branch's keys as a person writes them: none that is empty, and a lone name without
/// brackets unless the saved table has them.
pub fn rule(keys: &Value, saved: &Value) -> Value {
    let written = |(key, value): (&String, &Value)| {
        let value = match value.as_array().map(Vec::as_slice) {
            _ if value.is_null() => return None,
            Some([]) if saved[key] != *value => return None,
            Some([only @ Value::String(_)]) if !saved[key].is_array() => only.clone(),
            Some(branches) if key == "then" => {
                branches.iter().enumerate().map(|(index, keys)| branch(keys, &saved[key], index)).collect()
            }
            _ => value.clone(),
        };
        Some((key.clone(), value))
    };
    as_saved(keys.as_object().into_iter().flatten().filter_map(written).collect(), saved).into()
}

/// A branch that has only moved is still the saved one.
fn branch(keys: &Value, saved: &Value, index: usize) -> Value {
    let mut all = std::iter::once(&saved[index]).chain(saved.as_array().into_iter().flatten());
    all.find(|saved| rule(keys, saved) == **saved).cloned().unwrap_or_else(|| rule(keys, &saved[index]))
}
