//! The requests and replies as they are today. Use this module in new code.
//!
//! [`crate::Request`] and [`crate::Configuration`] are released, so they cannot gain a variant or a field.
//! The types here wrap them, and their JSON only adds to the released JSON.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use waybill_engine::RuleDefinition;
use waybill_engine::view::agent::{AgentItemQuery, AgentMessage};
use waybill_engine::view::tail::SnapshotQuery;
use waybill_engine::view::v2::{ApproveTarget, DismissTarget, ItemQuery, JobQuery, NameKind, Outgoing};

use crate::settings::{General, SettingsRequest};

/// Each comment ends with the reply's type. Not `Debug`, since some carry secrets.
#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Request {
    /// `ItemView[]`
    Items { query: ItemQuery },
    /// `JobView[]`
    Jobs { query: JobQuery },
    /// In the order of the file: `RuleSummary[]`
    Rules,
    /// What a rule that is not saved would do: `Preview[]`
    PreviewRule { draft: RuleDefinition, limit: u32 },
    /// Adds the rule, or puts it in the place of the one named `replaces`, unless the file changed since
    /// `revision`: `Configuration`
    SaveRule { revision: String, replaces: Option<String>, rule: RuleDefinition },
    /// The jobs that were released: `JobView[]`
    Approve { target: ApproveTarget },
    /// The ids of the jobs that were closed: `string[]`
    DismissJobs { target: DismissTarget },
    /// Takes back `dismiss` or `arrived` for these jobs and items: `null`
    Undo { ids: Vec<String> },
    /// Offers items to one rule that has not sent them. What it made of each: `Verdict[]`
    ReplayToRule { items: Vec<String>, rule: String },
    /// `Sent`
    SendMessage { message: Outgoing },
    /// `kind` is needed where several things have the old name: `Renamed`
    Rename { kind: Option<NameKind>, old: String, new: String },
    /// Takes a secret out of the keyring. Whether the configuration still names it: `boolean`
    #[ts(skip)]
    RemoveSecret { name: String },
    /// Is carried out only as far as `[agents.NAME]` grants it.
    #[ts(skip)]
    Agent { name: String, call: AgentCall },
    #[ts(skip)]
    Tail { call: TailCall },
    #[serde(untagged)]
    Settings(SettingsRequest),
    #[serde(untagged)]
    Released(crate::Request),
}

/// Each comment ends with the reply's type.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentCall {
    /// `Sent`
    Send(AgentMessage),
    /// Takes the id of a job or of its item: `Why`
    Delivery(String),
    /// `AgentItems`
    Items(AgentItemQuery),
    /// `AgentStatus`
    Status,
}

/// Each comment ends with the reply's type. [`crate::Tail`] puts them together.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TailCall {
    /// If the version is `unless`, a running hub waits for a change, and then answers `null`: `[version, Snapshot]`
    Snapshot { query: SnapshotQuery, unless: Option<String> },
    /// By their rows: `(ItemView | null)[]`
    Items(Vec<i64>),
    /// By their rows: `(JobView | null)[]`
    Jobs(Vec<i64>),
}

impl From<crate::Request> for Request {
    fn from(request: crate::Request) -> Self {
        Self::Released(request)
    }
}

impl Request {
    /// Looks at the stores or the status alone, so it is safe to repeat and needs no configuration.
    pub(crate) fn only_reads(&self) -> bool {
        match self {
            Self::Released(request) => request.only_reads(),
            Self::Settings(request) => matches!(request, SettingsRequest::AllowedAgain),
            _ => matches!(self, Self::Items { .. } | Self::Jobs { .. } | Self::Tail { .. }),
        }
    }

    /// An agent's message always has an id, so sending it again does no harm.
    pub(crate) fn may_be_repeated(&self) -> bool {
        self.only_reads() || matches!(self, Self::Agent { .. })
    }

    /// Leaves something to deliver, which a command does by itself when no hub is running.
    pub(crate) fn makes_work(&self) -> bool {
        match self {
            Self::Released(request) => request.makes_work(),
            Self::Settings(request) => matches!(request, SettingsRequest::ReplayDropped { .. }),
            Self::Agent { call, .. } => matches!(call, AgentCall::Send(_)),
            _ => matches!(self, Self::Approve { .. } | Self::ReplayToRule { .. } | Self::SendMessage { .. }),
        }
    }
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Configuration {
    #[serde(flatten)]
    pub released: crate::Configuration,
    /// Each rule with all of its keys, in the order of `rules`.
    pub rule_definitions: Vec<RuleDefinition>,
    pub general: General,
}

/// What a rename did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Renamed {
    pub kind: NameKind,
    pub old: String,
    pub new: String,
    /// How many places in the file were changed. 0 if the file had the new name already.
    pub edits: usize,
    /// One sentence, with its line, for each condition or template that may still mean the old name.
    pub warnings: Vec<String>,
}
