use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Access, Fault, Item, ItemRef, Message, NoReply, Source};

/// Somewhere messages go. The engine sends one at a time, unless [`Self::allows_parallel`] says otherwise.
#[async_trait]
pub trait Destination: Access {
    fn profile(&self) -> DestinationProfile;

    /// Cuts a text into parts that are each valid alone. Must be a pure function: a retry resumes at
    /// the part that failed, and previews call it too.
    fn split(&self, text: &str) -> Vec<String> {
        vec![text.to_owned()]
    }

    /// What the engine calls in place of [`Self::split`], for a service where a title takes up room or each
    /// file is a message of its own. A part may be empty. Must be a pure function of the text, the title, the
    /// HTML and the number of files.
    fn split_message(&self, message: &Message) -> Vec<String> {
        self.split(&message.text)
    }

    /// The host of its last attempt, if it knows. An answer from this computer does not show that the
    /// network works.
    fn host(&self) -> Option<String> {
        None
    }

    /// True if a person reads the text and it is all that they get. The engine then refuses a blank message.
    fn needs_text(&self) -> bool {
        false
    }

    /// How long to wait before the next send, to stay under a rate limit. The engine waits before it
    /// claims a job, so that a crash meanwhile leaves no doubt.
    fn rest(&self) -> Duration {
        Duration::ZERO
    }

    /// Makes one attempt, within the profile's timeout. The future is dropped at shutdown.
    async fn send(&self, delivery: &Delivery) -> Outcome;

    /// What the engine calls for each attempt. Implement it to use more of a message than its text.
    async fn send_message(&self, delivery: &Delivery, _message: &Message) -> Outcome {
        self.send(delivery).await
    }

    /// True if [`Self::send_message`] sends [`Message::files`]. It must then never report a delivery
    /// that left one of them out.
    fn carries_files(&self) -> bool {
        false
    }

    /// True if the service has no titles, so that [`Message::title`] becomes a line of the text. It then gets a
    /// title only where a rule or `send` asks for one.
    fn puts_title_in_text(&self) -> bool {
        false
    }

    /// True if several attempts may run at once, so that the configuration may set `parallel`.
    fn allows_parallel(&self) -> bool {
        false
    }

    /// Called in place of `send_message` while another [`Handling::Saves`] job still needs the item's file, which
    /// must therefore stay where it is.
    async fn send_copy(&self, delivery: &Delivery) -> Outcome {
        self.send(delivery).await
    }

    /// What the engine calls in place of [`Self::send_copy`]. Implement it to use the message's files.
    async fn send_message_copy(&self, delivery: &Delivery, _message: &Message) -> Outcome {
        self.send_copy(delivery).await
    }

    /// True if a [`Handling::Saves`] destination never moves the item's file. One that does then waits for it.
    fn only_copies(&self) -> bool {
        false
    }

    /// False if a [`Handling::Saves`] destination would save none of the item's files. It then gets no
    /// job, provided that another such destination takes the item.
    fn takes(&self, _item: &Item) -> bool {
        true
    }

    /// If it answers each item's sender: the type of the sources whose items it can answer, such as `imap`.
    fn replies_to(&self) -> Option<&'static str> {
        None
    }

    /// Who gets the reply to an item of such a source, as one line that a person approves. The engine asks when
    /// it makes a job and again before each attempt, so this must be quick and touch no network.
    fn recipient(&self, _item: &Item) -> Result<String, NoReply> {
        Err(NoReply::incomplete_item())
    }
}

#[derive(Debug, Clone)]
pub struct DestinationProfile {
    /// Applies when the configuration does not say.
    pub on_doubt: OnDoubt,
    /// The longest that one `send` takes, besides [`Message::transfer_time`]. Well past it, the engine gives
    /// up and records a doubt.
    pub timeout: Duration,
    /// Is reached over the network.
    pub remote: bool,
    /// Its receipts carry output, so it can be a rule's `via`.
    pub answers: bool,
    pub handling: Handling,
    /// The file or folder that it writes, so that a rule that feeds its own source can be refused.
    pub writes: Option<PathBuf>,
}

impl DestinationProfile {
    pub fn new(on_doubt: OnDoubt, timeout: Duration) -> Self {
        Self { on_doubt, timeout, remote: false, answers: false, handling: Handling::None, writes: None }
    }
}

/// What a destination does with the original mail or file. A job waits for its item's jobs that come
/// earlier in this order, so nothing is moved away from under a job that still needs it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handling {
    None,
    Reads,
    Saves,
    Files,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum OnDoubt {
    Resend,
    Ask,
}

#[derive(Clone, Default)]
pub struct Delivery {
    /// The job's id: 24 letters and digits, the same on each attempt.
    pub id: String,
    /// `None` for a message that named its destination itself.
    pub rule: Option<String>,
    /// One part of the message, as [`Destination::split`] cut it.
    pub text: String,
    /// Counts from 0.
    pub part: usize,
    pub item: Item,
    /// `None` when the item's source is no longer configured, or it had none.
    pub origin: Option<Origin>,
    /// An earlier attempt may have acted.
    pub repeat: bool,
    /// The last [`Fault::progress`] that this job's attempts reported.
    pub progress: Option<String>,
}

#[derive(Clone)]
pub struct Origin {
    pub source: Arc<dyn Source>,
    pub item: ItemRef,
}

/// How an attempt ended.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    Delivered(Receipt),
    /// It did not arrive, and may if tried again.
    Later(Fault),
    /// It did not arrive, and will not until a person acts.
    Refused(Scope, Fault),
    /// It may have arrived.
    InDoubt(Fault),
}

impl Outcome {
    /// For trouble that kept the message from leaving, and that any other would meet too.
    pub fn not_done(fault: Fault) -> Self {
        if fault.kind.needs_human() { Self::Refused(Scope::Destination, fault) } else { Self::Later(fault) }
    }

    /// `None` for a delivery.
    pub(crate) fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Delivered(_) => None,
            Self::Later(fault) | Self::Refused(_, fault) | Self::InDoubt(fault) => Some(fault),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The next message may pass.
    Message,
    /// Every message would be refused, so later jobs are blocked.
    Destination,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Receipt {
    /// The service's own proof, such as its message id.
    pub proof: String,
    /// What a `via` step hands on as `result`.
    pub output: Option<String>,
}

impl Receipt {
    pub fn new(proof: impl Into<String>) -> Self {
        Self { proof: proof.into(), output: None }
    }
}
