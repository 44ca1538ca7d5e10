//! Mail: the `imap` source, the `smtp` and `mailbox` destinations, and the OAuth that they share.

mod account;
mod imap;
mod message;
mod oauth;
mod provider;
mod smtp;
mod wire;

use sha2::{Digest, Sha256};
use waybill_engine::{Destination, Source};

use crate::Kind;

pub(crate) const SOURCES: &[Kind<dyn Source>] = &[Kind::of::<imap::ImapSettings>()];
pub(crate) const DESTINATIONS: &[Kind<dyn Destination>] =
    &[Kind::of::<smtp::SmtpSettings>(), Kind::of::<imap::MailboxSettings>()];

/// A short name for a list of values. Stored keys are made of it, so it must never change.
fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update(part);
        hash.update([0]);
    }
    hash.finalize().iter().take(12).map(|byte| format!("{byte:02x}")).collect()
}
