//! Watches the ledger to learn what became of a message.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::{Instant, sleep};
use waybill_hub::engine::view::v2::{ComponentKind, ComponentState, ItemState, JobView, Why};
use waybill_hub::v2::{self, AgentCall};
use waybill_hub::{Client, Request, RequestError};

use super::{Progress, Report};

const FIRST_POLL: Duration = Duration::from_millis(2);
const SLOWEST_POLL: Duration = Duration::from_millis(100);

/// What is followed: a job, or the jobs of an item.
pub struct Subject {
    id: String,
    /// Only the item's jobs of this rule.
    rule: Option<String>,
    /// Who asks, if it is an agent. The hub then shows only what is that agent's.
    agent: Option<String>,
}

/// The part that the person's status and an agent's have in common.
#[derive(Deserialize)]
struct Switches {
    paused: bool,
    components: Vec<Switch>,
}

#[derive(Deserialize)]
struct Switch {
    name: String,
    kind: ComponentKind,
    state: ComponentState,
}

impl Subject {
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), rule: None, agent: None }
    }

    pub fn of_rule(item: &str, rule: &str) -> Self {
        Self { rule: Some(rule.to_owned()), ..Self::new(item) }
    }

    pub fn of_agent(id: &str, agent: &str) -> Self {
        Self { agent: Some(agent.to_owned()), ..Self::new(id) }
    }

    fn request(&self, of_person: Request, call: AgentCall) -> v2::Request {
        self.agent.clone().map_or(of_person.into(), |name| v2::Request::Agent { name, call })
    }

    fn reports(&self, why: Why) -> Vec<Report> {
        let whole_item = why.item.item.id == self.id;
        let is_followed = |job: &JobView| match &self.rule {
            Some(rule) => job.rule.as_ref() == Some(rule),
            None => whole_item || job.id == self.id,
        };
        let jobs: Vec<_> = why.jobs.into_iter().map(|trail| trail.job).filter(is_followed).collect();
        if jobs.is_empty() || why.item.state == ItemState::Held && whole_item {
            return vec![Report::of_item(why.item, why.error)];
        }
        jobs.into_iter().map(Report::of_job).collect()
    }
}

/// Follows the subject until the deadline, or until `worth_waiting` is false for each of its reports.
pub async fn follow(
    client: &mut Client,
    subject: &Subject,
    deadline: Instant,
    worth_waiting: impl Fn(&Report) -> bool,
) -> Result<Vec<Report>, RequestError> {
    let mut pause = FIRST_POLL;
    loop {
        let id = &subject.id;
        let why = subject.request(Request::Why { id: id.clone() }, AgentCall::Delivery(id.clone()));
        let mut reports = subject.reports(client.ask(why).await?);
        if reports.iter().any(|report| report.progress == Progress::Moving) {
            let status = client.ask(subject.request(Request::Status, AgentCall::Status)).await?;
            reports.iter_mut().for_each(|report| report.notice_standstill(&status));
        }
        if Instant::now() >= deadline || !reports.iter().any(&worth_waiting) {
            return Ok(reports);
        }
        sleep(pause).await;
        pause = SLOWEST_POLL.min(pause * 2);
    }
}

impl Report {
    /// A waiting job does not move while automations are paused or its destination is disabled.
    fn notice_standstill(&mut self, status: &Switches) {
        let switched_off = status.components.iter().any(|component| {
            (component.kind, component.state) == (ComponentKind::Destination, ComponentState::Disabled)
                && self.destination.as_ref() == Some(&component.name)
        });
        let (error, remedy) = match (self.progress, status.paused, switched_off) {
            (Progress::Moving, true, _) => ("automations are paused", "It goes after `waybill resume`."),
            (Progress::Moving, _, true) => ("the destination is disabled", "It goes once you enable it."),
            _ => return,
        };
        (self.progress, self.error, self.remedy) =
            (Progress::Stopped, Some(error.into()), Some(remedy.into()));
    }
}
