//! The text that `send` is given, as an argument or on standard input.

use std::io::{self, IsTerminal, Read};

use waybill_hub::RequestError;

use crate::output::remark;

/// The same as for a line of an outbox.
const LONGEST_INPUT: usize = 1024 * 1024;

pub fn text(argument: Option<String>) -> Result<String, RequestError> {
    // The parser does not say whether it met the `--` after which nothing is an option.
    let is_escaped =
        |text: &str| std::env::args_os().skip_while(|word| word != "--").any(|word| word == text);
    match argument.filter(|text| text != "-") {
        None => standard_input(),
        Some(text) if looks_like_option(&text) && !is_escaped(&text) => {
            Err(RequestError::invalid(format!("`send` has no option {text}, so nothing was sent"))
                .with_remedy("Leave the text out to read standard input, or put -- before a text like this."))
        }
        Some(text) => Ok(text),
    }
}

/// Such as `--stdin`, `-t` or `--title=Hi`, but not "-5 degrees", "- milk" or "--> done".
fn looks_like_option(text: &str) -> bool {
    let Some(rest) = text.strip_prefix("--").or(text.strip_prefix('-')) else { return false };
    let name = rest.split('=').next().unwrap_or_default();
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

fn standard_input() -> Result<String, RequestError> {
    let unsent = |why: &str| RequestError::invalid(format!("standard input {why}, so nothing was sent"));
    if io::stdin().is_terminal() {
        remark(&format!(
            "Type the message, and end it with {}.",
            if cfg!(windows) { "Ctrl-Z" } else { "Ctrl-D" }
        ));
    }
    let mut bytes = Vec::new();
    let read = io::stdin().take(LONGEST_INPUT as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| unsent(&format!("cannot be read ({error})")))?;
    if bytes.len() > LONGEST_INPUT {
        return Err(unsent("is longer than the limit of 1 MB"));
    }
    // UTF-16 without a byte order mark passes for UTF-8 that is full of zeros.
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| unsent("is not UTF-8 text"))?;
    match text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']) {
        text if text.trim().is_empty() => Err(unsent("is empty")),
        text => Ok(text.to_owned()),
    }
}
