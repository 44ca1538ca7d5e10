//! Where a saved mail was last seen, and what tells it from mails with the same headers.

use std::fmt;

/// Stored as `numbering:uid:arrived:body`. The last two may be empty or absent.
#[derive(Debug, Clone, Default)]
pub struct Locator {
    /// Names the account, the mailbox and the UIDVALIDITY under which the UID holds.
    pub numbering: String,
    pub uid: u32,
    /// The server's arrival time, in seconds.
    pub arrived: Option<i64>,
    /// A digest of the body, if that was downloaded.
    pub body: Option<String>,
}

impl Locator {
    pub fn parse(stored: &str) -> Option<Self> {
        let mut parts = stored.split(':');
        Some(Self {
            numbering: parts.next()?.to_owned(),
            uid: parts.next()?.parse().ok()?,
            arrived: parts.next().and_then(|second| second.parse().ok()),
            body: parts.next().filter(|digest| !digest.is_empty()).map(str::to_owned),
        })
    }

    /// The UID, unless it was given out under another numbering.
    pub fn uid_in(&self, numbering: &str) -> Option<u32> {
        (self.numbering == numbering).then_some(self.uid)
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arrived = self.arrived.map(|second| second.to_string()).unwrap_or_default();
        write!(f, "{}:{}:{arrived}:{}", self.numbering, self.uid, self.body.as_deref().unwrap_or_default())
    }
}
