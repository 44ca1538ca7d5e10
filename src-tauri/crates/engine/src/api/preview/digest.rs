//! A digest, previewed as the one message that it will be.

use std::collections::{BTreeMap, BTreeSet};

use super::add_messages;
use super::messages::Messages;
use crate::error::Reported;
use crate::intake::judge::Judgement;
use crate::rules::{MOST_DIGEST_ITEMS, Rule, digest_content, is_too_large};
use crate::store::queue::{digests, events};
use crate::view::v2::{Preview, PreviewMessage};
use crate::{History, Item};

/// An item of a digest. Each branch has a digest of its own.
pub(super) struct Entry {
    pub item: Item,
    pub branch: Option<u32>,
}

impl History {
    /// What waits for the rule's next digest, oldest first. Nothing while the queue is down.
    pub(super) fn gathered(&self, rule: &Rule) -> Vec<Entry> {
        let read = |db: &_| {
            let mut seen = BTreeSet::new();
            // An item has an entry for each destination.
            let jobs =
                digests::gathered_by(db, rule.name())?.into_iter().filter(|job| seen.insert(job.event));
            jobs.take(MOST_DIGEST_ITEMS).map(|job| Ok((events::get(db, job.event)?, job.branch))).collect()
        };
        let found: Vec<(events::Event, _)> = self.read_queue(read).reported().unwrap_or_default();
        let entries = found.into_iter().filter(|(event, _)| event.damage.is_none()).map(|(event, branch)| {
            let source = event.uid.map_or(event.item.source, |uid| self.source_name(&uid));
            Entry { item: Item { source, ..event.item }, branch }
        });
        entries.filter(|entry| self.is_allowed(&entry.item)).collect()
    }
}

/// Puts each digest's messages with the newest of its items. `previews` are oldest first.
pub(super) fn add(messages: &Messages, entries: Vec<Entry>, previews: &mut Vec<Preview>) {
    let mut by_branch: BTreeMap<Option<u32>, Vec<Item>> = BTreeMap::new();
    for Entry { item, branch } in entries {
        by_branch.entry(branch).or_default().push(item);
    }
    for (branch, mut items) in by_branch {
        let made = first_digest(messages, &mut items, branch);
        let Some(newest) = items.pop() else { continue };
        // A gathered item may be older than all that the preview has asked for.
        let position =
            previews.iter().position(|preview| preview.item.id == newest.id).unwrap_or_else(|| {
                let verdict = Judgement::matched_earlier(messages.rule).verdict;
                previews.insert(0, Preview { item: newest, allowed: true, verdict, messages: Vec::new() });
                0
            });
        add_messages(&mut previews[position], made);
    }
}

/// Leaves in `items` those that fit into one digest.
fn first_digest(
    messages: &Messages,
    items: &mut Vec<Item>,
    branch: Option<u32>,
) -> Result<Vec<PreviewMessage>, String> {
    items.truncate(MOST_DIGEST_ITEMS);
    loop {
        let Some(first) = items.first() else { return Ok(Vec::new()) };
        let digest = Item {
            id: first.id.clone(),
            source: first.source.clone(),
            received: messages.now.stamp(),
            content: digest_content(messages.rule.name(), items),
        };
        match messages.of_digest(&digest, branch) {
            Err(error) if is_too_large(&error) && items.len() > 1 => items.truncate(items.len().div_ceil(2)),
            made => {
                let gathers: Vec<String> = items.iter().map(|item| item.id.clone()).collect();
                let with_items = |message| PreviewMessage { gathers: gathers.clone(), ..message };
                return Ok(made?.into_iter().map(with_items).collect());
            }
        }
    }
}
