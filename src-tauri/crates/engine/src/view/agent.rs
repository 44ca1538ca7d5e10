//! What an agent may ask, and what it is shown.

use serde::{Deserialize, Serialize};

use super::{ComponentKind, ComponentState, Reason};
use crate::Item;

/// It has no files, since an agent could otherwise send any file that Waybill can read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentMessage {
    pub to: String,
    pub text: String,
    pub title: Option<String>,
    /// A second message of this agent to this destination with the same id sends nothing.
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentItemQuery {
    pub source: String,
    /// Gives the items that came next after this one, in place of the newest.
    pub after: Option<String>,
    pub search: Option<String>,
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentItems {
    /// Newest first.
    pub items: Vec<AgentItem>,
    /// The limit left out further items: newer ones with `after`, and otherwise older ones.
    pub more: bool,
}

/// Without its state and its jobs, which would name the person's rules and destinations.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentItem {
    #[serde(flatten)]
    pub item: Item,
    /// `false` when the content was pruned or never stored.
    pub has_content: bool,
    /// Some of it was left out, to keep the reply small.
    pub truncated: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentStatus {
    pub running: bool,
    pub paused: bool,
    pub summary: String,
    pub approve: bool,
    pub limit: Option<String>,
    /// The granted sources and destinations.
    pub components: Vec<AgentComponent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentComponent {
    pub name: String,
    pub kind: ComponentKind,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub state: ComponentState,
    pub reasons: Vec<Reason>,
}
