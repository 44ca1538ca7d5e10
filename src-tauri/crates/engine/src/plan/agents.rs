//! What each agent may do, and the names under which its messages are stored.
//!
//! An agent's message is an item of the built-in source, with the agent as its sender. Its job has a rule name
//! that stands for the agent, so that it is held, limited, released and dismissed as a rule's jobs are.

use std::collections::BTreeSet;

use super::{Plan, PlanError, PlanPart, SENT};
use crate::rules::{Flaw, Limit};

const RULE_PREFIX: &str = "waybill mcp ";
const SENDER_PREFIX: &str = "agent:";

/// One `[agents.NAME]` table, not yet checked.
#[derive(Debug, Clone, Default)]
pub struct Grant {
    /// Destinations.
    pub send: Vec<String>,
    /// Sources, by name or as `tag:WORD`.
    pub read: Vec<String>,
    pub approve: bool,
    /// Such as `20/1h`.
    pub limit: Option<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct AgentPlan {
    pub grant: Grant,
    /// The sources that `read` stands for.
    pub sources: BTreeSet<String>,
    pub limit: Option<Limit>,
}

/// The name that selects an agent's jobs wherever a request takes a rule's name.
pub fn rule_of_agent(agent: &str) -> String {
    format!("{RULE_PREFIX}{agent}")
}

/// The reverse of [`rule_of_agent`]. `None` for the name of a real rule.
pub fn agent_of_rule(rule: &str) -> Option<&str> {
    rule.strip_prefix(RULE_PREFIX)
}

pub(crate) fn sender_of_agent(agent: &str) -> String {
    format!("{SENDER_PREFIX}{agent}")
}

/// Only the built-in source is asked, since anybody can write a sender in an outbox's line.
pub(crate) fn agent_of_item<'a>(source: &str, sender: Option<&'a str>) -> Option<&'a str> {
    sender.filter(|_| source == SENT)?.strip_prefix(SENDER_PREFIX)
}

impl Plan {
    /// The error's key is one of the agent's own table.
    pub fn add_agent(&mut self, name: &str, grant: Grant) -> Result<(), PlanError> {
        let compiled = self.compile_agent(name, grant);
        let agent = compiled.map_err(|(key, message)| PlanError { part: PlanPart::Top, key, message })?;
        self.agents.insert(name.to_owned(), agent);
        Ok(())
    }

    fn compile_agent(&self, name: &str, grant: Grant) -> Result<AgentPlan, Flaw> {
        if name.is_empty() || name.trim() != name || name.contains(char::is_control) {
            return Err(("", "the name is empty, or has a space at one end or a control character".into()));
        }
        grant.send.iter().try_for_each(|name| self.destination("send", name).map(drop))?;
        if grant.read.iter().any(|name| name == SENT) {
            return Err(("read", format!("\"{SENT}\" holds the messages of others, and cannot be granted")));
        }
        let sources = match grant.read.is_empty() {
            true => Vec::new(),
            false => self.sources_named(&grant.read).map_err(|(_, why)| ("read", why))?,
        };
        Ok(AgentPlan {
            sources: sources.iter().map(|source| source.name.clone()).collect(),
            limit: grant.limit.as_deref().map(str::parse).transpose().map_err(|why| ("limit", why))?,
            grant,
        })
    }

    /// Whether a request may select jobs by this name: a rule's, or one that stands for an agent.
    pub(crate) fn has_rule_or_agent(&self, name: &str) -> bool {
        agent_of_rule(name).map_or_else(|| self.rule(name).is_some(), |agent| self.agents.contains_key(agent))
    }

    /// False also for an agent that was removed, or has lost the destination.
    pub(crate) fn lets_send_unasked(&self, agent: &str, destination: &str) -> bool {
        self.agents.get(agent).is_some_and(|agent| !agent.grant.approve && agent.may_send_to(destination))
    }
}

impl AgentPlan {
    pub fn may_send_to(&self, destination: &str) -> bool {
        self.grant.send.iter().any(|granted| granted == destination)
    }
}
