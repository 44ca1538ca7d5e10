//! Which pieces of an address or a header are secrets. Error pages repeat pieces of a request, which blanking
//! the whole value would miss. But a secret is blanked in every step's answer too, so a word must not be one.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;
use regex::Regex;
use url::Url;

use super::ids::{names_an_id, without_ids};
use super::parse_url;
use crate::template_text::without_tags;

/// A shorter piece is an ordinary word, such as `hooks` or `Bearer`.
const SHORTEST_KEY: usize = 12;
/// A shorter piece is a label even if it is no word, such as `v2` or `eu1`.
const SHORTEST_CODE: usize = 6;
/// More letters in a row may be a random key.
const LONGEST_COMMON_WORD: usize = 15;
const LONGEST_WORD: usize = 24;
/// Such as `v2` or `2026`.
const LONGEST_LABEL: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Secrecy {
    /// Is blanked everywhere.
    Certain,
    /// Made of words, like `order-updates` or a passphrase. Is blanked only where its own service repeats it.
    Possible,
    Ordinary,
}

/// Whether a string that the configuration holds under a key for secrets is one as a whole. `key` is the
/// way to it within its table, such as `["headers", "X-Env"]`.
pub fn is_written_secret(key: &[&str], text: &str) -> bool {
    match key {
        ["headers", name] if !names_a_credential(name) => of_header(&name.to_ascii_lowercase(), text)
            .iter()
            .any(|(_, secrecy)| *secrecy == Secrecy::Certain),
        _ => !parse_url(text).is_ok_and(|url| is_only_a_host(&url)),
    }
}

/// Whether a string under a key that takes [`crate::TextOrSecret`] is a secret or has one in it, by the key's name
/// or by its looks. `key` is as for [`is_written_secret`].
pub fn holds_secret(key: &[&str], text: &str) -> bool {
    let is_certain = |(piece, secrecy): &(&str, Secrecy)| *secrecy == Secrecy::Certain && !piece.is_empty();
    let fixed = if matches!(key, ["env", _]) { text.into() } else { without_tags(text) };
    match key {
        ["url"] => parse_url(&fixed).is_ok_and(|url| as_written(&without_ids(&url)).iter().any(is_certain)),
        // Blanking these would spoil every answer in JSON.
        _ if matches!(text, "" | "true" | "false") => false,
        [.., name] if fixed == text && names_a_credential(name) => true,
        ["headers", name] => of_header(&name.to_ascii_lowercase(), &fixed).iter().any(is_certain),
        [.., name] if names_an_id(name) && is_lone_key(&fixed) => false,
        _ => is_lone_key(&fixed) || Url::parse(&fixed).is_ok_and(|url| url.password().is_some()),
    }
}

/// One random word. A path or a sentence may have such a word in it by chance.
fn is_lone_key(text: &str) -> bool {
    let is_in_key = |each: char| each.is_ascii_alphanumeric() || "-_.:=+".contains(each);
    text.chars().all(is_in_key) && by_appearance(text) == Secrecy::Certain
}

/// Whether a header or a query parameter of this name carries a credential.
pub(super) fn names_a_credential(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let endings = "auth|authorization|authentication|cookie|credentials?|jwt|key|passphrase|passwd|password\
                       |secret|session|signature|token";
        Regex::new(&format!("({endings}|(^|[-_])(pass|pin|pwd|sig))($|[-_])")).expect("a valid pattern")
    });
    // Such as `X-Auth-User`, `token_type` and `X-Routing-Key`.
    static LOOKALIKE: LazyLock<Regex> = LazyLock::new(|| {
        let about = "email|method|mode|name|provider|realm|scheme|scope|type|user|username|version";
        let sorting = "cache|dedup|group|idempotency|issue|partition|project|routing|sort|space|thread";
        Regex::new(&format!("[-_]({about})$|({sorting})[-_]?key$")).expect("a valid pattern")
    });
    let name = name.to_ascii_lowercase();
    NAME.is_match(&name) && !LOOKALIKE.is_match(&name)
}

/// The pieces of a value that is a secret as a whole, such as `Bearer …` or a list of cookies.
pub(super) fn of_credential(value: &str) -> Vec<(&str, Secrecy)> {
    let pieces = value.split_whitespace().chain(value.split([' ', ';', '=', ',', '"']));
    pieces.filter(|piece| piece.len() >= SHORTEST_KEY).map(|piece| (piece, Secrecy::Certain)).collect()
}

/// The pieces of a header whose name, in lower case, does not say that it carries a credential.
pub(super) fn of_header<'a>(name: &str, value: &'a str) -> Vec<(&'a str, Secrecy)> {
    if name.starts_with("content-") || name.starts_with("accept") || name == "user-agent" {
        return Vec::new();
    }
    value.split_whitespace().map(|piece| (piece, by_appearance(piece))).collect()
}

/// Each piece as it is written and as a server decodes it, and the user's part as it is sent.
pub(super) fn of_url(url: &Url) -> Vec<(String, Secrecy)> {
    let decoded = |piece: &str| percent_decode_str(piece).decode_utf8_lossy().into_owned();
    let spellings = |(piece, secrecy): (&str, _)| [(piece.to_owned(), secrecy), (decoded(piece), secrecy)];
    let mut pieces: Vec<_> = as_written(url).into_iter().flat_map(spellings).collect();
    if !url.username().is_empty() || url.password().is_some() {
        let basic = decoded(&format!("{}:{}", url.username(), url.password().unwrap_or_default()));
        pieces.push((STANDARD_NO_PAD.encode(basic), Secrecy::Certain));
    }
    pieces
}

/// Like [`of_url`], for an address that is written out and may name the things of an API.
pub(super) fn of_api_url(url: &Url) -> Vec<(String, Secrecy)> {
    let others = of_url(&without_ids(url));
    let weigh = |piece: (String, Secrecy)| match piece.1 == Secrecy::Certain && !others.contains(&piece) {
        true => (piece.0, Secrecy::Possible),
        false => piece,
    };
    of_url(url).into_iter().map(weigh).collect()
}

fn as_written(url: &Url) -> Vec<(&str, Secrecy)> {
    let mut pieces: Vec<_> = url.path().split('/').map(|piece| (piece, by_appearance(piece))).collect();
    for parameter in url.query().unwrap_or_default().split('&') {
        let (name, value) = parameter.split_once('=').unwrap_or(("", parameter));
        pieces.push((value, if names_a_credential(name) { Secrecy::Certain } else { by_appearance(value) }));
    }
    pieces.push((url.username(), by_appearance(url.username())));
    pieces.extend(url.password().map(|password| (password, Secrecy::Certain)));
    pieces
}

/// Such an address holds no secret, and is the start of every other address at its host.
fn is_only_a_host(url: &Url) -> bool {
    url.as_str().trim_end_matches('/') == url.origin().ascii_serialization()
}

fn by_appearance(piece: &str) -> Secrecy {
    let mut runs = piece.split(|each: char| !each.is_alphanumeric());
    let is_worded = runs.all(|run| run.len() <= LONGEST_LABEL || is_word(run));
    if piece.len() < SHORTEST_KEY {
        let is_capitals = piece.chars().all(char::is_uppercase);
        let is_code = piece.len() >= SHORTEST_CODE && !is_worded && !is_capitals;
        if is_code { Secrecy::Possible } else { Secrecy::Ordinary }
    } else if piece.chars().count() <= LONGEST_COMMON_WORD && is_word(piece) {
        Secrecy::Ordinary
    } else if is_worded {
        Secrecy::Possible
    } else {
        Secrecy::Certain
    }
}

/// Letters with few capitals, as in `sendNotification`.
fn is_word(text: &str) -> bool {
    let letters = text.chars().count();
    let capitals = text.chars().skip(1).filter(|letter| letter.is_uppercase()).count();
    text.chars().all(char::is_alphabetic) && letters <= LONGEST_WORD && capitals * 6 <= letters
}

#[cfg(test)]
mod tests {
    use super::Secrecy::*;
    use super::*;

    #[test]
    fn words_are_told_from_keys() {
        for (piece, secrecy) in [
            ("prod", Ordinary),
            ("notifications", Ordinary),
            ("Überweisungen", Ordinary),
            ("order-updates-v2", Possible),
            ("sendNotification", Possible),
            ("correct-horse-battery", Possible),
            ("STAGING", Ordinary),
            ("eu-west-1", Ordinary),
            ("aB3x9Kq", Possible),
            ("hT7kPq2LmX9vRw4Z", Certain),
            ("XkQjWpFhZmVbTrLd", Certain),
            ("3f2b8c1e-77aa-4c0d-9e51-0b6d2f8a4c19", Certain),
        ] {
            assert_eq!(by_appearance(piece), secrecy, "{piece}");
        }
    }

    #[test]
    fn credentials_are_known_by_their_names() {
        for name in
            ["Authorization", "X-Api-Key", "apikey", "Cookie", "X-Gitlab-Token", "access_token", "sig"]
        {
            assert!(names_a_credential(name), "{name}");
        }
        for name in [
            "X-Env",
            "Content-Type",
            "X-Author",
            "keywords",
            "X-Bypass",
            "design",
            "X-Routing-Key",
            "X-Auth-User",
            "auth_type",
            "projectKey",
        ] {
            assert!(!names_a_credential(name), "{name}");
        }
    }

    #[test]
    fn what_is_written_out_is_a_secret_by_its_key_or_its_looks() {
        for (key, text, is_secret) in [
            (&["headers", "X-Env"][..], "prod", false),
            (&["headers", "Content-Type"], "application/vnd.example2026+json", false),
            (&["headers", "X-Door"], "hT7kPq2LmX9vRw4Z", true),
            (&["headers", "X-Api-Key"], "sesame", true),
            (&["url"], "https://example.org/", false),
            (&["url"], "https://ntfy.sh/mine", true),
            (&["token"], "sesame", true),
        ] {
            assert_eq!(is_written_secret(key, text), is_secret, "{key:?}");
        }
    }

    #[test]
    fn an_ordinary_text_holds_a_secret_by_its_name_or_its_looks() {
        for (key, text, holds) in [
            (&["env", "LANG"][..], "de_DE.UTF-8", false),
            (&["env", "OUT"], "/tmp/hT7kPq2LmX9vRw4Z/out", false),
            (&["env", "USE_AUTH"], "true", false),
            (&["env", "API_TOKEN"], "ses{{a}}me", true),
            (&["env", "DATABASE"], "postgres://me:hunter2@localhost/db", true),
            (&["form", "user"], "hT7kPq2LmX9vRw4Z", true),
            (&["form", "token"], "{{ result }}", false),
            (&["headers", "Authorization"], "Bearer {{ result }}", false),
            (&["headers", "Authorization"], "Bearer sesame", true),
            (&["url"], "https://example.org/1/messages.json?token={{ result }}", false),
            (&["url"], "https://example.org/{{ fields.list }}?token=sesame", true),
        ] {
            assert_eq!(holds_secret(key, text), holds, "{key:?} {text}");
        }
    }

    #[test]
    fn a_short_value_in_an_address_is_a_secret_only_by_its_place() {
        let url = Url::parse("https://me:hunter2@example.org/notifications?env=prod&token=ab12cd").unwrap();
        let secrets = as_written(&url).into_iter().filter(|(_, secrecy)| *secrecy != Ordinary);
        assert_eq!(Vec::from_iter(secrets), [("ab12cd", Certain), ("hunter2", Certain)]);
    }
}
