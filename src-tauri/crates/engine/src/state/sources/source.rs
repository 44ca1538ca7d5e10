//! One source: what its task does next, and how its last fetches went.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;

use super::binding::{Binding, RowState};
use crate::clock::{HOUR, Time, backoff, named_wait};
use crate::plan::SourcePlan;
use crate::state::{Lasting, Wakeup, lasting, log};
use crate::store::items::sources::SourceRow;
use crate::{Batch, Fault, FaultKind, Redactor, Warning};

/// The wait after a rejected password, unless the person asks for a check.
const LOCKOUT_WAIT: Duration = HOUR.saturating_mul(6);
/// Keeps a source that always asks for another check at once from spinning.
const SHORTEST_WAIT: Duration = Duration::from_millis(20);

pub(crate) struct SourceState {
    pub plan: Arc<SourcePlan>,
    /// `None` until the item store was read.
    binding: Option<Binding>,
    /// The name under which its row was found, if that was another.
    former_name: Option<String>,
    wakeup: Wakeup,
    wants_drain: bool,
    wants_fetch: bool,
    has_new_rules: bool,
    next_fetch: Time,
    last_drain: Time,
    /// A batch that could not be saved. It is kept so that the service is not asked again and again.
    unsaved: Option<Fetched>,
    report: Report,
}

/// What the status says of a source.
#[derive(Default)]
pub(crate) struct Report {
    /// When this form of the source was configured, or else when Waybill started.
    pub added: Time,
    pub failure: Option<Failure>,
    /// Why held items cannot go on, such as that the source cannot tell whether they are still there.
    pub drain_fault: Option<Lasting>,
    /// Each with the time when it was first seen.
    pub warnings: Vec<(Warning, Time)>,
    /// When the fetch that is under way began.
    pub fetching_since: Option<Time>,
    pub last_check: Option<Time>,
    pub last_success: Option<Time>,
    pub progress: Option<String>,
}

pub(crate) struct Failure {
    pub fault: Fault,
    pub since: Time,
    /// How many fetches in a row have failed.
    count: u32,
}

/// A batch, and what it was fetched for.
pub(crate) struct Fetched {
    pub uid: String,
    /// The cursor that the fetch was given.
    pub cursor: Option<String>,
    pub batch: Batch,
    /// When the fetch began.
    pub at: Time,
}

/// When the engine lets a source fetch.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fetching {
    Never,
    OnRequest,
    Regularly,
}

/// What a source's task does next.
pub(crate) enum Duty {
    Drain,
    Fetch,
    Save(Box<Fetched>),
    Wait(Duration),
    /// Waits too, but fetches early if the source hints that something came after the cursor.
    AwaitHint {
        wait: Duration,
        cursor: Option<String>,
    },
    /// Waits for the item store, and meanwhile tells a source that listens that nothing can be saved.
    RefuseRequests,
}

impl Failure {
    /// Asking again early could lock the account.
    fn is_lockout_risk(&self) -> bool {
        matches!(self.fault.kind, FaultKind::Credentials | FaultKind::SignIn)
    }
}

impl SourceState {
    pub(super) fn new(plan: Arc<SourcePlan>, now: Time) -> Self {
        Self {
            plan,
            binding: None,
            former_name: None,
            wakeup: Wakeup::default(),
            wants_drain: true,
            wants_fetch: true,
            has_new_rules: true,
            next_fetch: now,
            last_drain: now,
            unsaved: None,
            report: Report { added: now, ..Report::default() },
        }
    }

    /// Whether `plan` can go on with this one's task and memory.
    pub fn continues_as(&self, plan: &SourcePlan) -> bool {
        Arc::ptr_eq(&self.plan.connector, &plan.connector) && self.plan.enabled == plan.enabled
    }

    pub(super) fn with_plan(mut self, plan: Arc<SourcePlan>, now: Time) -> Self {
        // A shorter interval counts at once, but does not cut short the wait after a failure.
        if self.report.failure.is_none() {
            self.next_fetch = self.next_fetch.min(now + plan.interval());
        }
        Self { plan, has_new_rules: true, ..self }
    }

    pub(super) fn bind_to(&mut self, stored: SourceRow) {
        let binding = Binding::to_stored(&stored, &self.plan);
        if binding.row.cursor == stored.cursor {
            self.report.last_success = self.report.last_success.or(stored.last_success);
        }
        if stored.name != self.plan.name {
            self.former_name = Some(stored.name);
        }
        self.binding = Some(binding);
    }

    pub(super) fn bind_as_new(&mut self, uid: String) {
        self.binding = Some(Binding::new(uid, &self.plan, self.report.added));
    }

    pub(super) fn former_name(&self) -> Option<&str> {
        self.former_name.as_deref()
    }

    /// `None` until the item store was read.
    pub fn row(&self) -> Option<&SourceRow> {
        self.binding.as_ref().map(|binding| &binding.row)
    }

    /// `None` if the store was replaced since the fetch, so that the batch does not follow its cursor.
    pub fn row_followed_by(&self, fetched: &Fetched) -> Option<&SourceRow> {
        self.row().filter(|row| row.uid == fetched.uid && row.cursor == fetched.cursor)
    }

    pub fn uid(&self) -> Option<&str> {
        self.row().map(|row| row.uid.as_str())
    }

    /// Whether the item store has its row as it is here.
    pub fn is_stored(&self) -> bool {
        self.binding.as_ref().is_some_and(|binding| binding.state == RowState::Stored)
    }

    /// Whether its place was edited, and the new one has not been read to its end.
    pub fn has_moved(&self) -> bool {
        self.binding.as_ref().is_some_and(|binding| binding.state == RowState::Moved)
    }

    /// Whether it lost its cursor, and has not been read to its end since.
    pub fn is_rereading(&self) -> bool {
        self.binding.as_ref().is_some_and(|binding| binding.state == RowState::Rereading)
    }

    /// `row` has been committed with a batch. `has_more` is the batch's `more`.
    pub fn note_saved(&mut self, row: SourceRow, has_more: bool) {
        let state = match self.binding.as_ref().map(|binding| binding.state) {
            Some(state @ (RowState::Moved | RowState::Rereading)) if has_more => state,
            _ => RowState::Stored,
        };
        self.binding = Some(Binding { row, state });
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    pub fn notify(&self) -> Arc<Notify> {
        self.wakeup.notify.clone()
    }

    pub(super) fn is_busy(&self) -> bool {
        self.wakeup.is_busy
    }

    pub fn drain_soon(&mut self) {
        self.wants_drain = true;
        self.wakeup.wake();
    }

    pub fn fetch_soon(&mut self) {
        self.wants_fetch = true;
        self.wakeup.wake();
    }

    /// Fetches no later than `time`.
    pub fn fetch_by(&mut self, time: Time) {
        self.next_fetch = self.next_fetch.min(time);
        self.wakeup.wake();
    }

    pub(super) fn fetch_earlier(&mut self, by: Duration) {
        self.next_fetch = self.next_fetch - by;
    }

    /// False during a wait that the service named, or that guards the account.
    pub fn may_fetch_early(&self) -> bool {
        self.report.failure.as_ref().is_none_or(|it| it.fault.wait.is_none() && !it.is_lockout_risk())
    }

    /// Whether the rules may have changed, so that items on which one failed deserve another try.
    pub fn has_new_rules(&self) -> bool {
        self.has_new_rules
    }

    pub fn note_rules_tried(&mut self) {
        self.has_new_rules = false;
    }

    pub fn next_duty(&mut self, fetching: Fetching, now: Time) -> Duty {
        let fetching = if self.binding.is_some() { fetching } else { Fetching::Never };
        self.wakeup.is_busy = true;
        if fetching == Fetching::Regularly && now >= self.next_fetch && !self.wants_fetch {
            (self.wants_fetch, self.wants_drain) = (true, true);
        }
        if std::mem::take(&mut self.wants_drain) {
            self.last_drain = now;
            return Duty::Drain;
        }
        if fetching != Fetching::Never {
            if let Some(fetched) = self.unsaved.take() {
                return Duty::Save(Box::new(fetched));
            }
            if std::mem::take(&mut self.wants_fetch) {
                return Duty::Fetch;
            }
        }
        self.wakeup.is_busy = false;
        let wait = self.next_fetch.since(now);
        match fetching {
            Fetching::Regularly if self.report.failure.is_none() || self.plan.listens => {
                Duty::AwaitHint { wait, cursor: self.row().and_then(|row| row.cursor.clone()) }
            }
            Fetching::Regularly => Duty::Wait(wait),
            Fetching::Never | Fetching::OnRequest => Duty::Wait(Duration::MAX),
        }
    }

    pub fn begin_fetch(&mut self, now: Time) {
        self.report.fetching_since = Some(now);
    }

    pub fn end_fetch(&mut self) {
        self.report.fetching_since = None;
    }

    /// The senders of a source that listens were told to come again, so saving its batch later would repeat it.
    pub fn keep_unsaved(&mut self, fetched: Fetched) {
        match self.plan.listens {
            true => self.wants_fetch = true,
            false => self.unsaved = Some(fetched),
        }
    }

    /// The batch has been saved.
    pub fn note_success(&mut self, Fetched { batch, at, .. }: &Fetched, redactor: &Redactor, now: Time) {
        let report = &mut self.report;
        let earlier = std::mem::take(&mut report.warnings);
        for warning in &batch.warnings {
            let warning = Warning { fault: redactor.fault(warning.fault.clone()), ..warning.clone() };
            let same = earlier.iter().find(|(known, _)| known.fault.cause == warning.fault.cause);
            report.warnings.push((warning, same.map_or(now, |(_, since)| *since)));
        }
        log::fetch(&self.plan.name, report.failure.take().as_ref().map(|failure| &failure.fault), None);
        (report.last_check, report.last_success) = (Some(now), Some(*at));
        report.progress = batch.progress.clone();
        let asked = batch.next_check.map_or(Time::NEVER, Time::from).max(now + SHORTEST_WAIT);
        self.next_fetch = asked.min(now + self.plan.interval());
        self.wants_fetch |= batch.more;
        // Each hint puts off the regular fetch and its drain, which a busy source would then never reach.
        self.wants_drain |=
            report.drain_fault.is_some() && !self.last_drain.was_within(self.plan.interval(), now);
    }

    /// `fault` must be free of secrets.
    pub fn note_failure(&mut self, fault: Fault, now: Time) {
        let earlier = self.report.failure.take();
        log::fetch(&self.plan.name, earlier.as_ref().map(|failure| &failure.fault), Some(&fault));
        let (since, count) = earlier.map_or((now, 0), |failure| (failure.since.min(now), failure.count));
        let failure = Failure { fault, since, count: count.saturating_add(1) };
        let wait = match failure.fault.wait {
            Some(wait) => named_wait(wait),
            None if failure.is_lockout_risk() => LOCKOUT_WAIT,
            None => backoff(failure.count).min(self.plan.interval()),
        };
        self.next_fetch = now + wait;
        (self.report.failure, self.report.last_check, self.report.progress) =
            (Some(failure), Some(now), None);
    }

    /// `fault` must be free of secrets.
    pub fn set_drain_fault(&mut self, fault: Option<Fault>, now: Time) {
        self.report.drain_fault = lasting(fault, &self.report.drain_fault, now);
    }

    /// Its task starts again after a wait, and first drains what it may have left.
    pub fn note_panic(&mut self) {
        (self.wakeup.is_busy, self.wants_drain, self.report.fetching_since) = (false, true, None);
    }
}
