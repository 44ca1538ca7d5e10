//! Where a job is, and what moves it on. docs/architecture.md has the diagram.

use crate::store::sql::stored_as_text;
use crate::view::v2::JobState;

/// Finer than the [`JobState`] that people see.
///
/// A person can dismiss a job in any unfinished stage except `Sending` and `Carried`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// Its rule matched more often than its `limit` allows. `approve` gives it the stage that it would
    /// otherwise have begun in.
    OverLimit,
    /// A person must read the message first. `approve` makes it `Waiting`.
    AwaitingApproval,
    /// A digest entry before its digest's time. It becomes `Carried` when the digest is made.
    Gathered,
    /// A digest entry whose digest exists. It ends when the digest's last job does, and is `Gathered` again
    /// if the digest must be made anew without a sender.
    Carried,
    /// In line at its destination. The dispatcher makes it `Sending`, or else `Dropped`, or `Refused` for a
    /// message that cannot be made.
    Waiting,
    /// Claimed. Its outcome moves it on, and a crash makes it `InDoubt`.
    Sending,
    /// Failed for a passing reason. It is claimed again when it is due, and later jobs wait for it.
    Retrying,
    /// Like `Retrying`, but later jobs do not wait, since one of them passed while this one kept failing.
    Aside,
    /// The message was refused. A retry makes it `Waiting`.
    Refused,
    /// The destination refused, so its other jobs are blocked. A retry makes it `Waiting`.
    Blocking,
    /// It may have arrived. It is claimed again when it is due if the destination resends. Otherwise a person
    /// retries it or confirms that it arrived.
    InDoubt,
    /// The stored stage is not one of these. It is shown and decided like `Refused`, and never written.
    Unreadable,
    /// Finished with a receipt. A retry reopens it only if the receipt is a person's word.
    Delivered,
    /// Finished unsent, by a person. A retry reopens it.
    Dismissed,
    /// Finished unsent, by the allowlist or as a reply that was declined. A replay of its item asks again.
    Dropped,
}

stored_as_text!(Stage {
    OverLimit = "over_limit",
    AwaitingApproval = "awaiting_approval",
    Gathered = "gathered",
    Carried = "carried",
    Waiting = "waiting",
    Sending = "sending",
    Retrying = "retrying",
    Aside = "aside",
    Refused = "refused",
    Blocking = "blocking",
    InDoubt = "in_doubt",
    Unreadable = "unreadable",
    Delivered = "delivered",
    Dismissed = "dismissed",
    Dropped = "dropped",
});

impl Stage {
    /// Reads a stage from a column, and never fails.
    pub fn read(row: &rusqlite::Row, index: usize) -> Self {
        row.get(index).unwrap_or(Self::Unreadable)
    }

    /// The state of a job whose destination holds nothing back.
    pub fn state(self) -> JobState {
        match self {
            Self::OverLimit | Self::AwaitingApproval => JobState::OnHold,
            Self::Gathered | Self::Carried | Self::Waiting => JobState::Waiting,
            Self::Sending => JobState::Sending,
            Self::Retrying | Self::Aside => JobState::Retrying,
            Self::Refused | Self::Blocking | Self::Unreadable => JobState::Refused,
            Self::InDoubt => JobState::InDoubt,
            Self::Delivered => JobState::Delivered,
            Self::Dismissed => JobState::Dismissed,
            Self::Dropped => JobState::Dropped,
        }
    }

    pub fn is_held(self) -> bool {
        self.state() == JobState::OnHold
    }

    pub fn is_finished(self) -> bool {
        self == Self::Delivered || self.is_closed_unsent()
    }

    pub fn is_closed_unsent(self) -> bool {
        matches!(self, Self::Dismissed | Self::Dropped)
    }

    pub fn is_dead_letter(self) -> bool {
        matches!(self.state(), JobState::Retrying | JobState::Refused | JobState::InDoubt)
    }
}
