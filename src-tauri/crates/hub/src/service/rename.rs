//! `waybill rename`: first the file, and then the history and the jobs.

use waybill_engine::Error;
use waybill_engine::view::v2::{ItemQuery, JobQuery, NameKind};

use super::Service;
use crate::RequestError;
use crate::config::{Config, rename, suggest};
use crate::v2::Renamed;

const KINDS: [NameKind; 3] = [NameKind::Source, NameKind::Destination, NameKind::Rule];

impl Service {
    pub(super) async fn rename(
        &self,
        kind: Option<NameKind>,
        old: String,
        new: String,
    ) -> Result<Renamed, RequestError> {
        check_new_name(&old, &new)?;
        let _editing = self.editing.lock().await;
        let (old_text, config) = self.loaded().editable()?;
        let kind = choose_kind(&config, kind, &old, &new)?;
        let mut renamed = Renamed { kind, old, new, edits: 0, warnings: Vec::new() };
        let Renamed { old, new, .. } = &renamed;
        if !has(&config, kind, old) {
            // It was renamed in the file already, so only its history and jobs are left to move.
            self.check_has_history(kind, old, new).await?;
            self.engine.rename(kind, old, new)?;
            return Ok(renamed);
        }
        if has(&config, kind, new) {
            return Err(RequestError::invalid(format!("there is a {} named \"{new}\" already", word(kind))));
        }
        let rewritten = rename::apply(old_text.exact(), kind, old, new)?;
        let text = old_text.with_exact(&rewritten.text)?;
        self.save(old_text, text, &[]).await?;
        self.engine.rename(kind, old, new).map_err(|error| {
            RequestError::failed(format!(
                "waybill.toml has the new name, but the history was not moved: {error}"
            ))
            .with_remedy("Run the same command again when that is fixed.")
        })?;
        let warning = |line| {
            format!(
                "waybill.toml, line {line}: \"{old}\" was left here; change it if it means the {}",
                word(kind)
            )
        };
        renamed.warnings = rewritten.doubtful_lines.into_iter().map(warning).collect();
        renamed.edits = rewritten.edits;
        Ok(renamed)
    }

    /// The engine renames an unknown name without complaint, which would make a typing mistake look done.
    async fn check_has_history(&self, kind: NameKind, old: &str, new: &str) -> Result<(), RequestError> {
        let (history, name, limit) = (self.engine.history(), Some(old.to_owned()), Some(1));
        let jobs = JobQuery { limit, ..JobQuery::default() };
        let look = move || match kind {
            NameKind::Source => {
                history.items(&ItemQuery { source: name, limit, ..ItemQuery::default() }).map(drop)
            }
            NameKind::Destination => history.jobs(&JobQuery { destination: name, ..jobs }).map(drop),
            NameKind::Rule => history.jobs(&JobQuery { rule: name, ..jobs }).map(drop),
        };
        match tokio::task::spawn_blocking(look).await? {
            Err(Error::Unknown(_)) => {
                let message =
                    format!("no {} is named \"{old}\", in the configuration or the history", word(kind));
                Err(RequestError::invalid(message)
                    .with_remedy(format!("If it is \"{new}\" now, nothing is left to do.")))
            }
            found => Ok(found?),
        }
    }
}

fn check_new_name(old: &str, new: &str) -> Result<(), RequestError> {
    let flaw = if new.trim().is_empty() {
        "is empty"
    } else if new.trim() != new || new.contains(char::is_control) {
        "has a space at one end, or a control character"
    } else if new.starts_with("tag:") {
        "starts with \"tag:\", which rules read as a tag"
    } else if new == old {
        "is the same as the old one"
    } else {
        return Ok(());
    };
    Err(RequestError::invalid(format!("the new name {flaw}")))
}

/// The kind that has the old name. If none has, the kind that has the new one.
fn choose_kind(
    config: &Config,
    asked: Option<NameKind>,
    old: &str,
    new: &str,
) -> Result<NameKind, RequestError> {
    let kinds: Vec<_> = KINDS.into_iter().filter(|&kind| asked.is_none_or(|asked| asked == kind)).collect();
    for name in [old, new] {
        let owners: Vec<_> = kinds.iter().copied().filter(|&kind| has(config, kind, name)).collect();
        match owners.as_slice() {
            [] => {}
            [only] => return Ok(*only),
            several => {
                let words: Vec<_> = several.iter().map(|&kind| word(kind)).collect();
                let shared = RequestError::invalid(format!("\"{name}\" names a {}", words.join(" and a ")));
                return Err(shared.with_remedy(format!("Add --kind {}.", words.join(" or --kind "))));
            }
        }
    }
    let subject = asked.map_or("source, destination or rule", word);
    let advice = suggest(old, kinds.into_iter().flat_map(|kind| names(config, kind)));
    Err(RequestError::invalid(format!("there is no {subject} named \"{old}\"; {advice}")))
}

fn names(config: &Config, kind: NameKind) -> Vec<&str> {
    match kind {
        NameKind::Source => config.sources.iter().map(|each| each.name.as_str()).collect(),
        NameKind::Destination => config.destinations.iter().map(|each| each.name.as_str()).collect(),
        NameKind::Rule => config.rules.iter().map(|each| each.name.as_str()).collect(),
    }
}

fn has(config: &Config, kind: NameKind, name: &str) -> bool {
    names(config, kind).contains(&name)
}

fn word(kind: NameKind) -> &'static str {
    match kind {
        NameKind::Source => "source",
        NameKind::Destination => "destination",
        NameKind::Rule => "rule",
    }
}
