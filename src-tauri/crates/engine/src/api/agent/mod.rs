//! What an agent may ask of the engine. Each call is checked against the grant in the current plan.
//!
//! What lies outside the grant is refused in the same words as what does not exist.

mod items;
mod shorten;
mod status;

use crate::dispatch::is_blank;
use crate::plan::{AgentPlan, agent_of_item};
use crate::view::agent::AgentMessage;
use crate::view::v2::{JobState, JobTrail, JobView, Outgoing, Sent, Why};
use crate::{Engine, Error, History, Plan};

/// The same as for a line of an outbox.
const LONGEST_TEXT: usize = 1024 * 1024;
const LONGEST_TITLE_OR_ID: usize = 1000;

impl Engine {
    pub async fn send_as_agent(&self, agent: &str, message: AgentMessage) -> Result<Sent, Error> {
        let plan = self.shared.look().plan.clone();
        let granted = find_agent(&plan, agent)?;
        if !granted.may_send_to(&message.to) {
            return Err(not_granted("send to that destination", granted.grant.send.iter()));
        }
        check(&message)?;
        let AgentMessage { to, text, title, id } = message;
        let title = title.filter(|title| !title.is_empty());
        self.send_from(Some(agent), Outgoing { to, text, title, files: Vec::new(), id: Some(id) }).await
    }
}

impl History {
    /// The way of one of the agent's own messages. It takes the id of the job, or of its item.
    pub fn agent_delivery(&self, agent: &str, id: &str) -> Result<Why, Error> {
        find_agent(&self.plan, agent)?;
        let unknown = || Error::Unknown("no message of this agent has that id".to_owned());
        let mut why = match self.why(id) {
            Err(Error::Unknown(_)) => return Err(unknown()),
            found => found?,
        };
        let item = &why.item.item;
        let is_own = agent_of_item(&item.source, item.content.sender.as_deref()) == Some(agent);
        why.jobs.retain(|trail| trail.job.agent.as_deref() == Some(agent));
        // It has no job yet while its item is held.
        let is_named = item.id == id || why.jobs.iter().all(|trail| trail.job.id == id);
        if !is_own || !is_named {
            return Err(unknown());
        }
        why.rules.clear();
        why.item.jobs = None;
        why.jobs.iter_mut().for_each(|JobTrail { job, .. }| hide_reply_to_blocker(job));
        Ok(why)
    }
}

/// A blocked job shows the fault of another job, in which the service may have quoted that one's message.
fn hide_reply_to_blocker(job: &mut JobView) {
    if job.state == JobState::Blocked {
        (job.error, job.detail) = (job.cause.clone(), None);
    }
}

fn check(AgentMessage { text, title, id, .. }: &AgentMessage) -> Result<(), Error> {
    let is_too_long = |value: &String| value.chars().count() > LONGEST_TITLE_OR_ID;
    let cause = if text.len() > LONGEST_TEXT {
        "the text is longer than the limit of 1 MB"
    } else if is_blank(text) {
        "the text is empty"
    } else if title.iter().chain([id]).any(is_too_long) {
        "the title or the id is longer than the limit of 1,000 characters"
    } else {
        return Ok(());
    };
    Err(Error::Refused(cause.to_owned()))
}

fn find_agent<'a>(plan: &'a Plan, name: &str) -> Result<&'a AgentPlan, Error> {
    plan.agents.get(name).ok_or_else(|| super::unknown_agent(name))
}

fn not_granted<'a>(deed: &str, granted: impl Iterator<Item = &'a String>) -> Error {
    let names: Vec<_> = granted.map(|name| format!("\"{name}\"")).collect();
    let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    Error::Unknown(format!("this agent may not {deed}; it is granted {names}"))
}
