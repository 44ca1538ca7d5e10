//! Appends to a regular file, once for each job.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use waybill_engine::Receipt;

#[derive(Clone)]
pub struct Appender {
    pub path: PathBuf,
    /// Holds the last job's id and where its text starts. The file's end alone could not tell a
    /// repeated job from a new one with the same text. Losing it only repeats a line.
    pub mark: PathBuf,
}

impl Appender {
    pub fn append(&self, mut file: File, job: &str, line: &[u8]) -> io::Result<Receipt> {
        let mut proof = format!("Appended to {}", self.path.display());
        let written = self.already_written(&mut file, job, line)?;
        if written == 0 {
            let mut start = file.metadata()?.len();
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
        if !self.path.try_exists()? && is_deleted(&file)? {
            return Err(io::Error::other("it was deleted while it was written"));
        }
        Ok(Receipt::new(proof))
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

/// A file that was only renamed still has the line.
#[cfg(unix)]
fn is_deleted(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) == 0)
}

#[cfg(windows)]
fn is_deleted(file: &File) -> io::Result<bool> {
    Ok(winapi_util::file::information(file)?.number_of_links() == 0)
}
