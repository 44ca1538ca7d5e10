//! The keyring entries that edits make and leave behind.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use waybill_engine::view::{ComponentKind, ComponentRef};

use super::{Service, drafts};
use crate::config::{Config, Text};
use crate::settings::{FileEdit, GeneralKey};
use crate::{ComponentDraft, Edit, RequestError};

/// Each secret's keyring entry and value.
type NewSecrets = Vec<(String, String)>;

impl Service {
    /// Gives each newly typed secret a keyring entry of its own, since its old one may be shared.
    pub(super) fn take_new_secrets(
        &self,
        edits: &mut [FileEdit],
        text: &Text,
        config: &Config,
    ) -> Result<NewSecrets, RequestError> {
        let (mut secrets, file) = (NewSecrets::new(), text.keys());
        for edit in edits {
            match edit {
                FileEdit::Released(Edit::SetComponent { component, draft }) => {
                    let group =
                        if component.kind == ComponentKind::Source { "sources" } else { "destinations" };
                    let saved = drafts::saved_settings(config, component);
                    let typed = draft.clone();
                    let count = secrets.len();
                    drafts::resolve(draft, component.kind, saved, |key, value| {
                        let mut taken = entries_beside(&file, &[group, component.name.as_str()]);
                        collect_entries(&typed.settings.clone().into(), &mut taken);
                        keep(format!("{group}.{}.{key}", component.name), value, &taken, &mut secrets)
                    })?;
                    if secrets.len() > count {
                        // Once it is in the keyring, a secret is not looked at until it is used.
                        self.drafted(component, typed, saved)?;
                    }
                }
                FileEdit::SetGeneral { key: GeneralKey::Heartbeat, value: Value::Object(keys) } => {
                    let component =
                        ComponentRef { kind: ComponentKind::Destination, name: "heartbeat".to_owned() };
                    let settings = keys.clone().into_iter().filter(|(key, _)| key == "url").collect();
                    let mut draft = ComponentDraft { type_name: "webhook".to_owned(), settings };
                    let saved = file["heartbeat"].as_object();
                    self.drafted(&component, draft.clone(), saved)?;
                    drafts::resolve(&mut draft, component.kind, saved, |_, value| {
                        keep(
                            "heartbeat".to_owned(),
                            value,
                            &entries_beside(&file, &["heartbeat"]),
                            &mut secrets,
                        )
                    })?;
                    keys.extend(draft.settings);
                }
                _ => {}
            }
        }
        Ok(secrets)
    }

    /// Removes those of `entries` that the file no longer uses. Returns a sentence for each that stayed.
    pub(super) async fn remove_unused(&self, entries: BTreeSet<String>) -> Vec<String> {
        let (text, config) = match self.loaded().editable() {
            Ok(now) if !entries.is_empty() => now,
            _ => return entries.iter().map(|entry| stayed(entry, "The file has a mistake")).collect(),
        };
        let mut used = sign_in_entries(&config, |_| true);
        collect_entries(&text.keys(), &mut used);
        let mut failures = Vec::new();
        for entry in entries.difference(&used) {
            if let Err(fault) = self.secrets.remove(entry).await {
                failures.push(stayed(entry, &fault.cause));
            }
        }
        failures
    }
}

fn stayed(entry: &str, cause: &str) -> String {
    format!("The secret \"{entry}\" may still be in the keyring. {cause}.")
}

/// The entries that these edits may leave unused: all of what they remove, and those that Waybill named itself.
pub fn possibly_unused(edits: &[FileEdit], text: &Text, config: &Config) -> BTreeSet<String> {
    let (mut entries, file) = (BTreeSet::new(), text.keys());
    let settings_of = |component| Value::from(drafts::saved_settings(config, component).cloned());
    for edit in edits {
        match edit {
            FileEdit::Released(Edit::RemoveComponent { component }) => {
                collect_entries(&settings_of(component), &mut entries);
                entries.extend(sign_in_entries(config, |each| each == component));
            }
            FileEdit::Released(Edit::SetComponent { component, .. }) => {
                let mut named = BTreeSet::new();
                collect_entries(&settings_of(component), &mut named);
                let is_own =
                    |entry: &String| entry.starts_with("sources.") || entry.starts_with("destinations.");
                entries.extend(named.into_iter().filter(is_own));
            }
            FileEdit::SetGeneral { key: GeneralKey::Heartbeat, value: Value::Null } => {
                collect_entries(&file["heartbeat"], &mut entries)
            }
            _ => {}
        }
    }
    entries
}

fn sign_in_entries(config: &Config, wanted: impl Fn(&ComponentRef) -> bool) -> BTreeSet<String> {
    let sources =
        config.sources.iter().map(|it| (ComponentKind::Source, &it.name, it.connector.sign_in_entry()));
    let destinations = config
        .destinations
        .iter()
        .map(|it| (ComponentKind::Destination, &it.name, it.connector.sign_in_entry()));
    let all = sources.chain(destinations);
    all.filter_map(|(kind, name, entry)| entry.filter(|_| wanted(&ComponentRef { kind, name: name.clone() })))
        .collect()
}

/// Renaming a component or a header keeps its entry, so whatever takes the old name must not overwrite that.
fn keep(usual: String, value: &str, taken: &BTreeSet<String>, secrets: &mut NewSecrets) -> Value {
    let is_free = |entry: &String| !taken.contains(entry) && secrets.iter().all(|(other, _)| other != entry);
    let numbered = (2..).map(|number| format!("{usual}.{number}"));
    let free = std::iter::once(usual.clone()).chain(numbered).find(is_free).unwrap_or(usual);
    // One secret that is saved in two places at once, such as a bot's that reads and replies, is one entry.
    let entry = secrets.iter().find(|(_, other)| other == value).map_or(free, |(entry, _)| entry.clone());
    secrets.push((entry.clone(), value.to_owned()));
    json!({ "keyring": entry })
}

/// The entries that the file names outside the table at `path`.
fn entries_beside(file: &Value, path: &[&str]) -> BTreeSet<String> {
    let (mut others, mut entries) = (file.clone(), BTreeSet::new());
    path.iter().try_fold(&mut others, |table, step| table.get_mut(step)).map(Value::take);
    collect_entries(&others, &mut entries);
    entries
}

fn collect_entries(value: &Value, entries: &mut BTreeSet<String>) {
    entries.extend(value["keyring"].as_str().map(str::to_owned));
    let inner = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|it| it.values()));
    inner.for_each(|inner| collect_entries(inner, entries));
}
