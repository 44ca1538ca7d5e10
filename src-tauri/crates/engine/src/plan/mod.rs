//! What the engine is told to run.

mod agents;
mod allowlist;
mod away;
mod compile;
mod folding;
mod quiet;
mod rules;
mod sent;
mod sources;
mod spec;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use agents::{AgentPlan, agent_of_item, sender_of_agent};
pub use agents::{Grant, agent_of_rule, rule_of_agent};
pub(crate) use allowlist::Allowlist;
pub(crate) use quiet::QuietHours;
pub(crate) use sent::SENT;
pub use spec::*;

use crate::rules::{Rendered, Rule};
use crate::{BatchFate, DestinationProfile, Handling, Message, MessageFile, OnDoubt, SourceProfile};

/// A [`PlanSpec`] that has passed every check.
#[derive(Clone, Default)]
pub struct Plan {
    pub(crate) retention: Duration,
    pub(crate) sources: BTreeMap<String, Arc<SourcePlan>>,
    pub(crate) destinations: BTreeMap<String, Arc<DestinationPlan>>,
    /// In their order, disabled ones too.
    pub(crate) rules: Vec<Rule>,
    pub(crate) agents: BTreeMap<String, AgentPlan>,
    /// The names of destinations, each once.
    pub(crate) alerts: Vec<String>,
    pub(crate) heartbeat: Option<Heartbeat>,
}

pub(crate) struct SourcePlan {
    spec: SourceSpec,
    pub profile: SourceProfile,
    pub allowlist: Allowlist,
    /// Others send it items, and wait to hear whether they were saved.
    pub listens: bool,
    tags: BTreeSet<String>,
}

pub(crate) struct DestinationPlan {
    spec: DestinationSpec,
    pub profile: DestinationProfile,
    /// How many jobs may be in flight.
    pub parallel: usize,
    pub quiet: Option<QuietHours>,
    /// The attempts of jobs share it and an alert takes it alone, since few connectors can do both at once.
    pub attempts: tokio::sync::RwLock<()>,
    /// A short hash of its type and settings, by which it is recognised under a new name.
    pub fingerprint: Option<String>,
}

impl Plan {
    /// What runs until a configuration has been read.
    pub(crate) fn empty() -> Self {
        Self { retention: Duration::MAX, ..Self::default() }
    }

    /// The enabled rules that read a source, in their order.
    pub(crate) fn rules_of<'a>(&'a self, source: &'a str) -> impl Iterator<Item = &'a Rule> {
        self.rules
            .iter()
            .filter(move |rule| rule.is_enabled() && rule.sources.iter().any(|name| name == source))
    }

    pub(crate) fn rule(&self, name: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.name() == name)
    }

    /// The configured spelling of a name that a script typed, or else that name.
    pub(crate) fn destination_name<'a>(&'a self, typed: &'a str) -> &'a str {
        let typed = typed.trim();
        let alike = || self.destinations.keys().find(|name| name.eq_ignore_ascii_case(typed));
        if self.destinations.contains_key(typed) { typed } else { alike().map_or(typed, String::as_str) }
    }

    pub(crate) fn resends(&self, destination: &str) -> bool {
        self.destinations.get(destination).is_some_and(|known| known.resends())
    }

    /// How many parts a message goes in.
    pub(crate) fn parts(&self, destination: &str, message: Option<&Rendered>) -> usize {
        let known = self.destinations.get(destination).zip(message);
        known.map_or(1, |(known, message)| known.split(message.clone()).1.len())
    }

    pub(crate) fn fingerprint(&self, destination: &str) -> Option<String> {
        self.destinations.get(destination)?.fingerprint.clone()
    }

    pub(crate) fn carries_files(&self, destination: &str) -> bool {
        self.destinations.get(destination).is_some_and(|known| known.connector.carries_files())
    }

    pub(crate) fn handling(&self, destination: &str) -> Handling {
        self.destinations.get(destination).map_or(Handling::None, |known| known.profile.handling)
    }
}

impl SourcePlan {
    pub fn interval(&self) -> Duration {
        self.every.unwrap_or(self.profile.every)
    }

    pub fn most_held(&self) -> u64 {
        self.max_held.unwrap_or(100_000)
    }

    pub fn note_fate(&self, fate: impl FnOnce() -> BatchFate) {
        if self.listens {
            self.connector.note_fate(fate());
        }
    }

    /// Whether its items may name this destination themselves.
    pub fn may_name(&self, destination: &str) -> bool {
        self.connector.allowed_destinations().is_none_or(|all| all.iter().any(|name| name == destination))
    }

    /// A stranger's text is not stored if it can be read again once they are allowed.
    pub fn hides_strangers(&self) -> bool {
        self.profile.closed && self.profile.rereadable
    }
}

impl DestinationPlan {
    /// The message with blanks in place of its files, and the text of each of its parts. There is at least one.
    pub fn split(&self, Rendered { text, title, html, files }: Rendered) -> (Message, Vec<String>) {
        let blank = MessageFile { name: String::new(), media_type: None, size: 0, path: Default::default() };
        let message = Message { text, title, html, files: vec![blank; files.len()], ..Message::default() };
        let mut parts = self.connector.split_message(&message);
        if parts.is_empty() {
            parts.push(message.text.clone());
        }
        (Message { parts: parts.len(), ..message }, parts)
    }

    pub fn resends(&self) -> bool {
        self.on_doubt.unwrap_or(self.profile.on_doubt) == OnDoubt::Resend
    }
}

impl Deref for SourcePlan {
    type Target = SourceSpec;

    fn deref(&self) -> &SourceSpec {
        &self.spec
    }
}

impl Deref for DestinationPlan {
    type Target = DestinationSpec;

    fn deref(&self) -> &DestinationSpec {
        &self.spec
    }
}
