//! The keys that are not a connector's own. Doc comments on them are the window's help texts.

use std::num::NonZeroU64;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use waybill_connectors::{Interval, SettingError};
use waybill_engine::{OnDoubt, RuleSpec};

pub fn parse<T: DeserializeOwned>(keys: Map<String, Value>) -> Result<T, SettingError> {
    Ok(serde_path_to_error::deserialize(Value::Object(keys))?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Top {
    pub region: Option<String>,
    pub retention: Option<Interval>,
    #[serde(default)]
    pub sources: Map<String, Value>,
    #[serde(default)]
    pub destinations: Map<String, Value>,
    #[serde(default)]
    pub rules: Vec<Map<String, Value>>,
}

#[derive(Deserialize, JsonSchema)]
pub struct SourceKeys {
    /// A source that is switched off is not checked.
    #[serde(default = "yes")]
    #[schemars(title = "Enabled", extend("x-advanced" = true))]
    pub enabled: bool,
    /// Addresses, @domains, phone numbers or ids. * allows everybody.
    #[schemars(title = "Allowed senders", with = "Option<Vec<String>>", extend("x-advanced" = true))]
    pub allow: Option<Names>,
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
    #[schemars(title = "Enabled", extend("x-advanced" = true))]
    pub enabled: bool,
    /// What to do with a message that may or may not have arrived: resend it, or ask you.
    #[schemars(title = "When in doubt", with = "Option<String>")]
    #[schemars(extend("enum" = ["resend", "ask"], "x-advanced" = true))]
    pub on_doubt: Option<OnDoubt>,
    /// How long one attempt may take, such as 30s.
    #[schemars(title = "Time-out", extend("x-advanced" = true))]
    pub timeout: Option<Interval>,
    /// Raises a problem when nothing was delivered for this long, such as 2d.
    #[schemars(title = "Expect a delivery every", extend("x-advanced" = true))]
    pub expect_every: Option<Period>,
}

fn yes() -> bool {
    true
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleKeys {
    name: String,
    from: Names,
    when: Option<String>,
    via: Option<String>,
    to: Names,
    text: Option<String>,
    digest: Option<String>,
    timezone: Option<String>,
}

impl From<RuleKeys> for RuleSpec {
    fn from(RuleKeys { name, from, when, via, to, text, digest, timezone }: RuleKeys) -> Self {
        Self { name, from: from.into(), when, via, to: to.into(), text, digest, timezone }
    }
}

/// Numbers are refused: TOML reads +4420… as one, and loses the plus sign.
#[derive(Deserialize)]
#[serde(untagged, expecting = "must be a string in quotes, or a list of them")]
pub enum Names {
    One(String),
    Many(Vec<String>),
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
