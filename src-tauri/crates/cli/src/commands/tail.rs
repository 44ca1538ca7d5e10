//! `tail`: each change of an item, job or problem as it happens.

use std::time::Duration;

use jiff::Timestamp;
use waybill_hub::{Change, Home, Tail};

use super::{Outcome, stop_requested};
use crate::output::{Output, remark};
use crate::text::{excerpt, headline, job_state, label, local, sentence};

const AFTER_ERROR: Duration = Duration::from_secs(1);

pub async fn tail(home: Home, out: &mut Output) -> Outcome {
    let stop = stop_requested()?;
    let tail = Tail::start(home).await?;
    tokio::select! {
        () = follow(tail, out) => {}
        () = stop => {}
        () = reader_gone() => {}
    }
    Ok(true)
}

/// Ends only when the output cannot be written. A hub that does not answer may be back soon.
async fn follow(mut tail: Tail, out: &mut Output) {
    let (mut was_running, mut last_error) = (None, None);
    while !out.is_closed() {
        let is_running = tail.is_hub_running();
        let changes = match was_running.replace(is_running) == Some(is_running) {
            true => tail.next().await,
            false => {
                remark(match is_running {
                    true => "Following Waybill, which is running.",
                    false => "Following Waybill, which is not running.",
                });
                continue;
            }
        };
        match changes {
            Ok(changes) => {
                last_error = None;
                changes.iter().for_each(|change| out.show(change, |out| out.line(describe(change))));
            }
            Err(error) => {
                if last_error.replace(error.clone()).as_ref() != Some(&error) {
                    remark(&format!("Trying again: {}", sentence(&error.message)));
                }
                tokio::time::sleep(AFTER_ERROR).await;
            }
        }
    }
}

fn describe(change: &Change) -> String {
    let (kind, words) = match change {
        Change::Item(view) => {
            let (item, state) = (&view.item, label(view.state));
            let reason = view.reason.map(|reason| format!(" as {}", label(reason))).unwrap_or_default();
            let review = if view.needs_review { ", needs you" } else { "" };
            ("item", format!("{} from {}: {state}{reason}{review}  {}", item.id, item.source, headline(item)))
        }
        Change::Job(job) => {
            let agent = job.agent.as_ref().map(|name| format!(" of the agent {name}")).unwrap_or_default();
            let words = job.error.as_ref().or(job.text.as_ref()).map_or("", String::as_str);
            let state = job_state(job.state, job.hold);
            ("job", format!("{}{agent} to {}: {state}  {}", job.id, job.destination, excerpt(words, 100)))
        }
        Change::Problem { state, problem } => {
            let (cause, consequence) = (sentence(&problem.cause), sentence(&problem.consequence));
            ("problem", format!("{}: {cause} {consequence}", label(state)))
        }
    };
    format!("{}  {kind:7}  {words}", local(Timestamp::now()))
}

/// Resolves when the pipe's reader has closed it, so that `tail | head` ends without a further change.
async fn reader_gone() {
    #[cfg(target_os = "linux")]
    {
        use std::os::fd::AsFd;

        use tokio::io::Interest;
        use tokio::net::unix::pipe::Sender;

        // Unchecked, since the check would make the output non-blocking. A plain file fails, and has no reader.
        if let Ok(pipe) =
            std::io::stdout().as_fd().try_clone_to_owned().and_then(Sender::from_owned_fd_unchecked)
            && pipe.ready(Interest::ERROR).await.is_ok()
        {
            return;
        }
    }
    std::future::pending().await
}
