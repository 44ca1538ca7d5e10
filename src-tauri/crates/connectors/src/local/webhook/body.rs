//! What a request's body says.

use encoding_rs::{Encoding, UTF_8};
use mail_parser::{MessageParser, MimeHeaders};
use percent_encoding::percent_decode;
use serde_json::{Map, Value};
use waybill_engine::Content;

use super::refusal::Refusal;
use crate::markup::Tag;

type Fields = Map<String, Value>;

const FORM: &str = "application/x-www-form-urlencoded";

/// The body's keys and values. Plain text becomes the key `text`.
pub fn read(content_type: &str, body: &[u8]) -> Result<Fields, Refusal> {
    let kind = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    if kind == "multipart/form-data" {
        return multipart(content_type, body);
    }
    let encoding = match Tag(&content_type.replace(';', " ")).attribute("charset") {
        Some(label) => Encoding::for_label(label.as_bytes()).ok_or(Refusal::UnknownCharset)?,
        None => UTF_8,
    };
    let (text, encoding, is_malformed) = encoding.decode(body);
    if is_malformed || text.contains('\0') {
        return Err(Refusal::NotText);
    }
    let plain = || Ok(Fields::from_iter([("text".to_owned(), text.as_ref().into())]));
    match kind.as_str() {
        _ if text.trim().is_empty() => Ok(Fields::new()),
        _ if kind.ends_with("/json") || kind.ends_with("+json") => json(&text),
        // curl calls whatever it is given a form.
        FORM | "" if text.trim_start().starts_with('{') => json(&text),
        FORM | "" if text.trim_start().starts_with('[') => json(&text).or_else(|_| plain()),
        FORM if is_form(&text) => form(&text, encoding),
        _ => plain(),
    }
}

/// Takes `text` and `title` out of the fields.
pub fn content(mut fields: Fields) -> Content {
    let mut take = |key| match fields.get(key)? {
        // It also stays a field, where a rule can look inside it.
        nested @ (Value::Array(_) | Value::Object(_)) => Some(nested.to_string()),
        _ => match fields.shift_remove(key)? {
            Value::Null => None,
            Value::String(text) => Some(text),
            other => Some(other.to_string()),
        },
    };
    let (text, title) = (take("text"), take("title").filter(|title| !title.trim().is_empty()));
    Content { title, text, fields, ..Content::default() }
}

/// GitHub names the event only in a header, and by default posts its JSON as a form's one field.
pub fn from_github(fields: Fields, event: &str) -> Fields {
    let payload = fields.get("payload").and_then(Value::as_str).filter(|_| fields.len() == 1);
    let mut fields = payload.and_then(|payload| json(payload).ok()).unwrap_or(fields);
    fields.entry("github_event").or_insert(event.into());
    fields
}

fn json(text: &str) -> Result<Fields, Refusal> {
    Ok(match serde_json::from_str(text).map_err(|_| Refusal::BadJson)? {
        Value::Object(fields) => fields,
        string @ Value::String(_) => Fields::from_iter([("text".to_owned(), string)]),
        other => Fields::from_iter([("text".to_owned(), text.trim().into()), ("value".to_owned(), other)]),
    })
}

/// A sentence or an address that happens to hold `=` has characters before it that a form would escape.
fn is_form(text: &str) -> bool {
    let is_key = |key: &str| !key.contains(|c: char| c.is_whitespace() || "/?".contains(c));
    text.contains('=') && pairs(text).all(|(key, _)| is_key(key))
}

fn pairs(form: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = form.trim_end_matches(['\r', '\n']).split('&').filter(|pair| !pair.is_empty());
    pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")))
}

fn form(text: &str, encoding: &'static Encoding) -> Result<Fields, Refusal> {
    let unescape = |piece: &str| {
        let piece = piece.replace('+', " ");
        let (escaped, encoding, _) = encoding.encode(&piece);
        let bytes: Vec<u8> = percent_decode(&escaped).collect();
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
        text.map(String::from).ok_or(Refusal::NotText)
    };
    let mut fields = Fields::new();
    for (key, value) in pairs(text) {
        add(&mut fields, unescape(key)?, unescape(value)?);
    }
    Ok(fields)
}

fn multipart(content_type: &str, body: &[u8]) -> Result<Fields, Refusal> {
    let mail = [format!("Content-Type: {content_type}\r\n\r\n").as_bytes(), body].concat();
    let mail = MessageParser::default().parse(&mail).ok_or(Refusal::BadMultipart)?;
    let Some((_, parts)) = mail.parts.split_first().filter(|(whole, _)| whole.is_multipart()) else {
        return Err(Refusal::BadMultipart);
    };
    let mut fields = Fields::new();
    for part in parts {
        let disposition = part.content_disposition().filter(|_| !part.is_encoding_problem);
        let name = disposition.and_then(|it| it.attribute("name")).ok_or(Refusal::BadMultipart)?;
        let is_file = disposition.is_some_and(|it| it.has_attribute("filename"));
        match str::from_utf8(part.contents()) {
            // A browser's form has a part for each file field, also for one that was left empty.
            Ok("") if is_file => {}
            _ if is_file => return Err(Refusal::HasFile),
            Ok(value) => add(&mut fields, name.to_owned(), value.to_owned()),
            Err(_) => return Err(Refusal::NotText),
        }
    }
    Ok(fields)
}

/// The values of a repeated key become a list.
fn add(fields: &mut Fields, key: String, value: String) {
    match fields.entry(key).or_insert(Value::Null) {
        unset @ Value::Null => *unset = value.into(),
        Value::Array(values) => values.push(value.into()),
        first => *first = Value::Array(vec![first.take(), value.into()]),
    }
}
