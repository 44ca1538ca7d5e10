//! An item as templates and conditions see it.

use std::sync::OnceLock;

use minijinja::Value;
use minijinja::value::Serde;
use serde::Deserialize;

use super::digest::ITEMS_FIELD;
use super::text_cache::TextCache;
use crate::{Answer, Attachment, Item, Message};

/// The variables that every item has.
pub(super) const ITEM_VARIABLES: [&str; 10] =
    ["id", "source", "sender", "title", "text", "url", "time", "received", "attachments", "fields"];

/// What a rule is applied to. Make one for each item and give it to all rules: a variable is copied out of
/// the item once, when the first template names it.
pub(crate) struct Subject<'a> {
    item: &'a Item,
    answers: &'a [Answer],
    /// Only for the templates in a destination's settings.
    message: Option<&'a Message>,
    /// A file's name and its stem, only for the template that renames it.
    file: Option<(&'a str, &'a str)>,
    /// In the order of [`ITEM_VARIABLES`].
    variables: [OnceLock<Value>; ITEM_VARIABLES.len()],
    digest_items: OnceLock<Value>,
    text_cache: Value,
}

/// What becomes of the space around a step's answer.
#[derive(Debug, Clone, Copy)]
pub(super) enum AnswerForm {
    AsGiven,
    /// For conditions, so that `result == 'urgent'` holds for a program that ends its line.
    Trimmed,
}

impl<'a> Subject<'a> {
    pub fn new(item: &'a Item) -> Self {
        Self::after(item, &[])
    }

    /// The item with the answers of the steps that have run, in their order.
    pub fn after(item: &'a Item, answers: &'a [Answer]) -> Self {
        Self {
            item,
            answers,
            message: None,
            file: None,
            variables: Default::default(),
            digest_items: OnceLock::new(),
            text_cache: Value::from_object(TextCache::default()),
        }
    }

    pub(super) fn with_message(item: &'a Item, message: &'a Message) -> Self {
        Self { message: Some(message), ..Self::after(item, &message.answers) }
    }

    pub(super) fn with_file(self, name: &'a str, stem: &'a str) -> Self {
        Self { file: Some((name, stem)), ..self }
    }

    pub fn item(&self) -> &'a Item {
        self.item
    }

    pub(super) fn last_answer(&self) -> Option<&'a str> {
        self.answers.last().map(|answer| answer.text.as_str())
    }

    /// The context for a template that uses the variables `names`.
    pub(super) fn context(&self, names: &[&'static str], form: AnswerForm) -> Value {
        let variables = names.iter().map(|name| (*name, self.variable(name, form)));
        Value::from_pairs(variables.chain([(TextCache::VARIABLE, self.text_cache.clone())]))
    }

    fn variable(&self, name: &str, form: AnswerForm) -> Value {
        let answer = |text: &str| match form {
            AnswerForm::AsGiven => Value::from(text),
            AnswerForm::Trimmed => Value::from(text.trim()),
        };
        match name {
            "result" => answer(self.last_answer().unwrap_or_default()),
            "results" => Value::from_pairs(self.answers.iter().map(|one| (&one.step, answer(&one.text)))),
            "message" => self.message.map_or(Value::UNDEFINED, message_variable),
            "file" => self.file.map_or(Value::UNDEFINED, |(name, stem)| {
                Value::from_pairs([("name", Value::from(name)), ("stem", Value::from(stem))])
            }),
            "items" => self.digest_items.get_or_init(|| digest_items(self.item)).clone(),
            _ => match ITEM_VARIABLES.iter().position(|known| *known == name) {
                Some(slot) => self.variables[slot].get_or_init(|| item_variable(self.item, name)).clone(),
                None => Value::UNDEFINED,
            },
        }
    }
}

/// Missing strings are empty, so that `title | lower` works on every item.
fn item_variable(item: &Item, name: &str) -> Value {
    let content = &item.content;
    let text = |text: &Option<String>| Value::from(text.as_deref().unwrap_or_default());
    match name {
        "id" => Value::from(&item.id),
        "source" => Value::from(&item.source),
        "sender" => text(&content.sender),
        "title" => text(&content.title),
        "text" => text(&content.text),
        "url" => text(&content.url),
        "time" => text(&content.time.map(|time| time.to_string())),
        "received" => Value::from(item.received.to_string()),
        "attachments" => Value::from(Serde(&content.attachments)),
        "fields" => Value::from(Serde(&content.fields)),
        _ => Value::UNDEFINED,
    }
}

fn message_variable(Message { text, title, html, .. }: &Message) -> Value {
    let parts = [("text", Some(text)), ("title", title.as_ref()), ("html", html.as_ref())];
    Value::from_pairs(parts.map(|(name, part)| (name, Value::from(part.map_or("", String::as_str)))))
}

/// Reads the gathered items straight from their JSON, whose keys are the names of the variables.
fn digest_items(digest: &Item) -> Value {
    let variables = |item: &serde_json::Value| {
        Value::from_pairs(ITEM_VARIABLES.map(|name| match &item[name] {
            serde_json::Value::Null => (name, Value::from("")),
            // As a struct, so that a template which prints one whole gets its keys in the usual order.
            files if name == "attachments" => {
                (name, Value::from(Serde(Vec::<Attachment>::deserialize(files).unwrap_or_default())))
            }
            value => (name, Value::from(Serde(value))),
        }))
    };
    let gathered = digest.content.fields.get(ITEMS_FIELD).and_then(serde_json::Value::as_array);
    gathered.into_iter().flatten().map(variables).collect()
}
