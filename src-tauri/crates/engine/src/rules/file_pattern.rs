//! The patterns of `attach` and of the `attachment` filter.

use regex::Regex;

use super::spelling::{composed, folded};

const ANY_TYPE: &str = "application/octet-stream";

/// A glob with a slash is matched against a file's type, and any other against its name.
#[derive(Debug, Clone)]
pub(super) struct FilePattern {
    is_for_type: bool,
    /// Needed beside `caseless`, since folding makes two letters of the "ß" that a "?" stands for.
    as_written: Regex,
    caseless: Regex,
}

impl FilePattern {
    pub fn new(glob: &str) -> Result<Self, String> {
        let regex = |text: &str| {
            let pattern = regex::escape(text).replace(r"\*", ".*").replace(r"\?", ".");
            Regex::new(&format!("(?is)^{pattern}$"))
                .map_err(|error| format!("\"{glob}\" is not a pattern such as \"*.pdf\": {error}"))
        };
        let (as_written, caseless) = (regex(&composed(glob))?, regex(&folded(glob))?);
        Ok(Self { is_for_type: glob.contains('/'), as_written, caseless })
    }

    /// `media_type` is empty if it is not known.
    pub fn fits(&self, name: &str, media_type: &str) -> bool {
        let fits =
            |text: &str| self.as_written.is_match(&composed(text)) || self.caseless.is_match(&folded(text));
        if self.is_for_type {
            return fits(media_type) || implied_type(name, media_type).is_some_and(fits);
        }
        let mut extensions = implied_extensions(name, media_type).iter();
        fits(name) || extensions.any(|extension| fits(&format!("{name}.{extension}")))
    }
}

/// The type of a file that is known only by its name.
fn implied_type(name: &str, media_type: &str) -> Option<&'static str> {
    mime_guess::from_path(name).first_raw().filter(|_| media_type.is_empty() || media_type == ANY_TYPE)
}

/// The extensions of a file that is known only by its type, such as a photo in a chat.
fn implied_extensions(name: &str, media_type: &str) -> &'static [&'static str] {
    let is_extension =
        |end: &str| end.chars().all(char::is_alphanumeric) && end.contains(char::is_alphabetic);
    match media_type {
        _ if name.rsplit_once('.').is_some_and(|(_, end)| is_extension(end)) => &[],
        // Hundreds of extensions have these types.
        ANY_TYPE | "text/plain" => &[],
        _ if media_type.contains('*') => &[],
        _ => mime_guess::get_mime_extensions_str(media_type).unwrap_or_default(),
    }
}
