//! Discord has no plain-text mode, so its Markdown is escaped.
//!
//! Only what could format is touched: backslashes show in phone notifications, and reach other bots.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?mx)
          (?<link> https?://[^\s<]+ )                   # Discord takes a backslash as part of the address
        | (?<inner> [A-Za-z0-9]_[A-Za-z0-9] )           # snake_case is never italic
        | ^(?<indent> [\ \t]* (?:[-*]\ +)? ) (?<block> \#{1,3}\ | -\#\ | >\ | >>>\  )
        | (?<mention> < (?: [@\#/] | a?: | t: | id: ) ) # mentions, commands, emoji and times
        | (?<paired> [*_`~|] )
        | [\[\\]";
    Regex::new(pattern).expect("a valid pattern")
});

pub fn escape(text: &str) -> String {
    let twice = |marker: &str| text.matches(marker).nth(1).is_some();
    let pairs: Vec<_> = ["*", "_", "`", "~~", "||"].into_iter().filter(|marker| twice(marker)).collect();
    let masked_link = text.contains("](");

    let escaped = MARKUP.replace_all(text, |found: &Captures| {
        let whole = found.get_match();
        if let Some(block) = found.name("block") {
            return format!("{}\\{}", &found["indent"], block.as_str());
        }
        let formats = match whole.as_str() {
            "[" => masked_link,
            "\\" => text[whole.end()..].starts_with(|next: char| !next.is_ascii_alphanumeric()),
            marker if found.name("paired").is_some() => pairs.iter().any(|pair| pair.starts_with(marker)),
            _ => found.name("mention").is_some(),
        };
        format!("{}{}", if formats { "\\" } else { "" }, whole.as_str())
    });
    escaped.into_owned()
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn leaves_alone_what_cannot_format() {
        for text in [
            "v1.2_beta - [draft] <b> & *more",
            "snake_case_name and other_name",
            "see https://example.org/_a_/~b~~c~~?d=*e*",
            r"C:\Users\pat | 3 > 2 | #1",
            "@everyone",
        ] {
            assert_eq!(escape(text), text);
        }
    }

    #[test]
    fn escapes_what_would_format() {
        for (text, escaped) in [
            ("**bold** _it_ `code`", r"\*\*bold\*\* \_it\_ \`code\`"),
            ("~~gone~~ ||hidden||", r"\~\~gone\~\~ \|\|hidden\|\|"),
            ("[bank](https://example.org)", r"\[bank](https://example.org)"),
            ("# big\n> quote\n- ## big\n-# small", "\\# big\n\\> quote\n- \\## big\n\\-# small"),
            ("<@1> <#2> <t:3>", r"\<@1> \<#2> \<t:3>"),
            (r"\*a\*", r"\\\*a\\\*"),
        ] {
            assert_eq!(escape(text), escaped);
        }
    }
}
