//! A message's parts: as `send` and `approve` are given them, and as they are printed.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use waybill_hub::RequestError;
use waybill_hub::engine::Attachment;
use waybill_hub::engine::view::v2::Outgoing;

use crate::commands::absolute;
use crate::output::{Output, remark};
use crate::text::describe_file;

/// The same as for a line of an outbox.
const LONGEST_INPUT: usize = 1024 * 1024;

/// What `send` was given. Only a message with files may have an empty standard input.
pub fn outgoing(
    to: String,
    text: Option<String>,
    title: Option<String>,
    files: &[PathBuf],
    id: Option<String>,
) -> Result<Outgoing, RequestError> {
    if id.as_ref().is_some_and(|id| id.trim().is_empty()) {
        return Err(unsent("--id is empty"));
    }
    let files = files.iter().map(|path| plain_file(path)).collect::<Result<Vec<_>, _>>()?;
    let title =
        title.map(|title| option_value("--title", title)).transpose()?.filter(|title| !title.is_empty());
    // The parser does not say whether it met the `--` after which nothing is an option.
    let is_escaped =
        |text: &str| std::env::args_os().skip_while(|word| word != "--").any(|word| word == text);
    let text = match text.filter(|text| text != "-") {
        None => match standard_input()? {
            text if text.trim().is_empty() && files.is_empty() => {
                return Err(unsent("standard input is empty"));
            }
            text => text,
        },
        Some(text) if looks_like_option(&text) && !is_escaped(&text) => {
            // Scripts have always been able to send any text, so this cannot be an error.
            remark(&format!("`send` has no option {text}, so that is sent as the text."));
            text
        }
        Some(text) => text,
    };
    Ok(Outgoing { to, text, title, files, id })
}

/// The value of `approve --text`.
pub fn edited_text(argument: String) -> Result<String, RequestError> {
    let text = if argument == "-" { standard_input()? } else { option_value("--text", argument)? };
    if text.trim().is_empty() { Err(unsent("the text is empty")) } else { Ok(text) }
}

/// Refuses the next option, which the parser takes for the value when that was left out.
fn option_value(option: &str, value: String) -> Result<String, RequestError> {
    let joined = format!("{option}={value}");
    if looks_like_option(&value) && !std::env::args_os().any(|word| word == *joined) {
        return Err(unsent(&format!("{option} has no value"))
            .with_remedy(format!("If {value} is its value, write {joined}.")));
    }
    Ok(value)
}

/// Whether the file can be read is left to the hub, which may have other permissions.
fn plain_file(path: &Path) -> Result<String, RequestError> {
    let whole = absolute(path)?;
    match Path::new(&whole).metadata() {
        Ok(found) if found.is_file() => Ok(whole),
        Ok(_) => Err(unsent(&format!("{} is not a plain file", path.display()))),
        Err(error) => Err(unsent(&format!("{} cannot be read ({error})", path.display()))),
    }
}

fn unsent(cause: &str) -> RequestError {
    RequestError::invalid(format!("{cause}, so nothing was sent"))
}

/// Such as `--stdin`, `-t` or `--subject=Hi`, but not "-5 degrees", "- milk" or "--> done".
fn looks_like_option(text: &str) -> bool {
    let Some(rest) = text.strip_prefix("--").or(text.strip_prefix('-')) else { return false };
    let name = rest.split('=').next().unwrap_or_default();
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

fn standard_input() -> Result<String, RequestError> {
    let unsent = |why: &str| unsent(&format!("standard input {why}"));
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
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}

/// Prints all that a message has besides its text, and cuts nothing.
pub fn print_extras(
    margin: &str,
    title: Option<&str>,
    html: Option<&str>,
    files: &[Attachment],
    out: &mut Output,
) {
    title.iter().for_each(|title| out.line(format!("{margin}{:7}{title}", "Title")));
    files.iter().for_each(|file| out.line(format!("{margin}{:7}{}", "File", describe_file(file))));
    html.iter().for_each(|html| out.block(&format!("{margin}{:7}", "HTML"), html));
}
