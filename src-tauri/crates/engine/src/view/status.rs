use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Status {
    pub running: bool,
    pub level: Level,
    pub paused: bool,
    /// One line: the consequence of what is worst.
    pub summary: String,
    pub components: Vec<Component>,
    /// The components' reasons, each cause once, worst first.
    pub problems: Vec<Problem>,
    /// Recent remarks that need no action, newest first.
    pub notices: Vec<Notice>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Fine,
    Degraded,
    NeedsYou,
    Paused,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Component {
    pub name: String,
    pub kind: ComponentKind,
    /// The `type` in the configuration.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub state: ComponentState,
    pub reasons: Vec<Reason>,
    #[ts(type = "string | null")]
    pub last_check: Option<Timestamp>,
    #[ts(type = "string | null")]
    pub last_success: Option<Timestamp>,
    /// A source's held items, or a destination's jobs that are not yet finished.
    pub unfinished: u64,
    pub progress: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ComponentKind {
    Source,
    Destination,
    System,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ComponentState {
    Running,
    Degraded,
    Failed,
    Disabled,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
pub struct ComponentRef {
    pub kind: ComponentKind,
    pub name: String,
}

impl ComponentRef {
    pub(crate) fn source(name: &str) -> Self {
        Self { kind: ComponentKind::Source, name: name.to_owned() }
    }

    pub(crate) fn destination(name: &str) -> Self {
        Self { kind: ComponentKind::Destination, name: name.to_owned() }
    }

    pub(crate) fn system(name: &str) -> Self {
        Self { kind: ComponentKind::System, name: name.to_owned() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Reason {
    /// What happened, followed by `detail` in brackets.
    pub cause: String,
    pub consequence: String,
    #[ts(type = "string")]
    pub since: Timestamp,
    pub remedy: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Problem {
    /// Stable while the problem lasts.
    pub id: String,
    /// What happened, without `detail`.
    pub cause: String,
    /// What it costs, as a clause that starts in lower case.
    pub consequence: String,
    /// What is not at risk, as a sentence.
    pub safe: Option<String>,
    pub remedy: String,
    /// The service's or the system's own words.
    pub detail: Option<String>,
    #[ts(type = "string")]
    pub since: Timestamp,
    pub needs_human: bool,
    pub affects: Vec<ComponentRef>,
    pub action: Option<Action>,
}

/// The one thing that a problem's button does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Action {
    /// `count` includes the jobs that wait behind the dead letters.
    Retry {
        destination: String,
        count: u64,
    },
    /// Each needs "Resend" or "It arrived".
    ReviewDoubts {
        destination: String,
    },
    /// Items that are dropped, unaccounted, or held by a failing rule.
    ReviewItems {
        source: Option<String>,
    },
    SignIn {
        component: ComponentRef,
    },
    Edit {
        component: ComponentRef,
    },
    GrantPermission {
        source: String,
    },
    Allow {
        source: String,
    },
    SetAside {
        store: StoreName,
    },
    Dismiss {
        id: String,
    },
    OpenConfig,
    Recheck,
    Resume,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum StoreName {
    Items,
    Queue,
}

impl StoreName {
    /// Its name as a component.
    pub fn word(self) -> &'static str {
        match self {
            Self::Items => "items",
            Self::Queue => "queue",
        }
    }
}

impl fmt::Display for StoreName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.db", self.word())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Notice {
    pub id: String,
    pub source: Option<String>,
    #[ts(type = "string")]
    pub at: Timestamp,
    pub text: String,
}

/// Counts are `None` when the store that they need cannot be read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Audit {
    pub items: Option<u64>,
    pub baseline: Option<u64>,
    pub held: Option<u64>,
    pub dropped: Option<u64>,
    pub unmatched: Option<u64>,
    pub queued: Option<u64>,
    pub unaccounted: Option<u64>,
    /// Were unaccounted until a person dismissed them.
    pub dismissed: Option<u64>,
    pub jobs: Option<std::collections::BTreeMap<super::JobState, u64>>,
    /// Why a store could not be read.
    pub errors: Vec<String>,
}

/// One local day of the chart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Day {
    /// As `2026-12-25`.
    pub date: String,
    pub delivered: u64,
    pub refused: u64,
    pub dropped: u64,
}
