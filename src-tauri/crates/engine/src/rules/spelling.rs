//! One spelling for texts that a person reads as the same, so that comparing them gives what they expect.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use icu_normalizer::ComposingNormalizerBorrowed;
use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use regex::{Captures, Match, Regex};

/// Starts the ASCII form of an international name in a domain.
const PUNYCODE: &str = "xn--";

static PUNYCODE_LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)\bxn--[-a-z0-9]{1,59}\b").expect("a valid pattern"));

/// macOS writes "é" as two characters, which must match the one that a person types.
pub(super) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { ComposingNormalizerBorrowed::new_nfc().normalize(text) }
}

/// Without letter case, in any script: "STRASSE" is "Straße", and "İ" is "i". A fixed space is a space.
pub(crate) fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let capitals = composed(text).to_lowercase().to_uppercase();
    // Letter by letter, since a sigma at the end of a word has its own small form.
    let small: String = capitals.chars().flat_map(char::to_lowercase).collect();
    composed(&small.replace("i\u{307}", "i").replace(['\u{a0}', '\u{202f}'], " ")).into_owned()
}

/// How a rule compares international domains.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Spelling {
    UnicodeDomains,
    /// For a rule that names no international domain, or that looks for a piece of the ASCII form, as one
    /// against forged names does. A pattern such as `[a-z.-]+` must find the domain as it was written.
    WrittenDomains,
}

impl Spelling {
    pub fn of_rule(source: &str) -> Self {
        let respelled = Self::UnicodeDomains.text(source);
        let may_name_one = !respelled.is_ascii() || source.contains("\\u");
        let is_in_domain = |label: Match| {
            source[..label.start()].ends_with('.')
                || source[label.end()..].trim_start_matches('\\').starts_with('.')
        };
        let has_pieces = respelled.to_ascii_lowercase().contains(PUNYCODE)
            || !PUNYCODE_LABEL.find_iter(source).all(is_in_domain);
        if may_name_one && !has_pieces { Self::UnicodeDomains } else { Self::WrittenDomains }
    }

    pub fn text(self, text: &str) -> Cow<'_, str> {
        let in_unicode = |label: &Captures| match idna::domain_to_unicode(&label[0]) {
            (name, Ok(())) => name,
            _ => label[0].to_owned(),
        };
        match self {
            Self::UnicodeDomains if text.contains("--") => {
                PUNYCODE_LABEL.replace_all(&composed(text), in_unicode).into_owned().into()
            }
            _ => composed(text),
        }
    }

    pub fn value(self, value: &Value) -> Value {
        match (value.as_str().map(|text| self.text(text)), value.kind()) {
            (Some(Cow::Owned(text)), ValueKind::String) => text.into(),
            (_, ValueKind::Seq | ValueKind::Map) => Value::from_object(Respelled(value.clone(), self)),
            _ => value.clone(),
        }
    }
}

/// A list or a map. Its texts are respelled when they are read, since a digest holds megabytes of them.
#[derive(Debug)]
struct Respelled(Value, Spelling);

impl Object for Respelled {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        if self.0.kind() == ValueKind::Map { ObjectRepr::Map } else { ObjectRepr::Seq }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let Self(all, spelling) = &**self;
        let get = |key: &Value| all.get_item(key).ok().filter(|value| !value.is_undefined());
        let by_spelling = || get(&all.try_iter().ok()?.find(|written| spelling.value(written) == *key)?);
        let value = get(key).or_else(|| (all.kind() == ValueKind::Map).then(by_spelling)?)?;
        Some(spelling.value(&value))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let Self(all, spelling) = &**self;
        match (all.kind(), all.try_iter()) {
            (ValueKind::Map, Ok(keys)) => Enumerator::Values(keys.map(|key| spelling.value(&key)).collect()),
            _ => Enumerator::Seq(all.len().unwrap_or_default()),
        }
    }
}
