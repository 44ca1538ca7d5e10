//! How a rule's definition is stored: as JSON that names its version.

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use serde::{Deserialize, Serialize};

use crate::store::sql::{Json, Result};
use crate::{RuleDefinition, RuleSpec};

const VERSION: u32 = 2;

pub(super) struct RuleCopy<T>(pub T);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: Option<u32>,
    rule: Option<T>,
}

impl ToSql for RuleCopy<&RuleDefinition> {
    fn to_sql(&self) -> Result<ToSqlOutput<'_>> {
        let text = serde_json::to_string(&Versioned { version: Some(VERSION), rule: Some(self.0) });
        text.map(ToSqlOutput::from).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
    }
}

impl FromSql for RuleCopy<RuleDefinition> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        match Json::column_result(value)?.0 {
            Versioned { version: Some(VERSION), rule: Some(rule) } => Ok(Self(rule)),
            // Format 1 stored the rule itself, with no version.
            Versioned { version: None, .. } => Ok(Self(Json::<RuleSpec>::column_result(value)?.0.into())),
            Versioned { .. } => Err(FromSqlError::InvalidType),
        }
    }
}
