//! Cuts a file into lines, and gives each its key.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use waybill_engine::{Batch, Fault, Known, Offer};

use super::line::{self, LONGEST_LINE};
use super::position::Position;
use crate::local::disk;
use crate::saved::digest;

const BATCH_LINES: usize = 1000;
const BATCH_BYTES: usize = 2 * 1024 * 1024;

/// What to do with a last line that has no newline.
#[derive(Clone, Copy, PartialEq)]
pub enum Tail {
    Wait,
    Take,
}

pub struct Reader<'a> {
    pub batch: Batch,
    /// A line was met that had been taken before.
    pub recognised: bool,
    path: &'a Path,
    known: &'a dyn Known,
    /// The last number given to each text in this batch, which `known` cannot know of yet.
    numbers: HashMap<String, u64>,
    lines: usize,
    bytes: usize,
}

impl<'a> Reader<'a> {
    pub fn new(path: &'a Path, known: &'a dyn Known) -> Self {
        Self {
            batch: Batch::default(),
            recognised: false,
            path,
            known,
            numbers: HashMap::new(),
            lines: 0,
            bytes: 0,
        }
    }

    /// Reads on from `position` until the batch is full. Returns whether an unfinished line is left.
    pub fn read(&mut self, file: &File, position: &mut Position, tail: Tail) -> Result<bool, Fault> {
        let unreadable = |error| disk::fault(self.path, &error);
        let start = position.offset;
        let mut input = BufReader::new(file);
        input.seek(SeekFrom::Start(start)).map_err(unreadable)?;
        let mut piece = Vec::new();
        let unfinished = loop {
            if self.lines >= BATCH_LINES || self.bytes >= BATCH_BYTES {
                self.batch.more = true;
                break false;
            }
            // Room for the longest line with a byte order mark and CRLF. A longer one comes in pieces.
            let room = LONGEST_LINE + 6;
            piece.clear();
            input.by_ref().take(room as u64).read_until(b'\n', &mut piece).map_err(unreadable)?;
            let cut = piece.len() == room && !piece.ends_with(b"\n");
            let text = if cut { &piece } else { line::trim(&piece) };
            let ended = cut || piece.ends_with(b"\n") || (tail == Tail::Take && !piece.is_empty());
            if !ended {
                break position.skipping || !text.is_empty();
            }
            if !position.skipping && !text.is_empty() {
                self.take(text, position)?;
            }
            position.advance(&piece);
            self.bytes += piece.len();
        };
        if position.offset != start {
            position.seal(file).map_err(unreadable)?;
        }
        Ok(unfinished)
    }

    /// Without an `id`, a line's key is its generation, its text, and how many equal lines came before.
    /// So it stays the same when other lines are edited, added or removed.
    fn take(&mut self, text: &[u8], position: &Position) -> Result<(), Fault> {
        self.lines += 1;
        let (id, offer) = line::parse(text, position.line + 1, self.path);
        if let Some(id) = id {
            let key = format!("id:{id}");
            self.recognised |= !position.earlier().is_empty() && self.known.contains(&key)?;
            self.batch.offers.push(Offer { key, ..offer });
            return Ok(());
        }
        let hash = digest(&[text]);
        let number = self.next_number(format!("{}:{hash}", position.generation))?;
        let key_in = |generation: &str| format!("{generation}:{hash}:{number}");
        let key = key_in(&position.generation);
        for generation in position.earlier() {
            if self.known.contains(&key_in(generation))? {
                self.recognised = true;
                self.batch.marks.push(key);
                return Ok(());
            }
        }
        self.batch.offers.push(Offer { key, ..offer });
        Ok(())
    }

    fn next_number(&mut self, stem: String) -> Result<u64, Fault> {
        let number = match self.numbers.get(&stem) {
            Some(last) => last + 1,
            None => first_free(|number| self.known.contains(&format!("{stem}:{number}")))?,
        };
        self.numbers.insert(stem, number);
        Ok(number)
    }
}

/// Numbers are used from 1 up without holes, so doubling and halving finds their end.
fn first_free(used: impl Fn(u64) -> Result<bool, Fault>) -> Result<u64, Fault> {
    let mut free = 1;
    while used(free)? {
        free *= 2;
    }
    let mut taken = free / 2;
    while free - taken > 1 {
        let middle = taken.midpoint(free);
        if used(middle)? {
            taken = middle;
        } else {
            free = middle;
        }
    }
    Ok(free)
}
