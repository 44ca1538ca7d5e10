//! Why a destination that answers senders does not answer one of them.

use crate::{Fault, Outcome, Scope};

/// Begins the cause of each declined reply, by which a stored one is told from other faults.
pub(crate) const DECLINED: &str = "No reply is sent, as ";

#[derive(Debug, Clone, PartialEq)]
pub enum NoReply {
    /// It must not be answered, which is no trouble: the job ends as `dropped` and alerts nobody. The text
    /// follows "No reply is sent, as". It outlives retention, so it holds nothing of the item.
    Declined(&'static str),
    /// It cannot be answered. The job is refused, and waits for a person.
    Impossible(Fault),
}

impl NoReply {
    /// For an item that lacks what a reply needs, such as one that an earlier Waybill saved.
    pub fn incomplete_item() -> Self {
        Self::Impossible(Fault::setup(
            "The item was saved without what a reply needs",
            "Answer it yourself, and dismiss the message. Items that arrive from now on can be answered.",
        ))
    }
}

impl From<NoReply> for Fault {
    fn from(no_reply: NoReply) -> Self {
        match no_reply {
            NoReply::Declined(why) => {
                Self::setup(format!("{DECLINED}{why}"), "If it needs an answer, write one yourself.")
            }
            NoReply::Impossible(fault) => fault,
        }
    }
}

/// For what only an attempt can find out. The engine ends the job as if it had known earlier.
impl From<NoReply> for Outcome {
    fn from(no_reply: NoReply) -> Self {
        Self::Refused(Scope::Message, no_reply.into())
    }
}

impl Fault {
    pub(crate) fn declines_reply(&self) -> bool {
        self.cause.starts_with(DECLINED)
    }
}
