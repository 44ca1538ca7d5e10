//! What keeps a person who is away from being told. None of it needs a person, so none of it causes an alert
//! or stops the heartbeat.

use super::{Finding, Survey};
use crate::Fault;
use crate::away::is_about;
use crate::clock::Time;
use crate::view::{Action, ComponentRef};

/// Call it last, since it looks at the other findings.
pub(super) fn survey(survey: &mut Survey) {
    if !survey.core.plan.alerts.is_empty() {
        let on = ComponentRef::system("alerts");
        survey.component(&on, true);
        unsent_alerts(survey, &on);
        no_way_to_tell(survey, &on);
    }
    if survey.core.plan.heartbeat.is_some() {
        heartbeat(survey, &ComponentRef::system("heartbeat"));
    }
    for (name, failure) in &survey.core.away.unsent_answers {
        let (on, consequence) =
            (ComponentRef::source(name), format!("a command from {name} is not answered"));
        let finding =
            silent(&format!("answers:{name}"), &on, failure.fault.clone(), consequence, failure.since);
        survey.add(finding.action(Action::Recheck));
    }
}

fn silent(id: &str, on: &ComponentRef, fault: Fault, consequence: impl Into<String>, since: Time) -> Finding {
    let finding = Finding::new(on, fault, consequence, since);
    Finding { id: format!("silent:{id}"), ..finding.urgent(false).safe("Automations are not affected.") }
}

fn unsent_alerts(survey: &mut Survey, on: &ComponentRef) {
    let away = &survey.core.away;
    for (name, failure) in &away.unsent_alerts {
        let consequence = format!("an alert to {name} was not sent");
        let finding =
            silent(&format!("alerts:{name}"), on, failure.fault.clone(), consequence, failure.since);
        survey.add(finding.action(Action::Recheck));
    }
    if let Some((fault, since)) = away.unsaved_record.clone() {
        let finding = silent("record", on, fault, "alerts may be repeated after a restart", since);
        survey.add(finding.action(Action::Recheck));
    }
}

fn no_way_to_tell(survey: &mut Survey, on: &ComponentRef) {
    let plan = &survey.core.plan;
    let is_enabled = |name: &&String| plan.destinations.get(*name).is_some_and(|known| known.enabled);
    let enabled: Vec<&String> = plan.alerts.iter().filter(is_enabled).collect();
    if enabled.is_empty() {
        let fault = Fault::setup("Every destination of `alerts` is disabled", "Enable one, or name another.");
        let finding = silent("disabled", on, fault, "problems raise no alert", survey.core.uptime.resumed());
        return survey.add(finding.action(Action::OpenConfig));
    }
    // The findings of one problem share an id, and each names one of the components that it is about.
    let concerns = |id: &str, name: &str| {
        survey.findings.iter().any(|each| each.id == id && is_about(id, std::slice::from_ref(&each.on), name))
    };
    let untold = (survey.findings.iter())
        .find(|finding| finding.needs_human && enabled.iter().all(|name| concerns(&finding.id, name)));
    if let Some(Finding { on: ComponentRef { name, .. }, since, .. }) = untold {
        let fault = Fault::setup(
            "An alert never goes through the destination that it is about, and `alerts` has no other",
            "Add a second destination to `alerts`, or a `heartbeat`.",
        );
        let finding = silent("only", on, fault, format!("no alert tells of the problem with {name}"), *since);
        survey.add(finding.action(Action::OpenConfig));
    }
}

fn heartbeat(survey: &mut Survey, on: &ComponentRef) {
    let away = &survey.core.away;
    survey.component(on, true).last_success = away.last_heartbeat.map(Time::stamp);
    if let Some(failure) = &away.failed_heartbeat {
        let fault =
            Fault::setup("The heartbeat failed", "Check its address. Waybill keeps trying by itself.")
                .with_detail(&failure.fault);
        let finding =
            silent("heartbeat", on, fault, "the heartbeat does not reach its service", failure.since);
        survey.add(finding.action(Action::Recheck));
    }
}
