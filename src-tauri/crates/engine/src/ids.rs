//! Ids are derived from what they name, so they survive a replaced store.

use data_encoding::BASE32_DNSSEC;
use sha2::{Digest, Sha256};

const ITEM_HASH: usize = 16;

pub(crate) fn item(source: &str, key: &str) -> String {
    format!("i{}", hash(&[source, key], ITEM_HASH))
}

/// Begins with a few letters for the source, so that its aliases share pages and a batch rewrites few.
pub(crate) fn alias(source: &str, name: &str) -> String {
    hash(&[source], 4) + &item(source, name)
}

/// 24 characters, which fits Discord's nonce. It holds its item's id, so jobs need no index by id.
pub(crate) fn job(item: &str, rule: Option<&str>, destination: &str) -> String {
    format!("j{}{}", item.get(1..).unwrap_or_default(), hash(&[rule.unwrap_or_default(), destination], 7))
}

/// Another id for a job of the same item, when this one is taken.
pub(crate) fn next_job(taken: &str) -> String {
    job(&item_of_job(taken).unwrap_or_default(), None, taken)
}

pub(crate) fn item_of_job(job: &str) -> Option<String> {
    Some(format!("i{}", job.strip_prefix('j')?.get(..ITEM_HASH)?))
}

pub(crate) fn notice(seq: i64) -> String {
    format!("n{seq}")
}

pub(crate) fn seq_of_notice(id: &str) -> Option<i64> {
    id.strip_prefix('n')?.parse().ok()
}

/// The id by which `dismiss` puts one feed aside.
pub(crate) fn feed(name: &str) -> String {
    format!("feed:{name}")
}

pub(crate) fn name_of_feed(id: &str) -> Option<&str> {
    id.strip_prefix("feed:")
}

/// The same for all feeds that fail with this cause.
pub(crate) fn failing_feeds(cause: &str) -> String {
    format!("feeds:{}", hash(&[cause], 8))
}

pub(crate) fn is_of_failing_feeds(id: &str) -> bool {
    id.starts_with("feeds:")
}

pub(crate) fn hash(parts: &[&str], length: usize) -> String {
    let hasher =
        parts.iter().fold(Sha256::new(), |hasher, part| hasher.chain_update(part).chain_update([0xff]));
    let mut text = BASE32_DNSSEC.encode(&hasher.finalize());
    text.truncate(length);
    text
}
