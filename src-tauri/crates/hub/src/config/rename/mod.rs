//! Renames a source, destination or rule in the file's text, and leaves every other byte as it is.

mod mentions;

use std::ops::Range;

use toml_edit::{Document, Item, Key, Value};
use waybill_engine::view::v2::NameKind;

use super::edit::not_editable;
use crate::RequestError;
use mentions::{Mentions, Syntax};

/// The keys of a rule or branch that hold a template.
const TEMPLATES: [&str; 4] = ["text", "title", "html", "dedupe"];

pub struct Rewritten {
    pub text: String,
    pub edits: usize,
    /// The lines of conditions and templates that still hold the old name, in a use that is not known.
    pub doubtful_lines: Vec<usize>,
}

/// What a string of the file is, for the kind of name that is renamed.
#[derive(Clone, Copy)]
enum Use {
    Name,
    Code(Syntax),
}

/// The result may be an invalid configuration, so load it before saving it.
pub fn apply(text: &str, kind: NameKind, old: &str, new: &str) -> Result<Rewritten, RequestError> {
    let mentions = Mentions::new(kind, old, new)?;
    let document = Document::parse(text).map_err(|_| not_editable())?;
    let (mut changes, mut doubtful_lines) = (Vec::new(), Vec::new());
    for (value, usage) in strings(document.as_item(), kind) {
        let (Some(span), Some(content)) = (value.span(), value.as_str()) else { continue };
        let written = &text[span.clone()];
        let (wanted, edited_in_place) = match usage {
            Use::Name if content == old => (new.to_owned(), written.replacen(old, new, 1)),
            Use::Name => continue,
            Use::Code(syntax) => {
                if mentions.is_doubtful(content, syntax) {
                    doubtful_lines.push(1 + text[..span.start].matches('\n').count());
                }
                (mentions.rewrite(content, syntax), mentions.rewrite(written, syntax))
            }
        };
        if wanted != content {
            changes.push((span, spell_string(&wanted, edited_in_place)));
        }
    }
    doubtful_lines.sort();
    doubtful_lines.dedup();
    let mut rewritten = Rewritten { text: text.to_owned(), edits: 0, doubtful_lines };
    changes.sort_by_key(|(span, _)| span.start);
    for (span, spelling) in changes.into_iter().rev() {
        rewritten.replace(span, &spelling);
    }
    match kind {
        NameKind::Source => rewritten.rename_table("sources", old, new)?,
        NameKind::Destination => rewritten.rename_table("destinations", old, new)?,
        NameKind::Rule => {}
    }
    Ok(rewritten)
}

/// Nothing else in the file names an agent. The two names must differ.
pub fn agent(text: &str, old: &str, new: &str) -> Result<String, RequestError> {
    let mut rewritten = Rewritten { text: text.to_owned(), edits: 0, doubtful_lines: Vec::new() };
    rewritten.rename_table("agents", old, new)?;
    Ok(rewritten.text)
}

impl Rewritten {
    fn replace(&mut self, span: Range<usize>, spelling: &str) {
        self.text.replace_range(span, spelling);
        self.edits += 1;
    }

    /// A table's name can stand in several headers and dotted keys, and a parse gives the place of only one.
    fn rename_table(&mut self, group: &str, old: &str, new: &str) -> Result<(), RequestError> {
        while let Some(span) = table_name(&self.text, group, old)? {
            let spelling = spell_key(&self.text[span.clone()], new);
            self.replace(span, &spelling);
        }
        Ok(())
    }
}

fn table_name(text: &str, group: &str, name: &str) -> Result<Option<Range<usize>>, RequestError> {
    let document = Document::parse(text).map_err(|_| not_editable())?;
    let key = document.get(group).and_then(Item::as_table_like).and_then(|group| group.key(name));
    key.map(|key| key.span().ok_or_else(not_editable)).transpose()
}

/// Every value of the file in which a name of this kind can occur.
fn strings(top: &Item, kind: NameKind) -> Vec<(&Value, Use)> {
    let name_keys: &[&str] = match kind {
        NameKind::Source => &["from"],
        NameKind::Destination => &["via", "to"],
        NameKind::Rule => &["name"],
    };
    let keys = name_keys.iter().map(|&key| (key, Use::Name));
    let keys = keys.chain([("when", Use::Code(Syntax::Expression))]);
    let keys: Vec<_> = keys.chain(TEMPLATES.map(|key| (key, Use::Code(Syntax::Template)))).collect();

    let mut found = Vec::new();
    for rule in tables(top.get("rules")) {
        for table in std::iter::once(rule).chain(tables(rule.get("then"))) {
            for &(key, usage) in &keys {
                found.extend(table.get(key).into_iter().flat_map(values).map(|value| (value, usage)));
            }
        }
    }
    if kind == NameKind::Destination {
        let sources = top.get("sources").and_then(Item::as_table_like).into_iter().flat_map(|all| all.iter());
        let listed = sources.filter_map(|(_, source)| source.get("to")).flat_map(values);
        found.extend(listed.map(|value| (value, Use::Name)));
    }
    let alerts = top.get("alerts").filter(|_| kind == NameKind::Destination).into_iter().flat_map(values);
    found.extend(alerts.map(|value| (value, Use::Name)));
    let grant_key = match kind {
        NameKind::Source => Some("read"),
        NameKind::Destination => Some("send"),
        NameKind::Rule => None,
    };
    let agents = top.get("agents").and_then(Item::as_table_like).into_iter().flat_map(|all| all.iter());
    let granted = agents.filter_map(|(_, agent)| agent.get(grant_key?)).flat_map(values);
    found.extend(granted.map(|value| (value, Use::Name)));
    let settings = top.get("destinations").into_iter().flat_map(values);
    found.extend(settings.map(|value| (value, Use::Code(Syntax::Template))));
    found
}

/// The tables of a list, whether it is written with `[[headers]]` or inline.
fn tables(list: Option<&Item>) -> Vec<&dyn toml_edit::TableLike> {
    let headed = list.and_then(Item::as_array_of_tables).into_iter().flatten().map(|table| table as _);
    let inline = list.and_then(Item::as_array).into_iter().flatten().filter_map(Value::as_inline_table);
    headed.chain(inline.map(|table| table as _)).collect()
}

/// The plain values within an item, however deep.
fn values(item: &Item) -> Vec<&Value> {
    let of_table = |table| toml_edit::Table::iter(table).flat_map(|(_, item)| values(item));
    match item {
        Item::None => Vec::new(),
        Item::Value(value) => plain_values(value),
        Item::Table(table) => of_table(table).collect(),
        Item::ArrayOfTables(tables) => tables.iter().flat_map(of_table).collect(),
    }
}

fn plain_values(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(list) => list.iter().flat_map(plain_values).collect(),
        Value::InlineTable(table) => table.iter().flat_map(|(_, value)| plain_values(value)).collect(),
        plain => vec![plain],
    }
}

/// The string as it was written, with the name replaced, unless its quotes cannot hold the new name.
fn spell_string(wanted: &str, edited_in_place: String) -> String {
    match edited_in_place.parse::<Value>() {
        Ok(value) if value.as_str() == Some(wanted) => edited_in_place,
        // A JSON string is a TOML string too, and stays on one line.
        _ => serde_json::Value::from(wanted).to_string(),
    }
}

/// Keeps the key's quotes if it had any and they can hold the new name.
fn spell_key(written: &str, new: &str) -> String {
    let quote = written.chars().next().filter(|first| matches!(first, '"' | '\''));
    let quoted = quote.map(|quote| format!("{quote}{new}{quote}"));
    let means_new = |text: &String| text.parse::<Key>().is_ok_and(|key| key.get() == new);
    quoted.filter(means_new).unwrap_or_else(|| Key::new(new).display_repr().into_owned())
}

#[cfg(test)]
mod tests;
