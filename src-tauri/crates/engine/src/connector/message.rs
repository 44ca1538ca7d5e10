use std::path::PathBuf;
use std::time::Duration;

/// In bytes a second. An upload that is slower than this runs out of time.
const SLOWEST_TRANSFER: u64 = 50_000;

/// What a job carries. A destination uses the parts that its service has.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Message {
    /// The whole text. [`crate::Delivery::text`] is the part of it that this attempt sends.
    pub text: String,
    pub title: Option<String>,
    /// The same message as HTML, with the item's values already escaped.
    pub html: Option<String>,
    /// Empty unless the destination says that it carries files.
    pub files: Vec<MessageFile>,
    /// The answers of the steps that ran before this job, in their order.
    pub answers: Vec<Answer>,
    /// How many parts [`crate::Destination::split_message`] made of it.
    pub parts: usize,
}

impl Message {
    /// What an attempt may take on top of the destination's timeout, for the message's files.
    pub fn transfer_time(&self) -> Duration {
        self.files.iter().map(MessageFile::transfer_time).sum()
    }
}

/// A copy of one of the item's files, which stays in place until the job has ended.
#[derive(Debug, Clone, PartialEq)]
pub struct MessageFile {
    /// As the sender wrote it, so it is not safe as a path.
    pub name: String,
    pub media_type: Option<String>,
    pub size: u64,
    pub path: PathBuf,
}

impl MessageFile {
    /// How long it takes to send over a slow connection.
    pub fn transfer_time(&self) -> Duration {
        Duration::from_secs(self.size / SLOWEST_TRANSFER)
    }
}

/// What one step of a rule answered.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// The name of the step's destination.
    pub step: String,
    pub text: String,
}
