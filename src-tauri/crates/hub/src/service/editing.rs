//! Requests that show or change the configuration.

use serde_json::{Value, json};
use waybill_engine::view::{ComponentKind, ComponentRef};
use waybill_engine::{RuleDefinition, Source};

use super::{Service, drafts};
use crate::config::{Component, Config, ConfigError, Text, conflict, edit, rule_form, suggest};
use crate::home::STARTER;
use crate::secrets::REDACTOR;
use crate::{Configuration, Configured, Edit, RequestError, v2};

impl Service {
    pub(super) fn configuration(&self) -> v2::Configuration {
        let loaded = self.loaded();
        let config = loaded.last_good.clone().unwrap_or_default();
        let sources = config.sources.iter().map(|source| Configured {
            name: source.name.clone(),
            draft: source.draft(),
            closed: source.connector.profile().closed,
            answers: false,
        });
        let destinations = config.destinations.iter().map(|destination| Configured {
            name: destination.name.clone(),
            draft: destination.draft(),
            closed: false,
            answers: destination.connector.profile().answers,
        });
        let released = Configuration {
            path: self.home.config_path().to_string_lossy().into_owned(),
            revision: loaded.text().map(Text::revision).unwrap_or_default(),
            error: loaded.error.as_ref().map(|error| REDACTOR.redact(&error.to_string())),
            first_run: loaded.text().is_some_and(|text| text.body.lines().eq(STARTER.lines())),
            sources: sources.collect(),
            destinations: destinations.collect(),
            rules: config.rules.iter().map(rule_form::of).collect(),
        };
        v2::Configuration { released, rule_definitions: config.rules.clone() }
    }

    pub(super) async fn edit(
        &self,
        revision: &str,
        edits: Vec<Edit>,
    ) -> Result<v2::Configuration, RequestError> {
        self.change(|text, _| if text.revision() == revision { Ok(edits) } else { Err(conflict()) }).await?;
        Ok(self.configuration())
    }

    pub(super) async fn save_rule(
        &self,
        revision: &str,
        replaces: Option<&str>,
        rule: &RuleDefinition,
    ) -> Result<v2::Configuration, RequestError> {
        let _editing = self.editing.lock().await;
        let (old_text, _) = self.loaded().editable()?;
        if old_text.revision() != revision {
            return Err(conflict());
        }
        let text = old_text.with_body(edit::save_rule(&old_text.body, replaces, rule)?)?;
        self.save(old_text, text, &[]).await?;
        Ok(self.configuration())
    }

    pub(super) async fn allow(
        &self,
        source: &str,
        senders: &[String],
        replay: bool,
    ) -> Result<Vec<String>, RequestError> {
        self.refuse_denied(source, senders)?;
        self.change_allowlist(source, |list| {
            let list = list.get_or_insert_default();
            for sender in senders.iter().map(|sender| sender.trim()) {
                if !list.iter().any(|entry| self.engine.same_sender(source, entry, sender)) {
                    list.push(sender.to_owned());
                }
            }
            Ok(())
        })
        .await?;
        Ok(if replay { self.engine.replay_allowed(source, senders).await? } else { Vec::new() })
    }

    /// Allowing a sender whom `deny` turns away would report a success that changes nothing.
    fn refuse_denied(&self, source: &str, senders: &[String]) -> Result<(), RequestError> {
        let config = self.loaded().config()?;
        for entry in find_source(&config, source)?.list("deny") {
            let covers = |sender: &&String| {
                let domain = sender.rfind('@').map_or("", |at| &sender[at..]);
                entry == "*"
                    || [sender, domain].iter().any(|form| self.engine.same_sender(source, entry, form.trim()))
            };
            if let Some(sender) = senders.iter().find(covers) {
                let message =
                    format!("\"{sender}\" is turned away by \"{entry}\" in the `deny` of \"{source}\"");
                return Err(RequestError::invalid(message).with_remedy("Remove that entry first."));
            }
        }
        Ok(())
    }

    pub(super) async fn disallow(&self, source: &str, senders: &[String]) -> Result<(), RequestError> {
        self.change_allowlist(source, |list| {
            let Some(list) = list else {
                let none =
                    RequestError::invalid(format!("\"{source}\" has no allowlist to remove a sender from"));
                return Err(none.with_remedy("Allow the senders that you want, which turns the others away."));
            };
            let same = |entry: &str, sender: &str| self.engine.same_sender(source, entry, sender.trim());
            // Success would suggest that the sender is shut out, though `@domain` or `*` may let them in.
            if let Some(absent) = senders.iter().find(|sender| !list.iter().any(|entry| same(entry, sender)))
            {
                let entries = if list.is_empty() { "nobody".to_owned() } else { list.join(", ") };
                let message =
                    format!("\"{absent}\" is not on the allowlist of \"{source}\", which has {entries}");
                return Err(RequestError::invalid(message));
            }
            list.retain(|entry| !senders.iter().any(|sender| same(entry, sender)));
            Ok(())
        })
        .await
    }

    async fn change_allowlist(
        &self,
        name: &str,
        change: impl FnOnce(&mut Option<Vec<String>>) -> Result<(), RequestError>,
    ) -> Result<(), RequestError> {
        self.change(|_, config| {
            let mut draft = find_source(config, name)?.draft();
            let mut list = draft.settings.get("allow").cloned().map(serde_json::from_value).transpose()?;
            change(&mut list)?;
            draft.settings.insert("allow".to_owned(), json!(list));
            let component = ComponentRef { kind: ComponentKind::Source, name: name.to_owned() };
            Ok(vec![Edit::SetComponent { component, draft }])
        })
        .await
    }

    /// Makes the edits that `decide` chooses from the present file: all of them, or none.
    pub(super) async fn change(
        &self,
        decide: impl FnOnce(&Text, &Config) -> Result<Vec<Edit>, RequestError>,
    ) -> Result<(), RequestError> {
        let _editing = self.editing.lock().await;
        let (old_text, old_config) = self.loaded().editable()?;
        let mut edits = decide(&old_text, &old_config)?;
        let secrets = take_new_secrets(&mut edits, &old_config)?;
        let text = old_text.with_body(edit::apply(&old_text.body, &edits)?)?;
        self.save(old_text, text, &secrets).await
    }

    /// Validates `text`, stores its new secrets, writes it in the place of `old_text`, and runs it. The
    /// caller holds `editing`.
    pub(super) async fn save(
        &self,
        old_text: Text,
        text: Text,
        secrets: &[(String, String)],
    ) -> Result<(), RequestError> {
        let old_config = self.loaded().config()?;
        let (config, plan) =
            Config::load(&text.body, &self.factory, &old_config).map_err(ConfigError::unsaved)?;
        for (name, value) in secrets {
            self.store_secret(name, value).await?;
        }
        if text != old_text {
            let (new_text, path) = (text.clone(), self.home.config_path());
            self.config_worker.run(move || new_text.replace(&old_text, &path)).await??;
            self.install(text, config, plan);
        }
        if !secrets.is_empty() {
            self.recheck();
        }
        Ok(())
    }
}

fn find_source<'a>(config: &'a Config, name: &str) -> Result<&'a Component<dyn Source>, RequestError> {
    config.source(name).ok_or_else(|| {
        let advice = suggest(name, config.sources.iter().map(|source| source.name.as_str()));
        RequestError::invalid(format!("there is no source named \"{name}\"; {advice}"))
    })
}

/// Gives each newly typed secret a keyring entry of its own, since its old one may be shared.
fn take_new_secrets(edits: &mut [Edit], config: &Config) -> Result<Vec<(String, String)>, RequestError> {
    let mut secrets = Vec::new();
    for edit in edits {
        if let Edit::SetComponent { component, draft } = edit {
            let group = if component.kind == ComponentKind::Source { "sources" } else { "destinations" };
            drafts::resolve(draft, component, config, |key, typed| -> Value {
                let name = free_entry(format!("{group}.{}.{key}", component.name), component, config);
                secrets.push((name.clone(), typed.to_owned()));
                json!({ "keyring": name })
            })?;
        }
    }
    Ok(secrets)
}

/// A renamed component keeps its keyring entries, so one that takes its old name must not overwrite them.
fn free_entry(usual: String, owner: &ComponentRef, config: &Config) -> String {
    let sources = config.sources.iter().map(|each| (ComponentKind::Source, &each.name, &each.settings));
    let destinations =
        config.destinations.iter().map(|each| (ComponentKind::Destination, &each.name, &each.settings));
    let others =
        sources.chain(destinations).filter(|(kind, name, _)| (*kind, *name) != (owner.kind, &owner.name));
    let values: Vec<_> = others.flat_map(|(_, _, settings)| settings.values()).collect();
    let is_free = |entry: &String| !values.iter().any(|value| names_entry(value, entry));
    let numbered = (2..).map(|number| format!("{usual}.{number}"));
    std::iter::once(usual.clone()).chain(numbered).find(is_free).unwrap_or(usual)
}

fn names_entry(value: &Value, entry: &str) -> bool {
    value["keyring"] == entry
        || value.as_array().is_some_and(|list| list.iter().any(|inner| names_entry(inner, entry)))
        || value.as_object().is_some_and(|table| table.values().any(|inner| names_entry(inner, entry)))
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::sync::Arc;

    use super::*;
    use crate::config::ConnectorFactory;
    use crate::secrets::SecretStore;

    #[test]
    fn a_new_secret_does_not_overwrite_that_of_a_renamed_destination() {
        let file = "[destinations.team]\ntype = 'webhook'\nurl = { keyring = 'destinations.hook.url' }";
        let factory =
            ConnectorFactory { folder: ".".into(), secrets: Arc::new(SecretStore::new(Path::new("."))) };
        let (config, _) = Config::load(file, &factory, &Config::default()).unwrap();
        let entry = |name: &str| {
            let owner = ComponentRef { kind: ComponentKind::Destination, name: name.to_owned() };
            free_entry("destinations.hook.url".to_owned(), &owner, &config)
        };
        assert_eq!([entry("hook"), entry("team")], ["destinations.hook.url.2", "destinations.hook.url"]);
    }
}
