//! Telling the mail that Waybill sent, so that a rule that mails its own source cannot loop.

use mail_parser::{Message, MimeHeaders};

use super::raw_headers;

/// Holds the job's id. Unlike the Message-ID, no provider rewrites it.
pub const HEADER: &str = "X-Waybill-Job";
const MARK: &str = ".waybill@";

pub fn message_id(job: &str, domain: &str) -> String {
    format!("<{job}{MARK}{domain}>")
}

pub(super) fn recognise(message: &Message) -> Option<&'static str> {
    let has_header = raw_headers(message, HEADER).next().is_some();
    if has_header || message.message_id().is_some_and(|id| id.contains(MARK)) {
        Some("Waybill sent this mail itself")
    } else if is_automatic(message) && (mentions(message, MARK) || mentions(message, HEADER)) {
        // Otherwise a rule that mails a dead address would answer each bounce with another mail.
        Some("This is a bounce or an automatic reply to a mail that Waybill sent")
    } else {
        None
    }
}

/// RFC 3834.
fn is_automatic(message: &Message) -> bool {
    message.is_content_type("multipart", "report")
        || raw_headers(message, "Return-Path").any(|path| path.trim_ascii() == b"<>")
        || raw_headers(message, "Auto-Submitted").any(|value| !value.trim_ascii().eq_ignore_ascii_case(b"no"))
}

fn mentions(message: &Message, text: &str) -> bool {
    message.raw_message.windows(text.len()).any(|window| window == text.as_bytes())
}
