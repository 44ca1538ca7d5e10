//! Decodes a mail's largest file in the memory that holds the mail, so that the two are never there together.

use std::borrow::Cow;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use mail_parser::{MessagePart, MimeHeaders, PartType};

use super::body::Body;
use super::mime;

/// A smaller file is simply copied.
pub const SMALLEST: usize = 4 << 20;
/// How many letters of base64 are decoded at once. A multiple of four.
const PIECE: usize = 64 << 10;

pub struct LargeFile {
    /// What the mail now holds in its place.
    placeholder: [u8; 16],
    bytes: Vec<u8>,
}

impl LargeFile {
    /// Leaves a mail with no large file, or with one that is not plain base64, as it is.
    pub fn take_from(raw: &mut Vec<u8>) -> Option<Self> {
        let range = find(raw).filter(|range| is_plain_base64(&raw[range.clone()]))?;
        let placeholder = fastrand::u128(..).to_le_bytes();
        let encoded = BASE64_STANDARD.encode(placeholder);
        let rest = [&raw[..range.start], encoded.as_bytes(), &raw[range.end..]].concat();
        Some(Self { placeholder, bytes: decode_in_place(std::mem::replace(raw, rest), range) })
    }

    pub fn put_back(self, body: &mut Body) {
        if let Some(part) = body.parts.iter_mut().find(|part| part.bytes == self.placeholder) {
            part.bytes = self.bytes;
        }
    }
}

/// The encoded content of the largest part that is a file, and never the mail's text.
fn find(raw: &[u8]) -> Option<Range<usize>> {
    if raw.len() < SMALLEST || matches!(mime::repaired(raw), Cow::Owned(_)) {
        return None;
    }
    let message = mime::parse(raw).ok()?;
    let is_file = |part: &&MessagePart| match part.body {
        PartType::Binary(_) | PartType::InlineBinary(_) => !part.is_encoding_problem,
        PartType::Text(_) => part.content_disposition().is_some_and(|it| it.is_attachment()),
        _ => false,
    };
    let is_base64 = |part: &&MessagePart| mime::transfer_encoding(&message, part).starts_with(b"base64");
    let parts = message.parts.iter().filter(is_file).filter(is_base64);
    let ranges = parts.map(|part| part.offset_body as usize..part.offset_end as usize);
    ranges.filter(|range| range.len() >= SMALLEST && range.end <= raw.len()).max_by_key(Range::len)
}

/// Whether it is sure to decode. What is not is left to the mail parser, which forgives more.
fn is_plain_base64(encoded: &[u8]) -> bool {
    let letters = || encoded.iter().copied().filter(|byte| !matches!(byte, b'\r' | b'\n'));
    let mut last_group: Vec<u8> = letters().rev().take(4).collect();
    last_group.reverse();
    let is_in_alphabet = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    letters().count() % 4 == 0
        && letters().rev().skip(4).all(is_in_alphabet)
        && BASE64_STANDARD.decode(last_group).is_ok()
}

/// Writes from the start of `buffer`. Decoding shortens, so it never reaches what is still to be read.
fn decode_in_place(mut buffer: Vec<u8>, encoded: Range<usize>) -> Vec<u8> {
    let (mut letters, mut written) = (Vec::with_capacity(PIECE), 0);
    for at in encoded.clone() {
        if !matches!(buffer[at], b'\r' | b'\n') {
            letters.push(buffer[at]);
        }
        if letters.len() == PIECE || at + 1 == encoded.end {
            let decoded = BASE64_STANDARD.decode(&letters).expect("it was checked to be plain base64");
            buffer[written..written + decoded.len()].copy_from_slice(&decoded);
            written += decoded.len();
            letters.clear();
        }
    }
    buffer.truncate(written);
    buffer.shrink_to_fit();
    buffer
}
