//! The hub without a desktop.

use std::time::Duration;

use waybill_hub::engine::view::v2::{Component, ComponentKind, JobQuery, JobState, JobView};
use waybill_hub::{Client, Home, Hub, RequestError};

use super::{Outcome, status, stop_requested};
use crate::output::{Output, remark};
use crate::text::{counted, local, sentence};
use crate::{pages, suggest};

/// How often problems are looked at, so that one that passes sooner is not printed.
const REPORT_EVERY: Duration = Duration::from_secs(1);

const NOBODY_IS_TOLD: &str = "With neither a desktop nor `alerts`, nobody will be told when something needs a person. \
                              Put `alerts = [\"NAME\"]` at the top of waybill.toml, with a destination that reaches you.";

pub async fn until_stopped(home: Home) -> Outcome {
    let config = waybill_hub::check(&home)?.path;
    let stop = stop_requested()?;
    let hub = Hub::start(home, None)?;
    let is_alerts = |each: &Component| each.kind == ComponentKind::System && each.name == "alerts";
    if !hub.status().components.iter().any(is_alerts) {
        remark(NOBODY_IS_TOLD);
    }
    remark(&format!("Waybill is running with {}. Ctrl-C stops it.", config.display()));
    tokio::select! {
        () = stop => {}
        () = report_problems(&hub) => {}
    }
    hub.shutdown();
    Ok(true)
}

/// Stands in for the tray: a line when a problem appears, and one when the last has gone.
async fn report_problems(hub: &Hub) {
    let mut changes = hub.problems();
    let mut known = Vec::new();
    loop {
        let status = changes.borrow_and_update().clone();
        for problem in status.problems.iter().filter(|problem| !known.contains(&problem.id)) {
            remark(&format!(
                "{} {} {}",
                sentence(&problem.cause),
                sentence(&problem.consequence),
                problem.remedy
            ));
        }
        if status.problems.is_empty() && !known.is_empty() {
            remark(&status.summary);
        }
        known = status.problems.into_iter().map(|problem| problem.id).collect();
        if changes.changed().await.is_err() {
            return;
        }
        tokio::time::sleep(REPORT_EVERY).await;
    }
}

pub async fn once(home: Home, out: &mut Output) -> Outcome {
    waybill_hub::check(&home)?;
    let stop = stop_requested()?;
    let hub = Hub::for_one_pass(home.clone())?;
    let passed = tokio::select! {
        () = stop => Err(RequestError::failed("stopped before this run was finished")),
        passed = hub.run_once() => passed,
    };
    let status = hub.status();
    let client = &mut Client::new(home);
    let (gathered, refusals) = (gathered_for_later(client).await, suggest::refusals(client, &status).await);
    hub.shutdown();
    passed?;

    let unfinished: u64 = status.components.iter().map(|component| component.unfinished).sum();
    let undelivered = (unfinished as usize).saturating_sub(gathered.len());
    let fine = status.problems.is_empty() && undelivered == 0;
    out.show(&status, |out| {
        out.line(match undelivered {
            0 if fine && gathered.is_empty() => {
                "Every source was checked, and nothing is left to deliver.".to_owned()
            }
            0 if fine => "Every source was checked, and nothing that is due is left to deliver.".to_owned(),
            0 => "This run had problems.".to_owned(),
            _ => format!("This run left {} undelivered.", counted(undelivered, "message")),
        });
        if let Some(due) = gathered.iter().filter_map(|job| job.next_attempt).min() {
            out.line(format!(
                "{} gathered for a digest. The next is due at {}.",
                counted(gathered.len(), "message"),
                local(due)
            ));
        }
        if undelivered > 0 && status.problems.is_empty() {
            out.line(
                "They are not due, as in quiet hours or when a service asks for a wait. `waybill jobs` lists them.",
            );
        }
        for component in &status.components {
            if let Some(progress) = &component.progress {
                out.line(format!("In {}, {progress}.", component.name));
            }
        }
        status::print_problems(&status, &refusals, out);
    });
    Ok(fine)
}

/// The jobs that wait for a digest's time.
/// None when the queue cannot be read, which the status reports.
async fn gathered_for_later(client: &mut Client) -> Vec<JobView> {
    let query = JobQuery { states: Some(vec![JobState::Waiting]), ..JobQuery::default() };
    let mut jobs = pages::jobs(client, query).await.unwrap_or_default();
    jobs.retain(|job| job.next_attempt.is_some() && job.digest.is_none());
    jobs
}
