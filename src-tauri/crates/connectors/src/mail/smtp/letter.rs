//! A job as the bytes of a mail.

use base64::prelude::{BASE64_STANDARD, Engine};
use lettre::message::header::{
    ContentTransferEncoding, ContentType, HeaderName, HeaderValue, MIME_VERSION_1_0,
};
use lettre::message::{Attachment, Body, Mailbox, MessageBuilder, MultiPart, SinglePart};
use waybill_engine::{Delivery, Fault, Message, MessageFile, Template};

use crate::mail::message::{one_line, own};
use crate::mail::wire::Wire;
use crate::outgoing::{self, FileReader};

const LONGEST_SUBJECT: usize = 200;
/// The bytes that fill one line of base64.
const LINE_BYTES: usize = 57;

pub struct Letterhead {
    pub from: Mailbox,
    pub to: Vec<Mailbox>,
    pub subject: Option<Template>,
}

/// What follows DATA, up to but without the final dot. Its files stay on disk until they are sent.
pub struct Letter<'a> {
    /// What stands before the first file's content, between the files, and after the last.
    sections: Vec<String>,
    pub files: &'a [MessageFile],
}

impl Letterhead {
    /// The same on every attempt, so that a mail program can tell a duplicate.
    pub fn message_id(&self, delivery: &Delivery) -> String {
        own::message_id(&delivery.id, self.from.email.domain())
    }

    pub fn write<'a>(&self, delivery: &Delivery, message: &'a Message) -> Result<Letter<'a>, Fault> {
        let (head, text) = (self.head(delivery, message)?, with_safe_line_ends(&delivery.text));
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
        Ok(Letter { sections: mail.split(&placeholder).map(str::to_owned).collect(), files: &message.files })
    }

    fn head(&self, delivery: &Delivery, message: &Message) -> Result<MessageBuilder, Fault> {
        let header =
            |name, value: &str| HeaderValue::new(HeaderName::new_from_ascii_str(name), value.to_owned());
        let builder = lettre::Message::builder()
            .from(self.from.clone())
            .subject(self.subject(delivery, message)?)
            .message_id(Some(self.message_id(delivery)))
            .header(MIME_VERSION_1_0)
            // Asks vacation responders to keep quiet (RFC 3834).
            .raw_header(header("Auto-Submitted", "auto-generated"))
            .raw_header(header(own::HEADER, &delivery.id));
        Ok(self.to.iter().cloned().fold(builder, |builder, to| builder.to(to)))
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
        let titles = [&rendered, &message.title, &delivery.item.content.title];
        let choices = (titles.into_iter().flatten().map(String::as_str))
            .chain(delivery.text.lines())
            .chain(message.files.iter().map(|file| file.name.as_str()));
        let subject = choices.map(one_line).find(|line| !line.is_empty());
        let subject = subject.unwrap_or_else(|| "Waybill".to_owned());
        Ok(match subject.char_indices().nth(LONGEST_SUBJECT) {
            Some((end, _)) => format!("{}…", &subject[..end]),
            None => subject,
        })
    }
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
