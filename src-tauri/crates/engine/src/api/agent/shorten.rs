//! Cuts an item down, so that one large mail cannot fill a model's context.

use serde::Serialize;

use crate::Content;

/// Leaves about `bytes` of content, and says whether it took any away. The text gets what the rest leaves.
pub(super) fn shorten(content: &mut Content, bytes: usize) -> bool {
    let mut room = Room { left: bytes, has_cut: false };
    for value in [&mut content.sender, &mut content.title, &mut content.url] {
        room.cut(value, bytes / 4);
    }
    let for_text = room.left / 2;
    content.attachments.retain(|attachment| room.admit(attachment, for_text));
    content.fields.retain(|name, value| room.admit(&(name, &*value), for_text));
    room.cut(&mut content.text, bytes);
    room.has_cut
}

struct Room {
    left: usize,
    has_cut: bool,
}

impl Room {
    fn cut(&mut self, text: &mut Option<String>, most: usize) {
        let Some(text) = text else { return };
        let length = text.floor_char_boundary(most.min(self.left));
        self.has_cut |= length < text.len();
        self.left -= length;
        text.truncate(length);
    }

    /// Whether the value fits whole, with `reserved` bytes still left.
    fn admit(&mut self, value: &impl Serialize, reserved: usize) -> bool {
        let size = serde_json::to_string(value).map_or(usize::MAX, |json| json.len());
        let fits = size <= self.left.saturating_sub(reserved);
        match fits {
            true => self.left -= size,
            false => self.has_cut = true,
        }
        fits
    }
}
