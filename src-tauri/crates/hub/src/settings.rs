//! The requests of the window's settings pages. They are part of [`crate::v2::Request`].

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;
use waybill_engine::RuleDefinition;

/// Each comment ends with the reply's type. Not `Debug`, since some carry secrets.
#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum SettingsRequest {
    /// Applies all of the edits or none, unless the file changed since `revision`. The secrets of what they
    /// remove leave the keyring, unless something else uses them. A sentence for each that could not: `string[]`
    EditFile { revision: String, edits: Vec<FileEdit> },
    /// A sentence for each entry of an allowlist that cannot match the senders of this type of source: `string[]`
    SenderFlaws { source_type: String, entries: Vec<String> },
    /// Senders who are allowed now, and have items that were dropped before: `TurnedAway[]`
    AllowedAgain,
    /// Replays what the allowlist dropped of these senders. The items' ids: `string[]`
    ReplayDropped { source: String, senders: Vec<String> },
    /// Sends a few words to a destination in the way that an alert goes: `null`
    TestAlert { destination: String },
    /// Null while the configuration is valid: `InvalidFile | null`
    InvalidFile,
    /// Saves the whole text, unless it is invalid or the file changed since `revision`: `null`
    CorrectFile { revision: String, text: String },
    /// Puts the last good configuration, or else the starter, in the place of an invalid one. The path at which
    /// that is kept, unless the file was missing: `string | null`
    RevertFile { revision: String },
}

/// A configuration file that cannot be used. Not `Debug`, since its text may hold secrets.
#[derive(Serialize, Deserialize, TS)]
pub struct InvalidFile {
    /// Null if the file cannot be read.
    pub text: Option<String>,
    /// Of the mistake, counted from 1.
    pub line: Option<usize>,
    pub revision: String,
    /// Whether a configuration has worked since Waybill started.
    pub has_last_good: bool,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FileEdit {
    /// Adds the rule, or puts it in the place of the one named `replaces`.
    SaveRule {
        replaces: Option<String>,
        rule: RuleDefinition,
    },
    /// Gives the rule this position among the rules, counted from 0.
    MoveRule {
        name: String,
        to: usize,
    },
    /// Null removes the key. The heartbeat's `url` is a secret as in a `ComponentDraft`.
    SetGeneral {
        key: GeneralKey,
        #[ts(type = "unknown")]
        value: Value,
    },
    /// Adds the agent, or makes its keys those of `grant`.
    SetAgent {
        name: String,
        #[ts(type = "Record<string, unknown>")]
        grant: Map<String, Value>,
    },
    RemoveAgent {
        name: String,
    },
    #[serde(untagged)]
    Released(crate::Edit),
}

/// A key at the top of the file.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum GeneralKey {
    Region,
    Retention,
    Alerts,
    Heartbeat,
}

impl GeneralKey {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Region => "region",
            Self::Retention => "retention",
            Self::Alerts => "alerts",
            Self::Heartbeat => "heartbeat",
        }
    }
}

/// All of the file but its sources, destinations and rules, as it is written.
#[derive(Clone, Default, Serialize, Deserialize, TS)]
pub struct General {
    pub region: Option<String>,
    pub retention: Option<String>,
    pub alerts: Vec<String>,
    /// Its `url` is a secret as in a `ComponentDraft`.
    #[ts(type = "Record<string, unknown> | null")]
    pub heartbeat: Option<Map<String, Value>>,
    #[ts(type = "Record<string, Record<string, unknown>>")]
    pub agents: Map<String, Value>,
}
