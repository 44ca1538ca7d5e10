//! Rules that keep feeding their own source.

use super::{Finding, Survey};
use crate::Fault;
use crate::state::Loop;
use crate::view::{Action, ComponentRef};

const REMEDY: &str = "Give the rule a `when` that leaves out what it causes itself, or a `limit`. \
                      `waybill pause` stops it meanwhile.";

pub(super) fn survey(survey: &mut Survey) {
    let loops = survey.core.loops.running(survey.now);
    survey.findings.extend(loops.map(|(source, found)| finding(source, found)));
}

fn finding(source: &str, found: &Loop) -> Finding {
    let names: Vec<String> = found.rules.iter().map(|rule| format!("\"{rule}\"")).collect();
    let subject = if names.len() == 1 { "The rule" } else { "One of the rules" };
    let fault = Fault::setup(format!("{subject} {} keeps feeding its own source", names.join(", ")), REMEDY);
    let consequence = format!("automations from {source} run in a loop");
    Finding::new(&ComponentRef::source(source), fault, consequence, found.since)
        .known_as("loop")
        .action(Action::OpenConfig)
}
