//! Between TOML and JSON, the form in which connectors and the window take settings.

use serde_json::{Map, Value};
use toml_edit::{Item, TableLike};

pub fn from_table(table: &dyn TableLike) -> Map<String, Value> {
    table.iter().map(|(key, item)| (key.to_owned(), from_item(item))).collect()
}

pub fn from_item(item: &Item) -> Value {
    match item {
        Item::None => Value::Null,
        Item::Value(value) => from_value(value),
        Item::Table(table) => from_table(table).into(),
        Item::ArrayOfTables(tables) => tables.iter().map(|table| from_table(table)).collect(),
    }
}

pub fn from_value(value: &toml_edit::Value) -> Value {
    use toml_edit::Value::*;
    match value {
        String(text) => text.value().as_str().into(),
        Integer(number) => (*number.value()).into(),
        // JSON's stand-in for `nan` and `inf` is null, which would read as a key that was left out.
        Float(number) if !number.value().is_finite() => f64::MAX.into(),
        Float(number) => (*number.value()).into(),
        Boolean(flag) => (*flag.value()).into(),
        Datetime(time) => time.value().to_string().into(),
        Array(values) => values.iter().map(from_value).collect(),
        InlineTable(table) => from_table(table).into(),
    }
}

/// `None` for null, which TOML says by leaving the key out.
pub fn to_value(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map(Into::into).or(number.as_f64().map(Into::into))?,
        Value::String(text) => text.into(),
        Value::Array(values) => values.iter().filter_map(to_value).collect(),
        Value::Object(keys) => keys.iter().filter_map(|(key, value)| Some((key, to_value(value)?))).collect(),
    })
}
