//! Keeps an item's address from running a script. Escaping leaves `javascript:` as it is, and only the finished
//! HTML shows whether such a value is a link or the start of a title.

use std::sync::LazyLock;

use regex::{Captures, Regex};

const ADDRESS_ATTRIBUTES: [&str; 6] = ["href", "src", "action", "formaction", "data", "xlink:href"];
const SCRIPT_SCHEMES: [&str; 3] = ["javascript:", "vbscript:", "data:"];
/// The `data:` addresses that can hold no script.
const PICTURES: [&str; 4] = ["data:image/png", "data:image/jpeg", "data:image/gif", "data:image/webp"];

/// An escaped value has no bracket or quote, so it cannot begin or end a tag.
static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"<[A-Za-z](?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*>"#).expect("a valid pattern"));
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\s*([-\w:]+)\s*=\s*("[^"]*"|'[^']*'|[^ \t\r\n>]*)"#).expect("a valid pattern")
});

/// Takes out each attribute whose address would run a script. The words of such a link stay.
pub(super) fn remove(html: &str) -> String {
    let checked = |attribute: &Captures| {
        let is_address = ADDRESS_ATTRIBUTES.iter().any(|name| name.eq_ignore_ascii_case(&attribute[1]));
        if is_address && runs_script(&attribute[2]) { String::new() } else { attribute[0].to_owned() }
    };
    TAG.replace_all(html, |tag: &Captures| ATTRIBUTE.replace_all(&tag[0], checked).into_owned()).into_owned()
}

/// Browsers pass over spaces and control characters before an address, and over tabs and line breaks in it.
fn runs_script(value: &str) -> bool {
    let address = value.trim_start_matches(['"', '\'']).trim_start_matches(|each: char| each <= ' ');
    let address = address.replace(['\t', '\r', '\n'], "").to_ascii_lowercase();
    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| address.starts_with(start));
    starts_with_any(&SCRIPT_SCHEMES) && !starts_with_any(&PICTURES)
}
