//! Follows messages that come back as items, such as a mail that is sent to the mailbox that caused it.
//!
//! An item is an echo if its text begins with a message that was sent shortly before. A person's reply does
//! not, even if it quotes the message.

use std::collections::VecDeque;
use std::time::Duration;

use super::Round;
use crate::clock::{MINUTE, Time};
use crate::state::Fetched;
use crate::{Content, Delivery, ids};

/// How many echoes in a row, each caused by the one before, make a loop.
const ECHOES_FOR_PROOF: u32 = 10;
/// A little more than the longest usual time between two polls.
const LONGEST_WAY_BACK: Duration = MINUTE.saturating_mul(20);
const COMPARED_CHARACTERS: usize = 200;
/// Of messages, and of echoes.
const REMEMBERED: usize = 64;

/// Newest first.
#[derive(Default)]
pub(super) struct Echoes {
    sent: VecDeque<Sent>,
    /// The id of each item that was an echo, and its number in its row.
    echoes: VecDeque<(String, u32)>,
}

struct Sent {
    opening: String,
    rule: String,
    at: Time,
    /// How many echoes led to this message.
    echoes: u32,
    /// If it only repeats its item: that item's opening, which a true echo of it has too.
    repeated: Option<String>,
}

impl Echoes {
    pub fn note_sent(&mut self, rule: &str, delivery: &Delivery, at: Time) {
        let opening = opening(&delivery.text);
        let echoes =
            self.echoes.iter().find(|(id, _)| *id == delivery.item.id).map_or(0, |(_, count)| *count);
        // If a message only repeats its item, a source that always writes the same would look like its echo.
        let repeated = Some(opening_of(&delivery.item.content)).filter(|item| item.starts_with(&opening));
        if !opening.is_empty() && (echoes > 0 || repeated.is_none()) {
            self.sent.truncate(REMEMBERED - 1);
            self.sent.push_front(Sent { opening, rule: rule.to_owned(), at, echoes, repeated });
        }
    }

    /// `Some` if one of the batch's items continues a loop.
    pub fn note_arrivals(&mut self, fetched: &Fetched, now: Time) -> Option<Round> {
        self.sent.retain(|sent| now.since(sent.at) < LONGEST_WAY_BACK);
        let mut round = None;
        for offer in &fetched.batch.offers {
            if self.sent.is_empty() {
                break;
            }
            let opening = opening_of(&offer.content);
            let is_echoed = |sent: &Sent| match &sent.repeated {
                Some(item) => opening == *item,
                None => opening.starts_with(&sent.opening),
            };
            let position = self.sent.iter().position(is_echoed);
            let Some(sent) = position.and_then(|position| self.sent.remove(position)) else { continue };
            let count = sent.echoes.saturating_add(1);
            self.echoes.truncate(REMEMBERED - 1);
            self.echoes.push_front((ids::item(&fetched.uid, &offer.key), count));
            if count >= ECHOES_FOR_PROOF {
                round = Some(Round { rules: [sent.rule].into(), length: now.since(sent.at) });
            }
        }
        round
    }
}

fn opening_of(content: &Content) -> String {
    opening(content.text.as_deref().unwrap_or_default())
}

/// Without spaces and line breaks, which services change.
fn opening(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).take(COMPARED_CHARACTERS).collect()
}
