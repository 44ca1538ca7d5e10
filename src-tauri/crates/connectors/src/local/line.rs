//! What one line of an outbox, or of a command's output, says.

use serde_json::error::Category;
use serde_json::{Map, Value};
use waybill_engine::{Content, Offer, Standing};

use crate::saved::digest;

pub const LONGEST_LINE: usize = 1024 * 1024;
/// How much of an oversized line is kept to show.
const EXCERPT: usize = 4096;
const LONGEST_PLAIN_ID: usize = 200;

/// What the key `to` of a line is.
#[derive(Clone, Copy, PartialEq)]
pub enum To {
    Destination,
    Field,
}

/// Drops what is not part of a line: its ending, a byte order mark (any line can have one, as files get
/// joined), and the zeros that a writer leaves when its file is truncated under it.
pub fn trim(line: &[u8]) -> &[u8] {
    let line = &line[line.iter().take_while(|byte| **byte == 0).count()..];
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

/// The line's `id`, and an offer that has no key yet. `origin` names what holds the line.
pub fn parse(line: &[u8], number: u64, origin: &str, to: To) -> (Option<String>, Offer) {
    object(line).and_then(|fields| message(fields, to)).unwrap_or_else(|problem| {
        let shown = if line.len() > LONGEST_LINE { &line[..EXCERPT] } else { line };
        let text = Some(String::from_utf8_lossy(shown).replace('\0', ""));
        let standing = Standing::Unreadable(format!("Line {number} of {origin} {problem}"));
        (None, Offer { content: Content { text, ..Content::default() }, standing, ..Offer::default() })
    })
}

fn object(line: &[u8]) -> Result<Map<String, Value>, String> {
    if line.len() > LONGEST_LINE {
        return Err("is too long: the limit is 1 MB".into());
    }
    if line.starts_with(b"\xff\xfe") || line.starts_with(b"\xfe\xff") || line.starts_with(b"{\0") {
        return Err("is UTF-16 text; save the file as UTF-8".into());
    }
    let text = str::from_utf8(line).map_err(|_| "is not UTF-8 text; save the file as UTF-8")?;
    match serde_json::from_str(text) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(_) => Err(r#"is not a JSON object such as {"text": "Hello"}"#.into()),
        Err(error) if error.classify() == Category::Eof => {
            Err("is not valid JSON: it ends early, and an object must be whole on one line".into())
        }
        Err(error) => Err(format!("is not valid JSON: {}", error.to_string().replace("line 1 ", ""))),
    }
}

fn message(mut fields: Map<String, Value>, to: To) -> Result<(Option<String>, Offer), String> {
    let mut take = |key| match fields.shift_remove(key) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text)),
        Some(Value::Number(number)) if key != "text" => Ok(Some(number.to_string())),
        Some(_) => Err(format!("has a \"{key}\" that is not a string")),
    };
    // A script with an unset variable writes an empty string.
    let filled = |value: Option<String>| value.filter(|value| !value.trim().is_empty());
    let text = Some(take("text")?.ok_or("has no \"text\"")?);
    let (title, sender) = (filled(take("title")?), filled(take("from")?));
    let to = if to == To::Destination { filled(take("to")?) } else { None };
    let id = filled(take("id")?).map(|id| if id.len() > LONGEST_PLAIN_ID { digest(&[id]) } else { id });
    let content = Content { sender, title, text, fields, ..Content::default() };
    Ok((id, Offer { content, to, ..Offer::default() }))
}
