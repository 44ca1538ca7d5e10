//! Watches the ledger to learn what became of a message.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};
use waybill_hub::engine::view::v2::{
    ComponentKind, ComponentState, ItemState, ItemView, JobHold, JobRole, JobState, JobView, Sent, Verdict,
    VerdictResult, Why,
};
use waybill_hub::v2::{self, AgentCall};
use waybill_hub::{Client, Request, RequestError};

use crate::output::Output;
use crate::text::{hold_reason, label, local, sentence};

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

/// Where a job stands, or an item that has none.
#[derive(Serialize)]
pub struct Report {
    item: String,
    job: Option<String>,
    destination: Option<String>,
    /// The job's state, or else the item's.
    state: serde_json::Value,
    hold: Option<JobHold>,
    pub delivered: bool,
    receipt: Option<String>,
    error: Option<String>,
    remedy: Option<String>,
    next_attempt: Option<Timestamp>,
    #[serde(skip)]
    pub progress: Progress,
    #[serde(skip)]
    view: Option<Box<JobView>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// Delivered, or wanted by no rule.
    Done,
    /// Has met no trouble yet.
    Moving,
    Retrying,
    /// Waits for a person or for the end of quiet hours, as the configuration asks.
    OnHold,
    /// Goes no further until something changes.
    Stopped,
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
    fn of_job(job: JobView) -> Self {
        let progress = match job.state {
            JobState::Delivered => Progress::Done,
            JobState::Waiting | JobState::Sending => Progress::Moving,
            JobState::Retrying => Progress::Retrying,
            JobState::OnHold => Progress::OnHold,
            _ => Progress::Stopped,
        };
        Self {
            view: Some(Box::new(job.clone())),
            hold: job.hold,
            item: job.item,
            job: Some(job.id),
            destination: Some(job.destination),
            state: serde_json::json!(job.state),
            delivered: job.state == JobState::Delivered,
            receipt: job.receipt,
            error: job.error,
            remedy: job.remedy,
            next_attempt: job.next_attempt,
            progress,
        }
    }

    fn of_item(view: ItemView, queue_error: Option<String>) -> Self {
        let progress = match view.state {
            _ if queue_error.is_some() => Progress::Stopped,
            ItemState::Held if view.needs_review => Progress::Stopped,
            ItemState::Held | ItemState::Queued => Progress::Moving,
            ItemState::Unmatched | ItemState::Baseline => Progress::Done,
            ItemState::Dropped | ItemState::Unaccounted => Progress::Stopped,
        };
        Self {
            view: None,
            hold: None,
            item: view.item.id,
            job: None,
            destination: None,
            state: serde_json::json!(view.state),
            delivered: false,
            receipt: None,
            error: queue_error.or(view.detail).or(view.reason.map(label)),
            remedy: None,
            next_attempt: None,
            progress,
        }
    }

    /// For an item of which a rule made no job.
    pub fn of_verdict(item: String, verdict: Verdict) -> Self {
        Self {
            state: serde_json::json!(verdict.result),
            error: verdict.detail,
            progress: if verdict.result == VerdictResult::Failed {
                Progress::Stopped
            } else {
                Progress::Done
            },
            item,
            job: None,
            destination: None,
            hold: None,
            delivered: false,
            receipt: None,
            remedy: None,
            next_attempt: None,
            view: None,
        }
    }

    /// For a message that was saved, and could not be looked at afterwards.
    pub fn of_unread(sent: &Sent, error: String) -> Self {
        Self {
            item: sent.item.clone(),
            job: Some(sent.job.clone()),
            state: "unknown".into(),
            error: Some(error),
            progress: Progress::Stopped,
            destination: None,
            hold: None,
            delivered: false,
            receipt: None,
            remedy: None,
            next_attempt: None,
            view: None,
        }
    }

    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    pub fn view(&self) -> Option<&JobView> {
        self.view.as_deref()
    }

    /// Whether it is on hold only until a time before `limit`.
    pub fn is_released_by(&self, limit: Timestamp) -> bool {
        self.hold == Some(JobHold::Quiet) && self.next_attempt.is_some_and(|end| end < limit)
    }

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

    pub fn print(&self, out: &mut Output) {
        let to = self.destination.as_ref().map(|name| format!(" to {name}")).unwrap_or_default();
        let id = self.job.as_ref().map_or_else(|| format!("item {}", self.item), |job| format!("job {job}"));
        if self.delivered {
            let step = self.view().filter(|job| job.role == JobRole::Step);
            out.line(match step {
                Some(step) => format!("The step {} ran ({id}).", step.destination),
                None => format!("Delivered{to} ({id})."),
            });
            return step
                .and_then(|step| step.note.as_ref())
                .iter()
                .for_each(|note| out.line(format!("  {note}")));
        }
        let verdict = if self.state == "in_doubt" { "May not have been delivered" } else { "Not delivered" };
        let state = match (self.state.as_str(), self.hold) {
            (_, Some(hold)) => hold_reason(hold).to_owned(),
            (Some("waiting" | "sending"), _) => format!("still {}", label(&self.state)),
            _ => label(&self.state),
        };
        out.line(format!("{verdict}{to}: {state} ({id})."));
        let next = match self.hold {
            None => self.next_attempt.map(|time| format!("Next attempt at {}.", local(time))),
            Some(JobHold::Quiet) => self.next_attempt.map(|time| format!("They end at {}.", local(time))),
            Some(_) if self.remedy.is_none() => Some("`waybill approve` shows it.".to_owned()),
            Some(_) => None,
        };
        for line in [self.error.as_deref().map(sentence), self.remedy.clone(), next].into_iter().flatten() {
            out.line(format!("  {line}"));
        }
    }
}
