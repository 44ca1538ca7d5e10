//! The templates in a destination's settings, which see what a rule's `text` sees and also the message.

use super::lint::Vocabulary;
use super::subject::Subject;
use super::template::{Purpose, Template};
use crate::{Item, Message};

impl Template {
    /// Like [`Self::compile`], and also allows `result`, `results`, `items` and `message`.
    pub fn compile_for_message(source: &str) -> Result<Self, String> {
        let words = Vocabulary { items: true, message: true, ..Vocabulary::default() };
        Self::for_purpose(Purpose::Text, source, &words, &None)
    }

    /// Like [`Self::compile_for_message`], and also allows `file.name` and `file.stem`.
    pub fn compile_for_file(source: &str) -> Result<Self, String> {
        let words = Vocabulary { message: true, file: true, ..Vocabulary::default() };
        Self::for_purpose(Purpose::Text, source, &words, &None)
    }

    pub fn render_file(
        &self,
        item: &Item,
        message: &Message,
        name: &str,
        stem: &str,
    ) -> Result<String, String> {
        self.render_subject(&Subject::with_message(item, message).with_file(name, stem))
    }

    pub fn render_message(&self, item: &Item, message: &Message) -> Result<String, String> {
        self.render_subject(&Subject::with_message(item, message))
    }
}
