//! Entries of `allow` and `deny` that cannot match the senders of their source.

use waybill_connectors::is_matrix_id;

use super::warning;
use crate::config::{Config, ConfigError};

/// Shorter numbers are short codes, which have no country.
const SHORTEST_NUMBER: usize = 7;

pub fn warnings(config: &Config) -> Vec<ConfigError> {
    let mut found = Vec::new();
    for source in &config.sources {
        for key in ["allow", "deny"] {
            for (index, entry) in source.list(key).enumerate() {
                if let Some(message) = describe_flaw(config, source.type_name(), entry) {
                    found.push(warning(&["sources", &source.name], key, message).at_element(index));
                }
            }
        }
    }
    found
}

/// The same for entries that are not saved yet.
pub fn sender_flaws(config: &Config, source_type: &str, entries: &[String]) -> Vec<String> {
    entries.iter().filter_map(|entry| describe_flaw(config, source_type, entry)).collect()
}

fn describe_flaw(config: &Config, source_type: &str, entry: &str) -> Option<String> {
    flaw(source_type, entry.trim(), config.region.is_some()).map(|flaw| format!("\"{entry}\" {flaw}"))
}

fn flaw(source_type: &str, entry: &str, has_region: bool) -> Option<String> {
    let nobody = |why: &str| Some(format!("matches nobody: {why}"));
    let address = bare(entry);
    match source_type {
        _ if entry == "*" => None,
        "folder" | "schedule" | "webhook" => {
            nobody(&format!("the items of a {source_type} have no sender, so remove the key"))
        }
        "matrix" if is_matrix_id(entry) => None,
        "matrix" => nobody("a Matrix sender is a user's whole id, such as \"@pat:example.org\""),
        "telegram" if entry.parse::<i64>().is_ok_and(|id| id.to_string() == entry) => None,
        "telegram" => {
            nobody("a Telegram sender is a numeric id, such as \"123456789\", and not a name or phone number")
        }
        _ if entry.starts_with('!') || entry.starts_with(['-', '^', '~']) && entry.contains('@') => {
            nobody("an entry cannot exclude, so list the senders to reject in `deny`, without a sign")
        }
        _ if is_list(entry) => {
            nobody("give each sender quotes of its own, as in [\"a@example.org\", \"b@example.org\"]")
        }
        _ if is_domain(address.trim_start_matches('.')) => {
            Some(format!("is no domain without its @: write \"@{}\"", address.trim_start_matches('.')))
        }
        "imap" | "imessage" if address.contains('@') => {
            (!is_address(address)).then(|| "matches nobody: it is not a whole address or @domain".to_owned())
        }
        "imap" => nobody("a mail's sender is its address, so write one, or @domain"),
        "imessage" => match phone_digits(address) {
            Some(digits) if digits >= SHORTEST_NUMBER && !address.contains('+') && !has_region => {
                nobody("it has no country code, so add one, or set `region`")
            }
            Some(digits) if digits < SHORTEST_NUMBER && address.starts_with('+') => {
                nobody("it is only the start of a phone number")
            }
            // Businesses write from names such as "BANK" or "urn:biz:…".
            None if address.chars().any(char::is_lowercase) && !address.starts_with("urn:") => Some(
                "is no phone number, address or @domain, and names from Contacts match nobody".to_owned(),
            ),
            _ => None,
        },
        // A feed's author and a line's `from` can be any text, so only a half-written address is a mistake.
        _ if address.ends_with(['@', ',', ';']) || address.starts_with("@.") => {
            nobody("it is not a whole address or @domain")
        }
        _ => None,
    }
}

/// Without the name and the scheme, as the allowlist reads it.
fn bare(entry: &str) -> &str {
    let address =
        entry.strip_suffix('>').and_then(|rest| rest.rsplit_once('<')).map_or(entry, |(_, bare)| bare);
    let is_scheme = |start: &str| ["mailto", "tel"].iter().any(|scheme| start.eq_ignore_ascii_case(scheme));
    address.split_once(':').filter(|(start, _)| is_scheme(start)).map_or(address, |(_, rest)| rest)
}

fn is_list(entry: &str) -> bool {
    let parts = entry.split([',', ';']);
    let is_sender = |part: &&str| part.contains('@') || phone_digits(part).is_some();
    parts.filter(is_sender).count() > 1
        || bare(entry).split_whitespace().filter(|word| word.contains('@')).count() > 1
}

fn is_address(address: &str) -> bool {
    address.rsplit_once('@').is_some_and(|(local, host)| {
        let is_literal = host.starts_with('[') && host.ends_with(']');
        (local.starts_with('"') || !local.contains([' ', '@', '<', ':'])) && (is_host(host) || is_literal)
    })
}

fn is_host(text: &str) -> bool {
    let fits = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_' || !c.is_ascii();
    text.split('.').all(|label| !label.is_empty() && label.chars().all(fits))
}

fn is_domain(text: &str) -> bool {
    let is_top_level = |label: &str| label.chars().count() > 1 && label.starts_with(char::is_alphabetic);
    is_host(text) && text.rsplit_once('.').is_some_and(|(_, last)| is_top_level(last))
}

/// `None` for a text that is no phone number.
fn phone_digits(text: &str) -> Option<usize> {
    let digits = text.chars().filter(char::is_ascii_digit).count();
    (digits > 0 && !text.chars().any(char::is_alphabetic)).then_some(digits)
}

#[cfg(test)]
mod tests {
    use super::flaw;

    #[test]
    fn each_source_type_has_its_own_senders() {
        let cases: [(&str, &[&str], &[&str]); 8] = [
            (
                "imap",
                &[
                    "a@x.test",
                    "@x.test",
                    "Doe, Pat <a@x.test>",
                    "mailto:a@x.test",
                    "MAILTO:a@x.test",
                    "root@localhost",
                    "@bücher.test",
                ],
                &[
                    "!a@x.test",
                    "x.test",
                    ".x.test",
                    "@.x.test",
                    "a@",
                    "@",
                    "Pat",
                    "a@x.test, b@x.test",
                    "+12025550100",
                    "Pat a@x.test",
                ],
            ),
            (
                "imessage",
                &["+1 202 555 0100", "(202) 555-0100", "72345", "a@x.test", "BANK"],
                &["Mom", "+1202", "x.test", "+1202555010, +1202555011"],
            ),
            (
                "matrix",
                &["@a:x.test", "@a:x.test:8448"],
                &["a@x.test", "@x.test", "!room:x.test", "a:x.test", "@a"],
            ),
            ("telegram", &["123", "-1001234"], &["@pat", "pat", "+12025550100", "12 34"]),
            (
                "outbox",
                &["backup", "a@x.test", "@x.test", "Pat Doe", "v1.2"],
                &["!spam@x.test", "example.com", "a@", "a@x.test b@x.test"],
            ),
            ("feed", &["J. Doe", "Doe, Jane", "a@x.test (Pat)"], &["example.com", "!Pat"]),
            ("folder", &["*"], &["a@x.test"]),
            ("schedule", &["*"], &["me"]),
        ];
        for (source_type, sound, flawed) in cases {
            sound
                .iter()
                .for_each(|entry| assert_eq!(flaw(source_type, entry, true), None, "{source_type} {entry}"));
            flawed
                .iter()
                .for_each(|entry| assert!(flaw(source_type, entry, true).is_some(), "{source_type} {entry}"));
        }
        assert!(flaw("imessage", "202 555 0100", false).is_some_and(|flaw| flaw.contains("region")));
    }
}
