//! The checks that need more than one table of the configuration.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::allowlist::{Allowlist, Spelling};
use super::{DestinationPlan, Plan, PlanError, PlanPart, PlanSpec, SENT, SourcePlan, SourceSpec, sent};
use crate::clock::DAY;
use crate::rules::{Rule, Vocabulary};
use crate::{Handling, RuleSpec};

/// The key at fault, and why.
type Flaw = (&'static str, String);

impl Plan {
    pub fn compile(spec: PlanSpec) -> Result<Self, PlanError> {
        let at = |part: PlanPart| move |(key, message): Flaw| PlanError { part, key, message };
        let region = spec.region.as_deref().map(region).transpose().map_err(at(PlanPart::Top))?;
        let mut plan = Self {
            retention: spec.retention.unwrap_or(30 * DAY),
            sources: Default::default(),
            destinations: Default::default(),
            rules: Vec::new(),
        };
        for spec in spec.sources {
            check_source(&spec).map_err(at(PlanPart::Source(spec.name.clone())))?;
            plan.sources.insert(spec.name.clone(), source(spec, region));
        }
        for spec in spec.destinations {
            let profile = spec.connector.profile();
            plan.destinations.insert(spec.name.clone(), Arc::new(DestinationPlan { spec, profile }));
        }
        for (index, spec) in spec.rules.into_iter().enumerate() {
            let name = spec.name.clone();
            let named = |(key, message): Flaw| (key, format!("rule \"{name}\": {message}"));
            let rule = plan.compile_rule(spec).and_then(|rule| plan.check_new(rule));
            plan.rules.push(rule.map_err(named).map_err(at(PlanPart::Rule(index)))?);
        }
        plan.sources.insert(SENT.to_owned(), source(sent::spec(), None));
        Ok(plan)
    }

    pub(crate) fn compile_rule(&self, spec: RuleSpec) -> Result<Rule, Flaw> {
        if spec.from.is_empty() {
            return Err(("from", "it needs a source".to_owned()));
        }
        let mut fields = Some(BTreeSet::new());
        for name in &spec.from {
            let source =
                self.sources.get(name).ok_or_else(|| missing("from", "source", name, self.sources.keys()))?;
            fields =
                fields.zip(source.profile.fields).map(|(all, own)| all.iter().chain(own).copied().collect());
        }
        for name in &spec.to {
            if self.destination("to", name)?.profile.handling > Handling::Reads && spec.digest.is_some() {
                return Err((
                    "digest",
                    format!("\"{name}\" acts on one mail or file, so it cannot take a digest"),
                ));
            }
        }
        if let Some(via) = &spec.via {
            if !self.destination("via", via)?.profile.answers {
                return Err(("via", format!("\"{via}\" gives no output; `via` takes a command or an llm")));
            }
            if spec.to.contains(via) {
                return Err(("via", format!("\"{via}\" cannot be both in `via` and in `to`")));
            }
        }
        Rule::compile(spec, Vocabulary { fields, ..Vocabulary::default() })
    }

    fn destination(&self, key: &'static str, name: &str) -> Result<&Arc<DestinationPlan>, Flaw> {
        self.destinations.get(name).ok_or_else(|| missing(key, "destination", name, self.destinations.keys()))
    }

    fn check_new(&self, rule: Rule) -> Result<Rule, Flaw> {
        let spec = &rule.spec;
        if spec.name.trim().is_empty() || self.rule(&spec.name).is_some() {
            return Err(("name", "each rule needs a name of its own".to_owned()));
        }
        if spec.to.is_empty() {
            return Err(("to", "it needs a destination".to_owned()));
        }
        for (from, to) in spec.from.iter().flat_map(|from| spec.to.iter().map(move |to| (from, to))) {
            let reads = self.sources.get(from).and_then(|source| source.profile.reads.as_ref());
            if reads.is_some() && reads == self.destination("to", to)?.profile.writes.as_ref() {
                return Err((
                    "to",
                    format!("\"{to}\" writes where \"{from}\" reads, so the rule would feed itself"),
                ));
            }
        }
        Ok(rule)
    }
}

fn missing<'a>(key: &'static str, kind: &str, name: &str, known: impl Iterator<Item = &'a String>) -> Flaw {
    let known: Vec<&str> = known.map(String::as_str).filter(|known| *known != SENT).take(12).collect();
    let hint = if known.is_empty() { String::new() } else { format!(" (there are {})", known.join(", ")) };
    (key, format!("there is no {kind} named \"{name}\"{hint}"))
}

fn region(code: &str) -> Result<phonenumber::country::Id, Flaw> {
    code.to_uppercase()
        .parse()
        .map_err(|_| ("region", format!("\"{code}\" is not a country code such as \"US\"")))
}

fn check_source(spec: &SourceSpec) -> Result<(), Flaw> {
    let flaw = |key, message: &str| Err((key, message.to_owned()));
    if spec.name == SENT {
        flaw("type", "this name is taken by the messages that `waybill send` saves")
    } else if spec.every.is_some_and(|every| every < Duration::from_secs(1)) {
        flaw("every", "`every` must be 1 s or more")
    } else if spec.max_held == Some(0) {
        flaw("max_held", "`max_held` must be 1 or more")
    } else if spec.allow.iter().flatten().any(|entry| entry.trim().is_empty()) {
        flaw("allow", "`allow` has an empty entry")
    } else if let Some(entry) = spec.allow.iter().flatten().find(|e| e.contains('*') && e.trim() != "*") {
        flaw(
            "allow",
            &format!("\"{entry}\" would match nobody: write \"@example.org\" for a domain, or \"*\" alone"),
        )
    } else {
        Ok(())
    }
}

fn source(spec: SourceSpec, region: Option<phonenumber::country::Id>) -> Arc<SourcePlan> {
    let profile = spec.connector.profile();
    let spelling = if profile.sender_ids { Spelling::ServiceIds } else { Spelling::Addresses(region) };
    let allowlist = match &spec.allow {
        Some(entries) => Allowlist::new(entries.iter().map(String::as_str), spelling),
        None => Allowlist::new((!profile.closed).then_some("*"), spelling),
    };
    Arc::new(SourcePlan { spec, profile, allowlist })
}
