//! What a request carries: JSON, a form or a text.

use serde_json::{Map, Value};

use super::json::JsonTemplate;
use super::text::{Text, Values};
use crate::http::Failure;
use crate::{Secret, SettingError, TextOrSecret};

pub enum BodyTemplate {
    None,
    Json(JsonTemplate),
    Form(Fields),
    Text(Text),
}

pub enum Body {
    None,
    Json(Vec<u8>),
    Form(Vec<(String, String)>),
    Text(String),
}

impl BodyTemplate {
    pub fn render(&self, values: &Values) -> Result<Body, Failure> {
        Ok(match self {
            Self::None => Body::None,
            Self::Json(json) => Body::Json(json.render(values)?.to_string().into_bytes()),
            Self::Form(fields) => Body::Form(fields.render(values)?),
            Self::Text(text) => Body::Text(text.render(values)?),
        })
    }
}

/// A form's fields in their order. A name can occur several times.
#[derive(Default)]
pub struct Fields(Vec<(String, Text)>);

impl Fields {
    /// A list repeats its field. Secrets are added to `secrets`.
    pub fn new(written: Map<String, Value>, secrets: &mut Vec<Secret>) -> Result<Self, SettingError> {
        let mut fields = Vec::new();
        for (name, value) in written {
            let key = format!("form.{name}");
            check_field_name(&key, &name)?;
            let entries = match value {
                Value::Array(entries) => entries,
                only => vec![only],
            };
            for entry in entries {
                let entry = TextOrSecret::try_from(entry).map_err(|error| SettingError::new(&key, error))?;
                fields.push((name.clone(), Text::new(&["form", &name], entry, secrets)?));
            }
        }
        Ok(Self(fields))
    }

    pub fn vary(&self) -> bool {
        self.0.iter().any(|(_, text)| text.varies())
    }

    pub fn render(&self, values: &Values) -> Result<Vec<(String, String)>, Failure> {
        self.0.iter().map(|(name, text)| Ok((name.clone(), text.render(values)?))).collect()
    }
}

/// In a multipart form, a name stands between quotes in a header.
pub fn check_field_name(key: &str, name: &str) -> Result<(), SettingError> {
    match name.trim().is_empty() || name.contains(|each: char| each.is_control() || each == '"') {
        true => {
            Err(SettingError::new(key, "a field's name cannot be empty, or hold a quote or a line break"))
        }
        false => Ok(()),
    }
}
