//! What is sent about an item when its rule has no `text`.

use super::Subject;
use crate::{Attachment, Content};

/// In characters. A post on a microblog fits.
const LONGEST_OPENING: usize = 500;
const MOST_NAMES: usize = 10;
/// Messages puts it in a text where a file is shown.
const FILE_MARK: char = '\u{fffc}';

/// What a step gets: the answer of the step before it, or else the whole item.
pub(crate) fn step_text(subject: &Subject) -> String {
    subject.last_answer().map_or_else(|| whole(&subject.item().content), str::to_owned)
}

/// A link stands for the text behind it, as long as a title says what that is.
pub(super) fn headline(content: &Content) -> String {
    match (filled(&content.title), filled(&content.text), filled(&content.url)) {
        (Some(title), _, Some(url)) => format!("{title}\n{url}"),
        (None, Some(text), Some(url)) => format!("{}\n{url}", opening(text)),
        _ => whole(content),
    }
}

/// All that the item says. A text that was sent empty stays empty, so that it can be refused as such.
fn whole(content: &Content) -> String {
    let (title, text) = (filled(&content.title), filled(&content.text));
    // An episode of a podcast often has no page, only its file.
    let enclosure = content.attachments.first().and_then(|_| content.fields.get("enclosure")?.as_str());
    let place = filled(&content.url).or(enclosure);
    let files = (text.is_none() && place.is_none()).then(|| files(&content.attachments)).flatten();
    let lines: Vec<_> = [title, text, place, files.as_deref()].into_iter().flatten().collect();
    match (lines.is_empty(), &content.text, filled(&content.sender)) {
        (true, None, Some(sender)) => format!("A message with no text from {sender}"),
        _ => lines.join("\n"),
    }
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(|text| text.trim_matches(FILE_MARK)).filter(|text| !text.trim().is_empty())
}

fn opening(text: &str) -> String {
    let Some((limit, _)) = text.char_indices().nth(LONGEST_OPENING) else { return text.to_owned() };
    let between_words = text[..limit].rfind(char::is_whitespace).filter(|end| *end > limit / 2);
    format!("{}…", text[..between_words.unwrap_or(limit)].trim_end())
}

fn files(attachments: &[Attachment]) -> Option<String> {
    let name = |file: &Attachment| match file.name.trim() {
        "" => file.media_type.clone().unwrap_or_else(|| "a file".to_owned()),
        name => name.to_owned(),
    };
    let names = attachments.iter().take(MOST_NAMES).map(name).collect::<Vec<_>>().join(", ");
    match attachments.len() {
        0 => None,
        1..=MOST_NAMES => Some(format!("Attached: {names}")),
        count => Some(format!("Attached: {names} and {} more", count - MOST_NAMES)),
    }
}
