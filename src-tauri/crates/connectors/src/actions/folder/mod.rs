mod filing;
mod naming;
mod settings;
mod writer;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, Handling, Item, Message, OnDoubt,
    Outcome, Template,
};

use self::naming::Naming;
pub use self::settings::FolderSettings;
use self::writer::Original;
use super::disk;
use crate::pattern::Pattern;
use crate::{PathWorker, file_name};

struct Folder {
    /// The folders before the template's first tag. Nothing is written outside.
    base: PathBuf,
    rest: Template,
    written: PathBuf,
    glob: Pattern,
    naming: Option<Naming>,
    original: Original,
    worker: PathWorker,
    timeout: Duration,
}

impl Folder {
    async fn on_disk<T: Send + 'static>(
        &self,
        folder: &Path,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> Result<T, Fault> {
        self.worker.run(work).await?.map_err(|error| disk::fault(folder, &error))
    }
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
        self.file(delivery, message, self.original).await
    }

    async fn send_copy(&self, delivery: &Delivery) -> Outcome {
        self.send_message_copy(delivery, &Message::default()).await
    }

    async fn send_message_copy(&self, delivery: &Delivery, message: &Message) -> Outcome {
        self.file(delivery, message, Original::Stays).await
    }

    fn only_copies(&self) -> bool {
        self.original == Original::Stays
    }

    fn takes(&self, item: &Item) -> bool {
        item.content
            .attachments
            .iter()
            .any(|file| self.glob.matches(file_name::of_attachment(&file.file_name())))
    }
}
