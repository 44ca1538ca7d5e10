//! The hub without a desktop.

use std::time::Duration;

use waybill_hub::engine::view::Component;
use waybill_hub::{Home, Hub, RequestError};

use super::{Outcome, status, stop_requested};
use crate::output::{Output, remark};
use crate::text::{counted, sentence};

/// Passing trouble is not worth a line.
const QUIET: Duration = Duration::from_secs(1);

pub async fn until_stopped(home: Home) -> Outcome {
    let config = waybill_hub::check(&home)?.path;
    let stop = stop_requested()?;
    let hub = Hub::start(home, None)?;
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
        tokio::time::sleep(QUIET).await;
    }
}

pub async fn once(home: Home, out: &mut Output) -> Outcome {
    waybill_hub::check(&home)?;
    let stop = stop_requested()?;
    let hub = Hub::for_one_pass(home)?;
    let passed = tokio::select! {
        () = stop => Err(RequestError::failed("stopped before the pass was finished")),
        passed = hub.run_once() => passed,
    };
    let status = hub.status();
    hub.shutdown();
    passed?;

    let unfinished: u64 = status.components.iter().map(|component: &Component| component.unfinished).sum();
    let fine = status.problems.is_empty() && unfinished == 0;
    out.show(&status, |out| {
        out.line(match unfinished {
            0 if fine => "Every source was checked, and nothing is left to deliver.".to_owned(),
            0 => "The pass met problems.".to_owned(),
            _ => format!("The pass left {} undelivered.", counted(unfinished as usize, "message")),
        });
        for component in &status.components {
            if let Some(progress) = &component.progress {
                out.line(format!("In {}, {progress}.", component.name));
            }
        }
        status::print_problems(&status, out);
    });
    Ok(fine)
}
