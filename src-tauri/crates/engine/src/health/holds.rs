//! Messages that wait for a person because their rule or agent must ask: one problem for each of those and
//! each reason.

use super::destinations::KEPT;
use super::{Finding, Survey};
use crate::error::Reported;
use crate::store::queue::Stage;
use crate::store::queue::history::{self, HeldJobs};
use crate::view::ComponentRef;
use crate::wording::count;
use crate::{Fault, agent_of_rule};

/// They have no action, since a button would approve a text unseen.
pub(super) fn survey(survey: &mut Survey) {
    let held = survey.core.queue.read(history::held).reported().unwrap_or_default();
    for of_rule in held.chunk_by(|one, other| (&one.rule, one.stage) == (&other.rule, other.stage)) {
        let (HeldJobs { rule, stage, .. }, total) = (&of_rule[0], of_rule.iter().map(|it| it.count).sum());
        let (id, fault, consequence) = match (stage, agent_of_rule(rule)) {
            (_, Some(agent)) => of_agent(rule, agent, *stage, total),
            (Stage::OverLimit, None) => over_limit(rule, total),
            _ => awaiting_approval(rule, total),
        };
        for HeldJobs { destination, since, .. } in of_rule {
            let finding =
                Finding::new(&ComponentRef::destination(destination), fault.clone(), &consequence, *since);
            survey.add(Finding { id: id.clone(), ..finding.safe(KEPT) });
        }
    }
}

fn awaiting_approval(rule: &str, total: u64) -> (String, Fault, String) {
    let fault = Fault::setup(
        format!("The rule \"{rule}\" asks you before it sends"),
        "Run `waybill approve` to read what waits. Send a message with `waybill approve JOB`, or close it with \
         `waybill dismiss JOB`.",
    );
    let verb = if total == 1 { "waits" } else { "wait" };
    (
        format!("approval:{rule}"),
        fault,
        format!("{} of {rule} {verb} for your approval", count(total, "message")),
    )
}

fn of_agent(rule: &str, agent: &str, stage: Stage, total: u64) -> (String, Fault, String) {
    let (kind, cause, fate) = match stage {
        Stage::OverLimit => ("limit", "sent more than its limit allows", "held by its limit"),
        _ if total == 1 => ("approval", "needs your approval to send", "waits for your approval"),
        _ => ("approval", "needs your approval to send", "wait for your approval"),
    };
    let fault = Fault::setup(
        format!("The agent \"{agent}\" {cause}"),
        "Run `waybill approve` to read what waits. Send a message with `waybill approve JOB`, or close it with \
         `waybill dismiss JOB`. Both take `--agent AGENT` for all of them.",
    );
    (format!("{kind}:{rule}"), fault, format!("{} of the agent {agent} {fate}", count(total, "message")))
}

fn over_limit(rule: &str, total: u64) -> (String, Fault, String) {
    let fault = Fault::setup(
        format!("The rule \"{rule}\" matched more often than its limit allows"),
        "Run `waybill approve` to see what is held. Release it all with `waybill approve --rule RULE`, or close \
         it with `waybill dismiss --rule RULE`.",
    );
    (format!("limit:{rule}"), fault, format!("{} of {rule} held by its limit", count(total, "message")))
}
