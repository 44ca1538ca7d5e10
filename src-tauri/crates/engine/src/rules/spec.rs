use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A rule as it is written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields = nullable)]
pub struct RuleSpec {
    pub name: String,
    pub from: Vec<String>,
    pub when: Option<String>,
    pub via: Option<String>,
    pub to: Vec<String>,
    pub text: Option<String>,
    /// A cron expression.
    pub digest: Option<String>,
    /// The zone of `digest` and of the `date` filter. The system's by default.
    pub timezone: Option<String>,
}
