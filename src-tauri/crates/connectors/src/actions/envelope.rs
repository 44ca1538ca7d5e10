//! The JSON that webhooks and commands get. It is the same on each attempt.

use serde_json::{Map, Value, json};
use waybill_engine::{Delivery, Message, MessageFile};

/// Writing more text than this as JSON would hold up other deliveries.
const LARGE_TEXT: usize = 256 << 10;

/// Calls `form`, such as [`for_webhook`], on another thread for a large text or a digest's items.
pub async fn write<T: Send + 'static>(
    form: impl Fn(&Delivery, &Message) -> T + Clone + Send + 'static,
    delivery: &Delivery,
    message: &Message,
) -> T {
    let content = &delivery.item.content;
    let text_bytes = delivery.text.len() + content.text.as_ref().map_or(0, String::len);
    if text_bytes < LARGE_TEXT && !content.fields.contains_key("items") {
        return form(delivery, message);
    }
    let copies = (form.clone(), delivery.clone(), message.clone());
    let written = tokio::task::spawn_blocking(move || copies.0(&copies.1, &copies.2)).await;
    // If that thread panicked, so does this one, where the engine records it.
    written.unwrap_or_else(|_| form(delivery, message))
}

/// A receiver of plain messages sees no further keys. It gets no step's answer either, since a rule's `text` may
/// leave that out on purpose.
pub fn for_webhook(delivery: &Delivery, message: &Message) -> Vec<u8> {
    let mut envelope = basics(delivery);
    for (key, value) in [("title", &message.title), ("html", &message.html)] {
        if let Some(value) = value {
            envelope[key] = json!(value);
        }
    }
    envelope.to_string().into_bytes()
}

/// One line with every key, so that a script need not test for them.
pub fn for_command(delivery: &Delivery, message: &Message) -> Vec<u8> {
    let describe = |file: &MessageFile| json!({ "name": file.name, "type": file.media_type, "path": file.path.to_string_lossy() });
    let mut envelope = basics(delivery);
    for (key, value) in extras(message) {
        envelope[key] = value;
    }
    envelope["files"] = message.files.iter().map(describe).collect();
    format!("{envelope}\n").into_bytes()
}

fn basics(Delivery { id, rule, text, item, .. }: &Delivery) -> Value {
    json!({ "id": id, "rule": rule, "text": text, "item": item })
}

fn extras(Message { title, html, answers, .. }: &Message) -> [(&'static str, Value); 4] {
    let results: Map<_, _> = answers.iter().map(|answer| (answer.step.clone(), json!(answer.text))).collect();
    [
        ("title", json!(title)),
        ("html", json!(html)),
        ("result", json!(answers.last().map(|answer| &answer.text))),
        ("results", results.into()),
    ]
}
