//! The elements of a JSON list, each with what it is known by.

use serde_json::{Map, Value};
use waybill_engine::{Content, Fault};

use super::json::{Pointer, canonical, outline};
use super::site::LARGEST_SELECTION;
use crate::http::parse_url;
use crate::saved::digest;

const MOST_ELEMENTS: usize = 100_000;

pub struct Element {
    /// The digest of its id, or why it cannot be an item.
    pub id: Result<String, String>,
    /// The digest of its id with its words. Another list may use the same ids, but hardly these.
    pub fingerprint: String,
    pub content: Content,
}

pub fn read(list: Value, id: &Pointer) -> Result<Vec<Element>, Fault> {
    let Value::Array(values) = list else {
        let remedy = "Make `select` point to a list, or take `id` out to watch the value.";
        let fault = Fault::setup("The selection is not a list, which `id` needs", remedy);
        return Err(fault.with_detail(format!("it is {}", outline(&list))));
    };
    if values.len() > MOST_ELEMENTS {
        let cause = "The list has more than the limit of 100,000 elements";
        return Err(Fault::setup(cause, "Ask the API for fewer."));
    }
    if let Some(first) = values.first().filter(|_| values.iter().all(|value| id_of(value, id).is_none())) {
        let fault =
            Fault::setup(format!("No element of the list has an id at \"{}\"", id.0), "Correct `id`.");
        return Err(fault.with_detail(format!("the first is {}", outline(first))));
    }
    Ok(values.into_iter().map(|value| element(value, id)).collect())
}

/// The number 7 and the text "7" are one id.
fn id_of(element: &Value, id: &Pointer) -> Option<String> {
    match element.pointer(&id.0)? {
        Value::Null => None,
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        other => Some(canonical(other.clone())),
    }
}

fn element(value: Value, pointer: &Pointer) -> Element {
    let (id, json) = (id_of(&value, pointer), canonical(value.clone()));
    let is_too_large = json.len() > LARGEST_SELECTION;
    let content = if is_too_large { Content::default() } else { content(value, &json) };
    let words = [&id, &content.title, &content.text].map(|words| words.as_deref().unwrap_or_default());
    let fingerprint = digest(&words);
    let id = match id {
        _ if is_too_large => Err("an element of the list is larger than the limit of 1 MB".to_owned()),
        Some(id) => Ok(digest(&[id])),
        None => Err(format!("an element of the list has no id at \"{}\"", pointer.0)),
    };
    Element { id, fingerprint, content }
}

fn content(value: Value, json: &str) -> Content {
    let first = |keys: &[&str]| {
        let mut texts = keys.iter().filter_map(|key| value.get(key)?.as_str());
        texts.find(|text| !text.trim().is_empty()).map(str::to_owned)
    };
    let title = first(&["title", "name", "subject"]);
    let text = first(&["text", "body", "description", "message"])
        .or_else(|| title.is_none().then(|| value.as_str().unwrap_or(json).to_owned()));
    let url = first(&["html_url", "url", "link"]).filter(|url| parse_url(url).is_ok());
    let fields = match value {
        Value::Object(fields) => fields,
        other => Map::from_iter([("value".to_owned(), other)]),
    };
    Content { title, text, url, fields, ..Content::default() }
}
