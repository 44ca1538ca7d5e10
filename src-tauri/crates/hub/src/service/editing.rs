//! Requests that show or change the configuration.

use serde_json::json;
use waybill_engine::view::{ComponentKind, ComponentRef};
use waybill_engine::{RuleDefinition, Source};

use super::{Service, entries};
use crate::config::{Component, Config, ConfigError, Text, conflict, edit, rule_form, suggest};
use crate::home::STARTER;
use crate::secrets::REDACTOR;
use crate::settings::FileEdit;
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
        v2::Configuration {
            released,
            rule_definitions: config.rules.clone(),
            general: config.general.clone(),
        }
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
        let edit = FileEdit::SaveRule { replaces: replaces.map(str::to_owned), rule: rule.clone() };
        self.edit_file(revision, vec![edit]).await?;
        Ok(self.configuration())
    }

    /// Returns a sentence for each secret that should have left the keyring, and could not.
    pub(super) async fn edit_file(
        &self,
        revision: &str,
        edits: Vec<FileEdit>,
    ) -> Result<Vec<String>, RequestError> {
        let _editing = self.editing.lock().await;
        let (old_text, old_config) = self.loaded().editable()?;
        if old_text.revision() != revision {
            return Err(conflict());
        }
        let entries = entries::possibly_unused(&edits, &old_text, &old_config);
        self.apply_edits(old_text, &old_config, edits).await?;
        Ok(self.remove_unused(entries).await)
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

    /// Allowing a sender whom `deny` rejects would report a success that changes nothing.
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
                    format!("\"{sender}\" is rejected by \"{entry}\" in the `deny` of \"{source}\"");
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
                return Err(none.with_remedy("Allow the senders that you want, which rejects the others."));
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
        let edits = decide(&old_text, &old_config)?.into_iter().map(FileEdit::Released).collect();
        self.apply_edits(old_text, &old_config, edits).await
    }

    /// The caller holds `editing`.
    async fn apply_edits(
        &self,
        old_text: Text,
        old_config: &Config,
        mut edits: Vec<FileEdit>,
    ) -> Result<(), RequestError> {
        let secrets = self.take_new_secrets(&mut edits, &old_text, old_config)?;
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
