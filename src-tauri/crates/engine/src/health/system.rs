//! The stores, the configuration, and the engine itself.

use std::time::Duration;

use super::fold::HELD;
use super::{Finding, Survey};
use crate::Fault;
use crate::store::TroubleKind;
use crate::view::{Action, ComponentKind, ComponentRef, ComponentState, StoreName};

/// How long a lock or a replaced file may take to clear by itself.
const GRACE: Duration = Duration::from_secs(10);

pub(super) fn survey(survey: &mut Survey) {
    for name in ["items", "queue", "config", "audit", "notifications"] {
        let is_enabled = name != "notifications" || survey.core.has_alerter();
        let last_check = survey.core.upkeep.last_audit().filter(|_| name == "audit").map(|at| at.stamp());
        survey.component(&ComponentRef::system(name), is_enabled).last_check = last_check;
    }
    store(survey, StoreName::Queue);
    store(survey, StoreName::Items);

    if let Some((fault, since)) = survey.core.faults.config().cloned() {
        let on = ComponentRef::system("config");
        let finding = match survey.core.is_configured() {
            true => Finding::new(&on, fault, "changes to the configuration are not applied", since)
                .safe("The last good configuration goes on running."),
            false => {
                Finding::new(&on, fault, "no automations run until the configuration is fixed", since).fatal()
            }
        };
        survey.add(finding.known_as("invalid").urgent(true).action(Action::OpenConfig));
    }
    if let Some((fault, since)) = survey.core.faults.alerter().cloned() {
        let on = ComponentRef::system("notifications");
        let finding = Finding::new(&on, fault, "problems raise no notification", since);
        survey.add(finding.known_as("silent").urgent(false).safe("Automations are not affected."));
    }
    if let Some((fault, since)) = survey.core.faults.file_removal().cloned() {
        let consequence = "files of finished messages stay on the disk";
        let finding = Finding::new(&ComponentRef::system("queue"), fault, consequence, since);
        survey.add(finding.known_as("copies").safe("Messages are still sent.").action(Action::Recheck));
    }
    for (task, (fault, since)) in survey.core.faults.panics().to_vec() {
        let on = if task.kind == ComponentKind::Source { super::sources::shown_as(&task.name) } else { task };
        let finding = Finding::new(&on, fault, format!("the work of {} was interrupted", on.name), since);
        survey.add(finding.safe("What was saved is kept.").action(Action::Recheck));
    }
    if let Some(since) = survey.core.activity.paused_since() {
        let fault = Fault::passing("Automations were paused");
        let fault = Fault { remedy: "Resume them when you are ready.".to_owned(), ..fault };
        let finding = Finding::new(&ComponentRef::system("queue"), fault, "automations are paused", since);
        let safe = survey.core.items.is_up().then_some("New items are still saved.");
        survey.add(Finding { id: "paused".to_owned(), safe, ..finding.action(Action::Resume) });
    }
}

/// Marks the store, and every component that depends on it.
fn store(survey: &mut Survey, name: StoreName) {
    let Some((kind, fault, since)) = survey.core.store(name).trouble() else { return };
    let meanwhile = match survey.core.sources.iter().any(|source| source.plan.enabled && source.plan.listens)
    {
        true => {
            "Webhooks tell their senders to try again. Other sources are read on from where they stopped."
        }
        false => "Sources are read on from where they stopped.",
    };
    let (consequence, safe) = match (survey.core.items.is_up(), survey.core.queue.is_up()) {
        (true, _) => (HELD, "Held items go out when the queue is back."),
        (false, true) => ("new items are not saved", meanwhile),
        (false, false) => ("nothing is saved or sent", meanwhile),
    };
    let is_passing =
        matches!(kind, TroubleKind::Locked | TroubleKind::Replaced) && survey.now.since(since) < GRACE;
    let action =
        if kind == TroubleKind::Damaged { Action::SetAside { store: name } } else { Action::Recheck };
    let finding = Finding::new(&ComponentRef::system(name.word()), fault, consequence, since)
        .known_as("store")
        .urgent(!is_passing)
        .safe(safe)
        .action(action);
    survey.add(finding.clone().fatal());
    for component in survey.components.iter().filter(|component| component.state != ComponentState::Disabled)
    {
        if component.kind == ComponentKind::Source
            || (component.kind, name) == (ComponentKind::Destination, StoreName::Queue)
        {
            let on = ComponentRef { kind: component.kind, name: component.name.clone() };
            survey.findings.push(Finding { on, ..finding.clone() });
        }
    }
}
