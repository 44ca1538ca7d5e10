//! One table of `[sources]` or `[destinations]`, and the connector that it makes.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use waybill_connectors::{Context, Kind, Secrets, SettingError, destinations, sources};
use waybill_engine::{Destination, DestinationOptions, DestinationSpec, Source, SourceOptions, SourceSpec};

use super::error::{suggest, unknown_key};
use super::schema;
use super::tables::{self, DestinationKeys, SourceKeys};
use crate::ComponentDraft;

const SECRET_KEYS: [&str; 3] = ["keyring", "env", "command"];

/// Builds connectors from their tables.
pub struct ConnectorFactory {
    pub folder: PathBuf,
    pub secrets: Arc<dyn Secrets>,
}

pub struct Component<C: ?Sized + 'static> {
    pub name: String,
    pub connector: Arc<C>,
    /// Every key but `type`, as written.
    pub settings: Map<String, Value>,
    kind: &'static Kind<C>,
    built_from: Inputs,
}

/// All that a connector is built from, besides its name.
#[derive(PartialEq)]
struct Inputs {
    own_keys: Map<String, Value>,
    timeout: Option<Duration>,
}

impl<C: ?Sized> Component<C> {
    pub fn type_name(&self) -> &'static str {
        self.kind.name
    }

    pub fn schema(&self) -> Value {
        (self.kind.schema)().to_value()
    }

    /// The entries of a key that takes a string or a list of them.
    pub fn list(&self, key: &str) -> impl Iterator<Item = &str> {
        let entries = match self.settings.get(key) {
            Some(Value::Array(entries)) => entries.as_slice(),
            Some(only) => std::slice::from_ref(only),
            None => &[],
        };
        entries.iter().filter_map(Value::as_str)
    }

    /// The table with its plain secrets hidden, long ids as texts, and `allow`, `deny` and `tags` always as lists.
    pub fn draft(&self) -> ComponentDraft {
        let mut settings = self.settings.clone();
        for key in ["allow", "deny", "tags"] {
            if let Some(only @ Value::String(_)) = settings.get_mut(key) {
                *only = json!([only]);
            }
        }
        for value in settings.values_mut() {
            if let Some(text) = long_number_as_text(value) {
                *value = text;
            }
        }
        schema::each_secret(&self.schema(), &mut settings, &mut |_, value| {
            if value.is_string() {
                *value = json!({ "hidden": true });
            }
        });
        ComponentDraft { type_name: self.kind.name.to_owned(), settings }
    }
}

/// The window's numbers have 53 bits, so it would show a Discord channel's id with other last digits.
pub fn long_number_as_text(value: &Value) -> Option<Value> {
    value.as_i64().filter(|number| number.unsigned_abs() >= 1 << 53).map(|number| number.to_string().into())
}

impl ConnectorFactory {
    pub fn source(
        &self,
        name: &str,
        table: Value,
        old: Option<&Component<dyn Source>>,
    ) -> Result<(Component<dyn Source>, SourceSpec, SourceOptions), SettingError> {
        let table = Table::read(table, sources().collect(), &schema::of::<SourceKeys>())?;
        let keys: SourceKeys = tables::parse(table.settings.clone())?;
        let component = self.build(name, table, None, old)?;
        let spec = SourceSpec {
            enabled: keys.enabled,
            allow: keys.allow.map(Into::into),
            backfill: keys.backfill,
            every: keys.every.map(|period| period.0),
            max_held: keys.max_held.map(Into::into),
            expect_every: keys.expect_every.map(|period| period.0),
            ..SourceSpec::new(name, component.kind.name, component.connector.clone())
        };
        let options = SourceOptions {
            tags: keys.tags.unwrap_or_default().into(),
            deny: keys.deny.unwrap_or_default().into(),
        };
        Ok((component, spec, options))
    }

    pub fn destination(
        &self,
        name: &str,
        table: Value,
        old: Option<&Component<dyn Destination>>,
    ) -> Result<(Component<dyn Destination>, DestinationSpec, DestinationOptions), SettingError> {
        let table = Table::read(table, destinations().collect(), &schema::of::<DestinationKeys>())?;
        let keys: DestinationKeys = tables::parse(table.settings.clone())?;
        let timeout = keys.timeout.map(|interval| interval.0);
        if timeout == Some(Duration::ZERO) {
            return Err(SettingError::new("timeout", "must be more than 0s"));
        }
        let component = self.build(name, table, timeout, old)?;
        let spec = DestinationSpec {
            enabled: keys.enabled,
            on_doubt: keys.on_doubt,
            expect_every: keys.expect_every.map(|period| period.0),
            ..DestinationSpec::new(name, component.kind.name, component.connector.clone())
        };
        // Sorted, so that the engine still recognises a renamed destination whose lines were reordered.
        let mut settings = Value::Object(component.built_from.own_keys.clone());
        settings.sort_all_objects();
        let options = DestinationOptions {
            quiet: keys.quiet,
            parallel: keys.parallel,
            settings: Some(settings.to_string()),
        };
        Ok((component, spec, options))
    }

    /// Keeps the old connector, and so its connection, unless what it was built from has changed.
    fn build<C: ?Sized>(
        &self,
        name: &str,
        Table { kind, schema, settings, mut own }: Table<C>,
        timeout: Option<Duration>,
        old: Option<&Component<C>>,
    ) -> Result<Component<C>, SettingError> {
        schema::each_secret(&schema, &mut own, &mut |key, value| {
            if let Value::String(plain) = value
                && waybill_connectors::is_written_secret(key, plain)
            {
                self.secrets.conceal(plain);
            }
        });
        let built_from = Inputs { own_keys: own, timeout };
        let connector = match old {
            Some(old) if old.kind.name == kind.name && old.built_from == built_from => old.connector.clone(),
            _ => {
                let (folder, secrets) = (self.folder.clone(), self.secrets.clone());
                (kind.build)(
                    built_from.own_keys.clone().into(),
                    &Context { name: name.to_owned(), folder, timeout, secrets },
                )
                .map_err(|error| with_word_on_templates(error, &schema, &settings))?
            }
        };
        Ok(Component { name: name.to_owned(), connector, settings, kind, built_from })
    }
}

/// A table whose type and keys are all known.
struct Table<C: ?Sized + 'static> {
    kind: &'static Kind<C>,
    schema: Value,
    settings: Map<String, Value>,
    /// The connector's own share of `settings`.
    own: Map<String, Value>,
}

impl<C: ?Sized> Table<C> {
    fn read(table: Value, kinds: Vec<&'static Kind<C>>, common: &Value) -> Result<Self, SettingError> {
        let Value::Object(mut settings) = table else {
            return Err(SettingError::new("", "must be a table with a name, such as [sources.NAME]"));
        };
        let kind = take_kind(&mut settings, &kinds)?;
        let schema = (kind.schema)().to_value();
        let common: Vec<_> = schema::properties(common).map(|(key, _)| key).collect();
        let known: Vec<_> = schema::properties(&schema).map(|(key, _)| key).chain(common.clone()).collect();
        if let Some(unknown) = settings.keys().find(|key| !known.contains(&key.as_str())) {
            return Err(SettingError::new(unknown, unknown_key(unknown, known)));
        }
        let mut own = settings.clone();
        own.retain(|key, _| !common.contains(&key.as_str()));
        check_secret_keys(&schema, &mut own)?;
        Ok(Self { kind, schema, settings, own })
    }
}

/// An address that is wrong for its `{{` stops the configuration, so the warning about that is never shown.
fn with_word_on_templates(
    error: SettingError,
    schema: &Value,
    settings: &Map<String, Value>,
) -> SettingError {
    let has_tag = settings.get(&error.key).is_some_and(|value| value.to_string().contains("{{"));
    let is_literal = |(key, property): (&str, &Value)| key == error.key && property["x-template"] != true;
    match has_tag && schema::properties(schema).any(is_literal) {
        true => SettingError { message: format!("{}; it is not a template", error.message), ..error },
        false => error,
    }
}

/// Serde can only say that a table fits none of a secret's forms.
fn check_secret_keys(schema: &Value, table: &mut Map<String, Value>) -> Result<(), SettingError> {
    let mut checked = Ok(());
    schema::each_secret(schema, table, &mut |path, secret| {
        let mut keys = secret.as_object().into_iter().flat_map(Map::keys);
        if let Some(key) = keys.find(|key| !SECRET_KEYS.contains(&key.as_str())) {
            checked =
                Err(SettingError::new(&format!("{}.{key}", path.join(".")), unknown_key(key, SECRET_KEYS)));
        }
    });
    checked
}

fn take_kind<C: ?Sized>(
    settings: &mut Map<String, Value>,
    kinds: &[&'static Kind<C>],
) -> Result<&'static Kind<C>, SettingError> {
    let advice = |written: &str| suggest(written, kinds.iter().map(|kind| kind.name));
    match settings.shift_remove("type") {
        Some(Value::String(written)) => {
            let kind = kinds.iter().copied().find(|kind| kind.name.eq_ignore_ascii_case(written.trim()));
            kind.ok_or_else(|| {
                SettingError::new("type", format!("unknown type \"{written}\"; {}", advice(&written)))
            })
        }
        Some(_) => Err(SettingError::new("type", "must be a string")),
        None => Err(
            match settings.keys().find(|key| strsim::damerau_levenshtein(&key.to_lowercase(), "type") < 2) {
                Some(near) => SettingError::new(near, "unknown key; did you mean `type`?"),
                None => SettingError::new("", format!("the key `type` is missing; {}", advice(""))),
            },
        ),
    }
}
