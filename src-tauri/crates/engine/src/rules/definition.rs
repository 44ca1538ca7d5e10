//! A rule as it is written, with every key.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::RuleSpec;

/// A rule as it is written. [`RuleSpec`] is the same with only the keys of the first release.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields = nullable)]
pub struct RuleDefinition {
    pub name: String,
    /// Names of sources, or `tag:NAME`.
    pub from: Vec<String>,
    pub when: Option<String>,
    /// The steps, in the order in which they run.
    pub via: Vec<String>,
    /// Empty when the rule has branches.
    pub to: Vec<String>,
    /// The branches. The first one that holds is taken.
    pub then: Vec<BranchDefinition>,
    pub text: Option<String>,
    pub title: Option<String>,
    pub html: Option<String>,
    pub attach: Option<Attach>,
    pub approve: Option<bool>,
    /// Such as `20/1h`.
    pub limit: Option<String>,
    /// A template. An item whose value the rule has already taken is skipped.
    pub dedupe: Option<String>,
    /// Rules with the same word here also skip the `dedupe` values that the others have taken.
    pub dedupe_group: Option<String>,
    pub stop: Option<bool>,
    pub enabled: Option<bool>,
    /// A cron expression.
    pub digest: Option<String>,
    /// The zone of `digest` and of the `date` filter. The system's by default.
    pub timezone: Option<String>,
}

/// One entry of a rule's `then`. A key that it leaves out is taken from the rule.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields = nullable)]
pub struct BranchDefinition {
    pub when: Option<String>,
    pub to: Vec<String>,
    pub text: Option<String>,
    pub title: Option<String>,
    pub html: Option<String>,
    pub attach: Option<Attach>,
    pub approve: Option<bool>,
}

/// Which of an item's files go with a message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(untagged, expecting = "must be true, false or a pattern such as \"*.pdf\"")]
pub enum Attach {
    /// All of them, or none.
    All(bool),
    /// A pattern as in the `attachment` filter.
    Matching(String),
}

impl RuleDefinition {
    /// Every destination that it names: its steps first, and then those of `to` or of its branches.
    pub fn destinations(&self) -> impl Iterator<Item = &String> {
        self.via.iter().chain(&self.to).chain(self.then.iter().flat_map(|branch| &branch.to))
    }

    pub fn destinations_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let branches = self.then.iter_mut().flat_map(|branch| &mut branch.to);
        self.via.iter_mut().chain(&mut self.to).chain(branches)
    }
}

impl From<RuleSpec> for RuleDefinition {
    fn from(RuleSpec { name, from, when, via, to, text, digest, timezone }: RuleSpec) -> Self {
        Self {
            name,
            from,
            when,
            via: via.into_iter().collect(),
            to,
            text,
            digest,
            timezone,
            ..Self::default()
        }
    }
}
