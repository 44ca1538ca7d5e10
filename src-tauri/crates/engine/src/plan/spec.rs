use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::{Destination, OnDoubt, RuleDefinition, RuleSpec, Source};

/// A configuration with its connectors built, not yet checked.
#[derive(Clone, Default)]
pub struct PlanSpec {
    /// A country code such as `US`, for phone numbers written without one.
    pub region: Option<String>,
    /// How long finished items keep their content.
    pub retention: Option<Duration>,
    pub sources: Vec<SourceSpec>,
    pub destinations: Vec<DestinationSpec>,
    pub rules: Vec<RuleSpec>,
}

#[derive(Clone)]
pub struct SourceSpec {
    pub name: String,
    pub type_name: String,
    /// A plan that holds the same `Arc` as the last one leaves the source's task running.
    pub connector: Arc<dyn Source>,
    pub enabled: bool,
    pub allow: Option<Vec<String>>,
    pub backfill: bool,
    pub every: Option<Duration>,
    pub max_held: Option<u64>,
    pub expect_every: Option<Duration>,
}

impl SourceSpec {
    pub fn new(name: &str, type_name: &str, connector: Arc<dyn Source>) -> Self {
        Self {
            name: name.to_owned(),
            type_name: type_name.to_owned(),
            connector,
            enabled: true,
            allow: None,
            backfill: false,
            every: None,
            max_held: None,
            expect_every: None,
        }
    }
}

#[derive(Clone)]
pub struct DestinationSpec {
    pub name: String,
    pub type_name: String,
    pub connector: Arc<dyn Destination>,
    pub enabled: bool,
    pub on_doubt: Option<OnDoubt>,
    pub expect_every: Option<Duration>,
}

impl DestinationSpec {
    pub fn new(name: &str, type_name: &str, connector: Arc<dyn Destination>) -> Self {
        Self {
            name: name.to_owned(),
            type_name: type_name.to_owned(),
            connector,
            enabled: true,
            on_doubt: None,
            expect_every: None,
        }
    }
}

/// The parts of a configuration that the released [`PlanSpec`] has no field for.
#[derive(Debug, Clone, Default)]
pub struct PlanOptions {
    /// These come after the rules of the [`PlanSpec`].
    pub rules: Vec<RuleDefinition>,
    /// By name.
    pub sources: BTreeMap<String, SourceOptions>,
    /// By name.
    pub destinations: BTreeMap<String, DestinationOptions>,
    /// The destinations that are told of each problem that needs a person.
    pub alerts: Vec<String>,
    pub heartbeat: Option<Heartbeat>,
}

#[derive(Debug, Clone, Default)]
pub struct SourceOptions {
    pub tags: Vec<String>,
    /// Senders who are rejected, whatever `allow` says.
    pub deny: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct DestinationOptions {
    /// Such as `22:00-07:00`.
    pub quiet: Option<String>,
    /// How many jobs may be in flight.
    pub parallel: Option<u32>,
    /// The connector's own settings in any stable spelling. The engine recognises a renamed destination
    /// by them, and stores only a short hash.
    pub settings: Option<String>,
}

/// Gets a message at this interval, while nothing needs a person and automations are not paused.
#[derive(Clone)]
pub struct Heartbeat {
    pub connector: Arc<dyn Destination>,
    pub every: Duration,
}

impl PartialEq for Heartbeat {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.connector, &other.connector) && self.every == other.every
    }
}

impl std::fmt::Debug for Heartbeat {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Heartbeat").field("every", &self.every).finish_non_exhaustive()
    }
}

/// Why a [`PlanSpec`] cannot run.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct PlanError {
    pub part: PlanPart,
    /// The configuration key within that part.
    pub key: &'static str,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PlanPart {
    Top,
    Source(String),
    Destination(String),
    /// By position, since names may be what is wrong.
    Rule(usize),
}
