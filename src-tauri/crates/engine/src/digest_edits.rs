//! Makes the entries that a digest has already gathered follow an edit of its rule.

use std::collections::BTreeMap;

use rusqlite::Connection;

use crate::clock::Time;
use crate::next_jobs::{JobMaker, NextJobs, next_digest};
use crate::rules::{Rule, Subject, Vocabulary};
use crate::store::SqlResult;
use crate::store::queue::{self, Job, NewJob, digests, events, moves};
use crate::{Item, Plan, RuleDefinition};

/// The entries of a rule that was removed go at their old time, as their copy of the rule says.
pub(crate) fn follow(db: &Connection, plan: &Plan, now: Time) -> SqlResult<()> {
    for rule in digests::gathering_rules(db)?.iter().filter_map(|name| plan.rule(name)) {
        let mut by_event: BTreeMap<i64, Vec<Job>> = BTreeMap::new();
        for entry in digests::outdated_entries(db, &rule.definition)? {
            by_event.entry(entry.event).or_default().extend(entry.damage.is_none().then_some(entry));
        }
        for (event, entries) in by_event.into_iter().filter(|(_, entries)| !entries.is_empty()) {
            let (due, last_digest) = match rule.digest {
                Some(_) => (new_due(rule, &entries[0], now), None),
                // The rule now sends at once, and so what it had gathered goes at once too.
                None => (entries[0].due.map_or(now, |due| due.min(now)), last_digest_of(rule, &entries[0])),
            };
            match last_digest.as_ref().or(rule.digest.is_some().then_some(rule)) {
                Some(rule) => follow_for_item(db, plan, rule, event, entries, due, now)?,
                None => only_move_time(db, &entries, due)?,
            }
        }
    }
    Ok(())
}

fn follow_for_item(
    db: &Connection,
    plan: &Plan,
    rule: &Rule,
    event: i64,
    entries: Vec<Job>,
    due: Time,
    now: Time,
) -> SqlResult<()> {
    let mut all = queue::jobs_of_event(db, event)?;
    let unchanged = |entry: &Job| {
        entry.rule_copy.as_ref().is_some_and(|old| {
            (&old.via, &old.to, &old.then)
                == (&rule.definition.via, &rule.definition.to, &rule.definition.then)
        })
    };
    let updated = |entry: Job| Job { due: Some(due), rule_copy: Some(rule.definition.clone()), ..entry };
    if entries.iter().all(unchanged) {
        return entries.into_iter().try_for_each(|entry| digests::update_entry(db, &updated(entry)));
    }
    // An item that today's branches would not take was promised a digest, so it goes where it was bound for.
    let Some(wanted) = wanted_entries(plan, rule, &events::get(db, event)?.item, now) else {
        return only_move_time(db, &entries, due);
    };
    // If the person has dismissed all of the wanted entries, the ones that are moved take their places.
    let is_closed =
        |new: &NewJob| all.iter().any(|job| new.is_same_work(job) && job.stage.is_closed_unsent());
    if wanted.iter().all(is_closed) {
        wanted
            .iter()
            .try_for_each(|new| NewJob { due: Some(due), ..new.clone() }.put(db, event, &all, now))?;
        all = queue::jobs_of_event(db, event)?;
    }
    let mut missing = wanted.iter().filter(|new| !all.iter().any(|job| new.is_same_work(job)));
    for entry in entries {
        match wanted.iter().find(|new| new.is_same_work(&entry)).or_else(|| missing.next()) {
            Some(new) => {
                let moved = Job { destination: new.destination.clone(), branch: new.branch, ..entry };
                digests::update_entry(db, &updated(moved))?;
            }
            None => digests::remove_entry(db, &entry)?,
        }
    }
    missing.try_for_each(|new| NewJob { due: Some(due), ..new.clone() }.insert(db, event, now))
}

fn only_move_time(db: &Connection, entries: &[Job], due: Time) -> SqlResult<()> {
    entries.iter().filter(|entry| entry.due != Some(due)).try_for_each(|entry| moves::set_due(db, entry, due))
}

/// For a rule that gathers no more: the digest that it was, bound for the destinations that it has now.
fn last_digest_of(rule: &Rule, entry: &Job) -> Option<Rule> {
    let (old, to) = (entry.rule_copy.clone()?, rule.definition.to.clone());
    let has_no_branches = old.then.is_empty() && !to.is_empty();
    Rule::compile(RuleDefinition { to, ..old }, Vocabulary::default()).ok().filter(|_| has_no_branches)
}

fn wanted_entries(plan: &Plan, rule: &Rule, item: &Item, now: Time) -> Option<Vec<NewJob>> {
    // A branch may ask for the source's name, which is unknown until a renamed source has been recognised.
    if !rule.definition.then.is_empty() && !plan.sources.contains_key(&item.source) {
        return None;
    }
    match (JobMaker { plan, rule, subject: &Subject::new(item) }).digest_entries(now) {
        Ok(NextJobs::Jobs(entries)) => Some(entries),
        Ok(NextJobs::NoBranch) | Err(_) => None,
    }
}

/// An entry whose time has already come is not put off.
fn new_due(rule: &Rule, entry: &Job, now: Time) -> Time {
    let today = &rule.definition;
    let has_same_time = entry
        .rule_copy
        .as_ref()
        .is_some_and(|old| (&old.digest, &old.timezone) == (&today.digest, &today.timezone));
    entry.due.filter(|due| has_same_time || *due <= now).unwrap_or_else(|| next_digest(rule, now))
}
