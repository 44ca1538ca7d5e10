//! The types in which a source reports when others send it items.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

/// Where a source listens. Sources may share an address, but not a path on it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Endpoint {
    pub address: SocketAddr,
    pub path: String,
}

/// The requests that a source has refused.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Refusals {
    /// By cause, which is one of a few fixed clauses, such as "the token is wrong", and quotes nothing of a
    /// request.
    pub counts: BTreeMap<String, u64>,
    /// One of them may have been the person's own, and would be refused again.
    pub needs_human: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BatchFate {
    /// The batch is on disk. Each offer has its item's id here, also one that was saved before.
    Saved { items: Vec<String> },
    /// The batch is given up, or none could be fetched. Whatever waits for a batch cannot be saved now.
    NotSaved,
}
