//! A model of what was offered, allowed and received, kept outside the engine, and the invariants.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::support::*;

pub struct World {
    pub rig: Rig,
    /// By name, each destination that must get every item.
    pub destinations: Vec<(&'static str, Arc<FakeDestination>)>,
    /// The sender of each item, by its text.
    offered: BTreeMap<String, &'static str>,
    allowed: Vec<&'static str>,
    /// How many of each destination's attempts were held against the allowlist.
    vetted: BTreeMap<&'static str, usize>,
    /// Destinations and texts that the person gave up on.
    dismissed: BTreeSet<(String, String)>,
    kills: usize,
    power_cuts: usize,
}

impl World {
    /// With `staged`, items also go through an agent and into a digest.
    pub fn new(staged: bool) -> Self {
        let (notes, paper) =
            (FakeDestination::new(OnDoubt::Ask, false), FakeDestination::new(OnDoubt::Ask, false));
        let rig = Rig::with(|rig| {
            rig.replace_source(|profile| profile.remote = true);
            rig.spec.retention = Some(DAY);
            rig.spec.rules.push(rule("also", "hook"));
            if staged {
                let text = Some("{{ items | map(attribute='text') | join(' ') }}".into());
                rig.spec.rules.push(RuleSpec { via: Some("agent".into()), ..rule("ask", "notes") });
                rig.spec.rules.push(RuleSpec {
                    digest: Some("* * * * *".into()),
                    text,
                    ..rule("gather", "paper")
                });
                rig.spec.destinations.push(DestinationSpec::new("notes", "fake", notes.clone()));
                rig.spec.destinations.push(DestinationSpec::new("paper", "fake", paper.clone()));
            }
        });
        let mut destinations = vec![("chat", rig.chat.clone()), ("hook", rig.hook.clone())];
        if staged {
            destinations.extend([("agent", rig.agent.clone()), ("notes", notes), ("paper", paper)]);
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
        }
    }

    pub fn offer(&mut self, sender: &'static str) -> String {
        let text = format!("m{}", self.offered.len());
        self.rig.mail.offer(sender, &text);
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
        self.rig.start();
    }

    pub fn dismiss(&mut self, job: &JobView) {
        // A request that ends in a store's error may still have reached the disk.
        if !matches!(
            self.rig.dismiss(std::slice::from_ref(&job.id)),
            Err(Error::Refused(_) | Error::Unknown(_))
        ) {
            for text in job.text.iter().flat_map(|text| text.split(' ')) {
                self.dismissed.insert((job.destination.clone(), text.to_owned()));
                self.dismissed
                    .extend((job.destination == "agent").then(|| ("notes".to_owned(), text.to_owned())));
            }
        }
    }

    /// The person looks at the destination, and resends only what is not there.
    pub fn settle_doubts(&self) -> Result<(), Error> {
        let query = JobQuery { states: Some(vec![JobState::InDoubt]), ..JobQuery::default() };
        for job in self.rig.jobs(&query)? {
            match self.has_arrived(&job) && job.destination != "agent" {
                true => self.rig.arrived(&job.id)?,
                false => drop(self.rig.retry(&RetryTarget::Jobs { ids: vec![job.id] })?),
            }
        }
        Ok(())
    }

    /// Replays all that was dropped, as far as the engine agrees.
    pub fn replay(&self) -> Result<(), Error> {
        let was_dropped = |view: &ItemView| {
            view.state == ItemState::Dropped
                || view.jobs.iter().flatten().any(|job| job.state == JobState::Dropped)
        };
        let dropped = self.rig.items(&ItemQuery::default())?.into_iter().filter(was_dropped);
        self.rig.wait(self.rig.replay(&dropped.map(|view| view.item.id).collect::<Vec<_>>()))
    }

    fn has_arrived(&self, job: &JobView) -> bool {
        let (_, destination) = self.destinations.iter().find(|(name, _)| *name == job.destination).unwrap();
        destination.service.lock().arrived.iter().any(|(id, _)| id == job.digest.as_ref().unwrap_or(&job.id))
    }

    fn check_allowlist(&mut self) {
        for (name, destination) in &self.destinations {
            let attempts = &destination.service.lock().attempts;
            let first = self.vetted.insert(name, attempts.len()).unwrap_or(0);
            for text in attempts[first..].iter().flat_map(|text| text.split(' ')) {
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
            let texts: Vec<_> = got.iter().flat_map(|text| text.split(' ')).collect();
            let repeats = texts.len() - texts.iter().collect::<BTreeSet<_>>().len();
            let most = match destination.profile.on_doubt {
                OnDoubt::Ask => 0,
                OnDoubt::Resend if self.power_cuts > 0 && !destination.profile.answers => usize::MAX,
                OnDoubt::Resend => self.kills + destination.service.lock().silent_arrivals,
            };
            assert!(repeats <= most, "{name} got {texts:?}");
        }
    }

    /// What must hold at any moment.
    pub fn check(&mut self) {
        self.check_allowlist();
        self.check_repeats();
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
            // Jobs may be on their way to a destination that is only just back.
            let waits = |job: &&JobView| job.state == JobState::Waiting && job.destination != "paper";
            let waiting: Vec<_> =
                self.rig.all_jobs().iter().filter(waits).map(|job| job.destination.clone()).collect();
            let is_moving = |name: &String| {
                self.rig
                    .all_jobs()
                    .iter()
                    .any(|job| job.destination == *name && job.state == JobState::Sending)
            };
            assert!(waiting.iter().all(is_moving), "green with jobs waiting for {waiting:?}");
        }
    }

    /// Faults stop, the person does what the status asks, and then every item must have reached every destination.
    pub fn finish(&mut self) {
        self.rig.free_disk();
        self.rig.mail.inbox.lock().fault = None;
        for (_, destination) in &self.destinations {
            destination.service.lock().script.clear();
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
            job.destination == "notes" && job.state == JobState::Dropped && job.text.is_none()
        };
        let past_help: Vec<_> = self.rig.all_jobs().into_iter().filter(is_past_help).collect();
        assert!(replayed.is_ok() || !past_help.is_empty(), "{replayed:?}");
        for job in past_help {
            let key = self
                .rig
                .sql("items.db", &format!("SELECT key FROM items WHERE id = '{}'", job.item))
                .remove(0);
            self.dismissed.insert((job.destination, key));
        }
        self.rig.retry(&RetryTarget::All).unwrap();
        self.rig.pass(2 * MINUTE);
        // A clock that was set back leaves digests due at a later hour.
        if let Some(due) = self.rig.all_jobs().iter().filter_map(|job| job.next_attempt).max() {
            self.rig.jump(self.rig.now().duration_until(due));
            self.rig.pass(MINUTE);
        }

        self.check();
        for (name, destination) in &self.destinations {
            let got = destination.got().join(" ");
            for text in self
                .offered
                .keys()
                .filter(|text| !self.dismissed.contains(&(name.to_string(), text.to_string())))
            {
                assert!(
                    got.split(' ').any(|each| each == text),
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
