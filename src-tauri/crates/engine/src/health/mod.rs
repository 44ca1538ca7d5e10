//! The status is worked out afresh at each request, so it cannot go stale.

pub(crate) mod alerts;
mod away;
mod destinations;
mod fold;
mod holds;
mod loops;
pub(crate) mod notified;
mod source_notes;
mod sources;
mod system;
mod waits;

use std::time::Duration;

pub(crate) use destinations::restored;

use crate::clock::{HOUR, Time};
use crate::state::Core;
use crate::view::{Action, Component, ComponentKind, ComponentRef, ComponentState, Notice, Status};
use crate::{Fault, FaultKind};

/// How long passing trouble, or any unfinished work, may last before it needs a person.
pub(crate) const PATIENCE: Duration = HOUR;

pub(crate) const DOUBT_REMEDY: &str =
    "Look whether it arrived. Resend it if it did not, and otherwise close it.";

/// One thing that is wrong with one component.
#[derive(Debug, Clone)]
struct Finding {
    on: ComponentRef,
    /// Findings with one id are one problem.
    id: String,
    fault: Fault,
    consequence: String,
    safe: Option<&'static str>,
    since: Time,
    needs_human: bool,
    /// The component does none of its work.
    is_fatal: bool,
    /// It says that a source brings nothing, so it goes when the source is put aside.
    is_of_fetching: bool,
    /// Otherwise it is only a reason of its component.
    is_problem: bool,
    action: Option<Action>,
}

impl Finding {
    fn new(on: &ComponentRef, fault: Fault, consequence: impl Into<String>, since: Time) -> Self {
        Self {
            on: on.clone(),
            id: format!("fault:{}", fault.cause),
            needs_human: fault.kind.needs_human(),
            fault,
            consequence: consequence.into(),
            safe: None,
            since,
            is_fatal: false,
            is_of_fetching: false,
            is_problem: true,
            action: None,
        }
    }

    /// For a problem whose cause changes as it lasts, such as one with a count.
    fn known_as(self, kind: &str) -> Self {
        Self { id: format!("{kind}:{}", self.on.name), ..self }
    }

    fn safe(self, safe: &'static str) -> Self {
        Self { safe: Some(safe), ..self }
    }

    fn action(self, action: Action) -> Self {
        Self { action: Some(action), ..self }
    }

    fn of_fetching(self) -> Self {
        Self { is_of_fetching: true, ..self }
    }

    fn fatal(self) -> Self {
        Self { is_fatal: true, ..self }
    }

    fn urgent(self, needs_human: bool) -> Self {
        Self { needs_human, ..self }
    }
}

/// What the parts of this module gather, before it is folded.
struct Survey<'a> {
    core: &'a Core,
    now: Time,
    components: Vec<Component>,
    findings: Vec<Finding>,
    notices: Vec<Notice>,
}

pub(crate) fn status(core: &mut Core) -> Status {
    core.items.notice_replacement();
    core.queue.notice_replacement();
    let now = core.now();
    let mut survey = Survey { core, now, components: Vec::new(), findings: Vec::new(), notices: Vec::new() };
    sources::survey(&mut survey);
    source_notes::survey(&mut survey);
    loops::survey(&mut survey);
    destinations::survey(&mut survey);
    // After the others, because reading for them may be what shows that a store is down.
    system::survey(&mut survey);
    away::survey(&mut survey);
    let Survey { core, components, findings, notices, .. } = survey;
    let (running, paused) = (core.activity.runs_everything(), core.activity.is_paused());
    Status { notices, ..fold::fold(components, findings, running, paused) }
}

impl Survey<'_> {
    fn add(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    /// Adds a connector's failure, which may pass by itself or be due to the machine being offline.
    fn add_failure(&mut self, finding: Finding) {
        let finding = match self.core.cut_off_since(&finding.on) {
            Some(since) if finding.fault.kind == FaultKind::Network => {
                let fault =
                    Fault::new(FaultKind::Network, "This computer is offline", "Connect to a network.");
                let offline = Finding::new(&finding.on, fault, "automations wait for the network", since)
                    .safe("Everything that is due goes when the network is back.");
                Finding { is_of_fetching: finding.is_of_fetching, ..offline }
            }
            _ => {
                let needs_human = finding.needs_human || self.is_overdue(&finding.on, finding.since);
                finding.urgent(needs_human)
            }
        };
        self.add(finding);
    }

    fn is_overdue(&self, on: &ComponentRef, since: Time) -> bool {
        self.core.age(on, since) > PATIENCE
    }

    /// Whether something else already explains why the component's work waits.
    fn is_explained(&self, on: &ComponentRef) -> bool {
        self.core.activity.is_paused()
            || !self.core.both_up()
            || self.findings.iter().any(|finding| finding.on == *on)
    }

    fn component(&mut self, on: &ComponentRef, is_enabled: bool) -> &mut Component {
        let index = self.components.len();
        self.components.push(Component {
            name: on.name.clone(),
            kind: on.kind,
            type_name: None,
            state: if is_enabled { ComponentState::Running } else { ComponentState::Disabled },
            reasons: Vec::new(),
            last_check: None,
            last_success: None,
            unfinished: 0,
            progress: None,
        });
        &mut self.components[index]
    }
}

fn action_for(fault: &Fault, on: &ComponentRef) -> Action {
    match fault.kind {
        FaultKind::SignIn => Action::SignIn { component: on.clone() },
        FaultKind::Permission if on.kind == ComponentKind::Source => {
            Action::GrantPermission { source: on.name.clone() }
        }
        FaultKind::Credentials | FaultKind::Setup | FaultKind::Permission => {
            Action::Edit { component: on.clone() }
        }
        FaultKind::Passing | FaultKind::Busy | FaultKind::Network => Action::Recheck,
    }
}
