mod writer;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use waybill_engine::{
    Access, Attached, Attachment, Checked, Delivery, Destination, DestinationProfile, Fault, Handling, Item,
    Message, MessageFile, NoPayload, OnDoubt, Outcome, Payload, Receipt, Scope, Template,
};

use self::writer::{FolderWriter, Original};
use super::disk;
use crate::pattern::Pattern;
use crate::{Context, PathWorker, SettingError, Settings, file_name, outgoing, template_text};

/// Saves a message's files or a mail's attachments, or moves the file that set off the rule. It never overwrites.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Folder")]
pub struct FolderSettings {
    /// It may depend on the item, as in ~/Invoices/{{ time | date('%Y') }}.
    #[schemars(title = "Folder", extend("x-template" = true))]
    path: String,
    /// Only names that match, in any letter case, such as *.pdf. By default, all.
    #[schemars(title = "File names")]
    glob: Option<String>,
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
            timeout: context.timeout.unwrap_or(disk::TIMEOUT),
        }))
    }
}

struct Folder {
    /// The folders before the template's first tag. Nothing is written outside.
    base: PathBuf,
    rest: Template,
    written: PathBuf,
    glob: Pattern,
    worker: PathWorker,
    timeout: Duration,
}

impl Folder {
    fn folder_for(&self, item: &Item, message: &Message) -> Result<PathBuf, String> {
        let rest = self.rest.render_message(item, message)?;
        let names = rest.split(is_separator).filter(|name| !name.is_empty()).map(file_name::safe);
        Ok(names.fold(self.base.clone(), |path, name| path.join(name)))
    }

    async fn file(&self, delivery: &Delivery, message: &Message, original: Original) -> Outcome {
        let writer = match self.folder_for(&delivery.item, message) {
            Ok(folder) => FolderWriter { folder, job: delivery.id.clone() },
            Err(error) => {
                let fault =
                    Fault::setup("The folder's path fails on this item", "Correct the path, then retry.");
                return Outcome::Refused(Scope::Message, fault.with_detail(error));
            }
        };
        if !message.files.is_empty() {
            return self.file_message(writer, delivery, &message.files, original).await;
        }
        let Some(origin) = &delivery.origin else {
            let remedy = "If its source was removed, add it again and retry. Otherwise dismiss this.";
            return refused("The message has no source to get files from", remedy);
        };
        match origin.payload(&delivery.item).await {
            Ok(Payload::Attachments(files)) => self.save(writer, files).await,
            Ok(Payload::File(path)) => self.take(writer, path, original).await,
            Ok(Payload::Gone) if delivery.repeat => self.already_saved(writer, &delivery.item).await,
            Ok(Payload::Gone) => gone(),
            Ok(Payload::Nothing) => refused(
                "The item's source gives no files",
                "Dismiss this, and send only mail, chat messages or files to a folder.",
            ),
            Err(NoPayload::TooLarge(fault)) => Outcome::Refused(Scope::Message, fault),
            Err(NoPayload::SourceFailed(fault)) => Outcome::Later(fault),
        }
    }

    /// A watched file is moved, as it is without `attach`. Its copy stands in for it once it has left.
    async fn file_message(
        &self,
        writer: FolderWriter,
        delivery: &Delivery,
        files: &[MessageFile],
        original: Original,
    ) -> Outcome {
        let watched = delivery.origin.as_ref().filter(|origin| origin.source.profile().reads.is_some());
        if let Some(origin) = watched {
            match origin.source.payload(&origin.item).await {
                Ok(Payload::File(path)) => return self.take(writer, path, original).await,
                Ok(_) => {}
                Err(fault) => return Outcome::Later(fault),
            }
        }
        let named = files.iter().map(|file| (outgoing::name(file), file.path.clone()));
        let (wanted, others): (Vec<_>, Vec<_>) = named.partition(|(name, _)| self.glob.matches(name));
        if wanted.is_empty() {
            return self.nothing_to_save();
        }
        // A rule may sort an item's files between folders, but a person who names files means them all.
        if let Some((name, _)) = others.first().filter(|_| delivery.rule.is_none()) {
            let remedy = "Change the folder's `glob` and retry, or dismiss this.";
            let fault = Fault::setup("One of the files does not match the folder's `glob`", remedy);
            return Outcome::Refused(Scope::Message, fault.with_detail(name));
        }
        let save_all = move |writer: &FolderWriter| {
            wanted.iter().map(|(name, path)| writer.save(name, File::open(path)?)).collect()
        };
        match self.put(writer, "Saved", save_all).await {
            Outcome::Delivered(receipt) if !others.is_empty() => Outcome::Delivered(Receipt::new(format!(
                "{}; `glob` left out {} of the message's files",
                receipt.proof,
                others.len()
            ))),
            outcome => outcome,
        }
    }

    async fn save(&self, writer: FolderWriter, files: Vec<Attached>) -> Outcome {
        let named = files.into_iter().map(|file| (file_name::of_attachment(&file.name), file.bytes));
        let wanted: Vec<_> = named.filter(|(name, _)| self.glob.matches(name)).collect();
        if wanted.is_empty() {
            return self.nothing_to_save();
        }
        self.put(writer, "Saved", move |writer| {
            wanted.iter().map(|(name, bytes)| writer.save(name, &bytes[..])).collect()
        })
        .await
    }

    async fn take(&self, writer: FolderWriter, path: PathBuf, original: Original) -> Outcome {
        let name = path.file_name().unwrap_or_default().to_owned();
        if !self.glob.matches(&name) {
            return self.nothing_to_save();
        }
        let verb = if original == Original::Stays { "Copied to" } else { "Moved to" };
        self.put(writer, verb, move |writer| Ok(vec![writer.take(&path, &name, original)?])).await
    }

    fn nothing_to_save(&self) -> Outcome {
        let glob = &self.glob.written;
        refused(
            &format!("Nothing was saved, as the item has no file that matches {glob}"),
            &format!(
                "Dismiss this. To leave such items alone, add to the rule: when = \"attachments | attachment('{glob}')\""
            ),
        )
    }

    /// The original is gone, perhaps because an attempt that was cut short has moved it.
    async fn already_saved(&self, writer: FolderWriter, item: &Item) -> Outcome {
        let ([Attachment { name, size: Some(size), .. }], Some(date)) =
            (&item.content.attachments[..], item.content.time)
        else {
            return gone();
        };
        let (name, size, folder) = (name.clone(), *size, writer.folder.clone());
        match self.on_disk(&folder, move || writer.find(name.as_ref(), size, date)).await {
            Ok(Some(path)) => {
                Outcome::Delivered(Receipt::new(format!("Already moved to {}", path.display())))
            }
            Ok(None) => gone(),
            Err(fault) => Outcome::not_done(fault),
        }
    }

    async fn put(
        &self,
        writer: FolderWriter,
        verb: &str,
        work: impl FnOnce(&FolderWriter) -> io::Result<Vec<PathBuf>> + Send + 'static,
    ) -> Outcome {
        let folder = writer.folder.clone();
        match self.on_disk(&folder, move || work(&writer)).await {
            Ok(paths) => {
                let paths: Vec<_> = paths.iter().map(PathBuf::as_path).map(Path::to_string_lossy).collect();
                Outcome::Delivered(Receipt::new(format!("{verb} {}", paths.join(", "))))
            }
            Err(fault) => Outcome::not_done(fault),
        }
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        folder: &Path,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> Result<T, Fault> {
        self.worker.run(work).await?.map_err(|error| disk::fault(folder, &error))
    }
}

fn refused(cause: &str, remedy: &str) -> Outcome {
    Outcome::Refused(Scope::Message, Fault::setup(cause, remedy))
}

fn gone() -> Outcome {
    refused(
        "The mail or file has left or changed since it was found",
        "Put it back and retry, or dismiss this.",
    )
}

#[async_trait]
impl Access for Folder {
    async fn check(&self) -> Result<Checked, Fault> {
        let base = self.base.clone();
        self.on_disk(&self.base, move || disk::check_folder(&base)).await
    }
}

#[async_trait]
impl Destination for Folder {
    fn profile(&self) -> DestinationProfile {
        let usual = DestinationProfile::new(OnDoubt::Resend, self.timeout);
        DestinationProfile { handling: Handling::Saves, writes: Some(self.written.clone()), ..usual }
    }

    fn carries_files(&self) -> bool {
        true
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.send_message(delivery, &Message::default()).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        self.file(delivery, message, Original::Goes).await
    }

    async fn send_copy(&self, delivery: &Delivery) -> Outcome {
        self.send_message_copy(delivery, &Message::default()).await
    }

    async fn send_message_copy(&self, delivery: &Delivery, message: &Message) -> Outcome {
        self.file(delivery, message, Original::Stays).await
    }

    fn takes(&self, item: &Item) -> bool {
        item.content
            .attachments
            .iter()
            .any(|file| self.glob.matches(file_name::of_attachment(&file.file_name())))
    }
}
