//! Tells a model what has become of its message, and what it should do about that.

use waybill_hub::engine::view::v2::{JobHold, JobState};

use crate::report::Report;
use crate::text::sentence;

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Delivered,
    /// It may still be delivered, or may have been. A second message would be a duplicate.
    Open,
    /// It goes no further, unless the person takes it up again.
    Unsent,
}

impl Ending {
    pub fn of(report: &Report) -> Self {
        match report.view().map(|job| job.state) {
            Some(JobState::Delivered) => Self::Delivered,
            Some(JobState::Refused | JobState::Dismissed | JobState::Dropped) => Self::Unsent,
            _ => Self::Open,
        }
    }
}

/// `job` is the id to ask `delivery` for.
pub fn words(report: &Report, job: &str, repeated: bool, has_no_hub: bool) -> String {
    let mut parts = Vec::new();
    if repeated {
        parts.push("This id was used before, so nothing new was queued. About the first message:".to_owned());
    }
    parts.push(standing(report).to_owned());
    parts.extend(report.error().map(|error| format!("Reason: {}", sentence(error))));
    match Ending::of(report) {
        Ending::Delivered => {}
        Ending::Unsent => parts.push("Do not send it again. Tell the person if it matters.".to_owned()),
        Ending::Open => {
            if has_no_hub && report.view().is_none_or(|job| !job.needs_human) {
                parts.push("Waybill is not running, so it may wait until the person starts it.".to_owned());
            }
            parts.push(format!(
                "Do not send it again: Waybill keeps it, and a second message would be a duplicate. \
                 `delivery` with job \"{job}\" tells you what becomes of it."
            ));
        }
    }
    parts.join(" ")
}

fn standing(report: &Report) -> &'static str {
    let Some(job) = report.view() else { return "Saved and queued, but not known to be delivered yet." };
    match (job.state, job.hold) {
        (JobState::Delivered, _) => "Delivered.",
        (_, Some(JobHold::Approval)) => "Not delivered yet: it is held until the person approves it.",
        (_, Some(JobHold::Limit)) => {
            "Not delivered yet: this agent is over its limit, so it is held until the person releases it. \
             Further messages are held too."
        }
        (JobState::OnHold, _) => "Not delivered yet: it is held until the destination's quiet hours end.",
        (JobState::Waiting | JobState::Sending, _) => "Not delivered yet: it is queued.",
        (JobState::Retrying, _) => "Not delivered yet: an attempt failed, and it is queued for another.",
        (JobState::Blocked, _) => "Not delivered yet: it is queued until the person fixes the destination.",
        (JobState::InDoubt, _) => "It may or may not have been delivered, as no receipt came.",
        (JobState::Refused, _) => "Not delivered: the destination refused it. The person can retry it.",
        (JobState::Dismissed | JobState::Dropped, _) => "Not delivered: the person dismissed it.",
    }
}
