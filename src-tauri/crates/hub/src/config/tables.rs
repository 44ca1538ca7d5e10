//! The keys that are not a connector's own. Doc comments on them are the window's help texts.

use std::num::NonZeroU64;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use waybill_connectors::{Interval, SettingError};
use waybill_engine::{Attach, BranchDefinition, OnDoubt, RuleDefinition};

use super::ConfigError;

/// The keys that a rule takes and a branch does not.
const ONLY_OF_RULES: [&str; 10] =
    ["name", "from", "via", "limit", "dedupe", "dedupe_group", "stop", "enabled", "digest", "timezone"];

pub fn parse<T: DeserializeOwned>(keys: Map<String, Value>) -> Result<T, SettingError> {
    Ok(serde_path_to_error::deserialize(Value::Object(keys))?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Top {
    pub region: Option<String>,
    pub retention: Option<Interval>,
    #[serde(default)]
    pub alerts: Names,
    pub heartbeat: Option<Map<String, Value>>,
    #[serde(default)]
    pub sources: Map<String, Value>,
    #[serde(default)]
    pub destinations: Map<String, Value>,
    #[serde(default)]
    pub rules: Vec<Map<String, Value>>,
    #[serde(default)]
    pub agents: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
pub struct SourceKeys {
    /// A source that is switched off is not checked.
    #[serde(default = "yes")]
    #[schemars(title = "Enabled")]
    pub enabled: bool,
    /// Addresses, @domains, phone numbers or ids. * allows everybody.
    #[schemars(title = "Allowed senders", with = "Option<Vec<String>>", extend("x-advanced" = true))]
    pub allow: Option<Names>,
    /// These senders are rejected, whatever the allowed senders say.
    #[schemars(title = "Denied senders", with = "Option<Vec<String>>", extend("x-advanced" = true))]
    pub deny: Option<Names>,
    /// Words by which a rule can read several sources at once, as tag:WORD.
    #[schemars(title = "Tags", with = "Option<Vec<String>>", extend("x-advanced" = true))]
    pub tags: Option<Names>,
    /// Also run the rules on what is already there at the first check.
    #[serde(default)]
    #[schemars(title = "Include older items", extend("x-advanced" = true))]
    pub backfill: bool,
    /// Such as 15m. Sources that can be watched also react at once.
    #[schemars(title = "Check every", extend("x-advanced" = true))]
    pub every: Option<Period>,
    /// How many items may wait for the queue before the oldest are dropped. 100,000 unless set.
    #[schemars(title = "Most items held", extend("x-advanced" = true))]
    pub max_held: Option<NonZeroU64>,
    /// Raises a problem when nothing has come in for this long, such as 2d.
    #[schemars(title = "Expect an item every", extend("x-advanced" = true))]
    pub expect_every: Option<Period>,
}

#[derive(Deserialize, JsonSchema)]
pub struct DestinationKeys {
    /// Messages for a destination that is switched off wait.
    #[serde(default = "yes")]
    #[schemars(title = "Enabled")]
    pub enabled: bool,
    /// What to do with a message that may or may not have arrived: resend it, or ask you.
    #[schemars(title = "If a message may have arrived", with = "Option<String>")]
    #[schemars(extend("enum" = ["resend", "ask"], "x-advanced" = true))]
    pub on_doubt: Option<OnDoubt>,
    /// How long one attempt may take, such as 30s.
    #[schemars(title = "Time-out", extend("x-advanced" = true))]
    pub timeout: Option<Interval>,
    /// Raises a problem when nothing was delivered for this long, such as 2d.
    #[schemars(title = "Expect a delivery every", extend("x-advanced" = true))]
    pub expect_every: Option<Period>,
    /// Messages wait until these hours end, such as 22:00-07:00.
    #[schemars(title = "Quiet hours", extend("x-advanced" = true))]
    pub quiet: Option<String>,
    /// How many messages may be on their way at once, 1 to 64. Above 1, their order is not kept.
    #[schemars(title = "Messages at once", extend("x-advanced" = true))]
    pub parallel: Option<u32>,
}

/// The types of destination whose form offers `parallel`. The engine refuses it for the others.
pub const PARALLEL_TYPES: [&str; 4] = ["webhook", "http", "command", "llm"];

fn yes() -> bool {
    true
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleKeys {
    name: String,
    from: Names,
    when: Option<String>,
    #[serde(default)]
    via: Names,
    #[serde(default)]
    to: Names,
    text: Option<String>,
    title: Option<String>,
    html: Option<String>,
    attach: Option<Attach>,
    approve: Option<bool>,
    limit: Option<String>,
    dedupe: Option<String>,
    dedupe_group: Option<String>,
    stop: Option<bool>,
    enabled: Option<bool>,
    digest: Option<String>,
    timezone: Option<String>,
    #[serde(default)]
    then: Vec<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BranchKeys {
    when: Option<String>,
    to: Names,
    text: Option<String>,
    title: Option<String>,
    html: Option<String>,
    attach: Option<Attach>,
    approve: Option<bool>,
}

/// Reads the table at `index` of `[[rules]]`.
pub fn rule(index: usize, table: Map<String, Value>) -> Result<RuleDefinition, ConfigError> {
    let index = index.to_string();
    let in_rule = |error| ConfigError::in_table(&["rules", &index], error);
    let has_destinations = table.contains_key("to") || table.contains_key("then");
    let keys: RuleKeys = parse(table).map_err(in_rule)?;
    if !has_destinations {
        let message = "the key `to` is missing; give it, or branches as [[rules.then]]";
        return Err(in_rule(SettingError::new("", message)));
    }
    let branches = keys.then.into_iter().enumerate().map(|(position, table)| {
        branch(table)
            .map_err(|error| ConfigError::in_table(&["rules", &index, "then", &position.to_string()], error))
    });
    Ok(RuleDefinition {
        name: keys.name,
        from: keys.from.into(),
        when: keys.when,
        via: keys.via.into(),
        to: keys.to.into(),
        then: branches.collect::<Result<_, _>>()?,
        text: keys.text,
        title: keys.title,
        html: keys.html,
        attach: keys.attach,
        approve: keys.approve,
        limit: keys.limit,
        dedupe: keys.dedupe,
        dedupe_group: keys.dedupe_group,
        stop: keys.stop,
        enabled: keys.enabled,
        digest: keys.digest,
        timezone: keys.timezone,
    })
}

fn branch(table: Map<String, Value>) -> Result<BranchDefinition, SettingError> {
    // A line that is added at the end of a rule lands in its last branch.
    if let Some(key) = table.keys().find(|key| ONLY_OF_RULES.contains(&key.as_str())) {
        let message = "a branch does not take this key; it belongs above the rule's first [[rules.then]]";
        return Err(SettingError::new(key, message));
    }
    let BranchKeys { when, to, text, title, html, attach, approve } = parse(table)?;
    Ok(BranchDefinition { when, to: to.into(), text, title, html, attach, approve })
}

/// Numbers are refused: TOML reads +4420… as one, and loses the plus sign.
#[derive(Deserialize)]
#[serde(untagged, expecting = "must be a string in quotes, or a list of them")]
pub enum Names {
    One(String),
    Many(Vec<String>),
}

impl Default for Names {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl From<Names> for Vec<String> {
    fn from(names: Names) -> Self {
        match names {
            Names::One(name) => vec![name],
            Names::Many(names) => names,
        }
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "Interval")]
pub struct Period(pub Duration);

impl TryFrom<Interval> for Period {
    type Error = &'static str;

    fn try_from(Interval(duration): Interval) -> Result<Self, Self::Error> {
        if duration < Duration::from_secs(1) { Err("must be 1s or more") } else { Ok(Self(duration)) }
    }
}
