//! Follows a rule or destination that was given a new name in the configuration, so that nothing is sent again
//! and no job is left behind. A source is followed by its place: see `state/sources/renames.rs`.

use rusqlite::Connection;

use crate::clock::Time;
use crate::store::SqlResult;
use crate::store::queue::names::{self, ByName};
use crate::view::v2::NameKind;
use crate::{Plan, RuleDefinition};

pub(crate) struct Rename {
    pub kind: NameKind,
    pub old: String,
    pub new: String,
    /// It may be another one: more than its name has changed, or the old name left in an earlier save.
    pub is_guess: bool,
}

/// Compares the plan with what the queue remembers of the last one. Destinations come first.
pub(crate) fn find(db: &Connection, plan: &Plan) -> SqlResult<Vec<Rename>> {
    let fingerprints =
        plan.destinations.values().map(|known| (known.name.as_str(), known.fingerprint.as_ref()));
    let stored = names::destinations(db)?;
    let mut candidates = Candidates::new(&stored, fingerprints.collect());
    let mut renames = candidates.pair(NameKind::Destination, |old, new, _| old == new);

    let mut stored = names::rules(db)?;
    for rule in stored.values_mut().filter_map(|rule| rule.value.as_mut()) {
        renames.iter().for_each(|rename| rule.rename_destination(&rename.old, &rename.new));
    }
    let definitions = plan.rules.iter().map(|rule| (rule.name(), Some(&rule.definition)));
    let mut candidates = Candidates::new(&stored, definitions.collect());
    renames.extend(candidates.pair(NameKind::Rule, |old, new, _| {
        has_same_sources(plan, old, new)
            && *new == RuleDefinition { name: new.name.clone(), from: new.from.clone(), ..old.clone() }
    }));
    let guesses = candidates.pair(NameKind::Rule, |old, new, is_same_save| {
        is_same_save && has_same_sources(plan, old, new) && old.destinations().eq(new.destinations())
    });
    renames.extend(guesses.into_iter().map(|rename| Rename { is_guess: true, ..rename }));
    Ok(renames)
}

/// Moves all that the queue has under the old name.
pub(crate) fn apply(db: &Connection, Rename { kind, old, new, .. }: &Rename) -> SqlResult<()> {
    match kind {
        NameKind::Rule => names::rename_rule(db, old, new),
        NameKind::Destination => names::rename_destination(db, old, new),
        NameKind::Source => Ok(()),
    }
}

/// Stores what the next plan is compared with.
pub(crate) fn remember(db: &Connection, plan: &Plan, now: Time) -> SqlResult<()> {
    let destinations =
        plan.destinations.values().map(|known| (known.name.as_str(), known.fingerprint.as_deref()));
    names::put_destinations(db, &destinations.collect::<Vec<_>>(), now)?;
    plan.rules.iter().try_for_each(|rule| names::refresh_steps(db, &rule.definition))?;
    names::put_rules(db, &plan.rules.iter().map(|rule| &rule.definition).collect::<Vec<_>>())
}

/// A source that is no longer configured may have been renamed in the same save.
fn has_same_sources(plan: &Plan, old: &RuleDefinition, new: &RuleDefinition) -> bool {
    let is_same = |(old, new): (&String, &String)| old == new || !plan.sources.contains_key(old);
    old.from.len() == new.from.len() && old.from.iter().zip(&new.from).all(is_same)
}

/// The names that have left the configuration, and those that are new in it.
struct Candidates<'a, T> {
    /// Each with what it stood for, and whether the last configuration still had it.
    left: Vec<(&'a str, &'a T, bool)>,
    new: Vec<(&'a str, &'a T)>,
}

impl<'a, T: PartialEq> Candidates<'a, T> {
    fn new(stored: &'a ByName<T>, configured: Vec<(&'a str, Option<&'a T>)>) -> Self {
        let has_left = |name: &str| configured.iter().all(|(other, _)| *other != name);
        let left = stored.iter().filter(|(name, _)| has_left(name));
        let left = left.filter_map(|(name, it)| Some((name.as_str(), it.value.as_ref()?, it.is_configured)));
        // One that returns as it was has not taken another's place.
        let is_new = |name: &str, value: &T| {
            stored.get(name).is_none_or(|known| !known.is_configured && known.value.as_ref() != Some(value))
        };
        let new =
            configured.iter().filter_map(|(name, value)| Some((*name, value.filter(|it| is_new(name, it))?)));
        Self { left: left.collect(), new: new.collect() }
    }

    /// Takes out the pairs of which each fits the other and nothing else.
    fn pair(&mut self, kind: NameKind, fits: impl Fn(&T, &T, bool) -> bool) -> Vec<Rename> {
        let mut pairs = Vec::new();
        for (old, before, is_same_save) in &self.left {
            let fitting = self.new.iter().filter(|(_, now)| fits(before, now, *is_same_save));
            pairs.extend(fitting.map(|(new, _)| (*old, *new)));
        }
        let is_alone =
            |(old, new): &&(&str, &str)| pairs.iter().filter(|it| it.0 == *old || it.1 == *new).count() == 1;
        let found: Vec<_> = pairs.iter().filter(is_alone).copied().collect();
        let left_earlier =
            |old: &str| self.left.iter().any(|(name, _, is_same_save)| *name == old && !is_same_save);
        let renames = found
            .iter()
            .map(|&(old, new)| Rename { kind, old: old.into(), new: new.into(), is_guess: left_earlier(old) })
            .collect();
        self.left.retain(|(name, ..)| found.iter().all(|(old, _)| old != name));
        self.new.retain(|(name, _)| found.iter().all(|(_, new)| new != name));
        renames
    }
}

impl RuleDefinition {
    pub(crate) fn rename_destination(&mut self, old: &str, new: &str) {
        self.destinations_mut().filter(|name| *name == old).for_each(|name| new.clone_into(name));
    }
}
