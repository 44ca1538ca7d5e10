//! The text inside `attributedBody`, which is an archived `NSAttributedString` in Apple's typedstream format.

const HEADER: &[u8] = b"\x04\x0bstreamtyped";
const CLASS: &[u8] = b"NSString";
/// Announces a value of the type `+`, a string with its length in front.
const STRING: &[u8] = b"\x84\x01+";
/// Only class names come before the text, and they are short.
const PREAMBLE: usize = 256;
const TWO_BYTES: u8 = 0x81;
const FOUR_BYTES: u8 = 0x82;

/// The error is a clause about the blob.
pub fn decode(blob: &[u8]) -> Result<String, &'static str> {
    let classes = blob.strip_prefix(HEADER).ok_or("it does not start as a typedstream")?;
    let value = after(classes, CLASS).and_then(|rest| after(rest, STRING)).ok_or("it holds no string")?;
    // Read by length: every byte that marks something can also occur in text.
    let (length, rest) = match value {
        [TWO_BYTES, a, b, rest @ ..] => (usize::from(u16::from_le_bytes([*a, *b])), rest),
        [FOUR_BYTES, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
        [] | [TWO_BYTES | FOUR_BYTES, ..] => return Err("it is cut short"),
        [length, rest @ ..] => (usize::from(*length), rest),
    };
    let text = rest.get(..length).ok_or("it is cut short")?;
    String::from_utf8(text.to_vec()).map_err(|_| "its text is not UTF-8")
}

fn after<'a>(bytes: &'a [u8], marker: &[u8]) -> Option<&'a [u8]> {
    let at = bytes.windows(marker.len()).take(PREAMBLE).position(|window| window == marker)?;
    Some(&bytes[at + marker.len()..])
}
