//! waybill.toml: from its text to a plan for the engine, and edits back into its text.

mod agents;
mod component;
pub mod edit;
mod error;
mod file;
mod general;
mod heartbeat;
mod json;
pub mod rename;
pub mod rule_form;
pub mod schema;
mod tables;
mod warnings;
pub mod watch;

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value};
use toml_edit::Document;
use waybill_engine::{Destination, Plan, PlanOptions, PlanSpec, RuleDefinition, Source};

pub use component::{Component, ConnectorFactory, long_number_as_text};
pub use error::{ConfigError, suggest};
pub use file::{Text, conflict, fingerprint, read_bounded};
pub use warnings::{sender_flaws, warnings};

use crate::secrets::{REDACTOR, SecretStore};
use crate::settings::General;
use crate::{Home, RequestError};
use tables::Top;

/// A valid configuration, with its connectors built.
#[derive(Default)]
pub struct Config {
    pub sources: Vec<Component<dyn Source>>,
    pub destinations: Vec<Component<dyn Destination>>,
    pub rules: Vec<RuleDefinition>,
    pub general: General,
    heartbeat: Option<Component<dyn Destination>>,
    /// The configured one, or else the system's.
    region: Option<String>,
}

impl Config {
    /// Touches no file, secret or network. Connectors that are unchanged from `old` are shared with it.
    pub fn load(text: &str, factory: &ConnectorFactory, old: &Config) -> Result<(Self, Plan), ConfigError> {
        // Only the message: the error's full form quotes the line, which may hold a secret.
        let document = Document::parse(text).map_err(|error| {
            let is_escape = ["escape", "unicode"].iter().any(|word| error.message().contains(word));
            let advice =
                if is_escape { r". Put a text with backslashes in single quotes: 'C:\Scans'" } else { "" };
            ConfigError::new(format!("not valid TOML: {}{advice}", error.message()))
                .at_offset(text.as_bytes(), error.span().map_or(0, |span| span.start))
        })?;
        Self::build(json::from_table(document.as_table()), factory, old)
            .map_err(|error| error.locate(&document))
    }

    fn build(
        keys: Map<String, Value>,
        factory: &ConnectorFactory,
        old: &Config,
    ) -> Result<(Self, Plan), ConfigError> {
        let general = general::read(&keys);
        let top: Top = tables::parse(keys).map_err(|error| ConfigError::in_table(&[], error))?;
        let (mut config, mut options) = (Self { general, ..Self::default() }, PlanOptions::default());
        let mut spec = PlanSpec {
            region: top.region.map(|region| region.to_uppercase()).or_else(system_region),
            retention: top.retention.map(|interval| interval.0),
            ..PlanSpec::default()
        };
        for (name, table) in top.sources {
            let built = factory.source(&name, table, old.source(&name));
            let (component, source, source_options) =
                built.map_err(|error| ConfigError::in_table(&["sources", &name], error))?;
            config.sources.push(component);
            spec.sources.push(source);
            options.sources.insert(name, source_options);
        }
        for (name, table) in top.destinations {
            let built = factory.destination(&name, table, old.destination(&name));
            let (component, destination, destination_options) =
                built.map_err(|error| ConfigError::in_table(&["destinations", &name], error))?;
            config.destinations.push(component);
            spec.destinations.push(destination);
            options.destinations.insert(name, destination_options);
        }
        options.alerts = top.alerts.into();
        let heartbeat = top.heartbeat.map(|table| heartbeat::build(table, factory, old.heartbeat.as_ref()));
        (config.heartbeat, options.heartbeat) =
            heartbeat.transpose().map_err(|error| ConfigError::in_table(&["heartbeat"], error))?.unzip();
        for (index, table) in top.rules.into_iter().enumerate() {
            options.rules.push(tables::rule(index, table)?);
        }
        (config.rules, config.region) = (options.rules.clone(), spec.region.clone());
        let mut plan = Plan::compile_with(spec, options)
            .map_err(|error| ConfigError::from(error).at_branch(&config.rules))?;
        agents::add_all(&mut plan, top.agents)?;
        Ok((config, plan))
    }

    pub fn rule(&self, name: &str) -> Option<&RuleDefinition> {
        self.rules.iter().find(|rule| rule.name == name)
    }

    /// The sources that a rule reads, by name or by tag.
    pub fn sources_of(&self, rule: &RuleDefinition) -> impl Iterator<Item = &Component<dyn Source>> {
        let is_tagged = |source: &Component<dyn Source>, entry: &str| {
            let tag = entry.strip_prefix("tag:").filter(|_| self.source(entry).is_none());
            tag.is_some_and(|tag| source.list("tags").any(|each| each == tag))
        };
        self.sources.iter().filter(move |source| {
            rule.from.iter().any(|entry| *entry == source.name || is_tagged(source, entry))
        })
    }

    pub fn source(&self, name: &str) -> Option<&Component<dyn Source>> {
        self.sources.iter().find(|source| source.name == name)
    }

    pub fn destination(&self, name: &str) -> Option<&Component<dyn Destination>> {
        self.destinations.iter().find(|destination| destination.name == name)
    }
}

/// The country of a locale such as `en-GB` or `zh-Hant-TW`.
fn system_region() -> Option<String> {
    let locale = sys_locale::get_locale()?;
    let is_country = |part: &&str| part.len() == 2 && part.chars().all(|c| c.is_ascii_uppercase());
    locale.split('-').skip(1).find(is_country).map(str::to_owned)
}

/// What a valid configuration holds.
#[derive(Debug, Serialize)]
pub struct Overview {
    pub path: PathBuf,
    pub sources: usize,
    pub destinations: usize,
    pub rules: usize,
}

/// Validates the home's configuration. Takes no lock, and changes nothing.
pub fn check(home: &Home) -> Result<Overview, RequestError> {
    let (path, folder) = (home.config_path(), home.config_folder());
    let factory = ConnectorFactory { folder: folder.to_owned(), secrets: Arc::new(SecretStore::new(folder)) };
    match Text::read(&path).and_then(|text| Config::load(&text.body, &factory, &Config::default())) {
        Ok((Config { sources, destinations, rules, .. }, _)) => Ok(Overview {
            path,
            sources: sources.len(),
            destinations: destinations.len(),
            rules: rules.len(),
        }),
        Err(error) => Err(RequestError::invalid(REDACTOR.redact(&error.to_string()))
            .with_remedy(format!("The configuration is {}.", path.display()))),
    }
}
