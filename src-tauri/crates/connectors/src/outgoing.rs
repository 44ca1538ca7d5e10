//! A message's title and files, in the form in which destinations hand them on.

use mime_guess::mime::{APPLICATION_OCTET_STREAM, Mime};
use tokio::fs::File;
use tokio::io::AsyncReadExt;
use waybill_engine::{Fault, Message, MessageFile};

use crate::file_name;

/// The title as one line. `None` if it is blank.
pub fn title(message: &Message) -> Option<String> {
    let words = message.title.as_deref()?.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    (!line.is_empty()).then_some(line)
}

/// A name that is safe in a header, and on the disk of whoever saves the file.
pub fn name(file: &MessageFile) -> String {
    file_name::of_attachment(&file.name)
}

/// The sender wrote the type, so only a well-formed one is handed on, and without its parameters.
pub fn media_type(file: &MessageFile) -> String {
    let written = file.media_type.as_deref().and_then(|written| written.parse::<Mime>().ok());
    let known = written.or_else(|| mime_guess::from_path(&file.name).first());
    known.unwrap_or(APPLICATION_OCTET_STREAM).essence_str().to_owned()
}

/// Such as "50 MB". A size that is no whole number of megabytes is given exactly.
pub fn size_in_words(bytes: u64) -> String {
    match bytes % (1 << 20) {
        0 => format!("{} MB", bytes >> 20),
        _ => format!("{bytes} bytes"),
    }
}

/// `limit` is in words, such as "Telegram's limit of 50 MB".
pub fn too_large(file: &MessageFile, limit: &str) -> Fault {
    Fault::setup(format!("A file is past {limit}"), "Dismiss the message, and send the file another way.")
        .with_detail(format!("{} has {}", name(file), size_in_words(file.size)))
}

/// Reads a file piece by piece, so that its size costs no memory.
pub struct FileReader {
    file: File,
    left: u64,
}

impl FileReader {
    /// A whole number of lines of base64, each of which holds 57 bytes.
    const PIECE: u64 = 57 * 2048;

    pub async fn open(file: &MessageFile) -> Result<Self, Fault> {
        Ok(Self { file: File::open(&file.path).await.map_err(not_read)?, left: file.size })
    }

    /// `None` at the end. A file that is shorter than its size says is a fault.
    pub async fn next_piece(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        if self.is_at_end() {
            return Ok(None);
        }
        let length = self.left.min(Self::PIECE);
        let mut piece = vec![0; length as usize];
        self.file.read_exact(&mut piece).await.map_err(not_read)?;
        self.left -= length;
        Ok(Some(piece))
    }

    pub fn is_at_end(&self) -> bool {
        self.left == 0
    }
}

/// Passing, since the engine makes a missing copy again before the next attempt.
fn not_read(error: std::io::Error) -> Fault {
    Fault::passing("The copy of the message's file cannot be read").with_detail(error)
}
