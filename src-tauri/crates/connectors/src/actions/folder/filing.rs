//! Which files one attempt puts into the folder, and under which names.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf, is_separator};

use waybill_engine::{
    Attached, Attachment, Delivery, Fault, Item, Message, NoPayload, Outcome, Payload, Receipt, Scope,
};

use super::Folder;
use super::writer::{FolderWriter, Original};
use crate::{file_name, outgoing};

/// One attempt's item and message, and where its files go.
struct Filing<'a> {
    writer: FolderWriter,
    delivery: &'a Delivery,
    message: &'a Message,
    original: Original,
}

impl Folder {
    fn folder_for(&self, item: &Item, message: &Message) -> Result<PathBuf, String> {
        let rest = self.rest.render_message(item, message)?;
        let names = rest.split(is_separator).filter(|name| !name.is_empty()).map(file_name::safe);
        Ok(names.fold(self.base.clone(), |path, name| path.join(name)))
    }

    fn name_for(&self, filing: &Filing, old: String) -> Result<String, Fault> {
        let Some(naming) = &self.naming else { return Ok(old) };
        naming
            .apply(&old, &filing.delivery.item, filing.message)
            .map_err(|error| fails_on_item("name", error))
    }

    fn renamed<T>(&self, filing: &Filing, files: Vec<(String, T)>) -> Result<Vec<(String, T)>, Fault> {
        files.into_iter().map(|(old, content)| Ok((self.name_for(filing, old)?, content))).collect()
    }

    pub(super) async fn file(&self, delivery: &Delivery, message: &Message, original: Original) -> Outcome {
        let writer = match self.folder_for(&delivery.item, message) {
            Ok(folder) => FolderWriter { folder, job: delivery.id.clone() },
            Err(error) => return refusal(fails_on_item("path", error)),
        };
        let filing = Filing { writer, delivery, message, original };
        let filed = match message.files.is_empty() {
            true => self.file_item(filing).await,
            false => self.file_message(filing).await,
        };
        filed.map_or_else(|failure| failure, Outcome::Delivered)
    }

    async fn file_item(&self, filing: Filing<'_>) -> Result<Receipt, Outcome> {
        let Some(origin) = &filing.delivery.origin else {
            let remedy = "If its source was removed, add it again and retry. Otherwise dismiss this.";
            return Err(refused("The message has no source to get files from", remedy));
        };
        match origin.payload(&filing.delivery.item).await {
            Ok(Payload::Attachments(files)) => self.save(filing, files).await,
            Ok(Payload::File(path)) => self.take(filing, path).await,
            Ok(Payload::Gone) if filing.delivery.repeat => self.already_saved(filing).await,
            Ok(Payload::Gone) => Err(gone()),
            Ok(Payload::Nothing) => Err(refused(
                "The item's source gives no files",
                "Dismiss this, and send only mail, chat messages or files to a folder.",
            )),
            Err(NoPayload::TooLarge(fault)) => Err(refusal(fault)),
            Err(NoPayload::SourceFailed(fault)) => Err(Outcome::Later(fault)),
        }
    }

    /// A watched file is moved, as it is without `attach`. Its copy stands in for it once it has left.
    async fn file_message(&self, filing: Filing<'_>) -> Result<Receipt, Outcome> {
        let delivery = filing.delivery;
        let watched = delivery.origin.as_ref().filter(|origin| origin.source.profile().reads.is_some());
        if let Some(origin) = watched
            && let Payload::File(path) = origin.source.payload(&origin.item).await.map_err(Outcome::Later)?
        {
            return self.take(filing, path).await;
        }
        let named = filing.message.files.iter().map(|file| (outgoing::name(file), file.path.clone()));
        let (wanted, others): (Vec<_>, Vec<_>) = named.partition(|(name, _)| self.glob.matches(name));
        if wanted.is_empty() {
            return Err(self.nothing_to_save());
        }
        // A rule may sort an item's files between folders, but a person who names files means them all.
        if let Some((name, _)) = others.first().filter(|_| delivery.rule.is_none()) {
            let remedy = "Change the folder's `glob` and retry, or dismiss this.";
            let fault = Fault::setup("One of the files does not match the folder's `glob`", remedy);
            return Err(refusal(fault.with_detail(name)));
        }
        let wanted = self.renamed(&filing, wanted).map_err(refusal)?;
        let save_all = move |writer: &FolderWriter| {
            wanted.iter().map(|(name, path)| writer.save(name, File::open(path)?)).collect()
        };
        let mut receipt = self.put(filing.writer, "Saved", save_all).await?;
        if !others.is_empty() {
            receipt.proof += &format!("; `glob` left out {} of the message's files", others.len());
        }
        Ok(receipt)
    }

    async fn save(&self, filing: Filing<'_>, files: Vec<Attached>) -> Result<Receipt, Outcome> {
        let named = files.into_iter().map(|file| (file_name::of_attachment(&file.name), file.bytes));
        let wanted = self
            .renamed(&filing, named.filter(|(name, _)| self.glob.matches(name)).collect())
            .map_err(refusal)?;
        if wanted.is_empty() {
            return Err(self.nothing_to_save());
        }
        self.put(filing.writer, "Saved", move |writer| {
            wanted.iter().map(|(name, bytes)| writer.save(name, &bytes[..])).collect()
        })
        .await
    }

    async fn take(&self, filing: Filing<'_>, path: PathBuf) -> Result<Receipt, Outcome> {
        let (mut name, original) = (path.file_name().unwrap_or_default().to_owned(), filing.original);
        if !self.glob.matches(&name) {
            return Err(self.nothing_to_save());
        }
        // Otherwise even a name that is not Unicode stays as it is.
        if self.naming.is_some() {
            name = self.name_for(&filing, name.to_string_lossy().into_owned()).map_err(refusal)?.into();
        }
        let verb = if original == Original::Stays { "Copied to" } else { "Moved to" };
        self.put(filing.writer, verb, move |writer| Ok(vec![writer.take(&path, &name, original)?])).await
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
    async fn already_saved(&self, filing: Filing<'_>) -> Result<Receipt, Outcome> {
        let content = &filing.delivery.item.content;
        let ([Attachment { name, size: Some(size), .. }], Some(date)) =
            (&content.attachments[..], content.time)
        else {
            return Err(gone());
        };
        let (name, size) = (self.name_for(&filing, name.clone()).map_err(refusal)?, *size);
        let (folder, writer) = (filing.writer.folder.clone(), filing.writer);
        let found = self.on_disk(&folder, move || writer.find(name.as_ref(), size, date)).await;
        let path = found.map_err(Outcome::not_done)?.ok_or_else(gone)?;
        Ok(Receipt::new(format!("Already moved to {}", path.display())))
    }

    async fn put(
        &self,
        writer: FolderWriter,
        verb: &str,
        work: impl FnOnce(&FolderWriter) -> io::Result<Vec<PathBuf>> + Send + 'static,
    ) -> Result<Receipt, Outcome> {
        let folder = writer.folder.clone();
        let paths = self.on_disk(&folder, move || work(&writer)).await.map_err(Outcome::not_done)?;
        let paths: Vec<_> = paths.iter().map(PathBuf::as_path).map(Path::to_string_lossy).collect();
        Ok(Receipt::new(format!("{verb} {}", paths.join(", "))))
    }
}

fn refused(cause: &str, remedy: &str) -> Outcome {
    refusal(Fault::setup(cause, remedy))
}

fn refusal(fault: Fault) -> Outcome {
    Outcome::Refused(Scope::Message, fault)
}

fn fails_on_item(key: &str, error: String) -> Fault {
    let remedy = format!("Correct the {key}, then retry.");
    Fault::setup(format!("The folder's {key} fails on this item"), remedy).with_detail(error)
}

fn gone() -> Outcome {
    refused(
        "The mail or file has left or changed since it was found",
        "Put it back and retry, or dismiss this.",
    )
}
