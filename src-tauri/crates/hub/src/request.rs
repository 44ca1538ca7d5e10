//! The requests that the window, the tray and the command line share. [`crate::v2`] has the newer ones.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;
use waybill_engine::RuleSpec;
use waybill_engine::view::{ComponentRef, ItemQuery, JobQuery, RetryTarget, StoreName};

pub(crate) type Reply = Result<Value, RequestError>;

/// Each comment ends with the reply's type. Not `Debug`, since some carry secrets.
#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
#[ts(rename = "ReleasedRequest")]
pub enum Request {
    /// `Status`
    Status,
    /// The last 30 days, oldest first: `ChartDay[]`
    Chart,
    /// `Audit`
    Audit,
    /// `ItemView[]`
    #[ts(skip)]
    Items { query: ItemQuery },
    /// `JobView[]`
    #[ts(skip)]
    Jobs { query: JobQuery },
    /// Takes an item's or a job's id: `Why`
    Why { id: String },
    /// `TurnedAway[]`
    TurnedAway,
    /// Of one saved rule, of a draft as it would be saved in the place of `rule`, or else of all: `Preview[]`
    Preview { rule: Option<String>, draft: Option<RuleSpec>, limit: u32 },
    /// What removing these entries would drop: `RemovalEffect`
    RemovalEffect { source: String, senders: Vec<String> },

    /// The ids of the dead letters that will go again: `string[]`
    Retry { target: RetryTarget },
    /// Takes ids of jobs, items and notices: `null`
    Dismiss { ids: Vec<String> },
    /// Closes a doubt as delivered, on the person's word: `null`
    Arrived { job: String },
    /// `null`
    Replay { items: Vec<String> },
    /// `Sent`
    Send { to: String, text: String },
    /// `null`
    SetPaused { paused: bool },
    /// Tries every failing store, source and secret again now: `null`
    Recheck,
    /// Renames a damaged store and starts a new one. The old file's path: `string`
    SetAside { store: StoreName },
    /// `null`
    Backup { folder: String },

    /// Checks the access of a saved component, or of a draft under that name: `Checked`
    Test { component: ComponentRef, draft: Option<ComponentDraft> },
    /// Starts an OAuth sign-in. The address to open: `string`
    SignIn { component: ComponentRef },
    /// Waits for the sign-in that was started: `null`
    AwaitSignIn { component: ComponentRef },
    /// `null`
    SetSecret { name: String, value: String },

    /// `Configuration`
    Configuration,
    /// `Catalog`
    Catalog,
    /// The ids of the items that were replayed: `string[]`
    Allow { source: String, senders: Vec<String>, replay: bool },
    /// `null`
    Disallow { source: String, senders: Vec<String> },
    /// Applies all of the edits or none, unless the file changed since `revision`: `Configuration`
    Edit { revision: String, edits: Vec<Edit> },
    /// Adds the feeds of an OPML document: `Imported`
    Import { path: String },
}

impl Request {
    /// Looks at the stores or the status alone, so it is safe to repeat and needs no configuration.
    pub(crate) fn only_reads(&self) -> bool {
        use Request::*;
        matches!(self, Status | Chart | Audit | Items { .. } | Jobs { .. } | Why { .. } | TurnedAway)
    }

    /// Leaves something to deliver, which a command does by itself when no hub is running.
    pub(crate) fn makes_work(&self) -> bool {
        use Request::*;
        matches!(self, Send { .. } | Retry { .. } | Replay { .. } | Allow { replay: true, .. })
    }
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Edit {
    /// Adds the component, or makes its keys those of the draft.
    SetComponent {
        component: ComponentRef,
        draft: ComponentDraft,
    },
    RemoveComponent {
        component: ComponentRef,
    },
    /// Adds the rule, or puts it in the place of the one named `replaces`, whose newer keys it keeps.
    SetRule {
        replaces: Option<String>,
        rule: RuleSpec,
    },
    RemoveRule {
        name: String,
    },
}

/// A source's or destination's table. A secret that the file holds as a plain string is shown as
/// `{"hidden": true}`, and is kept when sent back like that. A newly typed one is sent as
/// `{"new": "…"}`, and goes to the keyring.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct ComponentDraft {
    #[serde(rename = "type")]
    pub type_name: String,
    /// Every key but `type`.
    #[ts(type = "Record<string, unknown>")]
    pub settings: Map<String, Value>,
}

impl ComponentDraft {
    /// The keys as the file has them, `type` first.
    pub(crate) fn table(&self) -> Map<String, Value> {
        let settings =
            self.settings.clone().into_iter().filter(|(key, value)| key != "type" && !value.is_null());
        std::iter::once(("type".to_owned(), self.type_name.as_str().into())).chain(settings).collect()
    }
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Configuration {
    pub path: String,
    pub revision: String,
    /// Why the file is invalid. The rest is then the last good configuration, and edits are refused.
    pub error: Option<String>,
    /// The file is still the one that the first start wrote.
    pub first_run: bool,
    pub sources: Vec<Configured>,
    pub destinations: Vec<Configured>,
    /// Here `via` is a rule's first step, and `to` has the destinations of all its branches.
    pub rules: Vec<RuleSpec>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Configured {
    pub name: String,
    #[serde(flatten)]
    pub draft: ComponentDraft,
    /// A source that allows nobody unless it has an allowlist.
    pub closed: bool,
    /// A destination that can be a rule's `via`.
    pub answers: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Catalog {
    pub sources: Vec<CatalogEntry>,
    pub destinations: Vec<CatalogEntry>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct CatalogEntry {
    #[serde(rename = "type")]
    pub type_name: String,
    /// JSON Schema of the type's own keys, followed by the keys that every source or destination takes.
    #[ts(type = "unknown")]
    pub schema: Value,
    pub presets: Vec<CatalogPreset>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct CatalogPreset {
    pub name: String,
    pub help: String,
    #[ts(type = "Record<string, unknown>")]
    pub settings: Value,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct Imported {
    /// Names of the new sources.
    pub added: Vec<String>,
    /// One sentence for each entry that was left out.
    pub skipped: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS, thiserror::Error)]
#[error("{message}")]
pub struct RequestError {
    pub code: ErrorCode,
    pub message: String,
    pub remedy: Option<String>,
    /// The settings key at fault, so that a form can point at it.
    pub key: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    /// The request or the configuration is wrong.
    Invalid,
    /// The configuration was changed by hand since it was read.
    Conflict,
    /// A new secret could not be put in the keyring.
    Keyring,
    Failed,
}
