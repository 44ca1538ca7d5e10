//! What can be said of a template from its text alone.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}|\{%.*?%\}").expect("a valid pattern"));

/// Where the first `{{` or `{%` stands. A text with neither is the same for every message.
pub fn first_tag(text: &str) -> Option<usize> {
    ["{{", "{%"].iter().filter_map(|start| text.find(start)).min()
}

/// The part that is the same for every message.
pub fn without_tags(text: &str) -> Cow<'_, str> {
    TAG.replace_all(text, "")
}
