use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use waybill_engine::{
    Access, Checked, Delivery, Destination, DestinationProfile, Fault, OnDoubt, Outcome, Receipt,
};

use super::disk;
use crate::{Context, SettingError, Settings};

/// Appends each message to a text file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "File")]
pub struct FileSettings {
    /// It is made if it does not exist, and so is its folder.
    #[schemars(title = "File")]
    path: String,
}

impl Settings for FileSettings {
    type Connector = dyn Destination;
    const TYPE: &'static str = "file";

    fn build(self, context: &Context) -> Result<Arc<dyn Destination>, SettingError> {
        if self.path.trim().is_empty() || self.path.ends_with(std::path::is_separator) {
            return Err(SettingError::new("path", "the path must name a file"));
        }
        let mark = URL_SAFE_NO_PAD.encode(&Sha256::digest(&context.name)[..12]);
        Ok(Arc::new(Appender {
            path: context.path(&self.path),
            mark: context.folder.join(".appending").join(mark),
            timeout: context.timeout.unwrap_or(disk::TIMEOUT),
        }))
    }
}

#[derive(Clone)]
struct Appender {
    path: PathBuf,
    /// Holds the last job's id and where its text starts. The file's end alone could not tell a
    /// repeated job from a new one with the same text. Losing it only repeats a line.
    mark: PathBuf,
    timeout: Duration,
}

impl Appender {
    fn append(&self, job: &str, line: &[u8]) -> io::Result<Receipt> {
        let mut file = self.open()?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            // A terminal or a pipe can be neither read back nor synced.
            file.write_all(line)?;
            return Ok(Receipt::new(format!("Written to {}", self.path.display())));
        }

        let mut proof = format!("Appended to {}", self.path.display());
        let written = self.already_written(&mut file, job, line)?;
        if written == 0 {
            let mut start = metadata.len();
            if start > 0 && read_at(&mut file, start - 1, 1)? != b"\n" {
                file.write_all(b"\n")?;
                start += 1;
            }
            if let Err(error) = self.set_mark(job, start) {
                proof += &format!(", with no guard against a repeat ({}: {error})", self.mark.display());
            }
        }
        file.write_all(&line[written..])?;
        file.sync_data()?;
        Ok(Receipt::new(proof))
    }

    fn open(&self) -> io::Result<File> {
        let open = |create| File::options().read(true).append(true).create(create).open(&self.path);
        match open(false) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                disk::create_folder(self.folder())?;
                let file = open(true)?;
                disk::sync_folder(self.folder())?;
                Ok(file)
            }
            result => result,
        }
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// How much of the line an earlier attempt at this job left in the file.
    fn already_written(&self, file: &mut File, job: &str, line: &[u8]) -> io::Result<usize> {
        let mark = fs::read_to_string(&self.mark).unwrap_or_default();
        let Some(Ok(start)) = mark.strip_prefix(job).map(|start| start.trim().parse()) else { return Ok(0) };
        let found = read_at(file, start, line.len())?;
        Ok(if line.starts_with(&found) { found.len() } else { 0 })
    }

    fn set_mark(&self, job: &str, start: u64) -> io::Result<()> {
        self.mark.parent().map_or(Ok(()), fs::create_dir_all)?;
        // Of a fixed width and written in place: truncating would make the file system flush it.
        let mut mark = File::options().write(true).create(true).truncate(false).open(&self.mark)?;
        mark.write_all(format!("{job} {start:20}").as_bytes())
    }
}

fn read_at(file: &mut File, start: u64, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(most as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[async_trait]
impl Access for Appender {
    async fn check(&self) -> Result<Checked, Fault> {
        let this = self.clone();
        let check = move || match File::options().read(true).append(true).open(&this.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => disk::check_folder(this.folder()),
            opened => opened.map(|_| disk::writable(&this.path)),
        };
        disk::in_background(check).await.map_err(|error| disk::fault(&self.path, &error))
    }
}

#[async_trait]
impl Destination for Appender {
    fn profile(&self) -> DestinationProfile {
        let writes = Some(self.path.clone());
        DestinationProfile { writes, ..DestinationProfile::new(OnDoubt::Resend, self.timeout) }
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        let (this, job) = (self.clone(), delivery.id.clone());
        let line = format!("{}\n", delivery.text.strip_suffix('\n').unwrap_or(&delivery.text));
        match disk::in_background(move || this.append(&job, line.as_bytes())).await {
            Ok(receipt) => Outcome::Delivered(receipt),
            Err(error) => Outcome::not_done(disk::fault(&self.path, &error)),
        }
    }
}
