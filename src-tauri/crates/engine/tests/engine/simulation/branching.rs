//! The part of the model with a chain of steps, branches, holds, files, renames and parallel attempts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::json;

use super::World;
use crate::support::*;

pub(super) const PARALLEL: usize = 3;
pub(super) const FILE: &str = "note.txt";
/// What a person adds to a text when they edit it.
pub(super) const EDIT: char = '!';

#[derive(Default)]
pub struct Decisions {
    /// The exact texts that a person has approved.
    approved: BTreeSet<String>,
    /// For each step and text whose answer was seen committed, how often it had run by then.
    answered: BTreeMap<(String, String), usize>,
    renames: usize,
}

/// Every item passes `sorter` and `drafter`. Then an even one goes to `even`, and an odd one to `odd`, with its
/// file and once it is approved. `bulk` gets every item, but only two a minute without being released.
pub(super) fn add_to(rig: &mut Rig) -> Vec<(&'static str, Arc<FakeDestination>)> {
    let destinations = vec![
        ("sorter", FakeDestination::new(OnDoubt::Resend, true)),
        ("drafter", FakeDestination::new(OnDoubt::Ask, true)),
        ("even", FakeDestination::new(OnDoubt::Ask, false)),
        ("odd", FakeDestination::new(OnDoubt::Ask, false)),
        ("bulk", FakeDestination::new(OnDoubt::Resend, false)),
    ];
    for (name, destination) in &destinations {
        destination.service.lock().carries_files = true;
        rig.add_destination(name, destination);
    }
    for name in ["sorter", "even", "bulk"] {
        rig.destination_options(name).parallel = Some(PARALLEL as u32);
    }
    let branches = json!([
        { "when": "result | matches('[02468]$')", "to": ["even"] },
        { "to": ["odd"], "approve": true, "attach": true },
    ]);
    rig.options.rules = vec![
        definition(
            "chain",
            json!({ "via": ["sorter", "drafter"], "then": branches, "dedupe": "{{ text }}" }),
        ),
        definition("few", json!({ "to": ["bulk"], "limit": "2/1m" })),
    ];
    destinations
}

/// A destination's name before its renames.
pub(super) fn first_name(name: &str) -> &str {
    name.split('-').next().unwrap()
}

/// The destinations that get an item only after this one has.
pub(super) fn followers(name: &str) -> &'static [&'static str] {
    match name {
        "agent" => &["notes"],
        "sorter" => &["drafter", "even", "odd"],
        "drafter" => &["even", "odd"],
        _ => &[],
    }
}

pub(super) fn should_get(name: &str, text: &str) -> bool {
    let is_even = text.ends_with(['0', '2', '4', '6', '8']);
    name != if is_even { "odd" } else { "even" }
}

impl World {
    fn held_for_a_person(&self) -> Vec<v2::JobView> {
        let query = v2::JobQuery { states: Some(vec![v2::JobState::OnHold]), ..v2::JobQuery::default() };
        let held = self.rig.history().jobs(&query).unwrap_or_default();
        held.into_iter().rev().filter(|job| job.hold != Some(v2::JobHold::Quiet)).collect()
    }

    /// Releases the oldest held jobs.
    pub fn approve(&mut self, count: usize, edits: bool) {
        for job in self.held_for_a_person().into_iter().take(count) {
            let text = job.text.filter(|_| job.hold == Some(v2::JobHold::Approval));
            let text = text.map(|text| if edits { format!("{text}{EDIT}") } else { text });
            let target = v2::ApproveTarget::Jobs { ids: vec![job.id], text: text.clone().filter(|_| edits) };
            // A request that ends in a store's error may still have reached the disk.
            if !matches!(self.rig.approve(&target), Err(Error::Refused(_) | Error::Unknown(_))) {
                self.decisions.approved.extend(text);
            }
        }
    }

    /// Renames a destination and a rule in one save. A queue that cannot record one rename before the next, or
    /// that is put back from before it, finds the pair by its settings all the same.
    pub fn rename(&mut self, destination: usize, rule: usize) {
        self.decisions.renames += 1;
        let renamed = |name: &str| format!("{}-{}", first_name(name), self.decisions.renames);
        self.rig.edit(|rig| {
            let old = rig.spec.destinations[destination % rig.spec.destinations.len()].name.clone();
            rig.rename_destination(&old, &renamed(&old));
            let specs = rig.spec.rules.iter_mut().map(|rule| &mut rule.name);
            let mut names: Vec<_> =
                specs.chain(rig.options.rules.iter_mut().map(|rule| &mut rule.name)).collect();
            let name = names.swap_remove(rule % names.len());
            *name = renamed(name);
        });
    }

    /// Nothing that is held for approval is ever sent unapproved, and it is sent with its file.
    pub(super) fn check_approvals(&self) {
        for (_, odd) in self.destinations.iter().filter(|(name, _)| *name == "odd") {
            for (Message { text, .. }, files) in &odd.service.lock().messages {
                assert!(self.decisions.approved.contains(text), "{text} was sent unapproved");
                assert_eq!(*files, [format!("{FILE}={}", text.trim_end_matches(EDIT))]);
            }
        }
        if let Some(job) = self.held_for_a_person().first() {
            assert_eq!(self.rig.status().level, Level::NeedsYou, "nobody is asked about {job:?}");
        }
    }

    /// A step whose answer was committed never runs again.
    pub(super) fn check_steps(&mut self) {
        let runs = |step: &str, text: &str| {
            let (_, destination) = self.destinations.iter().find(|(name, _)| *name == step).unwrap();
            destination.service.lock().attempts.iter().filter(|each| *each == text).count()
        };
        for job in self.rig.history().jobs(&v2::JobQuery::default()).unwrap_or_default() {
            if let (Some(text), Some(_)) = (job.text, job.answer) {
                let (step, count) = (first_name(&job.destination), runs(first_name(&job.destination), &text));
                self.decisions.answered.entry((step.to_owned(), text)).or_insert(count);
            }
        }
        for ((step, text), count) in &self.decisions.answered {
            assert_eq!(runs(step, text), *count, "{step} ran again for {text}");
        }
    }

    /// A restored queue has forgotten the answers since its backup.
    pub(super) fn forget_answers(&mut self) {
        self.decisions.answered.clear();
    }
}
