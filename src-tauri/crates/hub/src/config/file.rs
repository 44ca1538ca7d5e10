//! waybill.toml as bytes on disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::ConfigError;
use crate::{ErrorCode, RequestError, private};

const LARGEST: usize = 4 * 1024 * 1024;
const BOM: &str = "\u{feff}";

#[derive(Clone, PartialEq, Default)]
pub struct Text {
    /// Without a byte order mark, and with every line ended by `\n`.
    pub body: String,
    /// Exactly as it is on disk.
    raw: String,
}

impl Text {
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let bytes = read_bounded(path, LARGEST + 1).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                ConfigError::new("the file does not exist; starting Waybill writes one")
            }
            _ => ConfigError::new(format!("the file cannot be read: {error}")),
        })?;
        check_size(bytes.len())?;
        let text = String::from_utf8(bytes).map_err(|error| {
            ConfigError::new("the file is not UTF-8 text; save it as UTF-8")
                .at_offset(error.as_bytes(), error.utf8_error().valid_up_to())
        })?;
        Self::from_raw(text)
    }

    fn from_raw(raw: String) -> Result<Self, ConfigError> {
        check_size(raw.len())?;
        Ok(Self { body: raw.trim_start_matches(BOM).replace("\r\n", "\n"), raw })
    }

    /// Another body, with this file's byte order mark and line endings.
    pub fn with_body(&self, body: String) -> Result<Self, ConfigError> {
        if body == self.body {
            return Ok(self.clone());
        }
        if !self.raw.contains("\r\n") {
            return self.with_exact(&body);
        }
        // A file can have both endings, so each line that stays keeps its own.
        let exact: Vec<_> = self.exact().split_inclusive('\n').collect();
        let [old, new] = [&self.body, &body].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let lines =
            capture_diff_slices(Algorithm::Myers, &old, &new).into_iter().map(|step| match step.tag() {
                DiffTag::Equal => exact[step.old_range()].concat(),
                _ => new[step.new_range()].concat().replace('\n', "\r\n"),
            });
        self.with_exact(&lines.collect::<String>())
    }

    /// All that follows the byte order mark, with each line's own ending.
    pub fn exact(&self) -> &str {
        self.raw.trim_start_matches(BOM)
    }

    pub fn with_exact(&self, text: &str) -> Result<Self, ConfigError> {
        Self::from_raw(format!("{}{text}", if self.raw.starts_with(BOM) { BOM } else { "" }))
    }

    /// Null if it is not TOML.
    pub fn keys(&self) -> serde_json::Value {
        let document = toml_edit::Document::parse(self.body.as_str());
        document.map(|document| super::json::from_item(document.as_item())).unwrap_or_default()
    }

    /// Whether `{ keyring = "NAME" }` stands anywhere in it.
    pub fn names_secret(&self, name: &str) -> bool {
        self.keys().to_string().contains(&serde_json::json!({ "keyring": name }).to_string())
    }

    pub fn revision(&self) -> String {
        fingerprint(self.body.as_bytes())
    }

    /// Takes the place of `old` in one step, unless the file has changed from that.
    pub fn replace(&self, old: &Text, path: &Path) -> Result<(), RequestError> {
        let failed = |error| RequestError::failed(format!("{} cannot be written: {error}", path.display()));
        // Renaming over a link would cut the file off from where the person keeps it.
        let target = path.canonicalize().map_err(failed)?;
        if fs::metadata(&target).map_err(failed)?.permissions().readonly() {
            return Err(failed(io::Error::other("it is read-only")));
        }
        let staged = private::stage(&target, self.raw.as_bytes()).map_err(failed)?;
        if Self::read(path)? != *old {
            return Err(conflict());
        }
        staged.persist(&target).map_err(|lost| failed(lost.error))?;
        // The folder is synced too, since a power cut could otherwise undo the save.
        #[cfg(unix)]
        File::open(target.with_file_name(".")).and_then(|folder| folder.sync_all()).map_err(failed)?;
        Ok(())
    }

    /// Takes the place of an invalid file, whose text is `invalid` if it can be read. Returns the new name under
    /// which that is kept, unless there was no file.
    pub fn replace_and_keep(
        &self,
        invalid: Option<&Text>,
        path: &Path,
    ) -> Result<Option<PathBuf>, RequestError> {
        let failed = |error| RequestError::failed(format!("{} cannot be replaced: {error}", path.display()));
        let exists = |path: &Path| path.symlink_metadata().is_ok();
        let mut number = 1;
        let kept = loop {
            let name = path.with_extension(format!("invalid-{number}.toml"));
            if !exists(&name) {
                break name;
            }
            number += 1;
        };
        if let Some(invalid) = invalid {
            // A copy, so that a link stays a link and the file is never missing.
            let copy = private::stage(&kept, invalid.raw.as_bytes()).map_err(failed)?;
            copy.persist_noclobber(&kept).map_err(|lost| failed(lost.error))?;
            let replaced = self.replace(invalid, path);
            // A failure can come after the file was replaced, and the copy is then the only one.
            if replaced.is_err() && Self::read(path).as_ref() == Ok(invalid) {
                fs::remove_file(&kept).map_err(failed)?;
            }
            return replaced.map(|()| Some(kept));
        }
        let staged = private::stage(path, self.raw.as_bytes()).map_err(failed)?;
        let was_there = exists(path);
        if was_there {
            fs::rename(path, &kept).map_err(failed)?;
        }
        staged.persist_noclobber(path).map_err(|lost| failed(lost.error))?;
        Ok(was_there.then_some(kept))
    }
}

pub fn conflict() -> RequestError {
    RequestError::new(ErrorCode::Conflict, "waybill.toml was changed by someone else meanwhile")
        .with_remedy("Nothing was saved. Look at the new configuration, then make your change again.")
}

pub fn fingerprint(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..10].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn read_bounded(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    // Opening a named pipe would block the hub.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(most as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn check_size(size: usize) -> Result<(), ConfigError> {
    if size > LARGEST { Err(ConfigError::new("the file is larger than the limit of 4 MB")) } else { Ok(()) }
}
