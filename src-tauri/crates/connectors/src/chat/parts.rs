//! How a message becomes the posts of a chat: its text first, and then one post for each file.
//!
//! The engine claims and records each part by itself, so no retry or crash repeats one that has arrived.

use std::sync::LazyLock;

use regex::Regex;
use waybill_engine::{Delivery, Fault, Message, MessageFile, Scope};

use crate::http::Failure;
use crate::outgoing;

/// The text below its title, for a service that has no place for one.
pub fn titled_text(message: &Message) -> String {
    let text = &message.text;
    match outgoing::title(message) {
        Some(title) if is_blank(text) => title,
        // A rule's usual text already begins with the item's title.
        Some(title) if text.lines().next() != Some(&title) => format!("{title}\n{text}"),
        _ => text.clone(),
    }
}

/// Whether the first line of this part is the title that [`titled_text`] put there.
pub fn starts_with_title(delivery: &Delivery, message: &Message) -> bool {
    delivery.part == 0 && outgoing::title(message).is_some()
}

/// Adds an empty part for each file. The last text goes with the first file, if it `can_be_caption`.
pub fn with_files(
    mut texts: Vec<String>,
    message: &Message,
    can_be_caption: impl Fn(&str) -> bool,
) -> Vec<String> {
    if message.files.is_empty() {
        return texts;
    }
    texts.retain(|text| !is_blank(text));
    let captions = usize::from(texts.last().is_some_and(|last| can_be_caption(last)));
    texts.resize(texts.len() + message.files.len() - captions, String::new());
    texts
}

/// The file that [`with_files`] gave to this part.
pub fn file<'a>(delivery: &Delivery, message: &'a Message) -> Option<&'a MessageFile> {
    message.files.get((delivery.part + message.files.len()).checked_sub(message.parts)?)
}

/// Called before each part, so that no text goes ahead of a file that cannot follow. `service` is a name.
pub fn check_sizes(message: &Message, service: &str, largest: u64) -> Result<(), Failure> {
    let Some(file) = message.files.iter().find(|file| file.size > largest) else { return Ok(()) };
    let limit = format!("{service}'s limit of {}", outgoing::size_in_words(largest));
    Err(Failure::Refused(Scope::Message, outgoing::too_large(file, &limit)))
}

/// Like [`check_sizes`], for a service that takes no empty file.
pub fn check_not_empty(message: &Message, service: &str) -> Result<(), Failure> {
    let Some(file) = message.files.iter().find(|file| file.size == 0) else { return Ok(()) };
    let fault = Fault::setup(
        format!("{service} takes no empty file"),
        "Dismiss the message, and send it again without that file.",
    );
    Err(Failure::Refused(Scope::Message, fault.with_detail(outgoing::name(file))))
}

/// Whether a person would see nothing. Apple Messages puts U+FFFC where a file is shown.
pub fn is_blank(text: &str) -> bool {
    static VISIBLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[^\s\p{Control}\p{Default_Ignorable_Code_Point}\x{fffc}]").expect("a valid pattern")
    });
    !VISIBLE.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each part as "text+file".
    fn posts(texts: &[&str], files: &[&str]) -> Vec<String> {
        let named =
            |name: &&str| MessageFile { name: name.to_string(), media_type: None, size: 1, path: "".into() };
        let mut message = Message { files: files.iter().map(named).collect(), ..Message::default() };
        let texts = texts.iter().map(ToString::to_string).collect();
        let parts = with_files(texts, &message, |text| text.len() < 4);
        message.parts = parts.len();
        let post = |(part, text)| {
            let file = file(&Delivery { part, ..Delivery::default() }, &message);
            format!("{text}+{}", file.map_or("", |file| &file.name))
        };
        parts.iter().enumerate().map(post).collect()
    }

    #[test]
    fn each_file_is_in_exactly_one_part() {
        assert_eq!(posts(&["one", "two"], &[]), ["one+", "two+"]);
        assert_eq!(posts(&["one", "two"], &["a", "b"]), ["one+", "two+a", "+b"]);
        assert_eq!(posts(&["long"], &["a", "b"]), ["long+", "+a", "+b"]);
        assert_eq!(posts(&[" \u{200b}\u{fffc}"], &["a"]), ["+a"]);
    }

    #[test]
    fn a_title_is_one_line_and_is_shown_once() {
        for (title, text, shown) in [
            ("Two\nlines", "text", "Two lines\ntext"),
            ("News", "News\nhttps://example.org", "News\nhttps://example.org"),
            ("News", "News of the day", "News\nNews of the day"),
            ("News", " ", "News"),
            (" ", "text", "text"),
        ] {
            let message = Message { title: Some(title.into()), text: text.into(), ..Message::default() };
            assert_eq!(titled_text(&message), shown);
        }
    }
}
