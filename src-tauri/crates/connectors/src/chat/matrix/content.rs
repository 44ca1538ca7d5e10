//! The content of the events that a message becomes.

use html_escape::encode_text;
use serde_json::{Value, json};
use waybill_engine::{Delivery, Message, MessageFile};

use crate::{markup, outgoing};

/// In bytes of JSON. A whole event may have 65,536, and the server adds to it.
pub const LONGEST_MESSAGE: usize = 60_000;

/// `kind` is the `msgtype`.
pub fn text_content(kind: &str, delivery: &Delivery, message: &Message) -> Value {
    let mut content = json!({ "msgtype": kind, "body": delivery.text });
    // Clients show the HTML in place of the text, so it goes only with a text that is whole.
    let is_whole = message.parts == message.files.len() + 1;
    let fits = |html: &String| json_size(html) + json_size(&delivery.text) <= LONGEST_MESSAGE;
    if let Some(html) = formatted_body(&delivery.text, message).filter(|html| is_whole && fits(html)) {
        content["format"] = "org.matrix.custom.html".into();
        content["formatted_body"] = html.into();
    }
    content
}

/// `None` for a message with neither HTML nor a title. `text` begins with the title, if there is one.
fn formatted_body(text: &str, message: &Message) -> Option<String> {
    let html = message.html.clone().filter(|html| !html.trim().is_empty());
    let Some(title) = outgoing::title(message) else { return html };
    if html.as_ref().is_some_and(|html| markup::html::text(html).lines().next() == Some(&title)) {
        return html;
    }
    let below_title = || text.lines().skip(1).map(encode_text).collect::<Vec<_>>().join("<br>");
    Some(format!("<strong>{}</strong><br>{}", encode_text(&title), html.unwrap_or_else(below_title)))
}

pub fn file_content(file: &MessageFile, address: &str) -> Value {
    let (name, media_type) = (outgoing::name(file), outgoing::media_type(file));
    let shown_kinds = ["image", "audio", "video"];
    let kind = media_type.split('/').next().filter(|kind| shown_kinds.contains(kind)).unwrap_or("file");
    let info = json!({ "mimetype": media_type, "size": file.size });
    json!({ "msgtype": format!("m.{kind}"), "body": name, "filename": name, "url": address, "info": info })
}

pub fn json_size(text: &str) -> usize {
    Value::from(text).to_string().len()
}
