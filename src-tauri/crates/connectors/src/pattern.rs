//! File patterns that ignore letter case and Unicode form. macOS writes "ä" as two characters, others as one.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use icu_normalizer::ComposingNormalizerBorrowed;

use crate::SettingError;

#[derive(Clone)]
pub struct Pattern {
    pub written: String,
    matcher: GlobMatcher,
}

impl Pattern {
    /// A pattern without a folder matches names at any depth.
    pub fn new(written: &str) -> Result<Self, SettingError> {
        let anywhere = if written.contains('/') { "" } else { "**/" };
        let glob =
            GlobBuilder::new(&format!("{anywhere}{}", folded(written))).literal_separator(true).build();
        let glob = glob.map_err(|error| SettingError::new("glob", error.kind().to_string()))?;
        Ok(Self { written: written.to_owned(), matcher: glob.compile_matcher() })
    }

    pub fn matches(&self, path: impl AsRef<Path>) -> bool {
        self.matcher.is_match(folded(&path.as_ref().to_string_lossy()))
    }
}

pub fn folded(text: &str) -> String {
    ComposingNormalizerBorrowed::new_nfc().normalize(&text.to_lowercase()).into_owned()
}
