//! Who gets the reply to a mail, and the headers that put it in the mail's thread.
//!
//! All of it is the sender's text, so only what is checked here reaches a header or a command.

use std::sync::LazyLock;

use lettre::Address;
use lettre::message::Mailbox;
use regex::Regex;
use serde_json::{Map, Value};
use waybill_engine::{Content, Fault, NoReply};

use super::robots;
use crate::markup::pattern;

/// Mail programs keep the first and the latest of a long thread's references too.
const MOST_REFERENCES: usize = 20;

/// Printable ASCII without angle brackets, and short enough for a line of a header.
static MESSAGE_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[!-;=?-~]{1,900}>"));
static REPLY_PREFIXES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(?:re(?:\[\d+\])? ?: *)+"));

/// The mail that is answered.
pub struct Original<'a> {
    fields: &'a Map<String, Value>,
    /// By their names in lower case.
    headers: &'a Map<String, Value>,
}

impl<'a> Original<'a> {
    pub fn of(Content { fields, .. }: &'a Content) -> Result<Self, NoReply> {
        let headers = fields.get("headers").and_then(Value::as_object);
        Ok(Self { fields, headers: headers.ok_or_else(NoReply::incomplete_item)? })
    }

    /// The first usable address of Reply-To, or else From. One is enough (RFC 3834, 3.1.3), and more would let
    /// a stranger have many people mailed. `own` are the destination's addresses.
    pub fn recipient(&self, own: &[String]) -> Result<Address, NoReply> {
        let from = self.field("from");
        let reply_to = self.fields.get("reply_to").and_then(Value::as_array).into_iter().flatten();
        let recipient = reply_to.filter_map(Value::as_str).chain([from]).find_map(usable_address);
        let addresses = [from, recipient.as_ref().map_or("", AsRef::as_ref)];
        if addresses.iter().any(|address| own.iter().any(|own| own.eq_ignore_ascii_case(address))) {
            return Err(NoReply::Declined("it would answer the destination's own address"));
        }
        if let Some(why) =
            robots::in_headers(self.headers).or(addresses.into_iter().find_map(robots::at_address))
        {
            return Err(NoReply::Declined(why));
        }
        if self.fields.get("authenticated") == Some(&Value::Bool(false)) {
            return Err(NoReply::Declined(
                "the mail did not pass DMARC, which its source's require_auth asks for",
            ));
        }
        recipient.ok_or_else(|| {
            let cause = "The mail has no usable address in Reply-To or From";
            NoReply::Impossible(Fault::setup(cause, "Look at the mail, and dismiss the message."))
        })
    }

    /// In-Reply-To and References, as RFC 5322, 3.6.4 makes them. Each is folded, and left out if it is empty.
    pub fn thread_headers(&self) -> impl Iterator<Item = (&'static str, String)> {
        let ids_in = |name| {
            let written = self.headers.get(name).and_then(Value::as_str).unwrap_or_default();
            MESSAGE_ID.find_iter(written).map(|id| id.as_str()).collect::<Vec<_>>()
        };
        let written = format!("<{}>", self.field("message_id"));
        let own_id = MESSAGE_ID.find(&written).map(|id| id.as_str()).filter(|id| *id == written);
        let mut references = ids_in("references");
        if references.is_empty() {
            references.extend(ids_in("in-reply-to").first());
        }
        references.retain(|id| Some(*id) != own_id);
        references.extend(own_id);
        if references.len() > MOST_REFERENCES {
            references.drain(1..=references.len() - MOST_REFERENCES);
        }
        let headers = [
            ("In-Reply-To", own_id.unwrap_or_default().to_owned()),
            ("References", references.join("\r\n ")),
        ];
        headers.into_iter().filter(|(_, value)| !value.is_empty())
    }

    fn field(&self, name: &str) -> &'a str {
        self.fields.get(name).and_then(Value::as_str).unwrap_or_default()
    }
}

/// With exactly one "Re:" in front.
pub fn subject(line: &str) -> String {
    format!("Re: {}", REPLY_PREFIXES.replace(line, "")).trim_end().to_owned()
}

/// For a subject that the person wrote, in which "Re: {{ title }}" may have doubled it.
pub fn without_repeated_prefix(line: String) -> String {
    if REPLY_PREFIXES.is_match(&line) { subject(&line) } else { line }
}

/// Not one with quotes, spaces or invisible letters, which could read as another in an approval or a command.
fn usable_address(written: &str) -> Option<Address> {
    let is_plain = |c: char| c.is_alphanumeric() || "@.!#$%&'*+-/=?^_`{|}~".contains(c);
    let is_usable = written.chars().all(is_plain) && !written.contains("=?") && written.len() <= 254;
    Some(written).filter(|_| is_usable)?.parse::<Mailbox>().ok().map(|mailbox| mailbox.email)
}
