//! The item that stands for a digest.

use super::default_text::headline;
use crate::{Content, Item, wording};

/// The rest go into a further digest.
pub(crate) const MOST_DIGEST_ITEMS: usize = 500;

/// The field in which it keeps the gathered items.
pub(super) const ITEMS_FIELD: &str = "items";

pub(crate) fn digest_content(rule: &str, items: &[Item]) -> Content {
    let mut text = String::new();
    for item in items {
        if !text.is_empty() {
            text += "\n\n";
        }
        text += &digest_entry_text(item);
    }
    Content {
        title: Some(format!("{rule}: {}", wording::count(items.len() as u64, "item"))),
        text: Some(text),
        fields: [(ITEMS_FIELD.to_owned(), serde_json::json!(items))].into_iter().collect(),
        ..Content::default()
    }
}

/// Never empty, so that every item that a digest counts can be seen in it.
pub(crate) fn digest_entry_text(item: &Item) -> String {
    match headline(&item.content) {
        blank if blank.is_empty() => format!("An item with no text from {}", item.source),
        headline => headline,
    }
}
