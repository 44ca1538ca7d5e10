//! Checks a configuration, and makes a plan of it.

use std::sync::Arc;
use std::time::Duration;

use data_encoding::HEXLOWER;
use phonenumber::country;
use sha2::{Digest, Sha256};

use super::allowlist::{Allowlist, Spelling};
use super::{
    DestinationOptions, DestinationPlan, DestinationSpec, Plan, PlanError, PlanOptions, PlanPart, PlanSpec,
    SENT, SourceOptions, SourcePlan, SourceSpec, sent,
};
use crate::RuleDefinition;
use crate::clock::DAY;
use crate::rules::Flaw;

const MOST_PARALLEL: u32 = 64;
const FINGERPRINT_BYTES: usize = 8;

impl Plan {
    pub fn compile(spec: PlanSpec) -> Result<Self, PlanError> {
        Self::compile_with(spec, PlanOptions::default())
    }

    /// [`PlanPart::Rule`] in an error counts the rules of `spec` first, and then those of `options`.
    pub fn compile_with(spec: PlanSpec, options: PlanOptions) -> Result<Self, PlanError> {
        let at = |part: PlanPart| move |(key, message): Flaw| PlanError { part, key, message };
        let region = spec.region.as_deref().map(region).transpose().map_err(at(PlanPart::Top))?;
        let mut plan = Self { retention: spec.retention.unwrap_or(30 * DAY), ..Self::default() };
        let source_names: Vec<_> = spec.sources.iter().map(|source| source.name.clone()).collect();
        for spec in spec.sources {
            let options = options.sources.get(&spec.name).cloned().unwrap_or_default();
            check_source(&spec, &options).map_err(at(PlanPart::Source(spec.name.clone())))?;
            plan.sources.insert(spec.name.clone(), source(spec, options, region));
        }
        for spec in spec.destinations {
            let (name, options) = (spec.name.clone(), options.destinations.get(&spec.name));
            let destination = destination(spec, options.cloned().unwrap_or_default());
            plan.destinations.insert(name.clone(), destination.map_err(at(PlanPart::Destination(name)))?);
        }
        plan.check_option_names(&options).map_err(at(PlanPart::Top))?;
        plan.set_alerts(&options.alerts).map_err(at(PlanPart::Top))?;
        plan.heartbeat = options.heartbeat;
        plan.check_sources(&source_names)?;
        let rules = spec.rules.into_iter().map(RuleDefinition::from).chain(options.rules);
        for (index, definition) in rules.enumerate() {
            let name = definition.name.clone();
            let named = |(key, message): Flaw| (key, format!("rule \"{name}\": {message}"));
            plan.add_rule(definition).map_err(named).map_err(at(PlanPart::Rule(index)))?;
        }
        plan.sources.insert(SENT.to_owned(), source(sent::spec(), SourceOptions::default(), None));
        Ok(plan)
    }

    /// Options under a mistyped name would leave a `deny` or `quiet` without effect.
    fn check_option_names(&self, options: &PlanOptions) -> Result<(), Flaw> {
        if let Some(name) = options.sources.keys().find(|name| !self.sources.contains_key(*name)) {
            return Err(("sources", format!("there are options for \"{name}\", which is no source")));
        }
        match options.destinations.keys().find(|name| !self.destinations.contains_key(*name)) {
            Some(name) => {
                Err(("destinations", format!("there are options for \"{name}\", which is no destination")))
            }
            None => Ok(()),
        }
    }
}

fn region(code: &str) -> Result<country::Id, Flaw> {
    code.to_uppercase()
        .parse()
        .map_err(|_| ("region", format!("\"{code}\" is not a country code such as \"US\"")))
}

fn check_source(spec: &SourceSpec, options: &SourceOptions) -> Result<(), Flaw> {
    let flaw = |key, message: &str| Err((key, message.to_owned()));
    let is_no_word = |tag: &&String| tag.is_empty() || tag.contains(char::is_whitespace);
    if spec.name == SENT {
        flaw("type", "this name is taken by the messages that `waybill send` saves")
    } else if spec.every.is_some_and(|every| every < Duration::from_secs(1)) {
        flaw("every", "`every` must be 1 s or more")
    } else if spec.max_held == Some(0) {
        flaw("max_held", "`max_held` must be 1 or more")
    } else if let Some(tag) = options.tags.iter().find(is_no_word) {
        flaw("tags", &format!("the tag \"{tag}\" is not one word"))
    } else {
        check_senders("allow", spec.allow.as_deref().unwrap_or_default())?;
        check_senders("deny", &options.deny)
    }
}

fn check_senders(key: &'static str, entries: &[String]) -> Result<(), Flaw> {
    if entries.iter().any(|entry| entry.trim().is_empty()) {
        return Err((key, format!("`{key}` has an empty entry")));
    }
    match entries.iter().find(|entry| entry.contains('*') && entry.trim() != "*") {
        Some(entry) => Err((
            key,
            format!("\"{entry}\" would match nobody: write \"@example.org\" for a domain, or \"*\" alone"),
        )),
        None => Ok(()),
    }
}

fn source(spec: SourceSpec, options: SourceOptions, region: Option<country::Id>) -> Arc<SourcePlan> {
    let profile = spec.connector.profile();
    let spelling = if profile.sender_ids { Spelling::ServiceIds } else { Spelling::Addresses(region) };
    let allowlist = match &spec.allow {
        Some(entries) => Allowlist::new(entries.iter().map(String::as_str), spelling),
        None => Allowlist::new((!profile.closed).then_some("*"), spelling),
    };
    let (allowlist, tags) = (allowlist.denying(&options.deny), options.tags.into_iter().collect());
    Arc::new(SourcePlan { listens: spec.connector.endpoint().is_some(), spec, profile, allowlist, tags })
}

fn destination(spec: DestinationSpec, options: DestinationOptions) -> Result<Arc<DestinationPlan>, Flaw> {
    let parallel = match options.parallel {
        None => 1,
        Some(_) if !spec.connector.allows_parallel() => {
            let kind = &spec.type_name;
            let why =
                format!("the type \"{kind}\" sends one message at a time, so it cannot have `parallel`");
            return Err(("parallel", why));
        }
        Some(count @ 1..=MOST_PARALLEL) => count as usize,
        Some(_) => return Err(("parallel", format!("`parallel` must be from 1 to {MOST_PARALLEL}"))),
    };
    Ok(Arc::new(DestinationPlan {
        profile: spec.connector.profile(),
        parallel,
        attempts: Default::default(),
        quiet: options.quiet.as_deref().map(str::parse).transpose().map_err(|why| ("quiet", why))?,
        fingerprint: options.settings.map(|settings| fingerprint(&spec.type_name, &settings)),
        spec,
    }))
}

fn fingerprint(type_name: &str, settings: &str) -> String {
    HEXLOWER.encode(&Sha256::digest(format!("{type_name}\0{settings}"))[..FINGERPRINT_BYTES])
}
