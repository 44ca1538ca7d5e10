use std::ops::Range;

use parking_lot::RwLock;
use serde_json::Value;

use crate::wording::shorten;
use crate::{Content, Fault, Outcome, Receipt};

/// Shorter values would blank ordinary words and numbers.
const SHORTEST: usize = 4;
/// A secret shorter than this can be part of an ordinary word or number by chance.
const SHORTEST_UNMISTAKABLE: usize = 8;
const BLANK: &str = "[secret]";
const MAX_DETAIL: usize = 4000;

/// Blanks known secrets, since services and commands echo what they were given.
#[derive(Default)]
pub struct Redactor(RwLock<Vec<String>>);

impl Redactor {
    pub fn add(&self, secret: &str) {
        let (secret, mut secrets) = (secret.trim(), self.0.write());
        if secret.len() >= SHORTEST && !secrets.iter().any(|known| known == secret) {
            secrets.push(secret.to_owned());
        }
    }

    pub fn redact(&self, text: &str) -> String {
        // All are found first, so that secrets that overlap go whole.
        let mut places: Vec<_> = self.0.read().iter().flat_map(|secret| places(text, secret)).collect();
        places.sort_by_key(|place| place.start);
        let (mut redacted, mut read) = (String::new(), 0);
        for place in places {
            if place.start >= read {
                redacted.extend([&text[read..place.start], BLANK]);
            }
            read = read.max(place.end);
        }
        redacted + &text[read..]
    }

    /// Makes a fault fit to be stored and shown.
    pub fn fault(&self, fault: Fault) -> Fault {
        let detail = fault.detail.map(|detail| shorten(&self.redact(&detail), MAX_DETAIL));
        Fault { cause: self.redact(&fault.cause), remedy: self.redact(&fault.remedy), detail, ..fault }
    }

    pub(crate) fn content(&self, content: &mut Content) {
        for text in [&mut content.sender, &mut content.title, &mut content.text].into_iter().flatten() {
            *text = self.redact(text);
        }
        content.fields.values_mut().for_each(|value| self.value(value));
    }

    fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.redact(text),
            Value::Array(values) => values.iter_mut().for_each(|value| self.value(value)),
            Value::Object(values) => values.values_mut().for_each(|value| self.value(value)),
            _ => {}
        }
    }

    pub(crate) fn outcome(&self, outcome: Outcome) -> Outcome {
        match outcome {
            Outcome::Delivered(Receipt { proof, output }) => Outcome::Delivered(Receipt {
                proof: self.redact(&proof),
                output: output.map(|text| self.redact(&text)),
            }),
            Outcome::Later(fault) => Outcome::Later(self.fault(fault)),
            Outcome::Refused(scope, fault) => Outcome::Refused(scope, self.fault(fault)),
            Outcome::InDoubt(fault) => Outcome::InDoubt(self.fault(fault)),
        }
    }
}

fn places(text: &str, secret: &str) -> Vec<Range<usize>> {
    let is_secret = |place: &Range<usize>| {
        let (before, after) = (&text[..place.start], &text[place.end..]);
        let is_blank = before.ends_with('[') && text[place.start - 1..].starts_with(BLANK);
        !is_blank && !is_part_of_word(before, secret, after)
    };
    text.match_indices(secret).map(|(start, _)| start..start + secret.len()).filter(is_secret).collect()
}

/// Such as "prod" in "product", or "2026" in "120265". A secret that mixes kinds of characters never is.
fn is_part_of_word(before: &str, secret: &str, after: &str) -> bool {
    let all = |text: &str, kind: fn(char) -> bool| text.chars().all(kind);
    let goes_back = |kind: fn(char) -> bool| before.ends_with(kind) && !ends_in_escape(before);
    if secret.chars().count() >= SHORTEST_UNMISTAKABLE {
        false
    } else if all(secret, char::is_numeric) {
        goes_back(char::is_numeric) || after.starts_with(char::is_numeric)
    } else if all(secret, char::is_uppercase) {
        goes_back(char::is_uppercase) || after.starts_with(char::is_uppercase)
    } else if all(secret, char::is_lowercase) {
        goes_back(|letter| letter.is_lowercase() || letter.is_uppercase())
            || after.starts_with(char::is_lowercase)
    } else {
        let is_capitalised =
            secret.strip_prefix(char::is_uppercase).is_some_and(|rest| all(rest, char::is_lowercase));
        is_capitalised && after.starts_with(char::is_lowercase)
    }
}

/// The last character of `\n`, `%3D`, `\u0022` or the option `-p` belongs to no word.
fn ends_in_escape(text: &str) -> bool {
    let before_last = |count: usize| &text.as_bytes()[..text.len().saturating_sub(count)];
    before_last(1).ends_with(b"\\")
        || before_last(1).ends_with(b" -")
        || before_last(2).ends_with(b"%")
        || before_last(4).ends_with(b"\\u")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redacted(secrets: &[&str], text: &str) -> String {
        let redactor = Redactor::default();
        secrets.iter().for_each(|secret| redactor.add(secret));
        redactor.redact(text)
    }

    #[test]
    fn a_short_secret_inside_a_longer_word_or_number_is_left() {
        for (secret, text) in [
            ("prod", "The product shipped, reproduced"),
            ("test", "Latest, Attest"),
            ("Mail", "Mailbox"),
            ("PROD", "PRODUCT"),
            ("4711", "Order 147110"),
            ("grün", "begrünt"),
            ("secret", "Blanked twice: [secret]"),
        ] {
            assert_eq!(redacted(&[secret], text), text);
        }
    }

    #[test]
    fn a_secret_goes_wherever_it_can_have_been_echoed() {
        for (secret, around) in [
            ("prod", "{}"),
            ("prod", "key={}&x, \"{}\", my_{}_1, {}2, {}Key, 鍵 {}"),
            ("prod", r"a\n{} key%3D{} \u003d{} mysql -p{}"),
            ("4711", "pin{}x %20{}"),
            ("hunter2", "a{}3"),
            ("aBcD", "x{}X"),
            ("swordfish", "password{}es"),
        ] {
            assert_eq!(redacted(&[secret], &around.replace("{}", secret)), around.replace("{}", BLANK));
        }
    }

    #[test]
    fn secrets_that_overlap_go_whole() {
        assert_eq!(redacted(&["a1b2c3", "c3d4e5", "1b2c"], "<a1b2c3d4e5>"), "<[secret]>");
    }
}
