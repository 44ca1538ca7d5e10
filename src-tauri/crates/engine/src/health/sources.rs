//! What is wrong with sources, and with the items that they brought.

use std::time::Duration;

use super::{Finding, Survey, action_for};
use crate::clock::DAY;
use crate::error::Reported;
use crate::plan::SENT;
use crate::state::SourceState;
use crate::store::items::debts::{self, Backlog};
use crate::store::items::notices::{self, NoticeRow};
use crate::store::items::review::{self, Group};
use crate::view::{Action, ComponentRef, DropReason, ItemState, Notice};
use crate::wording::{count, span};
use crate::{Fault, FaultKind, ids};

/// A fetch that takes longer is shown, although it may still succeed.
const SLOW_FETCH: Duration = Duration::from_secs(10);
/// The same for a fetch that is one page of a long sync.
const SLOW_PAGE: Duration = Duration::from_secs(60);

pub(super) fn survey(survey: &mut Survey) {
    let recent = survey.now - 7 * DAY;
    let read = |db: &_| Ok((debts::backlogs(db)?, review::groups(db)?, notices::open(db, recent)?));
    let (backlogs, groups, notices) = survey.core.items.read(read).reported().unwrap_or_default();
    for state in survey.core.sources.iter().filter(|state| state.plan.name != SENT) {
        source(survey, state, &backlogs);
    }
    backlogs.iter().for_each(|each| backlog(survey, each));
    groups.into_iter().for_each(|each| to_review(survey, each));
    notices.into_iter().for_each(|each| notice(survey, each));
}

/// The source behind `send` is no component of its own.
pub(super) fn shown_as(name: &str) -> ComponentRef {
    if name == SENT { ComponentRef::system("items") } else { ComponentRef::source(name) }
}

/// The name of a stored source, and the component that carries its reasons.
pub(super) fn owner(survey: &Survey, uid: &str) -> (String, ComponentRef) {
    let name = survey.core.sources.name_of(uid);
    (name.to_owned(), shown_as(if survey.core.sources.of(uid).is_some() { name } else { SENT }))
}

fn source(survey: &mut Survey, source: &SourceState, backlogs: &[Backlog]) {
    let (plan, report) = (&source.plan, source.report());
    let (name, progress) = (plan.name.as_str(), report.progress.clone());
    let (on, now) = (ComponentRef::source(name), survey.now);
    let (last_check, last_success) = (report.last_check.or(report.last_success), report.last_success);
    let held =
        backlogs.iter().find(|backlog| source.uid() == Some(&backlog.uid)).map_or(0, |backlog| backlog.held);

    let mut failures = Vec::new();
    let failed = |fault: &Fault, consequence: String, since| {
        Finding::new(&on, fault.clone(), consequence, since).action(action_for(fault, &on))
    };
    if let Some(failure) = &report.failure {
        let finding = failed(&failure.fault, format!("nothing new comes from {name}"), failure.since)
            .safe("What was already saved is not affected.");
        failures.push(Finding { is_fatal: finding.needs_human, ..finding.of_fetching() });
    }
    if let Some(since) = report.fetching_since
        && report.failure.is_none()
        && plan.connector.run_limit().is_none()
        && survey.core.uptime.time_awake(since, now) > if progress.is_some() { SLOW_PAGE } else { SLOW_FETCH }
    {
        let remedy = "Waybill goes on waiting. If this lasts, check the server or the drive that it reads.";
        let fault = Fault::new(FaultKind::Passing, "The source is slow to answer", remedy);
        let finding = Finding::new(&on, fault, format!("nothing new comes from {name}"), since);
        failures.push(finding.safe("What was already saved is not affected.").of_fetching());
    }
    if let Some((fault, since)) = report.drain_fault.as_ref().filter(|_| held > 0) {
        let consequence = format!("{} from {name} held", count(held, "item"));
        failures.push(failed(fault, consequence, *since).safe("They go once the source answers."));
    }
    failures.extend(
        report.warnings.iter().map(|(each, since)| failed(&each.fault, each.consequence.clone(), *since)),
    );
    if let (Some(limit), Some(row)) = (plan.expect_every, source.row())
        && survey.core.age(&on, row.quiet_since) > limit
    {
        let cause = format!("{name} has brought nothing new for more than {}", span(limit));
        let fault = Fault::setup(cause, "Check whatever feeds it, or raise its `expect_every`.");
        failures.push(failed(&fault, format!("{name} is silent"), row.quiet_since + limit).of_fetching());
    }
    if plan.allowlist.is_empty() && plan.connector.control().is_none() {
        let fault = Fault::setup(
            format!("{name} allows nobody"),
            "Allow the senders whose messages may run automations.",
        );
        let finding = Finding::new(&on, fault, format!("every item from {name} is rejected"), report.added);
        failures.push(finding.urgent(false).action(Action::Allow { source: name.to_owned() }));
    }

    let component = survey.component(&on, plan.enabled);
    (component.type_name, component.unfinished, component.progress) =
        (Some(plan.type_name.clone()), held, progress);
    (component.last_check, component.last_success) =
        (last_check.map(|at| at.stamp()), last_success.map(|at| at.stamp()));
    if plan.enabled {
        failures.into_iter().for_each(|finding| survey.add_failure(finding));
    }
}

/// Held items that nothing will drain.
fn backlog(survey: &mut Survey, backlog: &Backlog) {
    let Some(since) = backlog.since.filter(|_| survey.core.is_configured()) else { return };
    let (name, on) = owner(survey, &backlog.uid);
    let review = Action::ReviewItems { source: Some(name.clone()) };
    let (cause, remedy, action) = match survey.core.sources.of(&backlog.uid).map(|source| source.plan.enabled)
    {
        None => ("is no longer configured", "Add the source again, or dismiss its held items.", review),
        Some(false) => ("is disabled", "Enable it, or dismiss its held items.", Action::OpenConfig),
        Some(true) if survey.is_overdue(&on, since) && !survey.is_explained(&on) => {
            ("has held items for more than an hour", "Make sure that Waybill is running.", Action::Recheck)
        }
        Some(true) => return,
    };
    let consequence = format!("{} from {name} held", count(backlog.held, "item"));
    let finding = Finding::new(&on, Fault::setup(format!("{name} {cause}"), remedy), consequence, since);
    survey.add(finding.safe("The items are saved.").action(action));
}

fn to_review(survey: &mut Survey, group: Group) {
    let (name, mut on) = owner(survey, &group.uid);
    let replay = "Replay them, or dismiss them.";
    let (kind, cause, fate, remedy) = match (group.state, group.reason) {
        (ItemState::Held, _) => {
            ("rule", "A rule failed on items", "held", "Fix the rule, or dismiss the items.")
        }
        (ItemState::Unaccounted, _) => {
            on = ComponentRef::system("audit");
            ("unaccounted", "Waybill's record of some items is incomplete", "unaccounted for", replay)
        }
        (ItemState::Baseline, _) => (
            "moved",
            "An edit of the source brought items into view that may be old",
            "saved without running rules",
            "Replay them if they are news, or dismiss them.",
        ),
        (_, Some(DropReason::Gone)) => ("gone", "Held items have left their source", "dropped", replay),
        (_, Some(DropReason::Overflow)) => ("overflow", "Too many items were held", "dropped", replay),
        (_, Some(DropReason::NotAllowed)) => (
            "not_allowed",
            "Lines name a destination that their outbox may not use",
            "dropped",
            "Add it to the outbox's `to` and replay them, or dismiss them.",
        ),
        _ => (
            "unreadable",
            "Some input could not be read",
            "dropped",
            "Fix what wrote it, then dismiss the items.",
        ),
    };
    let fault = Fault { detail: group.detail, ..Fault::setup(cause, remedy) };
    let finding =
        Finding::new(&on, fault, format!("{} from {name} {fate}", count(group.count, "item")), group.since)
            .urgent(group.state != ItemState::Baseline)
            .safe("They are kept until you decide.")
            .action(Action::ReviewItems { source: Some(name.clone()) });
    survey.add(Finding { id: format!("review:{kind}:{name}"), ..finding });
}

fn notice(survey: &mut Survey, NoticeRow { seq, uid, at, text, gap }: NoticeRow) {
    let (id, owner) = (ids::notice(seq), uid.map(|uid| owner(survey, &uid)));
    if !gap {
        return survey.notices.push(Notice { id, source: owner.map(|(name, _)| name), at: at.stamp(), text });
    }
    let from = owner.as_ref().map(|(name, _)| format!(" from {name}")).unwrap_or_default();
    let on = owner.map_or_else(|| ComponentRef::system("items"), |(_, on)| on);
    let remedy = "Look there for anything that matters, then dismiss this.";
    let fault = Fault::setup(text.trim_end_matches('.'), remedy);
    let finding = Finding::new(&on, fault, format!("items{from} may have been missed"), at).known_as("gap");
    // Only a source's newest gap is shown. Dismissing it closes the older ones too.
    if !survey.findings.iter().any(|other| other.id == finding.id) {
        survey.add(finding.urgent(false).action(Action::Dismiss { id }));
    }
}
