//! File names made of other people's text.

use std::ffi::{OsStr, OsString};
use std::path::Path;

/// In bytes. Leaves room for a number within the usual limit of 255.
const LONGEST: usize = 200;

/// Replaces what separates folders, what Windows forbids, and what can disguise an extension.
pub fn defuse(text: &str) -> String {
    let is_direction_mark =
        |c| matches!(c, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|c: char| c.is_control() || r#"/\<>:"|?*"#.contains(c) || is_direction_mark(c), "_")
}

/// One ordinary name on every platform: never empty, hidden, `..` or a device.
pub fn safe(text: &str) -> String {
    let name = defuse(text);
    let name = name.trim_matches(|c: char| c == '.' || c.is_whitespace());
    let mark = if name.is_empty() || is_device(name) { "_" } else { "" };
    let extension = name.rfind('.').map(|dot| &name[dot..]).filter(|extension| extension.len() <= 16);
    let (stem, extension) = name.split_at(name.len() - extension.unwrap_or_default().len());
    format!("{mark}{}{extension}", &stem[..stem.floor_char_boundary(LONGEST - extension.len())])
}

/// Some mailers send the whole path that the file had.
pub fn of_attachment(written: &str) -> String {
    safe(written.rsplit(['/', '\\']).find(|last| !last.trim().is_empty()).unwrap_or("attachment"))
}

/// `scan.pdf`, then `scan (2).pdf`, and so on.
pub fn numbered(name: &OsStr, number: u32) -> OsString {
    if number == 1 {
        return name.to_owned();
    }
    let mut numbered = Path::new(name).file_stem().unwrap_or(name).to_owned();
    numbered.push(format!(" ({number})"));
    if let Some(extension) = Path::new(name).extension() {
        numbered.extend([OsStr::new("."), extension]);
    }
    numbered
}

fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    matches!(
        stem.as_bytes(),
        b"CON" | b"PRN" | b"AUX" | b"NUL" | [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_attachment_gets_one_ordinary_name() {
        for (written, name) in [
            ("Rechnung März.pdf", "Rechnung März.pdf"),
            ("../../x.pdf", "x.pdf"),
            (r"C:\Users\pat\x.pdf", "x.pdf"),
            ("..", "_"),
            ("", "attachment"),
            (".profile", "profile"),
            ("nul.txt", "_nul.txt"),
            ("a\0b\n:c\u{202e}fdp.exe", "a_b__c_fdp.exe"),
        ] {
            assert_eq!(of_attachment(written), name);
        }
    }

    #[test]
    fn a_long_name_keeps_its_extension() {
        assert_eq!(safe(&format!("{}.pdf", "語".repeat(500))), format!("{}.pdf", "語".repeat(65)));
    }
}
