//! Follows a home's items, jobs and problems, whoever owns the home from one moment to the next.

mod seen;

use std::path::Path;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, sleep_until};
use waybill_engine::view::tail::{ItemMark, JobMark, Snapshot, SnapshotQuery};
use waybill_engine::view::v2::{ItemView, JobView, Problem};

use crate::v2::{Request, TailCall};
use crate::{Client, Home, RequestError};
use seen::Seen;

/// The shortest time between two snapshots.
const PACE: Duration = Duration::from_millis(100);
/// With no hub, how often the files' sizes and dates are compared, and how long they may stay the same before
/// the stores are read anyway. Quiet hours end without a write.
const FILES_EVERY: Duration = Duration::from_millis(500);
const STORES_EVERY: Duration = Duration::from_secs(60);

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Change {
    Item(Box<ItemView>),
    Job(Box<JobView>),
    Problem {
        state: ProblemState,
        #[serde(flatten)]
        problem: Box<Problem>,
    },
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemState {
    Began,
    Changed,
    Ended,
}

pub struct Tail {
    home: Home,
    items: Seen<ItemMark>,
    jobs: Seen<JobMark>,
    last_event: Option<i64>,
    problems: Vec<Problem>,
    /// Of the last snapshot, while all that it showed has been or will be read.
    version: Option<String>,
    is_hub_running: bool,
    /// As they were before the last snapshot.
    files: Vec<Option<(u64, SystemTime)>>,
    next_look: Instant,
}

impl Tail {
    /// Starts from the present state.
    pub async fn start(home: Home) -> Result<Self, RequestError> {
        let now = Timestamp::now();
        let mut tail = Self {
            home,
            items: Seen::since(now),
            jobs: Seen::since(now),
            last_event: None,
            problems: Vec::new(),
            version: None,
            is_hub_running: false,
            files: Vec::new(),
            next_look: Instant::now(),
        };
        tail.look().await?;
        Ok(tail)
    }

    pub fn is_hub_running(&self) -> bool {
        self.is_hub_running
    }

    /// The next changes, which may be none. It can be called again after an error, and then has missed nothing.
    /// It holds no lock when it returns, so a slow reader delays nobody.
    pub async fn next(&mut self) -> Result<Vec<Change>, RequestError> {
        let changes = self.read_or_look().await;
        if changes.is_err() {
            self.items.give_up_reading();
            self.jobs.give_up_reading();
            self.version = None;
        }
        changes
    }

    async fn read_or_look(&mut self) -> Result<Vec<Change>, RequestError> {
        if let Some(rows) = self.items.next_page() {
            let views = self.ask(TailCall::Items(rows.clone())).await?;
            let changed = self.items.note(&rows, views, ItemMark::of);
            return Ok(changed.into_iter().map(Box::new).map(Change::Item).collect());
        }
        if let Some(rows) = self.jobs.next_page() {
            let views = self.ask(TailCall::Jobs(rows.clone())).await?;
            let changed = self.jobs.note(&rows, views, JobMark::of);
            return Ok(changed.into_iter().map(Box::new).map(Change::Job).collect());
        }
        sleep_until(self.next_look).await;
        if !self.is_hub_running && self.version.is_some() {
            self.await_write().await;
        }
        self.look().await
    }

    /// A running hub answers only when something has changed. Returns the changes of problems.
    async fn look(&mut self) -> Result<Vec<Change>, RequestError> {
        let (items, jobs) = (self.items.position.clone(), self.jobs.position.clone());
        let query = SnapshotQuery { items, jobs, last_event: self.last_event };
        let (taken, began) = (Timestamp::now(), Instant::now());
        self.files = describe_files(&self.home);
        let answer: Option<(String, Snapshot)> =
            self.ask(TailCall::Snapshot { query, unless: self.version.clone() }).await?;
        let Some((version, snapshot)) = answer else {
            self.next_look = began + PACE;
            return Ok(Vec::new());
        };
        // Behind a large backlog a snapshot takes long, and must leave the hub most of its time.
        self.next_look = Instant::now() + (began.elapsed() * 2).clamp(PACE, 20 * PACE);
        (self.version, self.is_hub_running) = (Some(version), snapshot.running);
        if let Some(rows) = snapshot.items {
            self.items.compare(rows, &snapshot.newly_queued, taken);
            self.last_event = snapshot.last_event;
        }
        if let Some(rows) = snapshot.jobs {
            self.jobs.compare(rows, &[], taken);
        }
        let before = std::mem::replace(&mut self.problems, snapshot.problems);
        Ok(compare_problems(&before, &self.problems))
    }

    async fn ask<T: DeserializeOwned>(&self, call: TailCall) -> Result<T, RequestError> {
        let mut client = Client::new(self.home.clone());
        let answer = client.ask(Request::Tail { call }).await;
        client.finish_deliveries().await;
        answer
    }

    async fn await_write(&self) {
        let deadline = Instant::now() + STORES_EVERY;
        while describe_files(&self.home) == self.files && Instant::now() < deadline {
            sleep(FILES_EVERY).await;
        }
    }
}

/// The size and date of each file that a command or a starting hub changes. Reading a store leaves at most an
/// empty log, so an empty file counts as none.
fn describe_files(home: &Home) -> Vec<Option<(u64, SystemTime)>> {
    let describe = |path: &Path| {
        let found = path.metadata().ok().filter(|found| found.len() > 0 || !found.is_file())?;
        Some((found.len(), found.modified().ok()?))
    };
    let data = ["items.db", "items.db-wal", "queue.db", "queue.db-wal", "paused"];
    let data = data.map(|name| home.data_folder().join(name));
    data.into_iter()
        .chain([home.config_path(), home.run_folder().join("socket")])
        .map(|it| describe(&it))
        .collect()
}

fn compare_problems(before: &[Problem], now: &[Problem]) -> Vec<Change> {
    let change = |state, problem: &Problem| Change::Problem { state, problem: Box::new(problem.clone()) };
    let gist = |problem: &Problem| (problem.cause.clone(), problem.consequence.clone(), problem.needs_human);
    let ended = before.iter().filter(|old| now.iter().all(|new| new.id != old.id));
    let lasting = now.iter().filter_map(|new| match before.iter().find(|old| old.id == new.id) {
        None => Some(change(ProblemState::Began, new)),
        Some(old) => (gist(old) != gist(new)).then(|| change(ProblemState::Changed, new)),
    });
    ended.map(|old| change(ProblemState::Ended, old)).chain(lasting).collect()
}
