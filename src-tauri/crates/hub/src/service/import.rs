//! Adds the feeds of an OPML document as sources.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Map, json};
use waybill_connectors::PathWorker;
use waybill_connectors::feed::opml;
use waybill_engine::view::{ComponentKind, ComponentRef};

use super::Service;
use crate::config::{Config, read_bounded};
use crate::{ComponentDraft, Edit, Imported, RequestError};

/// More than `opml::read` accepts, so that it can name its own limit.
const READ_AT_MOST: usize = 32 * 1024 * 1024;
const LONGEST_NAME: usize = 40;

impl Service {
    pub(super) async fn import(&self, path: &Path) -> Result<Imported, RequestError> {
        let unreadable =
            |cause| RequestError::invalid(format!("{} cannot be imported: {cause}", path.display()));
        let (worker, file) = (PathWorker::new(path), path.to_owned());
        let bytes =
            worker.run_within(PathWorker::OPEN_LIMIT, move || read_bounded(&file, READ_AT_MOST)).await?;
        let feeds = bytes
            .map_err(|error| error.to_string())
            .and_then(|bytes| opml::read(&bytes))
            .map_err(unreadable)?;
        let mut imported = Imported { added: Vec::new(), skipped: Vec::new() };
        self.change(|_, config| Ok(self.additions(feeds, config, &mut imported))).await?;
        Ok(imported)
    }

    fn additions(
        &self,
        feeds: Vec<opml::Subscription>,
        config: &Config,
        imported: &mut Imported,
    ) -> Vec<Edit> {
        let mut names: HashSet<_> = config.sources.iter().map(|source| source.name.clone()).collect();
        let mut places: HashSet<_> =
            config.sources.iter().map(|source| source.connector.profile().place).collect();
        let mut edits = Vec::new();
        for opml::Subscription { title, url } in feeds {
            let title = title.unwrap_or_else(|| url.rsplit("://").next().unwrap_or_default().to_owned());
            let name = free_name(&title, &names);
            let settings = Map::from_iter([("url".to_owned(), json!(url))]);
            let draft = ComponentDraft { type_name: "feed".to_owned(), settings };
            match self.factory.source(&name, draft.table().into(), None) {
                Err(error) => imported.skipped.push(format!("\"{title}\" was left out: {error}.")),
                Ok((built, ..)) if !places.insert(built.connector.profile().place) => {
                    imported.skipped.push(format!("\"{title}\" is already a source."));
                }
                Ok(_) => {
                    names.insert(name.clone());
                    imported.added.push(name.clone());
                    edits.push(Edit::SetComponent {
                        component: ComponentRef { kind: ComponentKind::Source, name },
                        draft,
                    });
                }
            }
        }
        edits
    }
}

/// A name that is easy to type in a rule, such as `rust-blog` or `rust-blog-2`.
fn free_name(title: &str, taken: &HashSet<String>) -> String {
    let start = title.chars().take(LONGEST_NAME).collect::<String>().to_lowercase();
    let words: Vec<_> = start.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem = if words.is_empty() { "feed".to_owned() } else { words.join("-") };
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    std::iter::once(stem.clone()).chain(numbered).find(|name| !taken.contains(name)).unwrap_or(stem)
}
