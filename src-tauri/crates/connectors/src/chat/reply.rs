//! What the replies of all chats have in common.

use serde_json::Value;
use waybill_engine::{Fault, Item, NoReply, Scope};

use crate::http::Failure;

/// One of the fields that say where an item was written.
pub fn field<'a>(item: &'a Item, name: &str) -> Result<&'a str, NoReply> {
    item.content.fields.get(name).and_then(Value::as_str).ok_or_else(NoReply::incomplete_item)
}

/// Each reply has a chat of its own, so one that is closed to the account must not block the others.
pub fn only_this_chat(failure: Failure) -> Failure {
    let Failure::Refused(Scope::Destination, fault) = failure else { return failure };
    let remedy = "Retry once the account may write there, or dismiss the reply. Other replies still go.";
    Failure::Refused(Scope::Message, Fault { remedy: remedy.to_owned(), ..fault })
}

impl From<NoReply> for Failure {
    fn from(no_reply: NoReply) -> Self {
        Self::Refused(Scope::Message, no_reply.into())
    }
}
