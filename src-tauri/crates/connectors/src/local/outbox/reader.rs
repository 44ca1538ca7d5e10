//! Cuts files into the lines of one batch.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use waybill_engine::Offer;

use super::position::Position;
use crate::local::disk;
use crate::local::line::{self, LONGEST_LINE, To};
use crate::saved::digest;

const BATCH_LINES: usize = 1000;
const BATCH_BYTES: usize = 2 * 1024 * 1024;

/// What to do with a last line that has no newline.
#[derive(Clone, Copy, PartialEq)]
pub enum Tail {
    Wait,
    Take,
}

/// A line that has no key yet.
pub struct Line {
    pub id: Option<String>,
    /// Of the line's text.
    pub hash: String,
    pub offer: Offer,
    pub generation: String,
    /// The generations that may already hold it.
    pub earlier: Vec<String>,
    pub in_possible_copy: bool,
}

/// A last line that waits for its newline.
pub struct Unfinished {
    pub number: u64,
    pub written: Timestamp,
}

#[derive(Default)]
pub struct Reading {
    pub lines: Vec<Line>,
    /// The batch is full, and more lines may follow.
    pub more: bool,
    pub unfinished: Option<Unfinished>,
}

pub struct Reader<'a> {
    path: &'a Path,
    reading: Reading,
    bytes: usize,
}

impl<'a> Reader<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, reading: Reading::default(), bytes: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.reading.lines.len() >= BATCH_LINES || self.bytes >= BATCH_BYTES
    }

    pub fn finish(self) -> Reading {
        Reading { more: self.is_full(), ..self.reading }
    }

    /// Reads on from `position` until the batch is full.
    pub fn read(&mut self, file: &File, position: &mut Position, tail: Tail) -> io::Result<()> {
        let start = position.offset;
        let mut input = BufReader::new(file);
        input.seek(SeekFrom::Start(start))?;
        let mut piece = Vec::new();
        while !self.is_full() {
            // Room for the longest line with a byte order mark and CRLF. A longer one comes in pieces.
            let room = LONGEST_LINE + 6;
            piece.clear();
            input.by_ref().take(room as u64).read_until(b'\n', &mut piece)?;
            let cut = piece.len() == room && !piece.ends_with(b"\n");
            let text = if cut { &piece } else { line::trim(&piece) };
            let ended = cut || piece.ends_with(b"\n") || (tail == Tail::Take && !piece.is_empty());
            if !ended {
                if tail == Tail::Wait && (position.skipping || !text.is_empty()) {
                    let written = disk::modified(&file.metadata()?).unwrap_or_default();
                    self.reading.unfinished = Some(Unfinished { number: position.line + 1, written });
                }
                break;
            }
            if !position.skipping && !text.is_empty() {
                self.take(text, position);
            }
            position.advance(&piece);
            self.bytes += piece.len();
        }
        if position.offset != start {
            position.seal(file)?;
        }
        Ok(())
    }

    fn take(&mut self, text: &[u8], position: &Position) {
        let (id, offer) = line::parse(text, position.line + 1, &disk::name_of(self.path), To::Destination);
        self.reading.lines.push(Line {
            id,
            hash: digest(&[text]),
            offer,
            generation: position.generation.clone(),
            earlier: position.earlier().to_vec(),
            in_possible_copy: position.is_possible_copy,
        });
    }
}
