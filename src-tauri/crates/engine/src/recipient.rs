//! Who gets a message: those whom its destination's settings name, or its item's sender.

use crate::plan::{DestinationPlan, Plan};
use crate::{Fault, Item, NoReply};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Recipient {
    /// The destination sends no replies.
    Configured,
    /// The item's sender, in the words that a person approves.
    Sender(String),
    /// The item must not be answered, so the job is dropped.
    Declined(Fault),
    /// The item cannot be answered, so the job is refused.
    Unknown(Fault),
}

impl Recipient {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Sender(name) => Some(name),
            _ => None,
        }
    }

    /// Why the message goes to nobody.
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Declined(fault) | Self::Unknown(fault) => Some(fault),
            _ => None,
        }
    }

    pub fn is_declined(&self) -> bool {
        matches!(self, Self::Declined(_))
    }
}

impl Plan {
    pub(crate) fn recipient(&self, destination: &str, item: &Item) -> Recipient {
        let source_type = self.sources.get(&item.source).map(|source| source.type_name.as_str());
        let destination = self.destinations.get(destination);
        destination.map_or(Recipient::Configured, |known| known.recipient(source_type, item))
    }
}

impl DestinationPlan {
    /// The type of the item's source decides, and not its fields, since a line or a request can have any of them.
    pub fn recipient(&self, source_type: Option<&str>, item: &Item) -> Recipient {
        let Some(answered) = self.connector.replies_to() else { return Recipient::Configured };
        let unknown = |cause: String, remedy| Recipient::Unknown(Fault::setup(cause, remedy));
        match source_type {
            None => unknown(
                "The item's source is no longer configured, so its sender cannot be answered".to_owned(),
                "Put the source back and retry, or dismiss the message.",
            ),
            Some(other) if other != answered => unknown(
                format!("{} only replies to the items of {answered} sources, and this is not one", self.name),
                "Dismiss the message, and send it to a destination without `reply`.",
            ),
            Some(_) => match self.connector.recipient(item) {
                Ok(name) => Recipient::Sender(name),
                Err(declined @ NoReply::Declined(_)) => Recipient::Declined(declined.into()),
                Err(NoReply::Impossible(fault)) => Recipient::Unknown(fault),
            },
        }
    }
}
