use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A failure, worded for the person who must act on it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Fault {
    pub kind: FaultKind,
    /// What happened, as one clause with no full stop. Faults with equal causes are shown as one
    /// problem, so what varies between attempts belongs in `detail`.
    pub cause: String,
    /// The next step, as a sentence.
    pub remedy: String,
    /// The service's or the system's own words.
    pub detail: Option<String>,
    /// How long the service asked to be left alone.
    #[serde(skip)]
    pub wait: Option<Duration>,
    /// A destination's note of what is already done. The job's next attempt gets it back.
    #[serde(skip)]
    pub progress: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// Likely to go away by itself. Needs a person after an hour.
    Passing,
    /// A rate limit, which says nothing about the message.
    Busy,
    /// No name lookup, no route or no answer to a connection, but not a refused one. Several hosts at once
    /// suggest that the machine is offline. Make it with [`Fault::no_connection`] or [`Fault::name_not_found`].
    Network,
    /// A password or token was rejected. A source then waits for hours, so as not to lock the account.
    Credentials,
    /// An OAuth grant is missing or expired. A source waits until the person signs in.
    SignIn,
    /// The operating system denies access.
    Permission,
    /// Wrong until a person changes something, here or at the service. Harmless to try again.
    Setup,
}

const UNREADABLE_CURSOR: &str = "The saved reading position cannot be read";

impl Fault {
    /// For a fetch that cannot decode its cursor. The engine drops the cursor, reports a gap and fetches again.
    pub fn unreadable_cursor(detail: impl std::fmt::Display) -> Self {
        Self::setup(UNREADABLE_CURSOR, "Waybill reads the source from its start at the next check.")
            .with_detail(detail)
    }

    pub(crate) fn is_unreadable_cursor(&self) -> bool {
        self.cause == UNREADABLE_CURSOR
    }

    pub fn new(kind: FaultKind, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), remedy: remedy.into(), detail: None, wait: None, progress: None }
    }

    pub fn passing(cause: impl Into<String>) -> Self {
        Self::new(FaultKind::Passing, cause, "Waybill keeps trying by itself.")
    }

    pub fn setup(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(FaultKind::Setup, cause, remedy)
    }

    pub fn with_detail(self, detail: impl fmt::Display) -> Self {
        Self { detail: Some(detail.to_string()), ..self }
    }

    pub fn with_wait(self, wait: Option<Duration>) -> Self {
        Self { wait, ..self }
    }

    pub fn with_progress(self, progress: impl Into<String>) -> Self {
        Self { progress: Some(progress.into()), ..self }
    }
}

impl FaultKind {
    pub fn needs_human(self) -> bool {
        !matches!(self, Self::Passing | Self::Busy | Self::Network)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.detail {
            Some(detail) => write!(f, "{} ({detail})", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl std::error::Error for Fault {}
