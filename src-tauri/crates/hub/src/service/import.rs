//! Adds the feeds of an OPML document as sources, with their folders as tags.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Map, json};
use waybill_connectors::feed::opml;
use waybill_connectors::{Context, PathWorker};
use waybill_engine::view::{ComponentKind, ComponentRef};

use super::Service;
use crate::config::{Config, read_bounded};
use crate::{ComponentDraft, Edit, Imported, RequestError};

/// More than `opml::read` accepts, so that it can name its own limit.
const READ_AT_MOST: usize = 32 * 1024 * 1024;
const LONGEST_NAME: usize = 40;
/// If more feeds than this are in no folder, they get a tag too, so that no rule needs a long list of names.
const MOST_TO_NAME: usize = 10;
const UNFILED: &str = "unfiled";

impl Service {
    pub(super) async fn import(&self, path: &Path) -> Result<Imported, RequestError> {
        let path = &Context::expand_home(path);
        let unreadable =
            |cause| RequestError::invalid(format!("{} cannot be imported: {cause}", path.display()));
        let (worker, file) = (PathWorker::new(path), path.to_owned());
        let bytes =
            worker.run_within(PathWorker::OPEN_LIMIT, move || read_bounded(&file, READ_AT_MOST)).await?;
        let feeds = bytes
            .map_err(|error| error.to_string())
            .and_then(|bytes| opml::read_with_folders(&bytes))
            .map_err(unreadable)?;
        let mut imported = Imported { added: Vec::new(), skipped: Vec::new() };
        self.change(|_, config| Ok(self.additions(feeds, config, &mut imported))).await?;
        Ok(imported)
    }

    fn additions(&self, feeds: Vec<opml::Filed>, config: &Config, imported: &mut Imported) -> Vec<Edit> {
        let mut names: HashSet<_> = config.sources.iter().map(|source| source.name.clone()).collect();
        let saved = config.sources.iter().filter(|source| source.type_name() == "feed");
        let mut by_place: HashMap<_, _> =
            saved.map(|feed| (feed.connector.profile().place, (feed.name.clone(), feed.draft()))).collect();
        let has_many_unfiled = feeds.iter().filter(|feed| feed.folders.is_empty()).count() > MOST_TO_NAME;
        let mut edits = Vec::new();
        for opml::Filed { subscription: opml::Subscription { title, url }, folders } in feeds {
            let title = title.unwrap_or_else(|| url.rsplit("://").next().unwrap_or_default().to_owned());
            let name = free_name(&title, &names);
            let settings = Map::from_iter([("url".to_owned(), json!(url))]);
            let mut draft = ComponentDraft { type_name: "feed".to_owned(), settings };
            let place = match self.factory.source(&name, draft.table().into(), None) {
                Ok((built, ..)) => built.connector.profile().place,
                Err(error) => {
                    imported.skipped.push(format!("\"{title}\" was left out: {error}."));
                    continue;
                }
            };
            let tags = folders.iter().map(|folder| tag(folder));
            if let Some((name, draft)) = by_place.get_mut(&place) {
                let gained = add_tags(draft, tags);
                edits.extend((!gained.is_empty()).then(|| set_source(name, draft)));
                imported.skipped.push(match gained.as_slice() {
                    [] => format!("\"{title}\" is already a source."),
                    tags => {
                        format!("\"{title}\" is already a source, and is now tagged {}.", tags.join(", "))
                    }
                });
            } else {
                let unfiled = (folders.is_empty() && has_many_unfiled).then(|| UNFILED.to_owned());
                add_tags(&mut draft, tags.chain(unfiled));
                edits.push(set_source(&name, &draft));
                names.insert(name.clone());
                imported.added.push(name.clone());
                by_place.insert(place, (name, draft));
            }
        }
        edits
    }
}

fn set_source(name: &str, draft: &ComponentDraft) -> Edit {
    let component = ComponentRef { kind: ComponentKind::Source, name: name.to_owned() };
    Edit::SetComponent { component, draft: draft.clone() }
}

/// Returns the tags that it did not have yet.
fn add_tags(draft: &mut ComponentDraft, tags: impl Iterator<Item = String>) -> Vec<String> {
    let mut gained = Vec::new();
    for tag in tags {
        if let Some(all) = draft.settings.entry("tags").or_insert(json!([])).as_array_mut()
            && !all.contains(&json!(tag))
        {
            all.push(json!(tag));
            gained.push(tag);
        }
    }
    gained
}

/// A folder's name as one word, such as `news-politics`. `C++` and `C#` stay apart, and a name without any
/// letter, such as an emoji, is kept.
fn tag(folder: &str) -> String {
    let folder = folder.to_lowercase();
    let is_gap = |c: char| c.is_whitespace() || c.is_ascii_punctuation() && !"+#".contains(c);
    let words: Vec<_> = folder.split(is_gap).filter(|word| word.contains(char::is_alphanumeric)).collect();
    if words.is_empty() { Vec::from_iter(folder.split_whitespace()).join("-") } else { words.join("-") }
}

/// A name that is easy to type in a rule, such as `rust-blog` or `rust-blog-2`.
fn free_name(title: &str, taken: &HashSet<String>) -> String {
    let start = title.chars().take(LONGEST_NAME).collect::<String>().to_lowercase();
    let words: Vec<_> = start.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem = if words.is_empty() { "feed".to_owned() } else { words.join("-") };
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    std::iter::once(stem.clone()).chain(numbered).find(|name| !taken.contains(name)).unwrap_or(stem)
}
