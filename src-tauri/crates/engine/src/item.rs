use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

/// What an item says. All of it is somebody else's text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Content {
    pub sender: Option<String>,
    pub title: Option<String>,
    pub text: Option<String>,
    pub url: Option<String>,
    /// The item's own date. Never invented.
    #[ts(type = "string | null")]
    pub time: Option<Timestamp>,
    pub attachments: Vec<Attachment>,
    /// What is particular to the source.
    #[ts(type = "Record<string, unknown>")]
    pub fields: Map<String, Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Attachment {
    pub name: String,
    #[serde(rename = "type")]
    pub media_type: Option<String>,
    pub size: Option<u64>,
}

impl Attachment {
    /// Its name, and an extension for a picture, sound or video that has none. Not safe as a path.
    pub fn file_name(&self) -> String {
        let extension = match self.media_type.as_deref().and_then(|written| written.split_once('/')) {
            _ if self.name.contains('.') || self.name.is_empty() => None,
            Some(("image", "jpeg")) => Some("jpg"),
            Some(("audio", "mpeg")) => Some("mp3"),
            Some(("video", "quicktime")) => Some("mov"),
            Some(("image" | "audio" | "video", kind)) => Some(kind),
            _ => None,
        };
        match extension
            .filter(|kind| !kind.is_empty() && kind.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        {
            Some(extension) => format!("{}.{extension}", self.name),
            None => self.name.clone(),
        }
    }
}

/// A saved item, as rules and destinations see it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Item {
    pub id: String,
    pub source: String,
    /// When Waybill saved it.
    #[ts(type = "string")]
    pub received: Timestamp,
    #[serde(flatten)]
    pub content: Content,
}

/// What a source needs to find one of its items again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ItemRef {
    pub key: String,
    pub locator: Option<String>,
}
