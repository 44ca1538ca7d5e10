//! The health of what an agent was granted.
//!
//! A problem's own words can name the person's rules and other components, or quote a message. So an agent is
//! told only the kind of each problem, in sentences from this file.

use super::find_agent;
use crate::plan::agent_of_rule;
use crate::view::agent::{AgentComponent, AgentStatus};
use crate::view::{Component, ComponentKind, ComponentRef, ComponentState, Problem, Reason};
use crate::{Engine, Error};

impl Engine {
    pub fn agent_status(&self, agent: &str) -> Result<AgentStatus, Error> {
        let plan = self.shared.look().plan.clone();
        let (granted, status) = (find_agent(&plan, agent)?, self.status());
        let is_granted = |component: &&Component| match component.kind {
            ComponentKind::Source => granted.sources.contains(&component.name),
            ComponentKind::Destination => granted.may_send_to(&component.name),
            ComponentKind::System => false,
        };
        let components = status.components.iter().filter(is_granted);
        let components: Vec<_> = components.map(|each| shown(each, &status.problems, agent)).collect();
        Ok(AgentStatus {
            summary: summary(status.running, status.paused, &components),
            running: status.running,
            paused: status.paused,
            approve: granted.grant.approve,
            limit: granted.grant.limit.clone(),
            components,
        })
    }
}

fn shown(component: &Component, problems: &[Problem], agent: &str) -> AgentComponent {
    let on = ComponentRef { kind: component.kind, name: component.name.clone() };
    let problems = problems.iter().filter(|problem| problem.affects.contains(&on));
    let reasons: Vec<_> = problems.filter_map(|problem| reason(problem, component, agent)).collect();
    let state = match component.state {
        ComponentState::Degraded if reasons.is_empty() => ComponentState::Running,
        state => state,
    };
    AgentComponent { name: on.name, kind: on.kind, type_name: component.type_name.clone(), state, reasons }
}

/// `None` for the held messages of others, which delay none of the agent's.
fn reason(problem: &Problem, component: &Component, agent: &str) -> Option<Reason> {
    let (kind, subject) = problem.id.split_once(':').unwrap_or((&problem.id, ""));
    let has_failed = component.state == ComponentState::Failed;
    let (cause, consequence) = match (kind, component.kind) {
        ("approval" | "limit", _) if agent_of_rule(subject) != Some(agent) => return None,
        ("approval", _) => ("Messages of this agent need approval", "they wait for the person"),
        ("limit", _) => ("This agent went over its limit", "its messages wait for the person"),
        ("store", _) => ("One of Waybill's stores cannot be used", problem.consequence.as_str()),
        (_, ComponentKind::Source) if has_failed => {
            ("The source cannot be read", "nothing new comes from it")
        }
        (_, ComponentKind::Source) => ("The source has a problem", "items may be late or missing"),
        ("refused", _) if has_failed => ("The destination refuses messages", "new ones wait for the person"),
        ("refused", _) => ("The destination refused a message", "that message was not delivered"),
        ("doubt", _) => ("A message got no receipt", "that message may not have arrived"),
        ("delayed", _) => ("The destination cannot take messages just now", "they are delayed"),
        _ => ("The destination has a problem", "messages may be delayed"),
    };
    let remedy = match problem.needs_human {
        true => "Tell the person, who can see the details with `waybill status`.",
        false => "Nothing needs to be done yet.",
    };
    let (cause, consequence) = (cause.to_owned(), consequence.to_owned());
    Some(Reason { cause, consequence, since: problem.since, remedy: remedy.to_owned() })
}

fn summary(running: bool, paused: bool, components: &[AgentComponent]) -> String {
    let unwell = components.iter().filter(|each| each.state != ComponentState::Running);
    let unwell: Vec<_> = unwell.map(|each| each.name.as_str()).collect();
    let mut sentences = Vec::new();
    if !running {
        sentences.push("Waybill is not running: `send` still works, but no new items come in.".to_owned());
    }
    if paused {
        sentences.push("The person has paused Waybill, so messages wait.".to_owned());
    }
    sentences.push(match unwell.is_empty() {
        true => "No problem is known with what this agent may use.".to_owned(),
        false => format!("Not all is well with {}.", unwell.join(", ")),
    });
    sentences.join(" ")
}
