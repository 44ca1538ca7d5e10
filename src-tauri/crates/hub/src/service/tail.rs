//! The hub's side of `waybill tail`: a snapshot as soon as there is something new in it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use waybill_engine::ChangeTracker;
use waybill_engine::view::Problem;
use waybill_engine::view::tail::{Snapshot, SnapshotQuery};

use super::{Service, reply};
use crate::config::fingerprint;
use crate::v2::TailCall;
use crate::{Reply, RequestError, follow};

/// A caller that has gone is noticed only when it is answered.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

impl Service {
    pub(super) async fn answer_tail(self: &Arc<Self>, call: TailCall) -> Reply {
        match call {
            TailCall::Snapshot { query, unless } => self.next_snapshot(query, unless).await,
            TailCall::Items(rows) => self.read_history(move |history| history.items_at(&rows)).await,
            TailCall::Jobs(rows) => self.read_history(move |history| history.jobs_at(&rows)).await,
        }
    }

    /// Lets the hub stop without waiting for its followers.
    pub fn end_waits(&self) {
        self.is_stopping.send_replace(true);
    }

    /// Only a running hub waits, since a command must not keep the home for a follower.
    async fn next_snapshot(&self, query: SnapshotQuery, unless: Option<String>) -> Reply {
        let (mut tracker, status) = (self.engine.track_changes(), self.engine.status());
        let (history, running, problems) = (self.engine.history(), status.running, status.problems.clone());
        let read = move || with_version(history.snapshot(&query, status));
        let (version, answer) = tokio::task::spawn_blocking(read).await??;
        if !running || unless != Some(version) {
            return Ok(answer);
        }
        let mut is_stopping = self.is_stopping.subscribe();
        tokio::select! {
            () = self.next_change(&mut tracker, &problems) => {}
            () = tokio::time::sleep(LONGEST_WAIT) => {}
            _ = is_stopping.wait_for(|is_stopping| *is_stopping) => {}
        }
        Ok(Value::Null)
    }

    async fn next_change(&self, tracker: &mut ChangeTracker, problems: &[Problem]) {
        let mut wakeups = self.engine.changes();
        loop {
            let changed = tracker.take();
            if changed.items || changed.jobs || changed.status && self.engine.status().problems != problems {
                return;
            }
            if follow::wait_for_next_look(&self.engine, &mut wakeups).await.is_err() {
                return;
            }
        }
    }
}

/// The version is of what the stores and the status hold, whatever the follower knew of it.
fn with_version(snapshot: Snapshot) -> Result<(String, Value), RequestError> {
    let Snapshot { running, problems, items, jobs, last_event, .. } = &snapshot;
    let items = items.as_ref().map(|rows| (&rows.store, rows.last, &rows.open));
    let jobs = jobs.as_ref().map(|rows| (&rows.store, rows.last, &rows.open));
    let version = fingerprint(&serde_json::to_vec(&(running, problems, items, jobs, last_event))?);
    Ok((version.clone(), reply((version, snapshot))?))
}
