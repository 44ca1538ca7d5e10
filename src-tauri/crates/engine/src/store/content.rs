//! An item's content as both stores write it.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

use super::sql::Json;
use crate::{Attachment, Content};

/// Reads back as a [`Content`]. It leaves out what is absent, which would be most of a short line's JSON.
#[derive(Serialize)]
pub(super) struct StoredContent<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    sender: &'a Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: &'a Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: &'a Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: &'a Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: &'a Option<Timestamp>,
    // These two are always written, so that JSON of another kind is not read as an empty item.
    attachments: &'a [Attachment],
    fields: &'a Map<String, Value>,
}

pub(super) fn to_json(content: &Content) -> Json<StoredContent<'_>> {
    let Content { sender, title, text, url, time, attachments, fields } = content;
    Json(StoredContent { sender, title, text, url, time, attachments, fields })
}
