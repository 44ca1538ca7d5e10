//! Escapes what the writer of a mail or a feed forgot to. HTML's own rules would hide or change those words.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;

static STRAY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) (?<cdata> <!\[CDATA\[ | \]\]> )
        | (?<address> < (?: https?:// | [-+.0-9A-Z_a-z]+ @ ) [^\s<>]+ > )
        | (?<parameter> & [A-Za-z][0-9A-Z_a-z]* = )
        | (?<comparison> (?: <[A-Za-z] [^<>"=]* )+ ) (?<next_tag> </ | <[A-Za-z] )"#,
    )
});

/// Keeps `<ann@example.org>`, the `&copy=1` of an address, `a<b` and the words of a CDATA section.
pub fn escaped(html: &str) -> Cow<'_, str> {
    let mut is_in_cdata = false;
    STRAY.replace_all(html, |found: &Captures| {
        if let Some(mark) = found.name("cdata").map(|mark| mark.as_str()) {
            // An end without a start can be that of a conditional comment.
            let was_in_cdata = std::mem::replace(&mut is_in_cdata, mark != "]]>");
            return if is_in_cdata || was_in_cdata { "" } else { mark }.to_owned();
        }
        match (found.name("parameter"), found.name("comparison")) {
            (Some(parameter), _) => parameter.as_str().replace('&', "&amp;"),
            (_, Some(words)) => words.as_str().replace('<', "&lt;") + &found["next_tag"],
            _ => found["address"].replace('<', "&lt;"),
        }
    })
}
