//! A JSON body whose strings are templates.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::text::{Text, Values, fails_on_item};
use crate::http::Failure;
use crate::{Secret, SettingError, wrapped_secret};

pub enum JsonTemplate {
    /// A number, `true` or `false`.
    Fixed(Value),
    Text(Text),
    /// Prints JSON, which goes in as the number, list or table that it is.
    Typed {
        key: String,
        template: Text,
    },
    List(Vec<JsonTemplate>),
    Table(Vec<(String, JsonTemplate)>),
}

impl JsonTemplate {
    /// Its secrets are added to `secrets`.
    pub fn new(written: &Value, secrets: &mut Vec<Secret>) -> Result<Self, SettingError> {
        match Self::at(&["json"], written, secrets)? {
            Self::Fixed(_) | Self::Text(_) => Err(SettingError::new(
                "json",
                "must be a table such as { text = \"{{ message.text }}\" }, or a list; for a text, use `body`",
            )),
            whole => Ok(whole),
        }
    }

    fn at(path: &[&str], written: &Value, secrets: &mut Vec<Secret>) -> Result<Self, SettingError> {
        let error = |message: &str| SettingError::new(&path.join("."), message);
        if let Some(secret) = wrapped_secret(written) {
            let secret = Secret::deserialize(secret).map_err(|wrong| error(&wrong.to_string()))?;
            return Ok(Self::Text(Text::secret(secret, secrets)));
        }
        let mut inner = |step: &str, value: &Value| Self::at(&[path, &[step]].concat(), value, secrets);
        Ok(match written {
            Value::String(text) => match typed_expression(text) {
                Some(expression) => Self::Typed {
                    key: path.join("."),
                    // In brackets, so that the filter takes all of it and no text is read as JSON.
                    template: Text::template(path, &format!("{{{{ ({expression}) | tojson }}}}"))?,
                },
                None => Self::Text(Text::template(path, text)?),
            },
            Value::Array(list) => {
                let entries =
                    list.iter().enumerate().map(|(position, value)| inner(&position.to_string(), value));
                Self::List(entries.collect::<Result<_, _>>()?)
            }
            Value::Object(table) => {
                let entries = table.iter().map(|(key, value)| Ok((key.clone(), inner(key, value)?)));
                Self::Table(entries.collect::<Result<_, SettingError>>()?)
            }
            // What the configuration's reader makes of TOML's `nan` and `inf`.
            Value::Number(number) if number.as_f64() == Some(f64::MAX) => {
                return Err(error("JSON has no such number"));
            }
            fixed => Self::Fixed(fixed.clone()),
        })
    }

    pub fn render(&self, values: &Values) -> Result<Value, Failure> {
        match self {
            Self::Fixed(value) => Ok(value.clone()),
            Self::Text(text) => text.render(values).map(Value::String),
            Self::Typed { key, template } => {
                serde_json::from_str(&template.render(values)?).map_err(|error| fails_on_item(key, error))
            }
            Self::List(list) => list.iter().map(|entry| entry.render(values)).collect(),
            Self::Table(table) => table
                .iter()
                .map(|(key, entry)| entry.render(values).map(|value| (key.clone(), value)))
                .collect(),
        }
    }
}

/// The expression of a string that is one `{{ … | tojson }}` and nothing else.
fn typed_expression(text: &str) -> Option<&str> {
    static TYPED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)^\s*\{\{(.*)\|\s*tojson\s*\}\}\s*$").expect("a valid pattern"));
    Some(TYPED.captures(text)?.get(1)?.as_str()).filter(|expression| !expression.contains("{{"))
}
