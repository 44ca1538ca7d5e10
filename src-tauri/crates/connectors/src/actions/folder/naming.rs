//! A file's new name, from a folder's `name`.

use std::path::is_separator;

use waybill_engine::{Item, Message, Template};

use crate::template_text::without_tags;
use crate::{SettingError, file_name};

/// These are extensions too, but after a word they far more often end a name such as `example.com`.
const DOMAIN_ENDINGS: [&str; 17] = [
    "ai", "app", "au", "cc", "ch", "com", "de", "es", "fm", "in", "info", "me", "net", "org", "pl", "sh",
    "so",
];

pub struct Naming {
    template: Template,
    /// The template itself ends in one, such as `.txt`.
    has_own_extension: bool,
}

impl Naming {
    pub fn new(written: &str) -> Result<Self, SettingError> {
        let error = |message: &str| SettingError::new("name", message);
        let template = Template::compile_for_file(written).map_err(|message| error(&message))?;
        if written.trim().is_empty() {
            return Err(error("is empty; leave it out to keep each file's name"));
        }
        if without_tags(written).contains(is_separator) {
            return Err(error("is only the file's name; folders belong in `path`"));
        }
        Ok(Self { template: template.escaping(one_safe_line), has_own_extension: ends_in_extension(written) })
    }

    /// A file keeps its name if the template gives none, and its extension unless the template has its own. So
    /// no value can make a program of a document.
    pub fn apply(&self, old: &str, item: &Item, message: &Message) -> Result<String, String> {
        let (old_stem, old_extension) = split(old);
        let rendered = self.template.render_file(item, message, old, old_stem)?;
        let rendered = rendered.trim();
        let (stem, extension) = match self.has_own_extension {
            true => rendered.split_at(rendered.rfind('.').unwrap_or(rendered.len())),
            false => (without_ending(rendered, old_extension), old_extension),
        };
        let stem = stem.trim_matches(|each: char| each == '.' || each.is_whitespace());
        Ok(file_name::safe(&format!("{}{extension}", if stem.is_empty() { old_stem } else { stem })))
    }
}

/// As `{{ title }}.done` and `{{ title }} notes.txt` do, and `{{ title }} from example.com` does not.
fn ends_in_extension(template: &str) -> bool {
    let (stem, extension) = split(template.trim_end());
    let end = extension.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    let is_known = !mime_guess::from_ext(&end).is_empty() && !DOMAIN_ENDINGS.contains(&end.as_str());
    is_known || stem.ends_with('}') && end.starts_with(|first: char| first.is_ascii_alphabetic())
}

fn one_safe_line(value: &str) -> String {
    file_name::defuse(&value.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Into the stem, and the extension with its dot. The end of `Report v1.2 final` is no extension.
fn split(name: &str) -> (&str, &str) {
    let is_extension =
        |end: &str| (1..=15).contains(&end.len()) && end.chars().all(|each| each.is_ascii_alphanumeric());
    let stem = match name.rsplit_once('.') {
        Some((stem, end)) if !stem.is_empty() && is_extension(end) => without_ending(stem, ".tar"),
        _ => name,
    };
    name.split_at(stem.len())
}

fn without_ending<'a>(text: &'a str, ending: &str) -> &'a str {
    let parts = text.len().checked_sub(ending.len()).and_then(|at| text.split_at_checked(at));
    parts.filter(|(_, end)| end.eq_ignore_ascii_case(ending)).map_or(text, |(start, _)| start)
}
