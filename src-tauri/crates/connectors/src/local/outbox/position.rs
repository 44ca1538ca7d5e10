//! How far a file has been read, and the proof that it is still the same file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::saved::digest;

const EDGE: u64 = 1024;
const CHEAP_TO_CHECK: u64 = 32 * 1024;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Position {
    /// The file's identity.
    pub file: String,
    /// Prefixes the keys of lines. Each rotation, truncation or rewrite starts a new one, so that a
    /// generation's keys name exactly the lines that the file holds.
    pub generation: String,
    pub offset: u64,
    /// Lines finished before `offset`.
    pub line: u64,
    /// `offset` is inside an oversized line.
    pub skipping: bool,
    /// Lines that start before this offset may have been taken in the `earlier` generations.
    pub rewritten: u64,
    pub earlier: Vec<String>,
    /// The file may as well have nothing to do with the `earlier` generations, so equal lines prove little.
    #[serde(default)]
    pub is_possible_copy: bool,
    /// Of all bytes before `offset`, and of the last few.
    pub all: Checksum,
    pub edge: Checksum,
}

impl Position {
    pub fn start(file: String, after: Option<&Position>) -> Self {
        let mut generation = digest(&[file.as_str(), after.map_or("", |position| &position.generation)]);
        generation.truncate(10);
        Self { file, generation, ..Self::default() }
    }

    /// The start of a file of `size` bytes that may repeat lines taken up to this position.
    pub fn start_over(&self, file: String, size: u64) -> Self {
        let mut earlier = self.earlier().to_vec();
        earlier.push(self.generation.clone());
        Self { rewritten: size, earlier, ..Self::start(file, Some(self)) }
    }

    /// Like [`Self::start_over`], for a file that is not known to follow from this one.
    pub fn start_possible_copy(&self, file: String, size: u64) -> Self {
        Self { is_possible_copy: true, ..self.start_over(file, size) }
    }

    /// The generations that may already hold the next line.
    pub fn earlier(&self) -> &[String] {
        if self.offset < self.rewritten { &self.earlier } else { &[] }
    }

    pub fn advance(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.all.add(bytes);
        self.skipping = !bytes.ends_with(b"\n");
        self.line += u64::from(!self.skipping);
    }

    /// Completes a run of [`Self::advance`].
    pub fn seal(&mut self, file: &File) -> io::Result<()> {
        self.edge = Checksum::of(file, self.edge_range())?.unwrap_or_default();
        Ok(())
    }

    pub fn is_cheap_to_check(&self) -> bool {
        self.offset <= CHEAP_TO_CHECK
    }

    pub fn edge_matches(&self, file: &File) -> io::Result<bool> {
        Ok(Checksum::of(file, self.edge_range())? == Some(self.edge))
    }

    pub fn all_matches(&self, file: &File) -> io::Result<bool> {
        Ok(Checksum::of(file, 0..self.offset)? == Some(self.all))
    }

    fn edge_range(&self) -> Range<u64> {
        self.offset.saturating_sub(EDGE)..self.offset
    }
}

/// FNV-1a, whose whole state is its value, so that it can be continued from a cursor.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Checksum(u64);

impl Default for Checksum {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Checksum {
    /// `None` when the file ends before the range does.
    fn of(mut file: &File, range: Range<u64>) -> io::Result<Option<Self>> {
        file.seek(SeekFrom::Start(range.start))?;
        let mut bytes = BufReader::new(file.take(range.end - range.start));
        let mut sum = Self::default();
        while let chunk @ [_, ..] = bytes.fill_buf()? {
            let length = chunk.len();
            sum.add(chunk);
            bytes.consume(length);
        }
        Ok((bytes.get_ref().limit() == 0).then_some(sum))
    }

    fn add(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.0 = (self.0 ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
        }
    }
}
