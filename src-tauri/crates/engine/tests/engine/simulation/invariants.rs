//! What must hold between the engine and the model.

use std::collections::BTreeSet;

use super::World;
use super::branching::{PARALLEL, should_get};
use super::world::items_in;
use crate::support::*;

impl World {
    pub(super) fn check_allowlist(&mut self) {
        for (name, destination) in &self.destinations {
            let attempts = &destination.service.lock().attempts;
            let first = self.vetted.insert(name, attempts.len()).unwrap_or(0);
            for text in attempts[first..].iter().flat_map(|text| items_in(text)) {
                assert!(should_get(name, text), "{text} took the wrong branch, to {name}");
                assert!(
                    self.allowed.contains(&self.offered[text]),
                    "{text} went to {name} for a sender who is not allowed"
                );
            }
        }
    }

    fn check_repeats(&self) {
        for (name, destination) in &self.destinations {
            let got = destination.got();
            let texts: Vec<_> = got.iter().flat_map(|text| items_in(text)).collect();
            let repeats = texts.len() - texts.iter().collect::<BTreeSet<_>>().len();
            let at_once = if ["sorter", "bulk"].contains(name) { PARALLEL } else { 1 };
            let most = match destination.profile.on_doubt {
                // A step whose answer was lost cannot be confirmed, so the person has it run again.
                OnDoubt::Ask if destination.profile.answers => {
                    self.kills + destination.service.lock().silent_arrivals
                }
                OnDoubt::Ask => 0,
                OnDoubt::Resend if self.power_cuts > 0 && !destination.profile.answers => usize::MAX,
                OnDoubt::Resend => self.kills * at_once + destination.service.lock().silent_arrivals,
            };
            assert!(repeats <= most, "{name} got {texts:?}");
        }
    }

    /// What must hold at any moment.
    pub fn check(&mut self) {
        self.check_allowlist();
        self.check_repeats();
        self.check_approvals();
        self.check_steps();
        self.surroundings.check_requests(&self.rig);
        if let Some(attempts) = self.attempts_at_restore {
            assert_eq!(self.attempts_where_asked(), attempts, "sent after a restore with no go-ahead");
        }
        let jobs = self.rig.jobs(&JobQuery::default()).unwrap_or_default();
        for job in jobs.iter().filter(|job| job.state == JobState::Delivered) {
            assert!(self.has_arrived(job), "delivered, but never received: {job:?}");
        }
        let is_stuck = |job: &&JobView| {
            matches!(
                job.state,
                JobState::Refused | JobState::Blocked | JobState::Retrying | JobState::InDoubt
            )
        };
        if let Some(job) = jobs.iter().find(is_stuck) {
            assert_ne!(self.rig.status().level, Level::Fine, "green with {job:?}");
        }
    }

    /// What must hold once the engine has had time to look at everything.
    pub fn check_at_rest(&mut self) {
        let status = self.rig.status();
        let mail = self.rig.component("mail");
        let says_saved =
            mail.reasons.iter().all(|reason| reason.consequence == "items saved, automations held");
        if says_saved && mail.state != ComponentState::Disabled {
            assert_eq!(self.rig.all_items().len(), self.offered.len(), "not all are saved: {status:#?}");
        }
        if status.level == Level::Fine {
            assert!(
                self.rig.all_items().iter().all(|view| view.state != ItemState::Held && !view.needs_review)
            );
        }
        if !status.paused {
            self.check_jobs_that_stand_still(&status);
        }
        self.surroundings.check_offline(&self.rig);
    }

    /// Each must show at its own destination, whatever else is wrong.
    fn check_jobs_that_stand_still(&self, status: &Status) {
        let jobs = self.rig.jobs(&JobQuery::default()).unwrap_or_default();
        let is_moving =
            |name: &str| jobs.iter().any(|job| job.destination == name && job.state == JobState::Sending);
        let is_for_digest = |job: &JobView| {
            job.state == JobState::Waiting && (job.next_attempt.is_some() || job.digest.is_some())
        };
        for job in jobs.iter().filter(|job| job.finished.is_none() && !is_for_digest(job)) {
            let component = status.components.iter().find(|each| each.name == job.destination).unwrap();
            let is_shown = !component.reasons.is_empty() || component.progress.is_some();
            let is_store_down = status.problems.iter().any(|problem| problem.id.starts_with("store:"));
            assert!(
                is_shown || is_store_down || is_moving(&job.destination),
                "{job:#?} is not in {status:#?}"
            );
        }
    }
}
