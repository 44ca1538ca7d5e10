//! A model of what was offered, allowed and received, kept outside the engine.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tempfile::TempDir;

use super::branching::{self, Decisions, EDIT, FILE, first_name, followers, should_get};
use super::surroundings::Surroundings;
use crate::support::*;

/// Which rules a world has, besides those that send each item to `chat` and `hook`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rules {
    Plain,
    /// Items also go through an agent and into a digest, and are filed once the agent is done.
    Staged,
    /// See `branching.rs`.
    Branching,
}

pub struct World {
    pub rig: Rig,
    /// By name, each destination that items go to.
    pub destinations: Vec<(&'static str, Arc<FakeDestination>)>,
    /// The sender of each item, by its text.
    pub(super) offered: BTreeMap<String, &'static str>,
    pub(super) allowed: Vec<&'static str>,
    /// How many of each destination's attempts were held against the allowlist.
    pub(super) vetted: BTreeMap<&'static str, usize>,
    /// Destinations and texts that the person gave up on.
    dismissed: BTreeSet<(String, String)>,
    pub(super) kills: usize,
    pub(super) power_cuts: usize,
    pub surroundings: Surroundings,
    /// With how many messages each destination had received by then.
    backup: Option<(TempDir, Vec<usize>)>,
    /// The attempts at destinations that ask, from a restore until the go-ahead.
    pub(super) attempts_at_restore: Option<usize>,
    moves: usize,
    pub(super) decisions: Decisions,
}

impl World {
    pub fn new(rules: Rules) -> Self {
        let (staged, mut branching) = (rules == Rules::Staged, Vec::new());
        let (notes, paper) = (
            FakeDestination::handling_with(OnDoubt::Ask, Handling::Reads),
            FakeDestination::new(OnDoubt::Ask, false),
        );
        let (filer, mut surroundings) = (FakeDestination::handling(Handling::Files), Surroundings::default());
        let rig = Rig::with(|rig| {
            rig.replace_source(|profile| profile.remote = true);
            surroundings.add_feeds(rig);
            rig.spec.retention = Some(DAY);
            rig.spec.rules.push(rule("also", "hook"));
            if rules == Rules::Branching {
                branching = branching::add_to(rig);
            }
            if staged {
                let text = Some("{{ items | map(attribute='text') | join(' ') }}".into());
                rig.spec.rules.push(RuleSpec { via: Some("agent".into()), ..rule("ask", "notes") });
                rig.spec.rules.push(RuleSpec {
                    digest: Some("* * * * *".into()),
                    text,
                    ..rule("gather", "paper")
                });
                rig.spec.rules.push(rule("file", "filer"));
                rig.add_destination("notes", &notes);
                rig.add_destination("paper", &paper);
                rig.add_destination("filer", &filer);
            }
        });
        let mut destinations = vec![("chat", rig.chat.clone()), ("hook", rig.hook.clone())];
        destinations.extend(branching);
        if staged {
            destinations.extend([
                ("agent", rig.agent.clone()),
                ("notes", notes),
                ("paper", paper),
                ("filer", filer),
            ]);
        }
        let (offered, vetted, dismissed) = Default::default();
        Self {
            rig,
            destinations,
            offered,
            allowed: vec![ANN, BOB],
            vetted,
            dismissed,
            kills: 0,
            power_cuts: 0,
            surroundings,
            backup: None,
            attempts_at_restore: None,
            moves: 0,
            decisions: Decisions::default(),
        }
    }

    pub fn offer(&mut self, sender: &'static str) -> String {
        let text = format!("m{}", self.offered.len());
        self.rig.mail.offer_with_files(sender, &text, &[FILE]);
        self.offered.insert(text.clone(), sender);
        text
    }

    pub fn allow(&mut self, senders: &[&'static str]) {
        self.check_allowlist();
        self.allowed = senders.to_vec();
        self.rig.allow(senders);
    }

    /// `power_cut` names the stores that lose what they had not synced.
    pub fn crash(&mut self, power_cut: &[&str], mut kept: impl FnMut(usize) -> usize) {
        self.rig.kill();
        disk::with(|disk| {
            disk.planned = None;
            power_cut.iter().for_each(|store| disk.cut_power(store, &mut kept));
        });
        self.kills += 1;
        self.power_cuts += usize::from(power_cut.contains(&"queue"));
        self.surroundings.is_link_down = false;
        // A pace is kept in the process's memory.
        self.destinations.iter().for_each(|(_, destination)| destination.service.lock().next_slot = None);
        self.rig.start();
    }

    /// Until `mail` has been read once, a restore or a move would rightly make its items a plain baseline.
    fn has_been_read(&self) -> bool {
        self.rig.items(&ItemQuery::default()).is_ok_and(|items| !items.is_empty())
    }

    pub fn back_up(&mut self) {
        let folder = tempfile::tempdir().unwrap();
        if self.has_been_read() && self.rig.backup(folder.path()).is_ok() {
            self.backup =
                Some((folder, self.destinations.iter().map(|(_, each)| each.got().len()).collect()));
        }
    }

    /// What arrived after the backup is forgotten here too, since a go-ahead asks for it again.
    pub fn restore(&mut self) {
        let Some((folder, arrivals)) = &self.backup else { return };
        self.rig.kill();
        self.rig.restore(folder.path(), &["items.db", "queue.db"]);
        for ((_, destination), arrived) in self.destinations.iter().zip(arrivals) {
            destination.service.lock().arrived.truncate(*arrived);
        }
        self.attempts_at_restore = Some(self.attempts_where_asked());
        self.forget_answers();
        self.rig.open();
        self.crash(&[], |_| 0);
    }

    pub(super) fn attempts_where_asked(&self) -> usize {
        let asking = self.destinations.iter().filter(|(_, each)| each.profile.on_doubt == OnDoubt::Ask);
        asking.map(|(_, destination)| destination.attempts()).sum()
    }

    pub fn retry_all(&mut self) -> Result<Vec<String>, Error> {
        self.attempts_at_restore = None;
        self.rig.retry(&RetryTarget::All)
    }

    pub fn move_source(&mut self, follows_moves: bool) {
        if self.has_been_read() {
            self.moves += 1;
            self.rig.move_source(&format!("inbox{}", self.moves), follows_moves);
        }
    }

    pub fn dismiss(&mut self, job: &JobView) {
        // A request that ends in a store's error may still have reached the disk.
        if !matches!(
            self.rig.dismiss(std::slice::from_ref(&job.id)),
            Err(Error::Refused(_) | Error::Unknown(_))
        ) {
            for text in job.text.iter().flat_map(|text| items_in(text)) {
                self.give_up(&job.destination, text);
            }
        }
    }

    fn give_up(&mut self, destination: &str, text: &str) {
        let name = first_name(destination);
        self.dismissed
            .extend(followers(name).iter().chain([&name]).map(|name| (name.to_string(), text.to_owned())));
    }

    /// Takes back the dismissal of a message that did not arrive.
    pub fn retry_dismissed(&self) -> Result<Vec<String>, Error> {
        let query = JobQuery { states: Some(vec![JobState::Dismissed]), ..JobQuery::default() };
        let missing = self.rig.jobs(&query)?.into_iter().filter(|job| !self.has_arrived(job));
        self.rig.retry(&RetryTarget::Jobs { ids: missing.take(1).map(|job| job.id).collect() })
    }

    /// The person looks at the destination, and resends only what is not there.
    pub fn settle_doubts(&self) -> Result<(), Error> {
        let query = JobQuery { states: Some(vec![JobState::InDoubt]), ..JobQuery::default() };
        for job in self.rig.jobs(&query)? {
            match self.has_arrived(&job) && followers(first_name(&job.destination)).is_empty() {
                true => self.rig.arrived(&job.id)?,
                false => drop(self.rig.retry(&RetryTarget::Jobs { ids: vec![job.id] })?),
            }
        }
        Ok(())
    }

    /// Replays all that was dropped or held back at a move, as far as the engine agrees.
    pub fn replay(&self) -> Result<(), Error> {
        let was_dropped = |view: &ItemView| {
            view.state == ItemState::Dropped
                || (view.state == ItemState::Baseline && view.needs_review)
                || view.jobs.iter().flatten().any(|job| job.state == JobState::Dropped)
        };
        let dropped = self.rig.items(&ItemQuery::default())?.into_iter().filter(was_dropped);
        self.rig.wait(self.rig.replay(&dropped.map(|view| view.item.id).collect::<Vec<_>>()))
    }

    pub(super) fn has_arrived(&self, job: &JobView) -> bool {
        let (_, destination) =
            self.destinations.iter().find(|(name, _)| *name == first_name(&job.destination)).unwrap();
        destination.service.lock().arrived.iter().any(|(id, _)| id == job.digest.as_ref().unwrap_or(&job.id))
    }

    /// Faults stop, the person does what the status asks, and then every item must have reached every destination.
    pub fn finish(&mut self) {
        self.rig.free_disk();
        self.surroundings.revive_feeds();
        self.rig.mail.inbox.lock().fault = None;
        self.rig.mail.inbox.lock().has_lost_files = false;
        self.rig.options.destinations.values_mut().for_each(|options| options.quiet = None);
        for (_, destination) in &self.destinations {
            destination.service.lock().script.clear();
            destination.service.lock().pace = Duration::ZERO;
            destination.always(Reply::Accept);
        }
        self.rig.set_network(true);
        self.rig.set_paused(false).unwrap();
        self.rig.reconfigure(|spec| {
            spec.destinations.iter_mut().for_each(|destination| destination.enabled = true);
            (spec.sources[0].enabled, spec.sources[0].max_held) = (true, None);
        });
        self.allow(&[ANN, BOB]);
        self.rig.pass(MINUTE);
        self.settle_doubts().unwrap();
        let replayed = self.replay();
        // What follows a step cannot be made again once the step's output is pruned. It stays listed as dropped.
        let is_past_help = |job: &JobView| {
            ["notes", "drafter", "even", "odd"].contains(&first_name(&job.destination))
                && job.state == JobState::Dropped
                && job.text.is_none()
        };
        let past_help: Vec<_> = self.rig.all_jobs().into_iter().filter(is_past_help).collect();
        assert!(replayed.is_ok() || !past_help.is_empty(), "{replayed:?}");
        for job in past_help {
            let key = self
                .rig
                .sql("items.db", &format!("SELECT key FROM items WHERE id = '{}'", job.item))
                .remove(0);
            self.give_up(&job.destination, &key);
        }
        self.retry_all().unwrap();
        self.rig.pass(2 * MINUTE);
        self.approve(usize::MAX, false);
        self.rig.pass(MINUTE);
        // A clock that was set back leaves digests due at a later hour.
        if let Some(due) = self.rig.all_jobs().iter().filter_map(|job| job.next_attempt).max() {
            self.rig.jump(self.rig.now().duration_until(due));
            self.rig.pass(MINUTE);
        }

        self.check();
        for (name, destination) in &self.destinations {
            let got = destination.got().join(" ");
            for text in self.offered.keys().filter(|text| {
                should_get(name, text) && !self.dismissed.contains(&(name.to_string(), text.to_string()))
            }) {
                assert!(
                    items_in(&got).any(|each| each == text),
                    "{name} never got {text}: {:#?}",
                    self.rig.all_jobs()
                );
            }
        }
        let audit = self.rig.wait(self.rig.audit());
        assert_eq!((audit.items, audit.queued), (Some(self.offered.len() as u64), audit.items));
        assert!(self.rig.all_jobs().iter().all(|job| job.finished.is_some()));
        self.rig.assert_fine();
    }
}

/// The items that a message is about. A digest has several.
pub(super) fn items_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(' ').map(|item| item.trim_end_matches(EDIT))
}
