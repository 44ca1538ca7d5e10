//! Tells a loop from a busy source by when the source gets its items.
//!
//! A round is a batch of new items that follows an attempt of one of the source's jobs. Each kind of source
//! that is in no loop ends a streak of rounds at a different point:
//!
//! 1. A backlog or an occasional item never makes several rounds in a row.
//! 2. Then the source is fetched as soon as each attempt ends. A person or a script that answers a message
//!    writes later than that.
//! 3. Then the jobs are held back for a few rounds' time. A busy source goes on writing, which ends the wait.
//!
//! What gets items only while its jobs run, and none while they wait, is fed by them.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use super::Round;
use crate::clock::{MINUTE, Time};

const ROUNDS_BEFORE_CLOSE_WATCH: u32 = 5;
const ROUNDS_BEFORE_TEST: u32 = 25;
const ROUNDS_BETWEEN_TESTS: u32 = 2;
/// A busy source may happen to fall silent for one test, but not for this many.
const TESTS_FOR_PROOF: u32 = 3;
/// A proven loop is tested again this often, in case a busy source has taken its place.
const ROUNDS_BETWEEN_RETESTS: u32 = 200;
/// After so many fetches in a row that bring nothing, the attempts are only working off a backlog.
const MOST_EMPTY_FETCHES: u32 = 20;

/// A test lasts as long as this many rounds, within the two bounds below.
const ROUNDS_PER_TEST: u32 = 3;
const SHORTEST_TEST: Duration = Duration::from_millis(200);
const LONGEST_TEST: Duration = MINUTE.saturating_mul(10);
/// How long a test waits for attempts that are on their way, or for a fetch, before it is given up.
const PATIENCE: Duration = Duration::from_secs(2);
/// The same wait where it keeps some destinations back for the sake of others, which may be slow.
const PATIENCE_FOR_SEVERAL: Duration = SHORTEST_TEST;
/// A source that was found to be busy is not held up again for this long.
const TIME_BETWEEN_FAILED_TESTS: Duration = Duration::from_secs(30);
const REMEMBERED_ROUNDS: usize = 9;

/// What is known of one source, and of its jobs for one destination or for all.
#[derive(Default)]
pub(super) struct Timing {
    /// The ids of its jobs that are being sent.
    in_flight: BTreeSet<String>,
    streak: Streak,
    last_failed_test: Option<Time>,
}

#[derive(Default)]
struct Streak {
    rounds: u32,
    last_round: Option<Time>,
    /// How long the latest rounds took.
    lengths: VecDeque<Duration>,
    rules: BTreeSet<String>,
    destinations: BTreeSet<String>,
    has_attempt_since_round: bool,
    has_attempt_since_fetch: bool,
    /// What the present or last fetch can show.
    fetch: Fetch,
    empty_fetches: u32,
    test: Option<Test>,
    tests_passed: u32,
    round_of_last_test: u32,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Fetch {
    /// It began while no job was running.
    #[default]
    Idle,
    /// It began during an attempt, or is the first after one.
    Prompt,
    /// It reads what the last attempts before a test have written.
    StartOfTest,
    DuringTest,
    EndOfTest,
}

#[derive(Clone, Copy)]
struct Test {
    began: Time,
    /// `None` until all that earlier attempts have written has been read.
    ends: Option<Time>,
}

/// What the engine must do for the watch.
#[must_use]
pub(super) enum Request {
    Nothing,
    FetchNow,
    FetchAt(Time),
    WakeDestinations,
}

impl Test {
    fn time_left(&self, destinations: usize, now: Time) -> Option<Duration> {
        let patience = if destinations > 1 && self.ends.is_none() { PATIENCE_FOR_SEVERAL } else { PATIENCE };
        let deadline = self.ends.unwrap_or(self.began) + patience;
        (self.began..deadline).contains(&now).then(|| deadline.since(now))
    }
}

impl Timing {
    pub fn wait_of(&self, destination: &str, now: Time) -> Option<Duration> {
        let Streak { test, destinations, .. } = &self.streak;
        test.filter(|_| destinations.contains(destination))?.time_left(destinations.len(), now)
    }

    /// `Some` while the streak is a proven loop.
    pub fn proven_round(&self) -> Option<Round> {
        let streak = &self.streak;
        let has_resumed = streak.tests_passed > TESTS_FOR_PROOF || streak.rounds > streak.round_of_last_test;
        (streak.tests_passed >= TESTS_FOR_PROOF && has_resumed)
            .then(|| Round { rules: streak.rules.clone(), length: streak.usual_length() })
    }

    pub fn attempt_began(&mut self, job: &str, rule: &str, destination: &str) {
        if let Some(test) = self.streak.test {
            // The test ran out of time, or the job goes to a destination that was not held.
            self.fail_test(test.began);
        }
        self.in_flight.insert(job.to_owned());
        self.streak.rules.insert(rule.to_owned());
        self.streak.destinations.insert(destination.to_owned());
        self.streak.has_attempt_since_round = true;
    }

    pub fn attempt_ended(&mut self, job: &str, now: Time) -> Request {
        if !self.in_flight.remove(job) {
            return Request::Nothing;
        }
        let is_known_as_busy =
            self.last_failed_test.is_some_and(|at| at.was_within(TIME_BETWEEN_FAILED_TESTS, now));
        let streak = &mut self.streak;
        (streak.has_attempt_since_round, streak.has_attempt_since_fetch) = (true, true);
        if is_known_as_busy {
            *streak = Streak::default();
        }
        if streak.test.is_none() && streak.rounds >= streak.round_of_next_test() {
            streak.test = Some(Test { began: now, ends: None });
        }
        if streak.is_watched_closely() { Request::FetchNow } else { Request::Nothing }
    }

    pub fn fetch_began(&mut self, now: Time) {
        let streak = &mut self.streak;
        let follows_attempt = std::mem::take(&mut streak.has_attempt_since_fetch);
        streak.fetch = match streak.test.map(|test| test.ends) {
            _ if !self.in_flight.is_empty() => Fetch::Prompt,
            Some(None) => Fetch::StartOfTest,
            Some(Some(end)) if now < end => Fetch::DuringTest,
            Some(Some(_)) => Fetch::EndOfTest,
            None if follows_attempt => Fetch::Prompt,
            None => Fetch::Idle,
        };
    }

    /// `is_partial` says that the source has more to give at once.
    pub fn batch_saved(&mut self, has_news: bool, is_partial: bool, now: Time) -> Request {
        let streak = &mut self.streak;
        let fetch = std::mem::take(&mut streak.fetch);
        let may_be_from_jobs = match fetch {
            _ if is_partial => false,
            Fetch::Prompt | Fetch::StartOfTest => true,
            Fetch::Idle => streak.has_attempt_since_round && !streak.is_watched_closely(),
            Fetch::DuringTest | Fetch::EndOfTest => false,
        };
        if has_news && !may_be_from_jobs || !has_news && streak.empty_fetches >= MOST_EMPTY_FETCHES {
            return self.end_streak(now);
        }
        if has_news {
            streak.add_round(now);
        } else if fetch == Fetch::Prompt && streak.is_watched_closely() {
            streak.empty_fetches += 1;
        }
        let length = streak.usual_length().saturating_mul(ROUNDS_PER_TEST).clamp(SHORTEST_TEST, LONGEST_TEST);
        match (fetch, &mut streak.test) {
            (Fetch::StartOfTest | Fetch::DuringTest, Some(test)) => {
                Request::FetchAt(*test.ends.get_or_insert(now + length))
            }
            (Fetch::EndOfTest, Some(_)) => {
                (streak.test, streak.round_of_last_test) = (None, streak.rounds);
                streak.tests_passed = streak.tests_passed.saturating_add(1);
                Request::WakeDestinations
            }
            _ => Request::Nothing,
        }
    }

    fn end_streak(&mut self, now: Time) -> Request {
        if self.streak.test.is_some() {
            self.fail_test(now);
            return Request::WakeDestinations;
        }
        self.streak = Streak::default();
        Request::Nothing
    }

    fn fail_test(&mut self, now: Time) {
        // One stray item in a proven loop does not make its source a busy one.
        self.last_failed_test = (self.streak.tests_passed < TESTS_FOR_PROOF).then_some(now);
        self.streak = Streak::default();
    }
}

impl Streak {
    fn is_watched_closely(&self) -> bool {
        self.rounds >= ROUNDS_BEFORE_CLOSE_WATCH
    }

    fn round_of_next_test(&self) -> u32 {
        match self.tests_passed {
            0 => ROUNDS_BEFORE_TEST,
            1..TESTS_FOR_PROOF => self.round_of_last_test + ROUNDS_BETWEEN_TESTS,
            _ => self.round_of_last_test.saturating_add(ROUNDS_BETWEEN_RETESTS),
        }
    }

    fn add_round(&mut self, now: Time) {
        self.lengths.truncate(REMEMBERED_ROUNDS - 1);
        if let Some(last) = self.last_round.replace(now) {
            self.lengths.push_front(now.since(last));
        }
        self.rounds = self.rounds.saturating_add(1);
        (self.has_attempt_since_round, self.empty_fetches) = (false, 0);
    }

    /// The median, which a test or a pause in the middle of a round does not move.
    fn usual_length(&self) -> Duration {
        let mut lengths = Vec::from(self.lengths.clone());
        lengths.sort();
        lengths.get(lengths.len() / 2).copied().unwrap_or_default()
    }
}
