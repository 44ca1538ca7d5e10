//! What it means for an item to match a search. The index only says which items are worth checking.

use std::borrow::Cow;

use serde_json::Value;

use super::Stored;
use crate::ids;
use crate::rules::folded;

/// The "i" and the six letters that the id index holds. Fewer letters would match ids by chance.
const SHORTEST_ID: usize = 7;
/// How a source marks a key that is the sender's own id for the item, such as an outbox line's `id`.
const OWN_ID: &str = "id:";

/// Words that must all occur in an item, in any letter case and Unicode form, whole or as parts of words.
pub(crate) struct Search {
    words: Vec<Word>,
}

struct Word {
    text: String,
    /// The beginning of an item's id, if the word could be one or is the id of a job.
    id: Option<String>,
}

impl Search {
    pub fn new(words: &str) -> Self {
        let word = |text: &str| {
            let id = ids::item_of_job(text).unwrap_or_else(|| text.to_owned());
            Word { text: text.to_owned(), id: (id.starts_with('i') && id.len() >= SHORTEST_ID).then_some(id) }
        };
        Self { words: folded(words).split_whitespace().map(word).collect() }
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|word| word.text.as_str())
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        self.words.iter().filter_map(|word| word.id.as_deref())
    }

    pub(super) fn matches(&self, stored: &Stored) -> bool {
        if self.words.is_empty() {
            return true;
        }
        let text = searched_text(stored);
        let is_id = |word: &Word| word.id.as_ref().is_some_and(|id| stored.item.id.starts_with(id));
        self.words.iter().all(|word| is_id(word) || text.contains(&word.text))
    }
}

/// All that a search looks at besides the item's id, folded, with a line for each value.
pub(super) fn searched_text(Stored { item, reference, .. }: &Stored) -> String {
    let content = &item.content;
    let mut values: Vec<Cow<str>> = [&content.sender, &content.title, &content.text, &content.url]
        .into_iter()
        .flatten()
        .map(Cow::from)
        .collect();
    values.extend(reference.key.strip_prefix(OWN_ID).map(Cow::from));
    values.extend(content.attachments.iter().map(|attachment| Cow::from(&attachment.name)));
    content.fields.values().for_each(|value| add_values(value, &mut values));
    // One by one, since folding is much quicker for a value that is all ASCII.
    values.iter().map(|value| folded(value) + "\n").collect()
}

/// Names of fields are left out, since every item of a source has them.
fn add_values<'a>(value: &'a Value, values: &mut Vec<Cow<'a, str>>) {
    match value {
        Value::String(text) => values.push(text.into()),
        Value::Number(number) => values.push(number.to_string().into()),
        Value::Array(list) => list.iter().for_each(|value| add_values(value, values)),
        Value::Object(map) => map.values().for_each(|value| add_values(value, values)),
        Value::Bool(_) | Value::Null => {}
    }
}
