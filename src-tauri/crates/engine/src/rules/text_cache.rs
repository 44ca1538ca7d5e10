//! Remembers the forms in which an item's long texts are compared.
//!
//! Folding a mail's text costs far more than searching it, and each of many rules would fold it again.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr};
use minijinja::{State, Value};
use parking_lot::Mutex;

use super::spelling::{Spelling, folded};

/// In bytes. A shorter text is quickly converted again.
const SHORTEST_CACHED: usize = 200;
const MOST_ENTRIES: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Form {
    Respelled(Spelling),
    /// Without letter case.
    Folded,
    /// With one space for each run of spaces and line breaks.
    Unwrapped,
}

/// Lives as long as its [`super::Subject`], and reaches filters as a variable of the context.
#[derive(Debug, Default)]
pub(super) struct TextCache(Mutex<VecDeque<Entry>>);

#[derive(Debug)]
struct Entry {
    form: Form,
    text: Value,
    converted: Value,
}

impl Object for TextCache {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }
}

impl TextCache {
    pub const VARIABLE: &str = "_text_cache";

    fn get(&self, form: Form, text: &Value) -> Value {
        let mut entries = self.0.lock();
        // The same string is the usual case, and is recognised without reading it.
        let is_same = |one: &str, other: &str| std::ptr::eq(one, other) || one == other;
        let is_it = |entry: &&Entry| {
            entry.form == form && entry.text.as_str().zip(text.as_str()).is_some_and(|(a, b)| is_same(a, b))
        };
        if let Some(entry) = entries.iter().find(is_it) {
            return entry.converted.clone();
        }
        let converted = form.convert(text);
        entries.truncate(MOST_ENTRIES - 1);
        entries.push_front(Entry { form, text: text.clone(), converted: converted.clone() });
        converted
    }
}

impl Form {
    /// Gives a string value in this form.
    pub fn of(self, state: &State, text: &Value) -> Value {
        let is_long = text.as_str().is_some_and(|text| text.len() >= SHORTEST_CACHED);
        let cache = is_long.then(|| state.lookup(TextCache::VARIABLE)).flatten();
        match cache.as_ref().and_then(Value::downcast_object_ref::<TextCache>) {
            Some(cache) => cache.get(self, text),
            None => self.convert(text),
        }
    }

    fn convert(self, value: &Value) -> Value {
        let text = value.as_str().unwrap_or_default();
        match self {
            Self::Respelled(spelling) => match spelling.text(text) {
                Cow::Borrowed(_) => value.clone(),
                Cow::Owned(respelled) => respelled.into(),
            },
            Self::Folded => folded(text).into(),
            Self::Unwrapped => text.split_whitespace().collect::<Vec<_>>().join(" ").into(),
        }
    }
}
