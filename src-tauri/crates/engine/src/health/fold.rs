//! From findings to a status. Pure.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::Finding;
use crate::view::{Component, ComponentState, Level, Problem, Reason, Status};

pub(super) const HELD: &str = "items saved, automations held";

pub(super) fn fold(
    mut components: Vec<Component>,
    findings: Vec<Finding>,
    running: bool,
    paused: bool,
) -> Status {
    for component in &mut components {
        let (kind, name) = (component.kind, component.name.clone());
        for finding in findings.iter().filter(|finding| finding.on.kind == kind && finding.on.name == name) {
            append(component, finding);
        }
    }
    let problems = problems(findings);
    let level = match () {
        () if problems.iter().any(|problem| problem.needs_human) => Level::NeedsYou,
        () if paused => Level::Paused,
        () if !running || !problems.is_empty() => Level::Degraded,
        () => Level::Fine,
    };
    let summary = match (running, problems.first()) {
        (true, Some(worst)) => worst.consequence.clone(),
        (true, None) => "All automations are running".to_owned(),
        (false, Some(worst)) => format!("Waybill is not running: {}", worst.consequence),
        (false, None) => "Waybill is not running".to_owned(),
    };
    Status { running, level, paused, summary, components, problems, notices: Vec::new() }
}

fn append(component: &mut Component, finding: &Finding) {
    component.state = match component.state {
        ComponentState::Disabled => ComponentState::Disabled,
        ComponentState::Failed => ComponentState::Failed,
        _ if finding.is_fatal => ComponentState::Failed,
        _ => ComponentState::Degraded,
    };
    component.reasons.push(Reason {
        cause: finding.fault.to_string(),
        consequence: finding.consequence.clone(),
        since: finding.since.stamp(),
        remedy: finding.fault.remedy.clone(),
    });
}

/// A store that is down comes first, since it holds up everything else.
fn problems(findings: Vec<Finding>) -> Vec<Problem> {
    let mut groups: Vec<Vec<Finding>> = Vec::new();
    for finding in findings.into_iter().filter(|finding| finding.is_problem) {
        match groups.iter_mut().find(|group| group[0].id == finding.id) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups.sort_by_key(|group| {
        let any = |holds: fn(&Finding) -> bool| group.iter().any(holds);
        let id = &group[0].id;
        Reverse((
            id.starts_with("store:"),
            any(|each| each.needs_human),
            id == "paused",
            any(|each| each.is_fatal),
        ))
    });
    groups.into_iter().map(problem).collect()
}

fn problem(group: Vec<Finding>) -> Problem {
    let first = group[0].clone();
    // One cause can have several consequences for one component, which is then not "1 more".
    let others = group.iter().filter(|other| other.on != first.on && other.consequence != first.consequence);
    let consequence = match others.map(|other| &other.on).collect::<BTreeSet<_>>().len() {
        0 => first.consequence,
        1 => format!("{}, and 1 more is affected", first.consequence),
        more => format!("{}, and {more} more are affected", first.consequence),
    };
    let mut affects: Vec<_> = group.iter().map(|finding| finding.on.clone()).collect();
    affects.dedup();
    Problem {
        id: first.id,
        cause: first.fault.cause,
        consequence,
        safe: first.safe.map(str::to_owned),
        remedy: first.fault.remedy,
        detail: first.fault.detail,
        since: group.iter().map(|finding| finding.since).fold(first.since, Ord::min).stamp(),
        needs_human: group.iter().any(|finding| finding.needs_human),
        affects,
        action: first.action,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Fault;
    use crate::clock::Time;
    use crate::view::{ComponentKind, ComponentRef};

    fn source(name: &str, state: ComponentState) -> Component {
        Component {
            name: name.to_owned(),
            kind: ComponentKind::Source,
            type_name: None,
            state,
            reasons: Vec::new(),
            last_check: None,
            last_success: None,
            unfinished: 0,
            progress: None,
        }
    }

    fn finding(name: &str, cause: &str) -> Finding {
        Finding::new(
            &ComponentRef::source(name),
            Fault::passing(cause),
            format!("{name} waits"),
            Time::default(),
        )
    }

    #[test]
    fn running_turns_degraded() {
        let sources = vec![source("a", ComponentState::Running), source("b", ComponentState::Running)];
        let status = fold(sources, vec![finding("a", "slow")], true, false);
        let states: Vec<_> = status.components.iter().map(|component| component.state).collect();
        assert_eq!(states, [ComponentState::Degraded, ComponentState::Running]);
        assert_eq!((status.level, status.summary.as_str()), (Level::Degraded, "a waits"));
    }

    #[test]
    fn disabled_stays_disabled() {
        let status = fold(
            vec![source("a", ComponentState::Disabled)],
            vec![finding("a", "slow").fatal()],
            true,
            false,
        );
        assert_eq!(status.components[0].state, ComponentState::Disabled);
    }

    #[test]
    fn a_second_reason_is_appended_and_does_not_soften_the_first() {
        let findings = vec![finding("a", "first").fatal(), finding("a", "second")];
        let component =
            fold(vec![source("a", ComponentState::Running)], findings, true, false).components.remove(0);
        let causes: Vec<_> = component.reasons.iter().map(|reason| reason.cause.as_str()).collect();
        assert_eq!((component.state, causes), (ComponentState::Failed, vec!["first", "second"]));
    }

    #[test]
    fn a_shared_cause_is_one_problem_and_what_needs_a_person_leads() {
        let findings = vec![
            finding("a", "down"),
            Finding { consequence: "2 items from a held".to_owned(), ..finding("a", "down") },
            finding("b", "down"),
            Finding { consequence: "1 item from b held".to_owned(), ..finding("b", "down") },
            finding("c", "down"),
            finding("d", "locked").urgent(true),
        ];
        let status = fold(Vec::new(), findings, true, true);
        let consequences: Vec<_> =
            status.problems.iter().map(|problem| problem.consequence.as_str()).collect();
        assert_eq!(consequences, ["d waits", "a waits, and 2 more are affected"]);
        assert_eq!((status.level, status.problems[1].affects.len()), (Level::NeedsYou, 3));
    }

    #[test]
    fn a_pause_leads_what_needs_nobody() {
        let pause = Finding { id: "paused".to_owned(), ..finding("b", "paused") };
        let status = fold(Vec::new(), vec![finding("a", "slow").fatal(), pause], true, true);
        assert_eq!((status.level, status.summary.as_str()), (Level::Paused, "b waits"));
    }

    #[test]
    fn a_hub_that_is_not_running_is_never_fine() {
        assert_eq!(fold(Vec::new(), Vec::new(), true, false).level, Level::Fine);
        assert_eq!(fold(Vec::new(), Vec::new(), false, false).level, Level::Degraded);
    }
}
