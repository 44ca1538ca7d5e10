//! What a chat source needs so that its owner can steer Waybill from there.

use crate::control::Command;
use crate::{Destination, Offer, Standing};

/// The field by which a source says that a message is a command. Rules never see such a message.
const MARK: &str = "command";

pub struct Control {
    /// The exact senders whose commands count.
    pub senders: Vec<String>,
    /// What commands start with in Waybill's own words: `/` or `!`. Both are understood.
    pub prefix: char,
    /// Answers an item of the source in its own chat.
    pub answers: std::sync::Arc<dyn Destination>,
}

impl Control {
    /// Marks the message as a command if it reads as one and its sender is listed. Call it only for words that
    /// the sender typed, and never for forwarded, quoted or edited ones.
    pub fn recognise(&self, offer: &mut Offer) {
        let content = &mut offer.content;
        if matches!(offer.standing, Standing::New | Standing::Past)
            && self.lists(content.sender.as_deref())
            && content.attachments.is_empty()
            && content.text.as_deref().and_then(Command::parse).is_some()
        {
            content.fields.insert(MARK.to_owned(), true.into());
        }
    }

    /// Whether [`Self::recognise`] has marked it.
    pub fn is_command(&self, offer: &Offer) -> bool {
        offer.content.fields.contains_key(MARK)
    }

    pub(crate) fn lists(&self, sender: Option<&str>) -> bool {
        self.senders.iter().any(|listed| Some(listed.as_str()) == sender)
    }
}
