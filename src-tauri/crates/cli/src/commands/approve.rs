//! `approve`: shows the messages that wait for a person, and releases them.

use serde::Serialize;
use waybill_hub::engine::view::v2::{ApproveTarget, JobHold, JobQuery, JobRole, JobState, JobView};
use waybill_hub::{Client, v2};

use super::{Outcome, deliver, lists};
use crate::message;
use crate::output::Output;
use crate::report::{Report, Subject};
use crate::text::{counted, hold_reason, local, target};

/// A job as it was released, and what has become of it since.
#[derive(Serialize)]
struct Released<'a> {
    #[serde(flatten)]
    job: &'a JobView,
    /// Of the job itself, or of the messages that followed from it if it is a step.
    outcomes: &'a [Report],
}

/// Releases nothing.
pub async fn list(client: &mut Client, out: &mut Output) -> Outcome {
    let query = JobQuery { states: Some(vec![JobState::OnHold]), ..JobQuery::default() };
    // The entries of a digest that is on hold are released with it.
    let needs_person = |job: &JobView| job.hold != Some(JobHold::Quiet) && job.digest.is_none();
    let mut count = 0;
    let print = |page: &[JobView], out: &mut Output| {
        count += page.len();
        page.iter().for_each(|job| print_held(job, out));
    };
    lists::list_jobs(client, query, needs_person, 0, "Nothing waits for approval.", out, print).await?;
    if count > 0 {
        out.line(format!("{} on hold. Nothing was released.", counted(count, "message")));
        out.line("`waybill approve JOB` sends one, and `waybill dismiss JOB` closes it.");
    }
    Ok(true)
}

fn print_held(job: &JobView, out: &mut Output) {
    let reason = job.hold.map(hold_reason).unwrap_or_default();
    let since = job.held_since.map(|time| format!(" since {}", local(time))).unwrap_or_default();
    out.line(format!("{}  {reason}{since}", job.id));
    print_content(job, out);
    out.line("");
}

fn print_content(job: &JobView, out: &mut Output) {
    let role = match job.role {
        JobRole::Message => "",
        JobRole::Step => " (a step, which runs first)",
        JobRole::DigestEntry => " (in the next digest)",
    };
    out.line(format!("  {:7}{}{role}", "To", target(&job.destination, job.recipient.as_deref())));
    job.rule.iter().for_each(|rule| out.line(format!("  {:7}{rule}", "Rule")));
    job.agent.iter().for_each(|agent| out.line(format!("  {:7}{agent}", "Agent")));
    out.line(format!("  {:7}{}", "Item", job.item));
    message::print_extras("  ", job.title.as_deref(), job.html.as_deref(), &job.files, out);
    out.block("  | ", job.text.as_deref().unwrap_or_default());
}

pub async fn release(client: &mut Client, target: ApproveTarget, out: &mut Output) -> Outcome {
    let mut jobs: Vec<JobView> = client.ask(v2::Request::Approve { target }).await?;
    let subjects: Vec<_> = jobs.iter().map(subject).collect();
    let reports = deliver::await_each(client, &subjects).await?;
    for (job, reports) in jobs.iter_mut().zip(&reports) {
        if let Some(now) = reports.iter().filter_map(Report::view).find(|now| now.id == job.id) {
            job.clone_from(now);
        }
    }
    let released = jobs.iter().zip(&reports).map(|(job, reports)| Released { job, outcomes: reports });
    let released: Vec<_> = released.collect();
    out.show(&released, |out| {
        if released.len() > deliver::MOST_LISTED {
            out.line(format!("Released {}.", counted(released.len(), "message")));
            return deliver::print_all(reports.iter().flatten(), "", out);
        }
        for Released { job, outcomes } in &released {
            out.line(format!("Released {}", job.id));
            print_content(job, out);
            outcomes.iter().for_each(|report| report.print(out));
            out.line("");
        }
        out.line(match released.len() {
            0 => "Nothing was on hold.".to_owned(),
            count => format!("Released {}.", counted(count, "message")),
        });
    });
    Ok(reports.iter().all(|reports| deliver::all_well(reports)))
}

fn subject(job: &JobView) -> Subject {
    match (&job.rule, job.role) {
        (Some(rule), JobRole::Step) => Subject::of_rule(&job.item, rule),
        _ => Subject::new(&job.id),
    }
}
