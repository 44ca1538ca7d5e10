//! A rule as the window's form has it: a [`RuleSpec`], which lacks the newer keys.

use waybill_engine::{RuleDefinition, RuleSpec};

use crate::RequestError;

/// `via` is the rule's first step, and `to` has the destinations of all its branches.
pub fn of(rule: &RuleDefinition) -> RuleSpec {
    let mut to = rule.to.clone();
    for name in rule.then.iter().flat_map(|branch| &branch.to) {
        if !to.contains(name) {
            to.push(name.clone());
        }
    }
    RuleSpec {
        name: rule.name.clone(),
        from: rule.from.clone(),
        when: rule.when.clone(),
        via: rule.via.first().cloned(),
        to,
        text: rule.text.clone(),
        digest: rule.digest.clone(),
        timezone: rule.timezone.clone(),
    }
}

/// The saved rule with the form's keys in place of its own. A change that would lose steps or branches
/// is refused.
pub fn merge(form: RuleSpec, saved: Option<&RuleDefinition>) -> Result<RuleDefinition, RequestError> {
    let Some(saved) = saved else { return Ok(form.into()) };
    let RuleSpec { name, from, when, via, to, text, digest, timezone } = form;
    let shown = of(saved);
    let via = match saved.via.len() {
        0 | 1 => via.into_iter().collect(),
        _ if via == shown.via => saved.via.clone(),
        _ => return Err(only_in_file("via", "this rule has several steps")),
    };
    let same_destinations = to.len() == shown.to.len() && shown.to.iter().all(|name| to.contains(name));
    let to = if saved.then.is_empty() {
        to
    } else if to.is_empty() || same_destinations {
        Vec::new()
    } else {
        return Err(only_in_file("to", "this rule's branches choose its destinations"));
    };
    Ok(RuleDefinition { name, from, when, via, to, text, digest, timezone, ..saved.clone() })
}

fn only_in_file(key: &str, cause: &str) -> RequestError {
    let refusal = RequestError::invalid(format!("{cause}, which cannot be changed here"));
    RequestError { key: Some(key.to_owned()), ..refusal.with_remedy("Change them in waybill.toml.") }
}
