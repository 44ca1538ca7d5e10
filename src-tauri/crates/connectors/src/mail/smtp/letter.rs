//! A job as the bytes of a mail.

use base64::prelude::{BASE64_STANDARD, Engine};
use lettre::message::header::{
    ContentTransferEncoding, ContentType, HeaderName, HeaderValue, MIME_VERSION_1_0,
};
use lettre::message::{Attachment, Body, Mailbox, MessageBuilder, MultiPart, SinglePart};
use waybill_engine::{Delivery, Fault, Item, Message, MessageFile, NoReply, Template};

use super::reply::{self, Original};
use super::subject;
use crate::mail::message::{one_line, own};
use crate::mail::wire::Wire;
use crate::outgoing::{self, FileReader};

/// The bytes that fill one line of base64.
const LINE_BYTES: usize = 57;

pub struct Letterhead {
    pub from: Mailbox,
    pub to: Addressing,
    pub subject: Option<Template>,
}

pub enum Addressing {
    Fixed(Vec<Mailbox>),
    /// To each mail's sender, unless that is one of the destination's `own` addresses.
    Reply {
        own: Vec<String>,
    },
}

/// What follows DATA, up to but without the final dot. Its files stay on disk until they are sent.
pub struct Letter<'a> {
    /// What stands before the first file's content, between the files, and after the last.
    sections: Vec<String>,
    pub files: &'a [MessageFile],
    pub to: Vec<Mailbox>,
}

impl Letterhead {
    /// The same on every attempt, so that a mail program can tell a duplicate.
    pub fn message_id(&self, delivery: &Delivery) -> String {
        own::message_id(&delivery.id, self.from.email.domain())
    }

    /// A reply leaves the sender's name out, which could be made to read like another address.
    pub fn recipients(&self, item: &Item) -> Result<Vec<Mailbox>, NoReply> {
        match &self.to {
            Addressing::Fixed(to) => Ok(to.clone()),
            Addressing::Reply { own } => {
                Ok(vec![Mailbox::new(None, Original::of(&item.content)?.recipient(own)?)])
            }
        }
    }

    pub fn write<'a>(&self, delivery: &Delivery, message: &'a Message) -> Result<Letter<'a>, Fault> {
        let to = self.recipients(&delivery.item)?;
        let (head, text) = (self.head(delivery, message, &to)?, with_safe_line_ends(&delivery.text));
        let alternatives = |html| MultiPart::alternative_plain_html(text.clone(), with_safe_line_ends(html));
        // lettre builds a mail in memory, so it gets this in place of each file's content.
        let placeholder = format!("{:032x}", fastrand::u128(..));
        let mail = match (message.html.as_deref().filter(|html| !html.trim().is_empty()), &message.files[..])
        {
            (None, []) => head.header(ContentType::TEXT_PLAIN).body(text),
            (Some(html), []) => head.multipart(alternatives(html)),
            (html, files) => {
                let mut parts = match html {
                    Some(html) => MultiPart::mixed().multipart(alternatives(html)),
                    None => MultiPart::mixed().singlepart(SinglePart::plain(text)),
                };
                for file in files {
                    parts = parts.singlepart(attachment(file, &placeholder)?);
                }
                head.multipart(parts)
            }
        };
        let mail = dot_stuffed(&String::from_utf8_lossy(&mail.map_err(not_written)?.formatted()));
        Ok(Letter {
            sections: mail.split(&placeholder).map(str::to_owned).collect(),
            files: &message.files,
            to,
        })
    }

    fn head(&self, delivery: &Delivery, message: &Message, to: &[Mailbox]) -> Result<MessageBuilder, Fault> {
        // Either asks vacation responders to keep quiet (RFC 3834).
        let (kind, thread) = match self.to {
            Addressing::Fixed(_) => ("auto-generated", Vec::new()),
            Addressing::Reply { .. } => {
                ("auto-replied", Original::of(&delivery.item.content)?.thread_headers().collect())
            }
        };
        let mut builder = lettre::Message::builder()
            .from(self.from.clone())
            .raw_header(subject::header(&self.subject(delivery, message)?))
            .message_id(Some(self.message_id(delivery)))
            .header(MIME_VERSION_1_0);
        let own_headers = [("Auto-Submitted", kind.to_owned()), (own::HEADER, delivery.id.clone())];
        for (name, ascii) in own_headers.into_iter().chain(thread) {
            let name = HeaderName::new_from_ascii_str(name);
            builder = builder.raw_header(HeaderValue::dangerous_new_pre_encoded(name, ascii.clone(), ascii));
        }
        Ok(to.iter().cloned().fold(builder, |builder, to| builder.to(to)))
    }

    fn subject(&self, delivery: &Delivery, message: &Message) -> Result<String, Fault> {
        let rendered = self
            .subject
            .as_ref()
            .map(|template| template.render_message(&delivery.item, message))
            .transpose();
        let rendered = rendered.map_err(|error| {
            Fault::setup("The subject's template fails", "Correct the subject, then retry.")
                .with_detail(error)
        })?;
        let chosen = first_line([&rendered, &message.title].into_iter().flatten().map(String::as_str));
        let of_item = delivery.item.content.title.as_deref();
        Ok(match (&self.to, chosen) {
            (Addressing::Reply { .. }, Some(line)) => reply::without_repeated_prefix(line),
            (Addressing::Reply { .. }, None) => reply::subject(&one_line(of_item.unwrap_or_default())),
            (Addressing::Fixed(_), Some(line)) => line,
            (Addressing::Fixed(_), None) => {
                let names = message.files.iter().map(|file| file.name.as_str());
                first_line(of_item.into_iter().chain(delivery.text.lines()).chain(names))
                    .unwrap_or_else(|| "Waybill".to_owned())
            }
        })
    }
}

/// The first that is not blank, as one line.
fn first_line<'a>(texts: impl Iterator<Item = &'a str>) -> Option<String> {
    texts.map(one_line).find(|line| !line.is_empty())
}

impl Letter<'_> {
    /// In bytes, as it is sent.
    pub fn size(&self) -> u64 {
        let encoded =
            |file: &MessageFile| file.size.div_ceil(3) * 4 + file.size.div_ceil(LINE_BYTES as u64) * 2;
        self.sections.iter().map(|section| section.len() as u64).chain(self.files.iter().map(encoded)).sum()
    }

    pub async fn send(&self, wire: &mut Wire) -> Result<(), Fault> {
        let mut files = self.files.iter();
        for section in &self.sections {
            wire.send(section.as_bytes()).await?;
            let Some(file) = files.next() else { break };
            let mut reader = FileReader::open(file).await?;
            while let Some(piece) = reader.next_piece().await? {
                let mut lines = String::new();
                for line in piece.chunks(LINE_BYTES) {
                    BASE64_STANDARD.encode_string(line, &mut lines);
                    lines.push_str("\r\n");
                }
                wire.send(lines.as_bytes()).await?;
            }
        }
        Ok(())
    }
}

fn attachment(file: &MessageFile, placeholder: &str) -> Result<SinglePart, Fault> {
    let mut media_type = outgoing::media_type(file);
    // RFC 2046 allows no base64 for these, and mail programs would not show them.
    if media_type.starts_with("message/") || media_type.starts_with("multipart/") {
        media_type = "application/octet-stream".to_owned();
    }
    let body = Body::dangerous_pre_encoded(placeholder.into(), ContentTransferEncoding::Base64);
    Ok(Attachment::new(outgoing::name(file))
        .body(body, ContentType::parse(&media_type).map_err(not_written)?))
}

fn not_written(error: impl std::fmt::Display) -> Fault {
    Fault::setup("The mail cannot be written", "Check from and to, then retry.").with_detail(error)
}

/// Some servers take a lone CR for a line's end, and then a dot after it for the mail's.
fn with_safe_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{fffd}")
}

/// RFC 5321, 4.5.2. A mail begins with a header, so never with a dot.
fn dot_stuffed(mail: &str) -> String {
    mail.replace("\n.", "\n..") + if mail.ends_with("\r\n") { "" } else { "\r\n" }
}
