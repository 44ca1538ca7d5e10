//! What a source leaves with the engine between fetches: its cursor, and the keys of its items.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use waybill_engine::{Batch, Fault, Fetch};

pub fn read_cursor<C: DeserializeOwned>(saved: Option<&str>) -> Result<Option<C>, Fault> {
    saved.map(serde_json::from_str).transpose().map_err(Fault::unreadable_cursor)
}

pub fn write_cursor(cursor: &impl Serialize) -> Result<String, Fault> {
    serde_json::to_string(cursor)
        .map_err(|error| Fault::passing("The reading position cannot be saved").with_detail(error))
}

/// The batch of a fetch that found nothing changed, which keeps its cursor.
pub fn unchanged(fetch: Fetch) -> Batch {
    Batch { cursor: fetch.cursor.unwrap_or_default().to_owned(), ..Batch::default() }
}

/// 96 bits in hexadecimal. Stored keys depend on it, so it must never change.
pub fn digest(parts: &[impl AsRef<[u8]>]) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part);
    }
    let number = hash.finalize().iter().take(12).fold(0, |number, byte| number << 8 | u128::from(*byte));
    format!("{number:024x}")
}
