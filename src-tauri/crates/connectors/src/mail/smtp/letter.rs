//! A job as the bytes of a mail.

use lettre::Message;
use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue, MIME_VERSION_1_0};
use waybill_engine::{Delivery, Fault, Template};

use crate::mail::message::{one_line, own};

const LONGEST_SUBJECT: usize = 200;

pub struct Letterhead {
    pub from: Mailbox,
    pub to: Vec<Mailbox>,
    pub subject: Option<Template>,
}

impl Letterhead {
    /// The same on every attempt, so that a mail program can tell a duplicate.
    pub fn message_id(&self, delivery: &Delivery) -> String {
        own::message_id(&delivery.id, self.from.email.domain())
    }

    /// What follows DATA, up to but without the final dot.
    pub fn write(&self, delivery: &Delivery) -> Result<Vec<u8>, Fault> {
        let header =
            |name, value: &str| HeaderValue::new(HeaderName::new_from_ascii_str(name), value.to_owned());
        let builder = Message::builder()
            .from(self.from.clone())
            .subject(self.subject(delivery)?)
            .message_id(Some(self.message_id(delivery)))
            .header(MIME_VERSION_1_0)
            .header(ContentType::TEXT_PLAIN)
            // Asks vacation responders to keep quiet (RFC 3834).
            .raw_header(header("Auto-Submitted", "auto-generated"))
            .raw_header(header(own::HEADER, &delivery.id));
        let builder = self.to.iter().cloned().fold(builder, |builder, to| builder.to(to));
        // Some servers take a lone CR for a line's end, and then a dot after it for the mail's.
        let text = delivery.text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{fffd}");
        let message = builder.body(text).map_err(|error| {
            Fault::setup("The mail cannot be written", "Check from and to, then retry.").with_detail(error)
        })?;
        Ok(dot_stuffed(&message.formatted()))
    }

    fn subject(&self, delivery: &Delivery) -> Result<String, Fault> {
        let rendered = self.subject.as_ref().map(|template| template.render(&delivery.item)).transpose();
        let rendered = rendered.map_err(|error| {
            Fault::setup("The subject's template fails", "Correct the subject, then retry.")
                .with_detail(error)
        })?;
        let choices = rendered.as_deref().into_iter().chain(delivery.item.content.title.as_deref());
        let subject = choices.chain(delivery.text.lines()).map(one_line).find(|line| !line.is_empty());
        let subject = subject.unwrap_or_else(|| "Waybill".to_owned());
        Ok(match subject.char_indices().nth(LONGEST_SUBJECT) {
            Some((end, _)) => format!("{}…", &subject[..end]),
            None => subject,
        })
    }
}

/// RFC 5321, 4.5.2.
fn dot_stuffed(mail: &[u8]) -> Vec<u8> {
    let mut stuffed = Vec::with_capacity(mail.len() + 2);
    for line in mail.split_inclusive(|&byte| byte == b'\n') {
        if line.starts_with(b".") {
            stuffed.push(b'.');
        }
        stuffed.extend_from_slice(line);
    }
    if !stuffed.ends_with(b"\r\n") {
        stuffed.extend(b"\r\n");
    }
    stuffed
}
