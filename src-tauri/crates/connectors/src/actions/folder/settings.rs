use std::path::is_separator;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{Destination, Template};

use super::Folder;
use super::naming::Naming;
use super::writer::Original;
use crate::actions::disk;
use crate::pattern::Pattern;
use crate::{Context, PathWorker, SettingError, Settings, file_name, template_text};

/// Saves a message's files or a mail's attachments, or moves the file that set off the rule. It never overwrites.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Folder")]
pub struct FolderSettings {
    /// It may depend on the item, as in ~/Invoices/{{ time | date('%Y') }}.
    #[schemars(title = "Folder", extend("x-path" = "folder", "x-template" = true))]
    path: String,
    /// Only names that match, in any letter case, such as *.pdf. By default, all.
    #[schemars(title = "File names")]
    glob: Option<String>,
    /// A new name for each file, such as {{ time | date }} {{ file.stem }}. The file keeps its extension.
    #[schemars(title = "New name", extend("x-template" = true))]
    name: Option<String>,
    /// Leaves a watched file where it is.
    #[serde(default)]
    #[schemars(title = "Copy, and do not move")]
    copy: bool,
}

impl Settings for FolderSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "folder";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        if self.path.trim().is_empty() {
            return Err(SettingError::new("path", "name a folder"));
        }
        let first_tag = template_text::first_tag(&self.path).into_iter().chain(self.path.find("{#")).min();
        let fixed = first_tag
            .map_or(self.path.len(), |tag| self.path[..tag].rfind(is_separator).map_or(0, |at| at + 1));
        let (base, rest) = self.path.split_at(fixed);
        Ok(Arc::new(Folder {
            base: context.path(base),
            worker: PathWorker::new(&context.path(base)),
            rest: (Template::compile_for_message(rest).map(|rest| rest.escaping(file_name::defuse)))
                .map_err(|error| SettingError::new("path", error))?,
            written: context.path(&self.path),
            glob: Pattern::new(self.glob.as_deref().unwrap_or("*"))?,
            naming: self.name.as_deref().map(Naming::new).transpose()?,
            original: if self.copy { Original::Stays } else { Original::Goes },
            timeout: context.timeout.unwrap_or(disk::TIMEOUT),
        }))
    }
}
