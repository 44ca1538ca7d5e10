//! The public types and functions of the first release, as its callers could write them. This file stops
//! compiling when one of them changes, or gains a field or a variant.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use serde_json::{Map, Value};
use tokio::sync::watch;
use waybill_connectors::*;
use waybill_engine::view::*;
use waybill_engine::*;
use waybill_hub::*;

/// Stands for a value in code that is compiled and never run.
fn any<T>() -> T {
    unreachable!()
}

/// Writes each struct as a literal with exactly these fields.
macro_rules! structs {
    ($($name:ident { $($field:ident: $kind:ty),* })*) => {
        $(const _: fn() -> $name = || $name { $($field: any::<$kind>()),* };)*
    };
}

/// Builds each variant, and matches on exactly these.
macro_rules! enums {
    ($($name:ident {
        $($variant:ident $(($($item:ty),*))? $({ $($field:ident: $kind:ty),* })?),*
    })*) => {
        $(const _: fn($name) -> $name = |value| match value {
            $($name::$variant { .. } => $name::$variant $(($(any::<$item>()),*))? $({ $($field: any::<$kind>()),* })?),*
        };)*
    };
}

structs! {
    DestinationProfile { on_doubt: OnDoubt, timeout: Duration, remote: bool, answers: bool,
        handling: Handling, writes: Option<PathBuf> }
    Delivery { id: String, rule: Option<String>, text: String, part: usize, item: Item,
        origin: Option<Origin>, repeat: bool, progress: Option<String> }
    Origin { source: Arc<dyn Source>, item: ItemRef }
    Receipt { proof: String, output: Option<String> }
    Fault { kind: FaultKind, cause: String, remedy: String, detail: Option<String>, wait: Option<Duration>,
        progress: Option<String> }
    Checked { proves: String, does_not_prove: String }
    SignIn { url: String, done: BoxFuture<'static, Result<(), Fault>> }
    SourceProfile { place: String, every: Duration, always_fires: bool, private: bool, closed: bool,
        rereadable: bool, sender_ids: bool, remote: bool, fields: Option<&'static [&'static str]>,
        reads: Option<PathBuf> }
    Batch { offers: Vec<Offer>, marks: Vec<String>, cursor: String, more: bool, progress: Option<String>,
        next_check: Option<Timestamp>, remarks: Vec<Remark>, warnings: Vec<Warning> }
    Offer { key: String, locator: Option<String>, aliases: Vec<String>, content: Content,
        to: Option<String>, standing: Standing }
    Warning { fault: Fault, consequence: String }
    Attached { name: String, bytes: Vec<u8> }
    Alert { title: String, body: String, action: Option<Action> }
    Options { folder: PathBuf, clock: Arc<dyn Clock>, alerter: Option<Arc<dyn Alerter>>,
        redactor: Arc<Redactor> }
    Content { sender: Option<String>, title: Option<String>, text: Option<String>, url: Option<String>,
        time: Option<Timestamp>, attachments: Vec<Attachment>, fields: Map<String, Value> }
    Attachment { name: String, media_type: Option<String>, size: Option<u64> }
    Item { id: String, source: String, received: Timestamp, content: Content }
    ItemRef { key: String, locator: Option<String> }
    PlanSpec { region: Option<String>, retention: Option<Duration>, sources: Vec<SourceSpec>,
        destinations: Vec<DestinationSpec>, rules: Vec<RuleSpec> }
    SourceSpec { name: String, type_name: String, connector: Arc<dyn Source>, enabled: bool,
        allow: Option<Vec<String>>, backfill: bool, every: Option<Duration>, max_held: Option<u64>,
        expect_every: Option<Duration> }
    DestinationSpec { name: String, type_name: String, connector: Arc<dyn Destination>, enabled: bool,
        on_doubt: Option<OnDoubt>, expect_every: Option<Duration> }
    PlanError { part: PlanPart, key: &'static str, message: String }
    RuleSpec { name: String, from: Vec<String>, when: Option<String>, via: Option<String>, to: Vec<String>,
        text: Option<String>, digest: Option<String>, timezone: Option<String> }
    ItemQuery { source: Option<String>, state: Option<ItemState>, job_state: Option<JobState>,
        needs_review: Option<bool>, search: Option<String>, since: Option<Timestamp>,
        until: Option<Timestamp>, before: Option<String>, limit: Option<u32> }
    ItemView { item: Item, state: ItemState, reason: Option<DropReason>, detail: Option<String>,
        needs_review: bool, has_content: bool, jobs: Option<Vec<JobBrief>> }
    JobBrief { id: String, destination: String, state: JobState }
    JobQuery { destination: Option<String>, states: Option<Vec<JobState>>, before: Option<String>,
        limit: Option<u32> }
    JobView { id: String, item: String, rule: Option<String>, destination: String, text: Option<String>,
        state: JobState, attempts: u32, next_attempt: Option<Timestamp>, created: Timestamp,
        finished: Option<Timestamp>, receipt: Option<String>, digest: Option<String>, retryable: bool,
        needs_human: bool, error: Option<String>, cause: Option<String>, detail: Option<String>,
        remedy: Option<String>, fault: Option<FaultKind>, scope: Option<Scope> }
    Why { item: ItemView, allowlist: String, rules: Vec<Verdict>, jobs: Vec<JobTrail>, error: Option<String>
        }
    Verdict { rule: String, result: VerdictResult, detail: Option<String> }
    JobTrail { job: JobView, history: Vec<Attempt> }
    Attempt { at: Timestamp, outcome: AttemptOutcome, reply: String }
    Preview { item: Item, allowed: bool, verdict: Verdict, messages: Vec<PreviewMessage> }
    PreviewMessage { destination: String, parts: Vec<String> }
    TurnedAway { source: String, sender: Option<String>, count: u64, last: Timestamp }
    RemovalEffect { held: u64, jobs: Option<u64> }
    Sent { item: String, job: String }
    Status { running: bool, level: Level, paused: bool, summary: String, components: Vec<Component>,
        problems: Vec<Problem>, notices: Vec<Notice> }
    Component { name: String, kind: ComponentKind, type_name: Option<String>, state: ComponentState,
        reasons: Vec<Reason>, last_check: Option<Timestamp>, last_success: Option<Timestamp>,
        unfinished: u64, progress: Option<String> }
    ComponentRef { kind: ComponentKind, name: String }
    Reason { cause: String, consequence: String, since: Timestamp, remedy: String }
    Problem { id: String, cause: String, consequence: String, safe: Option<String>, remedy: String,
        detail: Option<String>, since: Timestamp, needs_human: bool, affects: Vec<ComponentRef>,
        action: Option<Action> }
    Notice { id: String, source: Option<String>, at: Timestamp, text: String }
    Audit { items: Option<u64>, baseline: Option<u64>, held: Option<u64>, dropped: Option<u64>,
        unmatched: Option<u64>, queued: Option<u64>, unaccounted: Option<u64>, dismissed: Option<u64>,
        jobs: Option<BTreeMap<JobState, u64>>, errors: Vec<String> }
    Day { date: String, delivered: u64, refused: u64, dropped: u64 }
    Preset { name: &'static str, help: &'static str, settings: Value }
    Context { name: String, folder: PathBuf, timeout: Option<Duration>, secrets: Arc<dyn Secrets> }
    SettingError { key: String, message: String }
    ComponentDraft { type_name: String, settings: Map<String, Value> }
    Configuration { path: String, revision: String, error: Option<String>, first_run: bool,
        sources: Vec<Configured>, destinations: Vec<Configured>, rules: Vec<RuleSpec> }
    Configured { name: String, draft: ComponentDraft, closed: bool, answers: bool }
    Catalog { sources: Vec<CatalogEntry>, destinations: Vec<CatalogEntry> }
    CatalogEntry { type_name: String, schema: Value, presets: Vec<CatalogPreset> }
    CatalogPreset { name: String, help: String, settings: Value }
    Imported { added: Vec<String>, skipped: Vec<String> }
    RequestError { code: ErrorCode, message: String, remedy: Option<String>, key: Option<String> }
    Overview { path: PathBuf, sources: usize, destinations: usize, rules: usize }
}

enums! {
    Handling { None, Reads, Saves, Files }
    OnDoubt { Resend, Ask }
    Outcome { Delivered(Receipt), Later(Fault), Refused(Scope, Fault), InDoubt(Fault) }
    Scope { Message, Destination }
    FaultKind { Passing, Busy, Network, Credentials, SignIn, Permission, Setup }
    Standing { New, Past, Quiet(String), Unreadable(String) }
    Remark { Note(String), Gap(String) }
    Presence { Present, Gone, CannotTell }
    Payload { Nothing, Gone, Attachments(Vec<Attached>), File(PathBuf) }
    Error { Store { store: StoreName, cause: String }, Unknown(String), Refused(String) }
    PlanPart { Top, Source(String), Destination(String), Rule(usize) }
    Run { Everything, Once, Deliveries }
    ItemState { Baseline, Held, Dropped, Unmatched, Queued, Unaccounted }
    DropReason { NotAllowed, Gone, Overflow, Unreadable }
    JobState { Waiting, Blocked, Sending, Delivered, Retrying, Refused, InDoubt, Dismissed, Dropped }
    VerdictResult { Matched, NotMatched, Failed }
    AttemptOutcome { Delivered, Later, Refused, InDoubt }
    RetryTarget { Jobs { ids: Vec<String> }, Destination { name: String }, All }
    Level { Fine, Degraded, NeedsYou, Paused }
    ComponentKind { Source, Destination, System }
    ComponentState { Running, Degraded, Failed, Disabled }
    Action { Retry { destination: String, count: u64 }, ReviewDoubts { destination: String }, ReviewItems {
        source: Option<String> }, SignIn { component: ComponentRef }, Edit { component: ComponentRef },
        GrantPermission { source: String }, Allow { source: String }, SetAside { store: StoreName }, Dismiss
        { id: String }, OpenConfig, Recheck, Resume }
    StoreName { Items, Queue }
    Secret { Plain(String), Keyring { keyring: String }, Env { env: String }, Command { command: Vec<String>
        } }
    Request { Status, Chart, Audit, Items { query: ItemQuery }, Jobs { query: JobQuery }, Why { id: String
        }, TurnedAway, Preview { rule: Option<String>, draft: Option<RuleSpec>, limit: u32 }, RemovalEffect
        { source: String, senders: Vec<String> }, Retry { target: RetryTarget }, Dismiss { ids: Vec<String>
        }, Arrived { job: String }, Replay { items: Vec<String> }, Send { to: String, text: String },
        SetPaused { paused: bool }, Recheck, SetAside { store: StoreName }, Backup { folder: String }, Test
        { component: ComponentRef, draft: Option<ComponentDraft> }, SignIn { component: ComponentRef },
        AwaitSignIn { component: ComponentRef }, SetSecret { name: String, value: String }, Configuration,
        Catalog, Allow { source: String, senders: Vec<String>, replay: bool }, Disallow { source: String,
        senders: Vec<String> }, Edit { revision: String, edits: Vec<Edit> }, Import { path: String } }
    Edit { SetComponent { component: ComponentRef, draft: ComponentDraft }, RemoveComponent {
        component: ComponentRef }, SetRule { replaces: Option<String>, rule: RuleSpec }, RemoveRule {
        name: String } }
    ErrorCode { Invalid, Conflict, Keyring, Failed }
    StartError { Locked, NoHome, Io { path: PathBuf, source: io::Error } }
}

const _: fn() -> Fetch<'static> =
    || Fetch { cursor: None, now: any(), last_success: None, backfill: false, known: any::<&dyn Known>() };

type Done<T> = Result<T, Error>;

const _: fn(PlanSpec) -> Result<Plan, PlanError> = Plan::compile;
const _: fn(Options) -> Engine = Engine::open;
const _: fn(&Engine, Plan) = Engine::apply;
const _: fn(&Engine, Run) = Engine::start;
const _: fn(&Engine) -> watch::Receiver<()> = Engine::changes;
const _: fn(&Engine, Option<Fault>) = Engine::set_config_fault;
const _: fn(&Engine, bool) = Engine::set_network;
const _: fn(&Engine) -> Status = Engine::status;
const _: fn(&Engine) -> Done<Vec<Day>> = Engine::chart;
const _: fn(&Engine, &ItemQuery) -> Done<Vec<ItemView>> = Engine::items;
const _: fn(&Engine, &JobQuery) -> Done<Vec<JobView>> = Engine::jobs;
const _: fn(&Engine, &str) -> Done<Why> = Engine::why;
const _: fn(&Engine) -> Done<Vec<TurnedAway>> = Engine::turned_away;
const _: fn(&Engine, &str, &[String]) -> Done<RemovalEffect> = Engine::removal_effect;
const _: fn(&Engine, &str, &str, &str) -> bool = Engine::same_sender;
const _: fn(&Engine) -> Done<Vec<Preview>> =
    |engine| engine.preview(Some(""), Some(&any::<RuleSpec>()), 1u32);
const _: fn(&Engine, &str, &str) -> Done<Sent> = Engine::send;
const _: fn(&Engine, &RetryTarget) -> Done<Vec<String>> = Engine::retry;
const _: fn(&Engine, &[String]) -> Done<()> = Engine::dismiss;
const _: fn(&Engine, &str) -> Done<()> = Engine::arrived;
const _: fn(&Engine) = Engine::recheck;
const _: fn(&Engine, bool) -> Done<()> = Engine::set_paused;
const _: fn(&Engine, StoreName) -> Done<PathBuf> = Engine::set_aside;
const _: fn(&Engine, &Path) -> Done<()> = Engine::backup;
const _: fn(&str) -> Result<Template, String> = Template::compile;
const _: fn(&Template, &Item) -> Result<String, String> = Template::render;
const _: fn(&str, Option<&str>) -> Result<Cron, String> = Cron::parse;
const _: fn(&Home) -> Result<Overview, RequestError> = check;
const _: fn(Home) -> Result<Hub, StartError> = Hub::for_one_pass;
const _: fn(Home) -> Result<Hub, StartError> = |home| Hub::start(home, any::<Option<Arc<dyn Alerter>>>());
const _: fn(&Hub) -> Status = Hub::status;
const _: fn(&Hub) -> watch::Receiver<()> = Hub::changes;

const _: fn(Engine, Hub, Client) -> BoxFuture<'static, ()> = |engine, hub, mut client| {
    Box::pin(async move {
        let _: Audit = engine.audit().await;
        let _: Done<()> = engine.replay(&[]).await;
        let _: Done<Vec<String>> = engine.replay_allowed("", &[]).await;
        let _: ((), (), ()) = (engine.run_once().await, engine.settled().await, engine.shutdown().await);
        let _: Result<Value, RequestError> = hub.request(Request::Status).await;
        let _: Result<(), RequestError> = hub.run_once().await;
        let _: Result<Status, RequestError> = client.request(Request::Status).await;
    })
};
