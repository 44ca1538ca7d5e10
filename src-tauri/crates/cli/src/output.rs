//! All that the program prints goes through here, so no item's text can act on the terminal.

use std::io::{self, BufWriter, Stdout, Write};

use serde::Serialize;
use waybill_hub::RequestError;

use crate::text::{is_unsafe, printable};

pub struct Output {
    pub json: bool,
    stdout: BufWriter<Stdout>,
    /// The first write that failed. Nothing is written after it.
    error: Option<io::Error>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, stdout: BufWriter::new(io::stdout()), error: None }
    }

    /// Prints `value` with `--json`, and otherwise whatever `for_people` does.
    pub fn show(&mut self, value: &impl Serialize, for_people: impl FnOnce(&mut Self)) {
        if self.json {
            self.value(value);
            self.verbatim(b"\n");
        } else {
            for_people(self);
        }
        self.flush();
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.verbatim(format!("{}\n", printable(text.as_ref()).trim_end()).as_bytes());
    }

    /// Text of several lines, each after the margin, so that none can pass for the program's own.
    pub fn block(&mut self, margin: &str, text: &str) {
        for line in text.lines() {
            self.line(format!("{margin}{line}"));
        }
    }

    /// Pads each column to its widest cell. `widths` carries them over from one page to the next.
    pub fn table(&mut self, widths: &mut Vec<usize>, rows: &[Vec<String>]) {
        for row in rows {
            widths.resize(widths.len().max(row.len()), 0);
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.chars().count().max(*width);
            }
        }
        for row in rows {
            self.line(
                row.iter().zip(&*widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>(),
            );
        }
    }

    /// JSON escapes only some of the characters that terminals obey, so the rest are escaped here.
    pub fn value(&mut self, value: &impl Serialize) {
        let json = match serde_json::to_string(value) {
            Ok(json) => json,
            Err(error) => {
                self.error.get_or_insert(error.into());
                return;
            }
        };
        let mut from = 0;
        for (at, character) in json.char_indices().filter(|&(_, c)| is_unsafe(c)) {
            self.verbatim(&json.as_bytes()[from..at]);
            self.verbatim(format!("\\u{:04x}", u32::from(character)).as_bytes());
            from = at + character.len_utf8();
        }
        self.verbatim(&json.as_bytes()[from..]);
    }

    /// For the program's own text alone.
    pub fn verbatim(&mut self, bytes: &[u8]) {
        if self.error.is_none() {
            self.error = self.stdout.write_all(bytes).err();
        }
    }

    pub fn flush(&mut self) {
        if self.error.is_none() {
            self.error = self.stdout.flush().err();
        }
    }

    pub fn is_closed(&self) -> bool {
        self.error.is_some()
    }

    /// A reader that has seen enough, such as `head`, is no failure.
    pub fn finish(mut self) -> Result<(), RequestError> {
        self.flush();
        match self.error.filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            Some(error) => Err(RequestError::failed(format!("the output cannot be written: {error}"))),
            None => Ok(()),
        }
    }
}

/// Writes a line to standard error. If that fails too, there is nowhere left to say so.
pub fn remark(text: &str) {
    drop(io::stderr().write_all(format!("{}\n", printable(text)).as_bytes()));
}
