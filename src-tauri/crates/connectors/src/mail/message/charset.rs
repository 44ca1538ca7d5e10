//! Names of charsets that mailers use and the parser does not know.

use mail_parser::decoders::charsets::map::charset_decoder;

/// The parser's name for a charset.
pub fn usual_label(label: &str) -> &str {
    match label.to_ascii_lowercase().as_str() {
        "cp932" | "windows-932" => "shift_jis",
        "cp949" | "ms949" | "uhc" => "euc-kr",
        "cp950" | "ms950" | "windows-950" => "big5",
        "unicode-1-1-utf-7" => "utf-7",
        _ => label,
    }
}

pub fn decoder(label: &str) -> Option<fn(&[u8]) -> String> {
    charset_decoder(usual_label(label).as_bytes())
}

/// Cron and scripts call all that they send ASCII, also when it is UTF-8.
pub fn text(bytes: &[u8], label: &str) -> String {
    let says_ascii = ["us-ascii", "ascii", "ansi_x3.4-1968"].iter().any(|it| it.eq_ignore_ascii_case(label));
    match decoder(label) {
        Some(decode) if !(says_ascii && str::from_utf8(bytes).is_ok()) => decode(bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    }
}
