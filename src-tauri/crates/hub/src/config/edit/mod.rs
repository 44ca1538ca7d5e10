//! Changes to the file's text that leave the rest as the person wrote it.

mod comments;
mod merge;
mod order;
mod spelling;

use serde_json::{Map, Value, json};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike};
use waybill_engine::view::{ComponentKind, ComponentRef};
use waybill_engine::{RuleDefinition, RuleSpec};

use super::{json, rename, rule_form, tables};
use crate::settings::FileEdit;
use crate::{Edit, RequestError};
use comments::{Orphans, TOP};

/// The result may be an invalid configuration, so load it before saving it.
pub fn apply(text: &str, edits: &[FileEdit]) -> Result<String, RequestError> {
    let mut file = File { document: text.parse().map_err(|_| not_editable())?, orphans: Orphans::new() };
    for (index, edit) in edits.iter().enumerate() {
        match (edit, edits.get(index + 1)) {
            // An agent that is removed and at once set under another name keeps its place and its comments.
            (FileEdit::RemoveAgent { name: old }, Some(FileEdit::SetAgent { name: new, .. }))
                if old != new =>
            {
                file.rename_agent(old, new)?
            }
            _ => file.apply(edit)?,
        }
        for (position, lines) in file.orphans.drain(..).rev() {
            comments::reattach(&mut file.document, position, &lines);
        }
    }
    Ok(with_ends_of(text, &file.document.to_string()).to_owned())
}

/// toml_edit ends the last line, and a removal can leave the file's first line blank.
fn with_ends_of<'a>(old: &str, new: &'a str) -> &'a str {
    let new = if old.starts_with('\n') { new } else { new.trim_start_matches('\n') };
    if old.is_empty() || old.ends_with('\n') { new } else { new.strip_suffix('\n').unwrap_or(new) }
}

struct File {
    document: DocumentMut,
    orphans: Orphans,
}

impl File {
    fn apply(&mut self, edit: &FileEdit) -> Result<(), RequestError> {
        match edit {
            FileEdit::Released(Edit::SetComponent { component, draft }) => {
                self.set_table(group_of(component)?, &component.name, draft.table())?
            }
            FileEdit::Released(Edit::RemoveComponent { component }) => {
                self.remove_table(group_of(component)?, &component.name)?
            }
            FileEdit::Released(Edit::SetRule { replaces, rule }) => {
                self.set_form(replaces.as_deref(), rule)?
            }
            FileEdit::Released(Edit::RemoveRule { name }) => {
                let index = self.find_rule(name)?;
                merge::remove(&mut self.document["rules"], index, &mut self.orphans)
            }
            FileEdit::SaveRule { replaces, rule } => self.set_rule(replaces.as_deref(), rule)?,
            FileEdit::MoveRule { name, to } => {
                let (from, last) = (self.find_rule(name)?, self.rules().len() - 1);
                order::move_entry(&mut self.document["rules"], from, last.min(*to))
            }
            FileEdit::SetGeneral { key, value } => self.set_top_key(key.name(), value),
            FileEdit::SetAgent { name, grant } => self.set_table("agents", name, grant.clone())?,
            FileEdit::RemoveAgent { name } => self.remove_table("agents", name)?,
        }
        Ok(())
    }

    fn set_top_key(&mut self, key: &str, wanted: &Value) {
        let saved = json!({ key: self.document.get(key).map(json::from_item) });
        let keys = spelling::as_saved(Map::from_iter([(key.to_owned(), wanted.clone())]), &saved);
        let was_without_lines = self.document.get_values().is_empty();
        let left = merge::key(self.document.as_table_mut(), key, &keys[key], &mut self.orphans);
        let gap = if was_without_lines && !self.document.get_values().is_empty() { "\n" } else { "" };
        self.orphans.push((TOP, left + gap));
    }

    fn set_table(&mut self, group: &str, name: &str, keys: Map<String, Value>) -> Result<(), RequestError> {
        let (position, group) = open_group(&mut self.document, group)?;
        if !group.contains_key(name) {
            group.insert(name, toml_edit::table());
        }
        let saved = group.get(name).map(json::from_item).unwrap_or_default();
        let left = merge::key(group, name, &spelling::as_saved(keys, &saved).into(), &mut self.orphans);
        self.orphans.push((position, left));
        Ok(())
    }

    fn remove_table(&mut self, group: &str, name: &str) -> Result<(), RequestError> {
        let (position, group) = open_group(&mut self.document, group)?;
        if !group.contains_key(name) {
            return Err(missing(name));
        }
        let left = merge::key(group, name, &Value::Null, &mut self.orphans);
        self.orphans.push((position, left));
        Ok(())
    }

    fn rename_agent(&mut self, old: &str, new: &str) -> Result<(), RequestError> {
        let (_, agents) = open_group(&mut self.document, "agents")?;
        if !agents.contains_key(old) {
            return Err(missing(old));
        }
        if agents.contains_key(new) {
            return Err(RequestError::invalid(format!("there is an agent named \"{new}\" already")));
        }
        let renamed = rename::agent(&self.document.to_string(), old, new)?;
        self.document = renamed.parse().map_err(|_| not_editable())?;
        Ok(())
    }

    /// Each rule's keys, whether the rules are written as `[[rules]]` or as a list in brackets.
    fn rules(&self) -> Vec<Value> {
        match self.document.get("rules").map(json::from_item) {
            Some(Value::Array(rules)) => rules,
            _ => Vec::new(),
        }
    }

    fn find_rule(&self, name: &str) -> Result<usize, RequestError> {
        self.rules().iter().position(|rule| rule["name"] == name).ok_or_else(|| missing(name))
    }

    fn set_form(&mut self, replaces: Option<&str>, form: &RuleSpec) -> Result<(), RequestError> {
        let saved = replaces.map(|name| {
            let index = self.find_rule(name)?;
            let keys = self.rules()[index].as_object().cloned().unwrap_or_default();
            Ok::<_, RequestError>(tables::rule(index, keys)?)
        });
        let rule = rule_form::merge(form.clone(), saved.transpose()?.as_ref())?;
        self.set_rule(replaces, &rule)
    }

    fn set_rule(&mut self, replaces: Option<&str>, rule: &RuleDefinition) -> Result<(), RequestError> {
        let index = match replaces {
            Some(name) => self.find_rule(name)?,
            None => self.add_rule(rule),
        };
        let item = self.document["rules"].get_mut(index).ok_or_else(not_editable)?;
        let keys = spelling::rule(&json!(rule), &json::from_item(item));
        if let Some(table) = item.as_table_mut().filter(|_| !rule.then.is_empty()) {
            table.entry("then").or_insert(ArrayOfTables::new().into());
        }
        let left = merge::item(item, &keys, &mut self.orphans);
        self.orphans.push((TOP, left));
        Ok(())
    }

    /// Appends a rule that has only its name yet, and gives its position.
    fn add_rule(&mut self, rule: &RuleDefinition) -> usize {
        let count = self.rules().len();
        if count == 0 {
            self.set_top_key("rules", &Value::Null);
            self.document.insert("rules", ArrayOfTables::new().into());
        }
        merge::insert(&mut self.document["rules"], count, &json!({ "name": rule.name }), &mut self.orphans);
        count
    }
}

fn group_of(component: &ComponentRef) -> Result<&'static str, RequestError> {
    match component.kind {
        ComponentKind::Source => Ok("sources"),
        ComponentKind::Destination => Ok("destinations"),
        ComponentKind::System => Err(missing(&component.name)),
    }
}

/// A table such as `sources`, with the position of the lines that are written directly in it.
fn open_group<'a>(
    document: &'a mut DocumentMut,
    key: &str,
) -> Result<(Option<isize>, &'a mut dyn TableLike), RequestError> {
    let mut headless = Table::new();
    headless.set_implicit(true);
    let group = document.entry(key).or_insert(headless.into());
    let position = Item::as_table(group).and_then(Table::position).or(TOP);
    Ok((position, group.as_table_like_mut().ok_or_else(not_editable)?))
}

fn missing(name: &str) -> RequestError {
    RequestError::invalid(format!("the configuration has nothing named \"{name}\""))
}

/// Edits start from a valid configuration, which rules this out.
pub(super) fn not_editable() -> RequestError {
    RequestError::invalid("waybill.toml cannot be edited in its present shape")
}

#[cfg(test)]
mod tests;
