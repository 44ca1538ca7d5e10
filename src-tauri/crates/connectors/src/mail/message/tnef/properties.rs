//! The MAPI properties of a mail or of one of its files.

use std::collections::BTreeMap;

use encoding_rs::{Encoding, UTF_16LE};

use crate::markup::filled;

const OBJECT: u16 = 0x0d;
const TEXT: u16 = 0x1e;
const WIDE_TEXT: u16 = 0x1f;
const BINARY: u16 = 0x102;
/// A flag on a type.
const MANY_VALUES: u16 = 0x1000;
/// From this id on, a property has a name in front of its value.
const FIRST_NAMED: u16 = 0x8000;
const GUID: usize = 16;

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Bytes(&'a [u8]),
    WideText(&'a [u8]),
}

#[derive(Default)]
pub struct Properties<'a>(BTreeMap<u16, Value<'a>>);

impl<'a> Properties<'a> {
    /// Leaves a value that is already there.
    pub fn add(&mut self, id: u16, value: Value<'a>) {
        self.0.entry(id).or_insert(value);
    }

    /// Stops with `None` at the first damage.
    pub fn read(&mut self, mut input: &'a [u8]) -> Option<()> {
        let input = &mut input;
        for _ in 0..number(input)? {
            let tag = number(input)?;
            let (id, kind) = ((tag >> 16) as u16, tag as u16);
            if id >= FIRST_NAMED {
                skip_name(input)?;
            }
            let is_counted = kind & MANY_VALUES != 0 || matches!(kind, OBJECT | TEXT | WIDE_TEXT | BINARY);
            for _ in 0..if is_counted { number(input)? } else { 1 } {
                self.0.insert(id, value(input, kind & !MANY_VALUES)?);
            }
        }
        Some(())
    }

    pub fn bytes(&self, id: u16) -> Option<&'a [u8]> {
        let (Value::Bytes(bytes) | Value::WideText(bytes)) = self.0.get(&id)?;
        Some(bytes)
    }

    /// `None` for a blank text too.
    pub fn text(&self, id: u16, charset: &'static Encoding) -> Option<String> {
        let (text, ..) = match self.0.get(&id)? {
            Value::Bytes(bytes) => charset.decode(bytes),
            Value::WideText(bytes) => UTF_16LE.decode(bytes),
        };
        filled(text.split('\0').next()?)
    }
}

pub fn number(input: &mut &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(input.split_off(..4)?.try_into().ok()?))
}

/// A name is a number or a text.
fn skip_name(input: &mut &[u8]) -> Option<()> {
    input.split_off(..GUID)?;
    if number(input)? == 0 { number(input).map(drop) } else { sized(input).map(drop) }
}

fn value<'a>(input: &mut &'a [u8], kind: u16) -> Option<Value<'a>> {
    Some(Value::Bytes(match kind {
        WIDE_TEXT => return sized(input).map(Value::WideText),
        TEXT | BINARY => sized(input)?,
        // An attached mail, which is TNEF again, or an embedded document. The id of its interface comes first.
        OBJECT => sized(input)?.get(GUID..)?,
        // Numbers, truth values, times and ids, by their width.
        0x01..=0x04 | 0x0a | 0x0b => input.split_off(..4)?,
        0x05..=0x07 | 0x14 | 0x40 => input.split_off(..8)?,
        0x48 => input.split_off(..GUID)?,
        _ => return None,
    }))
}

/// Bytes with their length in front, padded to a multiple of four.
fn sized<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = number(input)? as usize;
    let bytes = input.split_off(..length)?;
    *input = input.get(length.next_multiple_of(4) - length..).unwrap_or_default();
    Some(bytes)
}
