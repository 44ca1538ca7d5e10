//! The checks of a rule against the sources, destinations and other rules.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{DestinationPlan, Plan, SENT, SourcePlan};
use crate::rules::{Flaw, Rule, Vocabulary};
use crate::{Handling, RuleDefinition};

const TAG_PREFIX: &str = "tag:";
/// How many of the names that exist an error lists.
const MOST_HINTS: usize = 12;

impl Plan {
    /// Also takes a draft, which may lack a name and a destination.
    pub(crate) fn compile_rule(&self, definition: RuleDefinition) -> Result<Rule, Flaw> {
        let sources = self.sources_named(&definition.from)?;
        let mut fields = Some(BTreeSet::new());
        for source in &sources {
            fields =
                fields.zip(source.profile.fields).map(|(all, own)| all.iter().chain(own).copied().collect());
        }
        for (key, name) in recipients(&definition) {
            let destination = self.destination(key, name)?;
            if destination.connector.replies_to().is_some() && definition.digest.is_some() {
                return Err((
                    "digest",
                    format!("\"{name}\" replies to one sender, so it cannot take a digest"),
                ));
            }
            if destination.profile.handling > Handling::Reads && definition.digest.is_some() {
                let why = format!("\"{name}\" acts on one mail or file, so it cannot take a digest");
                return Err(("digest", why));
            }
        }
        for step in &definition.via {
            if !self.destination("via", step)?.profile.answers {
                return Err((
                    "via",
                    format!("\"{step}\" gives no output; `via` takes a command, llm or http"),
                ));
            }
        }
        let mut rule = Rule::compile(definition, Vocabulary { fields, ..Vocabulary::default() })?;
        rule.sources = sources.iter().map(|source| source.name.clone()).collect();
        Ok(rule)
    }

    pub(super) fn add_rule(&mut self, definition: RuleDefinition) -> Result<(), Flaw> {
        let rule = self.compile_rule(definition)?;
        if rule.name().trim().is_empty() || self.rule(rule.name()).is_some() {
            return Err(("name", "each rule needs a name of its own".to_owned()));
        }
        if super::agent_of_rule(rule.name()).is_some() {
            return Err((
                "name",
                "names that begin like this are taken by the messages of agents".to_owned(),
            ));
        }
        if recipients(&rule.definition).next().is_none() {
            return Err(("to", "it needs a destination in `to`, or branches in `then`".to_owned()));
        }
        self.check_feeding(&rule)?;
        self.rules.push(rule);
        Ok(())
    }

    fn check_feeding(&self, rule: &Rule) -> Result<(), Flaw> {
        for (key, to) in recipients(&rule.definition) {
            let Some(written) = &self.destination(key, to)?.profile.writes else { continue };
            let mut sources = rule.sources.iter().filter_map(|name| self.sources.get(name));
            if let Some(source) = sources.find(|source| source.profile.reads.as_ref() == Some(written)) {
                let from = &source.name;
                return Err((
                    key,
                    format!("\"{to}\" writes where \"{from}\" reads, so the rule would feed itself"),
                ));
            }
        }
        Ok(())
    }

    /// The sources that a `from` stands for, each once.
    pub(super) fn sources_named(&self, from: &[String]) -> Result<Vec<&Arc<SourcePlan>>, Flaw> {
        if from.is_empty() {
            return Err(("from", "it needs a source".to_owned()));
        }
        let mut found = Vec::new();
        for name in from {
            match (self.sources.get(name), name.strip_prefix(TAG_PREFIX)) {
                (Some(source), _) => found.push(source),
                (None, Some(tag)) => found.extend(self.sources_tagged(tag)?),
                (None, None) => return Err(missing("from", "source", name, self.sources.keys())),
            }
        }
        let mut seen = BTreeSet::new();
        found.retain(|source| seen.insert(&source.name));
        Ok(found)
    }

    fn sources_tagged(&self, tag: &str) -> Result<Vec<&Arc<SourcePlan>>, Flaw> {
        let tagged: Vec<_> = self.sources.values().filter(|source| source.tags.contains(tag)).collect();
        if tagged.is_empty() {
            let tags: BTreeSet<&String> = self.sources.values().flat_map(|source| &source.tags).collect();
            return Err(("from", format!("no source has the tag \"{tag}\"{}", hint(tags.into_iter()))));
        }
        Ok(tagged)
    }

    pub(super) fn destination(&self, key: &'static str, name: &str) -> Result<&Arc<DestinationPlan>, Flaw> {
        self.destinations.get(name).ok_or_else(|| missing(key, "destination", name, self.destinations.keys()))
    }
}

/// Each destination that gets the rule's messages, with the key that names it.
fn recipients(rule: &RuleDefinition) -> impl Iterator<Item = (&'static str, &String)> {
    let of_branches = rule.then.iter().flat_map(|branch| &branch.to).map(|name| ("then", name));
    rule.to.iter().map(|name| ("to", name)).chain(of_branches)
}

fn missing<'a>(key: &'static str, kind: &str, name: &str, known: impl Iterator<Item = &'a String>) -> Flaw {
    (key, format!("there is no {kind} named \"{name}\"{}", hint(known)))
}

fn hint<'a>(known: impl Iterator<Item = &'a String>) -> String {
    let known: Vec<&str> =
        known.map(String::as_str).filter(|known| *known != SENT).take(MOST_HINTS).collect();
    if known.is_empty() { String::new() } else { format!(" (there are {})", known.join(", ")) }
}
