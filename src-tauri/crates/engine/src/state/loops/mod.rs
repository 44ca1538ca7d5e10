//! Notices a rule whose own jobs keep feeding its source.
//!
//! A high rate proves nothing, since a source may just be busy. There are two kinds of evidence instead: a
//! local source gets items only while its jobs run ([`timing`]), or a message comes back as an item again and
//! again ([`echo`]). All of it is in memory, so a loop is found afresh after a restart or an edit.

mod echo;
mod timing;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use echo::Echoes;
use timing::{Request, Timing};

use super::{Core, Fetched};
use crate::clock::Time;
use crate::{Delivery, Item};

/// A loop counts as over when it has missed this many of its rounds, or after [`SHORTEST_SILENCE`].
const MISSED_ROUNDS: u32 = 5;
const SHORTEST_SILENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Loops {
    /// By the name of the source, as is `found`.
    timings: BTreeMap<String, Timing>,
    echoes: Echoes,
    found: BTreeMap<String, Loop>,
}

#[derive(Clone)]
pub(crate) struct Loop {
    /// One or more of these feed the source.
    pub rules: BTreeSet<String>,
    pub since: Time,
    last_round: Time,
    /// How long it may go without a round before it is over.
    silence: Duration,
}

/// One more round of something that is known to be a loop.
struct Round {
    rules: BTreeSet<String>,
    /// How long its rounds take.
    length: Duration,
}

impl Loop {
    fn lasts_at(&self, now: Time) -> bool {
        // The clock may have been set back.
        self.last_round - self.silence < now && now < self.last_round + self.silence
    }
}

impl Loops {
    /// Each with the name of its source.
    pub fn running(&self, now: Time) -> impl Iterator<Item = (&String, &Loop)> {
        self.found.iter().filter(move |(_, found)| found.lasts_at(now))
    }

    /// How long a destination must start no attempt, for the test of a suspected loop.
    pub fn wait_of(&self, destination: &str, now: Time) -> Option<Duration> {
        self.timings.values().filter_map(|timing| timing.wait_of(destination, now)).max()
    }

    pub fn fetch_began(&mut self, source: &str, now: Time) {
        if let Some(timing) = self.timings.get_mut(source) {
            timing.fetch_began(now);
        }
    }

    fn note_round(&mut self, source: &str, Round { rules, length }: Round, now: Time) {
        let earlier = self.found.remove(source).filter(|found| found.lasts_at(now));
        let since = earlier.map_or(now, |found| found.since);
        let silence = length.saturating_mul(MISSED_ROUNDS).max(SHORTEST_SILENCE);
        self.found.insert(source.to_owned(), Loop { rules, since, last_round: now, silence });
    }
}

impl Core {
    /// Call it when a job has been claimed.
    pub fn loop_attempt_began(&mut self, destination: &str, delivery: &Delivery) {
        let (now, source) = (self.now(), &delivery.item.source);
        let is_watched = self.activity.runs_everything() && delivery.origin.is_some();
        let Some(rule) = delivery.rule.as_ref().filter(|_| is_watched) else { return };
        self.loops.echoes.note_sent(rule, delivery, now);
        // A server would have to be asked after every job, and what it is sent takes a while to show there.
        if self.plan.sources.get(source).is_some_and(|source| !source.profile.remote) {
            self.loops.timings.entry(source.clone()).or_default().attempt_began(
                &delivery.id,
                rule,
                destination,
            );
        }
    }

    pub fn loop_attempt_ended(&mut self, job: &str, item: &Item) {
        let now = self.now();
        if let Some(timing) = self.loops.timings.get_mut(&item.source) {
            let request = timing.attempt_ended(job, now);
            self.follow(&item.source, request);
        }
    }

    /// Call it when a batch has been saved. `has_news` says that one of its items goes to the rules.
    pub fn loop_batch_saved(&mut self, source: &str, fetched: &Fetched, has_news: bool) {
        let now = self.now();
        if has_news && let Some(mut round) = self.loops.echoes.note_arrivals(fetched, now) {
            // What comes back is seen only at the next poll.
            round.length += self.plan.sources.get(source).map_or(Duration::ZERO, |source| source.interval());
            self.loops.note_round(source, round, now);
        }
        let Some(timing) = self.loops.timings.get_mut(source) else { return };
        let request = timing.batch_saved(has_news, fetched.batch.more, now);
        if has_news && let Some(round) = timing.proven_round() {
            self.loops.note_round(source, round, now);
        }
        self.follow(source, request);
    }

    fn follow(&mut self, source: &str, request: Request) {
        let Some(state) = self.sources.get_mut(source) else { return };
        match request {
            Request::Nothing => {}
            Request::FetchNow => state.fetch_soon(),
            Request::FetchAt(time) => state.fetch_by(time),
            Request::WakeDestinations => self.destinations.wake_all(),
        }
    }
}
