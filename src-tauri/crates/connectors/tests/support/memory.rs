//! The real engine and its stores around one source, which a test lets fetch one batch at a time.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension};
use tempfile::TempDir;
use waybill_engine::view::{ItemQuery, ItemView};
use waybill_engine::*;

pub struct Memory {
    pub backfill: bool,
    /// Stands in for the clock.
    pub now: Option<Timestamp>,
    pub engine: Engine,
    clock: Arc<SetClock>,
    sink: Arc<Sink>,
    /// `None` only while it is dropped.
    folder: Option<TempDir>,
}

impl Default for Memory {
    fn default() -> Self {
        // Thousands of synced commits are quick only in memory.
        let folder = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        let clock = Arc::new(SetClock::default());
        let engine = Engine::open(Options {
            folder: folder.path().to_owned(),
            clock: clock.clone(),
            alerter: None,
            redactor: Arc::default(),
        });
        engine.start(Run::Once);
        Self { backfill: false, now: None, engine, clock, sink: Arc::default(), folder: Some(folder) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let (engine, folder) = (self.engine.clone(), self.folder.take());
        tokio::spawn(async move {
            engine.shutdown().await;
            drop(folder);
        });
    }
}

impl Memory {
    /// Fetches and commits nothing, as before a crash.
    pub async fn peek(&self, source: &Arc<dyn Source>) -> Result<Batch, Fault> {
        self.pass(source, Step::Peek).await
    }

    /// Lets the engine fetch, save and deliver one batch. The batch that comes back holds only the offers
    /// that became items, each with the standing that says what the engine did: `New` was delivered.
    pub async fn pull(&mut self, source: &Arc<dyn Source>) -> Result<Batch, Fault> {
        let last: i64 =
            self.store().query_one("SELECT coalesce(max(seq), 0) FROM items", [], |row| row.get(0)).unwrap();
        let mut batch = self.pass(source, Step::Pull).await?;
        let mut standings = self.standings_after(last);
        batch.offers.retain_mut(|offer| standings.remove(&offer.key).map(|it| offer.standing = it).is_some());
        Ok(batch)
    }

    /// Pulls until there is no more. Gives the last batch, with the offers and remarks of all.
    pub async fn sync(&mut self, source: &Arc<dyn Source>) -> Result<Batch, Fault> {
        let mut all = self.pull(source).await?;
        while all.more {
            let next = self.pull(source).await?;
            all.offers.extend(next.offers);
            all.remarks.extend(next.remarks);
            all = Batch { offers: all.offers, remarks: all.remarks, ..next };
        }
        Ok(all)
    }

    /// Saves a batch as if the source had returned it, such as one that an earlier release made.
    pub async fn commit(&mut self, source: &Arc<dyn Source>, batch: Batch) {
        self.pass(source, Step::Commit(batch)).await.unwrap();
    }

    pub fn cursor(&self) -> Option<String> {
        self.store()
            .query_one("SELECT cursor FROM sources", [], |row| row.get(0))
            .optional()
            .unwrap()
            .flatten()
    }

    /// Oldest first.
    pub fn items(&self) -> Vec<ItemView> {
        self.engine.items(&ItemQuery::default()).unwrap().into_iter().rev().collect()
    }

    pub fn store(&self) -> Connection {
        Connection::open(self.folder().join("items.db")).unwrap()
    }

    fn folder(&self) -> &Path {
        self.folder.as_ref().unwrap().path()
    }

    /// A new connector makes the engine take the source up again from its stores, as after a restart.
    async fn pass(&self, source: &Arc<dyn Source>, step: Step) -> Result<Batch, Fault> {
        *self.clock.0.lock() = self.now;
        let gate =
            Arc::new(Gate { source: source.clone(), step: Mutex::new(Some(step)), result: Mutex::new(None) });
        let source = SourceSpec {
            allow: Some(vec!["*".into()]),
            backfill: self.backfill,
            ..SourceSpec::new("tested", "tested", gate.clone())
        };
        let (name, from, to) = ("all".into(), vec!["tested".into()], vec!["sink".into()]);
        let spec = PlanSpec {
            sources: vec![source],
            destinations: vec![DestinationSpec::new("sink", "sink", self.sink.clone())],
            rules: vec![RuleSpec { name, from, to, text: Some("fired".into()), ..RuleSpec::default() }],
            ..PlanSpec::default()
        };
        self.engine.apply(Plan::compile(spec).unwrap());
        self.engine.settled().await;
        gate.result
            .lock()
            .take()
            .unwrap_or_else(|| panic!("the fetch panicked: {:?}", self.engine.status().problems))
    }

    fn standings_after(&self, last: i64) -> HashMap<String, Standing> {
        let (store, delivered) = (self.store(), std::mem::take(&mut *self.sink.0.lock()));
        let sql = "SELECT key, state, detail, review IS NOT NULL FROM items WHERE seq > ?";
        let standing = |row: &rusqlite::Row| {
            let (key, state): (String, String) = (row.get(0)?, row.get(1)?);
            let standing = match (state.as_str(), row.get(2)?, row.get(3)?) {
                ("queued", ..) if delivered.contains(&key) => Standing::New,
                ("baseline", Some(why), false) => Standing::Quiet(why),
                ("baseline", ..) => Standing::Past,
                ("dropped", Some(cause), _) => Standing::Unreadable(cause),
                other => panic!("{key} ended as {other:?}"),
            };
            Ok((key, standing))
        };
        store.prepare(sql).unwrap().query_map([last], standing).unwrap().map(Result::unwrap).collect()
    }
}

enum Step {
    Peek,
    Pull,
    Commit(Batch),
}

/// Lets one fetch through to the source, and keeps its result.
struct Gate {
    source: Arc<dyn Source>,
    step: Mutex<Option<Step>>,
    result: Mutex<Option<Result<Batch, Fault>>>,
}

#[async_trait]
impl Access for Gate {
    async fn check(&self) -> Result<Checked, Fault> {
        self.source.check().await
    }
}

#[async_trait]
impl Source for Gate {
    fn profile(&self) -> SourceProfile {
        self.source.profile()
    }

    fn follows_moves(&self) -> bool {
        self.source.follows_moves()
    }

    async fn fetch(&self, fetch: Fetch<'_>) -> Result<Batch, Fault> {
        let held_back = Fault::passing("The test holds this fetch back");
        let step = self.step.lock().take().ok_or_else(|| held_back.clone())?;
        let result = match &step {
            Step::Commit(batch) => Ok(batch.clone()),
            Step::Peek | Step::Pull => self.source.fetch(fetch).await,
        };
        *self.result.lock() = Some(result.clone());
        if matches!(step, Step::Peek) { Err(held_back) } else { result }
    }

    async fn presence(&self, items: &[ItemRef]) -> Result<Vec<Presence>, Fault> {
        self.source.presence(items).await
    }

    async fn load(&self, item: &ItemRef) -> Result<Option<Content>, Fault> {
        self.source.load(item).await
    }
}

/// Keeps the keys of the items that were delivered to it.
#[derive(Default)]
struct Sink(Mutex<Vec<String>>);

#[async_trait]
impl Access for Sink {
    async fn check(&self) -> Result<Checked, Fault> {
        Ok(Checked::new("", ""))
    }
}

#[async_trait]
impl Destination for Sink {
    fn profile(&self) -> DestinationProfile {
        DestinationProfile::new(OnDoubt::Resend, Duration::from_secs(1))
    }

    async fn send(&self, delivery: &Delivery) -> Outcome {
        self.0.lock().extend(delivery.origin.iter().map(|origin| origin.item.key.clone()));
        Outcome::Delivered(Receipt::new("kept"))
    }
}

#[derive(Default)]
struct SetClock(Mutex<Option<Timestamp>>);

impl Clock for SetClock {
    fn now(&self) -> Timestamp {
        self.0.lock().unwrap_or_else(Timestamp::now)
    }
}
