//! What a mail's bytes say.

mod body;
mod charset;
mod dmarc;
mod file;
mod flowed;
mod header;
mod large_file;
mod mime;
pub mod own;
mod signed;
#[cfg(test)]
mod tests;
mod tnef;
mod unpack;

use jiff::Timestamp;
use mail_parser::{Addr, Address, Message, MessageParser};
use serde_json::{Map, Value, json};
use waybill_engine::{Attached, Attachment, Content};

pub use dmarc::Verifier;

use self::file::File;
use self::large_file::LargeFile;
use super::digest;

pub const LARGEST: usize = 100 << 20;

pub const FIELDS: &[&str] = &[
    "from",
    "from_name",
    "to",
    "cc",
    "reply_to",
    "message_id",
    "in_reply_to",
    "list_id",
    "authenticated",
    "headers",
];

/// The headers that [`summary`] and [`fingerprint`] need.
pub const HEAD: &str = "Message-ID Date From To Cc Subject Received Authentication-Results Content-Type";

pub struct Mail {
    pub content: Content,
    /// Why it must not fire rules.
    pub quiet: Option<&'static str>,
}

/// The error says why the mail cannot be read.
pub fn read(mut raw: Vec<u8>, verifier: Option<&Verifier>) -> Result<Mail, String> {
    let large_file = LargeFile::take_from(&mut raw);
    let raw = mime::repaired(&raw);
    let message = mime::parse(&raw)?;
    let (text, files) = unpack::text_and_files(&message, large_file);
    let listed =
        |File { name, media_type, bytes }| Attachment { name, media_type, size: Some(bytes.len() as u64) };
    let mut content = envelope(&message, verifier);
    content.text = text.map(shortened);
    content.attachments = files.into_iter().map(listed).collect();
    content.fields = fields(&message);
    if verifier.is_some() {
        content.fields.insert("authenticated".to_owned(), content.sender.is_some().into());
    }
    Ok(Mail { content, quiet: own::recognise(&message) })
}

pub fn attachments(mut raw: Vec<u8>) -> Result<Vec<Attached>, String> {
    let large_file = LargeFile::take_from(&mut raw);
    let (_, files) = unpack::text_and_files(&mime::parse(&mime::repaired(&raw))?, large_file);
    Ok(files.into_iter().map(|File { name, bytes, .. }| Attached { name, bytes }).collect())
}

/// Sender, subject and date, from the headers alone.
pub fn summary(head: &[u8], verifier: Option<&Verifier>) -> Content {
    envelope(&mime::parse_head(head), verifier)
}

/// Names a mail by what stays the same wherever it is filed. Message-ID alone can be absent or repeated.
pub fn fingerprint(head: &[u8]) -> String {
    let message = MessageParser::new().default_header_raw().parse_headers(head).unwrap_or_default();
    digest(["Message-ID", "Date", "From", "To", "Subject", "Received"].map(|name| {
        // Without white space, since servers fold lines differently.
        let value = raw_headers(&message, name).next().unwrap_or_default();
        value.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>()
    }))
}

fn envelope(message: &Message, verifier: Option<&Verifier>) -> Content {
    let claimed = author(message).and_then(Addr::address);
    let sender = claimed.filter(|from| verifier.is_none_or(|verifier| verifier.vouches(message, from)));
    let date = message.date().filter(|date| date.is_valid());
    Content {
        sender: sender.map(str::to_owned),
        title: message.subject().map(one_line).filter(|subject| !subject.is_empty()),
        time: date.and_then(|date| Timestamp::from_second(date.to_timestamp()).ok()),
        ..Content::default()
    }
}

fn author<'a>(message: &'a Message) -> Option<&'a Addr<'a>> {
    message.header_values("From").next()?.as_address()?.iter().find(|author| author.address.is_some())
}

fn fields(message: &Message) -> Map<String, Value> {
    let addresses = |list: Option<&Address>| -> Value {
        list.into_iter().flat_map(Address::iter).filter_map(Addr::address).collect()
    };
    let text = |text: Option<&str>| json!(text.unwrap_or_default());
    let list = message.list_id().as_address().and_then(Address::first);
    let fields = [
        ("from", text(author(message).and_then(Addr::address))),
        ("from_name", text(author(message).and_then(Addr::name))),
        ("to", addresses(message.to())),
        ("cc", addresses(message.cc())),
        ("reply_to", addresses(message.reply_to())),
        ("message_id", text(message.message_id())),
        ("in_reply_to", text(message.in_reply_to().as_text())),
        ("list_id", text(list.and_then(|list| list.address().or(list.name())))),
        ("headers", headers(message).into()),
    ];
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The topmost header of each name, by its name in lower case.
fn headers(message: &Message) -> Map<String, Value> {
    const MOST: usize = 200;
    const LONGEST: usize = 2000;

    let charset = header::charset(message);
    let mut headers = Map::new();
    for header in message.headers().iter().take(MOST) {
        headers.entry(header.name().to_lowercase()).or_insert_with(|| {
            let value = header::text(header::raw(&message.raw_message, header), charset);
            one_line(&value).chars().take(LONGEST).collect::<String>().into()
        });
    }
    headers
}

/// The undecoded values of the headers of one name, from the top.
fn raw_headers<'a>(message: &'a Message, name: &'a str) -> impl Iterator<Item = &'a [u8]> {
    let headers = message.parts.first().map_or(&[][..], |root| &root.headers);
    headers.iter().filter(move |header| header.name().eq_ignore_ascii_case(name)).filter_map(|header| {
        message.raw_message.get(header.offset_start as usize..header.offset_end as usize)
    })
}

pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_ascii_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Cuts a text at 1 MB, and says so.
pub fn shortened(mut text: String) -> String {
    const LONGEST: usize = 1 << 20;

    if text.len() > LONGEST {
        text.truncate(text.floor_char_boundary(LONGEST));
        text.push_str("\n[Shortened at 1 MB]");
    }
    text
}
