//! Turns an update into an item.

use jiff::Timestamp;
use serde_json::Value;
use waybill_engine::{Attachment, Content, Offer, Standing};

pub const FIELDS: &[&str] =
    &["chat", "chat_title", "message_id", "name", "username", "topic", "sender_type", "bot"];

const MEDIA: [&str; 7] = ["document", "photo", "video", "audio", "voice", "video_note", "sticker"];

/// `None` for the bot's own messages, and for updates that are not new messages.
pub fn offer(update: &Value, bot: &str) -> Option<Offer> {
    let message = update.get("message").or(update.get("channel_post"))?;
    let (Some(chat), Some(number)) = (message["chat"]["id"].as_i64(), message["message_id"].as_i64()) else {
        let standing = Standing::Unreadable("The message names no chat or no id".to_owned());
        let content = Content { text: Some(update.to_string()), ..Content::default() };
        return Some(Offer {
            standing,
            ..Offer::new(format!("{bot}/update/{}", update["update_id"]), content)
        });
    };
    // For channels and anonymous admins, `from` is a stand-in that all of them share.
    let author = message.get("sender_chat").or(message.get("from")).unwrap_or(&message["chat"]);
    let sender = author["id"].as_i64().map(|id| id.to_string());
    if sender.as_deref() == Some(bot) {
        return None;
    }

    let text = |value: &Value| value.as_str().map(str::to_owned);
    let values = [
        Some(chat.to_string()),
        text(&message["chat"]["title"]),
        Some(number.to_string()),
        text(&author["first_name"]).or_else(|| text(&author["title"])),
        text(&author["username"]),
        // Outside a forum this id only names a chain of replies.
        message["message_thread_id"]
            .as_i64()
            .filter(|_| message["is_topic_message"] == true)
            .map(|id| id.to_string()),
        Some(sender_type(message, author).to_owned()),
        Some(bot.to_owned()),
    ];
    let (attachments, file_ids): (Vec<_>, Vec<_>) =
        MEDIA.iter().filter_map(|kind| Some(attachment(kind, message.get(kind)?))).unzip();
    let content = Content {
        sender,
        text: [&message["text"], &message["caption"], &message["sticker"]["emoji"]]
            .into_iter()
            .find_map(text),
        time: message["date"].as_i64().and_then(|date| Timestamp::from_second(date).ok()),
        attachments,
        fields: (FIELDS.iter().zip(values))
            .map(|(name, value)| (name.to_string(), value.unwrap_or_default().into()))
            .collect(),
        ..Content::default()
    };
    let standing = if content.text.is_none() && content.attachments.is_empty() {
        Standing::Quiet("It holds neither text nor a file".to_owned())
    } else {
        Standing::New
    };
    let locator = (!file_ids.is_empty()).then(|| file_ids.join(" "));
    // Not the update's id: Telegram draws those anew after a quiet week.
    Some(Offer { standing, locator, ..Offer::new(format!("{bot}/{chat}/{number}"), content) })
}

fn sender_type(message: &Value, author: &Value) -> &'static str {
    if message["chat"]["type"] == "channel" || message["is_automatic_forward"] == true {
        "channel"
    } else if author["is_bot"] == true {
        "bot"
    } else {
        "person"
    }
}

/// With the id by which it is downloaded.
fn attachment<'a>(kind: &str, media: &'a Value) -> (Attachment, &'a str) {
    // A photo is a list of sizes, the largest last.
    let file = media.as_array().and_then(|sizes| sizes.last()).unwrap_or(media);
    let listed = Attachment {
        name: file["file_name"].as_str().unwrap_or(kind).to_owned(),
        media_type: file["mime_type"]
            .as_str()
            .or((kind == "photo").then_some("image/jpeg"))
            .map(str::to_owned),
        size: file["file_size"].as_u64(),
    };
    (listed, file["file_id"].as_str().unwrap_or_default())
}
