//! A mail's Subject header.

use base64::prelude::{BASE64_STANDARD, Engine};
use lettre::message::header::{HeaderName, HeaderValue};

use crate::markup::shorten;

const LONGEST: usize = 200;
/// So many bytes make an encoded word that fits on the header's first line.
const WORD_BYTES: usize = 39;

/// `line` arrives as it is written, but for its length.
pub fn header(line: &str) -> HeaderValue {
    let name = HeaderName::new_from_ascii_str("Subject");
    let line = shorten(line, LONGEST);
    // lettre leaves ASCII as it is, so a reader would decode what only looks like an encoded word (RFC 2047, 7).
    if line.contains("=?") {
        let encoded = encoded_words(&line);
        return HeaderValue::dangerous_new_pre_encoded(name, line, encoded);
    }
    HeaderValue::new(name, line)
}

fn encoded_words(mut rest: &str) -> String {
    let mut words = Vec::new();
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.floor_char_boundary(WORD_BYTES));
        words.push(format!("=?utf-8?b?{}?=", BASE64_STANDARD.encode(word)));
        rest = after;
    }
    words.join("\r\n ")
}
