//! An engine that can be run for a while, crashed and started again.

pub mod disk;
mod fakes;
mod rules;

use std::cell::Cell;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
pub use std::time::Duration;

pub use fakes::*;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
pub use rules::*;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::time::Instant;
pub use waybill_engine::view::*;
pub use waybill_engine::*;

pub const SECOND: Duration = Duration::from_secs(1);
pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(3600);
pub const DAY: Duration = Duration::from_secs(86_400);
pub const ANN: &str = "ann@example.org";
pub const BOB: &str = "bob@example.org";

/// Follows the paused timer of one runtime.
struct FakeClock {
    start: Mutex<Timestamp>,
    runtime: Handle,
    began: Instant,
}

impl Clock for FakeClock {
    fn now(&self) -> Timestamp {
        let _inside = self.runtime.enter();
        *self.start.lock() + self.began.elapsed()
    }
}

struct Process {
    runtime: Runtime,
    engine: Engine,
    clock: Arc<FakeClock>,
}

/// The source `mail` goes to `chat`, which asks about doubts. `hook` resends, and `agent` answers.
pub struct Rig {
    process: Option<Process>,
    stopped_at: Timestamp,
    folder: tempfile::TempDir,
    /// All the time that the engine was left to run.
    pub passed: Cell<Duration>,
    pub spec: PlanSpec,
    pub options: PlanOptions,
    pub mail: Arc<FakeSource>,
    pub chat: Arc<FakeDestination>,
    pub hook: Arc<FakeDestination>,
    pub agent: Arc<FakeDestination>,
    pub screen: Arc<Screen>,
}

pub fn rule(name: &str, to: &str) -> RuleSpec {
    RuleSpec { name: name.into(), from: vec!["mail".into()], to: vec![to.into()], ..RuleSpec::default() }
}

impl Rig {
    pub fn started() -> Self {
        Self::with(|_| {})
    }

    pub fn with(prepare: impl FnOnce(&mut Self)) -> Self {
        disk::install();
        let mail = FakeSource::new("inbox", |_| {});
        let (chat, hook) =
            (FakeDestination::new(OnDoubt::Ask, false), FakeDestination::new(OnDoubt::Resend, false));
        let agent = FakeDestination::new(OnDoubt::Resend, true);
        let destinations = [("chat", &chat), ("hook", &hook), ("agent", &agent)];
        let spec = PlanSpec {
            sources: vec![SourceSpec::new("mail", "fake", mail.clone())],
            destinations: destinations
                .map(|(name, fake)| DestinationSpec::new(name, "fake", fake.clone()))
                .into(),
            rules: vec![rule("all", "chat")],
            ..PlanSpec::default()
        };
        let (folder, stopped_at) = (tempfile::tempdir().unwrap(), "2026-03-02T08:00:00Z".parse().unwrap());
        let mut rig = Self {
            process: None,
            stopped_at,
            folder,
            passed: Cell::default(),
            spec,
            options: PlanOptions::default(),
            mail,
            chat,
            hook,
            agent,
            screen: Arc::default(),
        };
        prepare(&mut rig);
        rig.start();
        rig
    }

    pub fn replace_source(&mut self, adjust: impl FnOnce(&mut SourceProfile)) {
        self.mail = FakeSource::new("inbox", adjust);
        self.spec.sources[0].connector = self.mail.clone();
    }

    /// A remote source that no rule reads. It is polled every 15 minutes.
    pub fn add_feed(&mut self, name: &str, host: &str) -> Arc<FakeSource> {
        let feed = FakeSource::new(&format!("https://{host}/{name}"), |profile| {
            (profile.remote, profile.every) = (true, 15 * MINUTE);
        });
        self.spec.sources.push(SourceSpec::new(name, "fake", feed.clone()));
        feed
    }

    pub fn add_destination(&mut self, name: &str, destination: &Arc<FakeDestination>) {
        self.spec.destinations.push(DestinationSpec::new(name, "fake", destination.clone()));
    }

    /// Edits the place of `mail`.
    pub fn move_source(&mut self, place: &str, follows_moves: bool) {
        self.mail = self.mail.moved_to(place, follows_moves);
        let moved = self.mail.clone();
        self.reconfigure(|spec| spec.sources[0].connector = moved);
    }

    /// Puts stores back from a backup while the engine is stopped.
    pub fn restore(&self, backup: &Path, stores: &[&str]) {
        for store in stores {
            // A later power cut must not take back writes to the file that was here.
            disk::with(|disk| disk.cut_power(store, |unsynced| unsynced));
            self.remove(store);
            std::fs::copy(backup.join(store), self.path(store)).unwrap();
        }
    }

    pub fn start(&mut self) {
        self.open();
        self.wait(async { Engine::start(self, Run::Everything) });
    }

    /// As a command does that only reads.
    pub fn open(&mut self) {
        let runtime = Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let inside = runtime.enter();
        let start = Mutex::new(self.stopped_at);
        let clock = Arc::new(FakeClock { start, runtime: runtime.handle().clone(), began: Instant::now() });
        let folder = self.folder.path().to_owned();
        let alerter = Some(self.screen.clone() as _);
        let engine =
            Engine::open(Options { folder, clock: clock.clone(), alerter, redactor: Arc::default() });
        engine.apply(self.plan());
        drop(inside);
        self.process = Some(Process { runtime, engine, clock });
    }

    /// Ends the engine wherever it is, as a kill does.
    pub fn kill(&mut self) {
        self.stopped_at = self.now();
        disk::with(|disk| disk.has_crashed = true);
        self.process = None;
        disk::with(|disk| disk.has_crashed = false);
    }

    pub fn stop(&mut self) {
        self.wait(self.shutdown());
        self.kill();
    }

    pub fn restart(&mut self) {
        self.kill();
        self.start();
    }

    fn process(&self) -> &Process {
        self.process.as_ref().expect("the engine is stopped")
    }

    pub fn now(&self) -> Timestamp {
        self.process().clock.now()
    }

    pub fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.process().runtime.block_on(work)
    }

    pub fn pass(&self, time: Duration) {
        self.passed.set(self.passed.get() + time);
        self.wait(async { tokio::time::sleep(time).await });
    }

    /// Long enough for one poll and the deliveries that follow it.
    pub fn poll(&self) {
        self.pass(POLL + 2 * SECOND);
    }

    /// Moves the wall clock alone, as a sleep or a person does.
    pub fn jump(&self, by: SignedDuration) {
        *self.process().clock.start.lock() += by;
    }

    /// Each destination's settings are its connector's address in memory, so a rename keeps them.
    fn plan(&self) -> Plan {
        let mut options = self.options.clone();
        for DestinationSpec { name, connector, .. } in &self.spec.destinations {
            let settings = &mut options.destinations.entry(name.clone()).or_default().settings;
            settings.get_or_insert_with(|| format!("{:p}", Arc::as_ptr(connector).cast::<()>()));
        }
        Plan::compile_with(self.spec.clone(), options).unwrap()
    }

    pub fn reconfigure(&mut self, change: impl FnOnce(&mut PlanSpec)) {
        change(&mut self.spec);
        self.apply(self.plan());
    }

    pub fn allow(&mut self, senders: &[&str]) {
        self.reconfigure(|spec| {
            spec.sources[0].allow = Some(senders.iter().map(ToString::to_string).collect())
        });
    }

    /// Ann writes each of these, and the engine has time to deal with them.
    pub fn receive(&self, texts: &[&str]) {
        texts.iter().for_each(|text| self.mail.offer(ANN, text));
        self.poll();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn remove(&self, store: &str) {
        for side in ["", "-wal", "-shm"] {
            let path = self.path(&format!("{store}{side}"));
            assert!(!path.exists() || std::fs::remove_file(path).is_ok());
        }
    }

    pub fn fill_disk(&self, store: &'static str) {
        disk::with(|disk| disk.failing.push((store, rusqlite::ffi::SQLITE_FULL)));
    }

    pub fn free_disk(&self) {
        disk::with(disk::Disk::heal);
    }

    /// The first column of each row, read past the engine.
    pub fn sql(&self, store: &str, query: &str) -> Vec<String> {
        let db = rusqlite::Connection::open_with_flags(
            self.path(store),
            rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY,
        )
        .unwrap();
        let mut statement =
            db.prepare(&format!("WITH q (value) AS ({query}) SELECT CAST(value AS TEXT) FROM q")).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    /// Each stored item as "key state" or "key state reason", oldest first.
    pub fn stored_items(&self) -> Vec<String> {
        self.sql("items.db", "SELECT concat_ws(' ', key, state, reason) FROM items ORDER BY seq")
    }

    pub fn debts(&self) -> Vec<String> {
        self.sql("items.db", "SELECT key FROM debts JOIN items ON seq = item ORDER BY seq")
    }

    pub fn stored_jobs(&self) -> Vec<String> {
        self.sql("queue.db", "SELECT stage FROM jobs ORDER BY seq")
    }

    /// Oldest first.
    pub fn all_items(&self) -> Vec<ItemView> {
        self.items(&ItemQuery::default()).unwrap().into_iter().rev().collect()
    }

    /// Oldest first.
    pub fn all_jobs(&self) -> Vec<JobView> {
        self.jobs(&JobQuery::default()).unwrap().into_iter().rev().collect()
    }

    pub fn job_states(&self) -> Vec<JobState> {
        self.all_jobs().iter().map(|job| job.state).collect()
    }

    pub fn component(&self, name: &str) -> Component {
        self.status().components.into_iter().find(|component| component.name == name).unwrap()
    }

    #[track_caller]
    pub fn assert_status(&self, level: Level, summary: &str) {
        let status = self.status();
        assert_eq!((status.level, status.summary.as_str()), (level, summary), "{:#?}", status.problems);
    }

    #[track_caller]
    pub fn assert_fine(&self) {
        self.assert_status(Level::Fine, "All automations are running");
    }

    pub fn alerts(&self) -> Vec<String> {
        self.screen.shown.lock().iter().map(|alert| alert.title.clone()).collect()
    }
}

impl Deref for Rig {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.process().engine
    }
}
