//! The content of PKCS #7 signed data (RFC 5652). The signature is not checked.
//!
//! Mailers that stream write BER with open lengths and the content in pieces, which DER readers refuse.

const SIGNED_DATA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02";
const INTEGER: u8 = 0x02;
const OCTETS: u8 = 0x04;
const OBJECT_ID: u8 = 0x06;
const OCTETS_IN_PIECES: u8 = 0x24;
const SEQUENCE: u8 = 0x30;
const SET: u8 = 0x31;
const EXPLICIT: u8 = 0xa0;
const OPEN_LENGTH: u8 = 0x80;
const END: &[u8] = &[0, 0];
const DEEPEST: usize = 16;

/// `None` for encrypted or damaged data, and for a signature that comes without its content.
pub fn content(mut input: &[u8]) -> Option<Vec<u8>> {
    let mut info = take(&mut input, SEQUENCE)?;
    take(&mut info, OBJECT_ID).filter(|kind| *kind == SIGNED_DATA)?;
    let mut signed = take(&mut take(&mut info, EXPLICIT)?, SEQUENCE)?;
    let _version = take(&mut signed, INTEGER)?;
    let _digest_algorithms = take(&mut signed, SET)?;
    let mut enclosed = take(&mut signed, SEQUENCE)?;
    let _content_type = take(&mut enclosed, OBJECT_ID)?;
    let mut content = Vec::new();
    add_octets(take(&mut enclosed, EXPLICIT)?, &mut content, 0)?;
    Some(content)
}

fn add_octets(mut input: &[u8], content: &mut Vec<u8>, depth: usize) -> Option<()> {
    while !input.is_empty() {
        match next(&mut input, depth)? {
            (OCTETS, piece) => content.extend_from_slice(piece),
            (OCTETS_IN_PIECES, pieces) => add_octets(pieces, content, depth + 1)?,
            _ => return None,
        }
    }
    Some(())
}

fn take<'a>(input: &mut &'a [u8], expected: u8) -> Option<&'a [u8]> {
    next(input, 0).filter(|(tag, _)| *tag == expected).map(|(_, value)| value)
}

/// Takes one element off the input, and gives its tag and its value.
fn next<'a>(input: &mut &'a [u8], depth: usize) -> Option<(u8, &'a [u8])> {
    let &[tag, length] = input.split_off(..2).filter(|_| depth < DEEPEST)? else { return None };
    let length = match length {
        ..OPEN_LENGTH => usize::from(length),
        OPEN_LENGTH => {
            let start = *input;
            while !input.starts_with(END) {
                next(input, depth + 1)?;
            }
            let value = &start[..start.len() - input.len()];
            input.split_off(..END.len())?;
            return Some((tag, value));
        }
        _ => (input.split_off(..usize::from(length - OPEN_LENGTH))?.iter())
            .try_fold(0_usize, |sum, byte| sum.checked_mul(256)?.checked_add(usize::from(*byte)))?,
    };
    Some((tag, input.split_off(..length)?))
}
