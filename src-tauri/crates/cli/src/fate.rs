//! Watches the ledger to learn what became of a message.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use tokio::time::{Instant, sleep};
use waybill_hub::engine::view::{
    ComponentKind, ComponentState, ItemState, ItemView, JobState, JobView, Status, Why,
};
use waybill_hub::{Client, Request, RequestError};

use crate::output::Output;
use crate::text::{label, local, sentence};

const FIRST_POLL: Duration = Duration::from_millis(2);
const SLOWEST_POLL: Duration = Duration::from_millis(100);

/// Where a job stands, or an item that has none.
#[derive(Serialize)]
pub struct Fate {
    item: String,
    job: Option<String>,
    destination: Option<String>,
    /// The job's state, or else the item's.
    state: serde_json::Value,
    pub delivered: bool,
    receipt: Option<String>,
    error: Option<String>,
    remedy: Option<String>,
    next_attempt: Option<Timestamp>,
    #[serde(skip)]
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// Delivered, or wanted by no rule.
    Done,
    /// Has met no trouble yet.
    Moving,
    Retrying,
    /// Goes no further until something changes.
    Stopped,
}

/// Follows a job, or all the jobs of an item, for as long as `worth_waiting` says so of any.
pub async fn follow(
    client: &mut Client,
    id: &str,
    deadline: Instant,
    worth_waiting: impl Fn(&Fate) -> bool,
) -> Result<Vec<Fate>, RequestError> {
    let mut pause = FIRST_POLL;
    loop {
        let why: Why = client.request(Request::Why { id: id.to_owned() }).await?;
        let whole_item = why.item.item.id == id;
        let jobs = why.jobs.into_iter().map(|trail| trail.job).filter(|job| whole_item || job.id == id);
        let mut fates: Vec<_> = jobs.map(Fate::of_job).collect();
        if fates.is_empty() || why.item.state == ItemState::Held && whole_item {
            fates = vec![Fate::of_item(why.item, why.error)];
        }
        if fates.iter().any(|fate| fate.standing == Standing::Moving) {
            let status = client.request(Request::Status).await?;
            fates.iter_mut().for_each(|fate| fate.notice_hold(&status));
        }
        if Instant::now() >= deadline || !fates.iter().any(&worth_waiting) {
            return Ok(fates);
        }
        sleep(pause).await;
        pause = SLOWEST_POLL.min(pause * 2);
    }
}

impl Fate {
    fn of_job(job: JobView) -> Self {
        let standing = match job.state {
            JobState::Delivered => Standing::Done,
            JobState::Waiting | JobState::Sending => Standing::Moving,
            JobState::Retrying => Standing::Retrying,
            _ => Standing::Stopped,
        };
        Self {
            item: job.item,
            job: Some(job.id),
            destination: Some(job.destination),
            state: serde_json::json!(job.state),
            delivered: job.state == JobState::Delivered,
            receipt: job.receipt,
            error: job.error,
            remedy: job.remedy,
            next_attempt: job.next_attempt,
            standing,
        }
    }

    fn of_item(view: ItemView, queue_error: Option<String>) -> Self {
        let standing = match view.state {
            _ if queue_error.is_some() => Standing::Stopped,
            ItemState::Held if view.needs_review => Standing::Stopped,
            ItemState::Held | ItemState::Queued => Standing::Moving,
            ItemState::Unmatched | ItemState::Baseline => Standing::Done,
            ItemState::Dropped | ItemState::Unaccounted => Standing::Stopped,
        };
        Self {
            item: view.item.id,
            job: None,
            destination: None,
            state: serde_json::json!(view.state),
            delivered: false,
            receipt: None,
            error: queue_error.or(view.detail).or(view.reason.map(label)),
            remedy: None,
            next_attempt: None,
            standing,
        }
    }

    /// A message that looks as if it were on its way may be held by something outside it.
    fn notice_hold(&mut self, status: &Status) {
        let switched_off = status.components.iter().any(|component| {
            (component.kind, component.state) == (ComponentKind::Destination, ComponentState::Disabled)
                && self.destination.as_ref() == Some(&component.name)
        });
        let (error, remedy) = match (self.standing, status.paused, switched_off) {
            (Standing::Moving, true, _) => ("automations are paused", "It goes after `waybill resume`."),
            (Standing::Moving, _, true) => ("the destination is disabled", "It goes once you enable it."),
            _ => return,
        };
        (self.standing, self.error, self.remedy) =
            (Standing::Stopped, Some(error.into()), Some(remedy.into()));
    }

    pub fn print(&self, out: &mut Output) {
        let to = self.destination.as_ref().map(|name| format!(" to {name}")).unwrap_or_default();
        let id = self.job.as_ref().map_or_else(|| format!("item {}", self.item), |job| format!("job {job}"));
        if self.delivered {
            return out.line(format!("Delivered{to} ({id})."));
        }
        let verdict = if self.state == "in_doubt" { "May not have been delivered" } else { "Not delivered" };
        let state = match self.state.as_str() {
            Some("waiting" | "sending") => format!("still {}", label(&self.state)),
            _ => label(&self.state),
        };
        out.line(format!("{verdict}{to}: {state} ({id})."));
        let next = self.next_attempt.map(|time| format!("Next attempt at {}.", local(time)));
        for line in [self.error.as_deref().map(sentence), self.remedy.clone(), next].into_iter().flatten() {
            out.line(format!("  {line}"));
        }
    }
}
