//! What became of a message, as commands print it.

mod follow;

use jiff::Timestamp;
use serde::Serialize;
use waybill_hub::engine::view::v2::{
    ItemState, ItemView, JobHold, JobRole, JobState, JobView, Sent, Verdict, VerdictResult,
};

pub use follow::{Subject, follow};

use crate::output::Output;
use crate::text::{hold_reason, label, local, sentence};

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
        let error = queue_error.or(view.detail).or(view.reason.map(label));
        Self::without_job(view.item.id, view.state, error, progress)
    }

    /// For an item of which a rule made no job.
    pub fn of_verdict(item: String, verdict: Verdict) -> Self {
        let has_failed = verdict.result == VerdictResult::Failed;
        let progress = if has_failed { Progress::Stopped } else { Progress::Done };
        Self::without_job(item, verdict.result, verdict.detail, progress)
    }

    /// For a message that was saved, and could not be looked at afterwards.
    pub fn of_unread(sent: &Sent, error: String) -> Self {
        let report = Self::without_job(sent.item.clone(), "unknown", Some(error), Progress::Stopped);
        Self { job: Some(sent.job.clone()), ..report }
    }

    fn without_job(item: String, state: impl Serialize, error: Option<String>, progress: Progress) -> Self {
        Self {
            item,
            state: serde_json::json!(state),
            error,
            progress,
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
