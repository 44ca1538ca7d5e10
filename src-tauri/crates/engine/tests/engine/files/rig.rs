//! An engine whose source `mail` has files, and whose destination `post` carries them.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;

use crate::support::*;

/// Gives the same answer for every item.
pub struct FileSource {
    inbox: Arc<FakeSource>,
    pub payload: Mutex<Result<Payload, Fault>>,
}

/// Notes each file that arrives as "name content".
pub struct FileDestination {
    pub service: Arc<FakeDestination>,
    arrived: Mutex<Vec<String>>,
}

pub struct FileRig {
    pub rig: Rig,
    pub source: Arc<FileSource>,
    pub post: Arc<FileDestination>,
}

impl FileRig {
    pub const SOURCE_LIMIT: u64 = 2 << 30;

    pub fn started() -> Self {
        let service = FakeDestination::new(OnDoubt::Ask, false);
        let post = Arc::new(FileDestination { service, arrived: Mutex::default() });
        let inbox = FakeSource::new("inbox", |_| {});
        let source = Arc::new(FileSource { inbox: inbox.clone(), payload: Mutex::new(Ok(Payload::Gone)) });
        let rig = Rig::with(|rig| {
            rig.mail = inbox;
            rig.spec.sources[0].connector = source.clone();
            rig.spec.destinations.push(DestinationSpec::new("post", "fake", post.clone()));
            rig.spec.destinations.push(DestinationSpec::new("other", "fake", post.clone()));
            rig.spec.rules.clear();
        });
        let files = Self { rig, source, post };
        files.apply_rule();
        files
    }

    pub fn restart(&mut self) {
        self.rig.restart();
        self.apply_rule();
    }

    fn apply_rule(&self) {
        let rule = RuleDefinition {
            attach: Some(Attach::Matching("*.pdf".into())),
            ..rule("forward", "post").into()
        };
        let options = PlanOptions { rules: vec![rule], ..PlanOptions::default() };
        self.rig.apply(Plan::compile_with(self.rig.spec.clone(), options).unwrap());
    }

    /// An item arrives that lists these names and sizes, and the source answers `payload` for it.
    pub fn receive(&self, key: &str, listed: &[(&str, u64)], payload: Result<Payload, Fault>) {
        *self.source.payload.lock() = payload;
        let attachment = |&(name, size): &(&str, u64)| Attachment {
            name: name.into(),
            media_type: None,
            size: Some(size),
        };
        let content = Content { attachments: listed.iter().map(attachment).collect(), ..Content::default() };
        self.rig.mail.inbox.lock().offers.push(Offer::new(key, content));
        self.rig.poll();
    }

    /// A file that holds `page` arrives as a watched folder's does. Gives its path.
    pub fn receive_scan(&self) -> PathBuf {
        let path = self.write("scan.pdf", "page");
        self.receive("scan", &[("scan.pdf", 4)], Ok(Payload::File(path.clone())));
        path
    }

    pub fn write(&self, name: &str, content: &str) -> PathBuf {
        fs::write(self.rig.path(name), content).unwrap();
        self.rig.path(name)
    }

    pub fn send(&self, to: &str, id: Option<&str>, files: &[&PathBuf]) -> Result<v2::Sent, Error> {
        let files = files.iter().map(|path| path.display().to_string()).collect();
        let outgoing = v2::Outgoing { to: to.into(), id: id.map(Into::into), files, ..Default::default() };
        let sent = self.rig.wait(self.rig.send_message(outgoing));
        self.rig.poll();
        sent
    }

    pub fn arrived(&self) -> Vec<String> {
        self.post.arrived.lock().clone()
    }

    pub fn copies(&self) -> Vec<PathBuf> {
        let entries = |folder| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
        entries(self.rig.path("files")).flat_map(entries).collect()
    }

    /// The cause of each problem.
    pub fn causes(&self) -> String {
        self.rig.status().problems.iter().map(|problem| format!("{}\n", problem.cause)).collect()
    }
}

#[async_trait]
impl Access for FileSource {
    async fn check(&self) -> Result<Checked, Fault> {
        self.inbox.check().await
    }
}

#[async_trait]
impl Source for FileSource {
    fn profile(&self) -> SourceProfile {
        self.inbox.profile()
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        self.inbox.fetch(fetch).await
    }

    async fn payload(&self, _: &ItemRef) -> Result<Payload, Fault> {
        self.payload.lock().clone()
    }

    fn payload_limit(&self) -> Option<u64> {
        Some(FileRig::SOURCE_LIMIT)
    }
}

#[async_trait]
impl Access for FileDestination {
    async fn check(&self) -> Result<Checked, Fault> {
        self.service.check().await
    }
}

#[async_trait]
impl Destination for FileDestination {
    fn profile(&self) -> DestinationProfile {
        self.service.profile()
    }

    fn carries_files(&self) -> bool {
        true
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.service.send(delivery).await
    }

    async fn send_message(&self, delivery: &Delivery, message: &Message) -> Outcome {
        let outcome = self.send(delivery).await;
        if matches!(outcome, Outcome::Delivered(_)) {
            let read =
                |file: &MessageFile| format!("{} {}", file.name, fs::read_to_string(&file.path).unwrap());
            self.arrived.lock().extend(message.files.iter().map(read));
        }
        outcome
    }
}
