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
use crate::plan::SourcePlan;
use crate::{Delivery, Item};

/// A loop counts as over when it has missed this many of its rounds, or after [`SHORTEST_SILENCE`].
const MISSED_ROUNDS: u32 = 5;
const SHORTEST_SILENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Loops {
    /// By the name of the source, as is `found`.
    timings: BTreeMap<String, Timings>,
    echoes: Echoes,
    found: BTreeMap<String, Loop>,
}

/// Each destination is watched alone, so that a slow one does not hide the loop through another. Several are also
/// watched together, since each of them may feed the source while the others wait.
#[derive(Default)]
struct Timings {
    by_destination: BTreeMap<String, Timing>,
    together: Option<Timing>,
}

impl Timings {
    fn iter(&self) -> impl Iterator<Item = &Timing> {
        self.by_destination.values().chain(&self.together)
    }

    fn iter_mut(&mut self) -> impl Iterator<Item = &mut Timing> {
        self.by_destination.values_mut().chain(&mut self.together)
    }

    fn attempt_began(&mut self, job: &str, rule: &str, destination: &str) {
        self.by_destination.entry(destination.to_owned()).or_default().attempt_began(job, rule, destination);
        if self.by_destination.len() > 1 {
            self.together.get_or_insert_default().attempt_began(job, rule, destination);
        }
    }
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
        self.timings
            .values()
            .flat_map(Timings::iter)
            .filter_map(|timing| timing.wait_of(destination, now))
            .max()
    }

    pub fn fetch_began(&mut self, source: &str, now: Time) {
        self.timings_of(source).for_each(|timing| timing.fetch_began(now));
    }

    fn timings_of(&mut self, source: &str) -> impl Iterator<Item = &mut Timing> {
        self.timings.get_mut(source).into_iter().flat_map(Timings::iter_mut)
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
        // A program would have to be run after every job.
        let is_cheap = |source: &SourcePlan| !source.profile.remote && source.connector.run_limit().is_none();
        if self.plan.sources.get(source).is_some_and(|source| is_cheap(source)) {
            self.loops.timings.entry(source.clone()).or_default().attempt_began(
                &delivery.id,
                rule,
                destination,
            );
        }
    }

    pub fn loop_attempt_ended(&mut self, job: &str, item: &Item) {
        let now = self.now();
        let requests: Vec<_> =
            self.loops.timings_of(&item.source).map(|it| it.attempt_ended(job, now)).collect();
        requests.into_iter().for_each(|request| self.act_for_loop_watch(&item.source, request));
    }

    /// Call it when a batch has been saved. `has_news` says that one of its items goes to the rules.
    pub fn loop_batch_saved(&mut self, source: &str, fetched: &Fetched, has_news: bool) {
        let now = self.now();
        if has_news && let Some(mut round) = self.loops.echoes.note_arrivals(fetched, now) {
            // What comes back is seen only at the next poll.
            round.length += self.plan.sources.get(source).map_or(Duration::ZERO, |source| source.interval());
            self.loops.note_round(source, round, now);
        }
        let saved = |timing: &mut Timing| timing.batch_saved(has_news, fetched.batch.more, now);
        let requests: Vec<_> = self.loops.timings_of(source).map(saved).collect();
        let proven = self.loops.timings_of(source).find_map(|timing| timing.proven_round());
        if let Some(round) = proven.filter(|_| has_news) {
            self.loops.note_round(source, round, now);
        }
        requests.into_iter().for_each(|request| self.act_for_loop_watch(source, request));
    }

    fn act_for_loop_watch(&mut self, source: &str, request: Request) {
        let Some(state) = self.sources.get_mut(source) else { return };
        match request {
            Request::Nothing => {}
            Request::FetchNow => state.fetch_soon(),
            Request::FetchAt(time) => state.fetch_by(time),
            Request::WakeDestinations => self.destinations.wake_all(),
        }
    }
}
