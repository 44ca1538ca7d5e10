//! Time asleep, which counts toward no alarm, and time offline, which counts toward none about the network.

use std::collections::VecDeque;
use std::time::Duration;

use crate::clock::Time;

const REMEMBERED_SPANS: usize = 500;

/// From when, and until when.
type Span = (Time, Time);

#[derive(Default)]
pub(crate) struct Uptime {
    asleep: VecDeque<Span>,
    offline: VecDeque<Span>,
    offline_since: Option<Time>,
    resumed: Time,
    /// The monitor runs again by this time. If it has not, the time after it was spent asleep.
    awake_until: Option<Time>,
}

impl Uptime {
    /// When the engine last started, woke or came online.
    pub fn resumed(&self) -> Time {
        self.resumed
    }

    pub(super) fn note_start(&mut self, now: Time) {
        self.resumed = now;
    }

    /// Time after `time` counts as sleep until this is called again.
    pub fn expect_awake_until(&mut self, time: Time) {
        self.awake_until = Some(time);
    }

    /// How long something has lasted while the machine was awake.
    pub fn time_awake(&self, since: Time, now: Time) -> Duration {
        self.time_outside(self.asleep.iter().copied(), since, now)
    }

    /// How long something has lasted while the machine was awake and online.
    pub fn time_online(&self, since: Time, now: Time) -> Duration {
        let present = self.offline_since.map(|from| (from, now));
        self.time_outside(self.asleep.iter().chain(&self.offline).copied().chain(present), since, now)
    }

    fn time_outside(&self, spans: impl Iterator<Item = Span>, since: Time, now: Time) -> Duration {
        let now = self.awake_until.map_or(now, |until| now.min(until));
        let mut spans: Vec<Span> = spans.filter(|(from, to)| since < *to && *from < now).collect();
        spans.sort();
        let (mut outside, mut reached) = (Duration::ZERO, since);
        for (from, to) in spans {
            outside += from.since(reached);
            reached = reached.max(to);
        }
        outside + now.since(reached)
    }

    pub fn slept(&mut self, from: Time, to: Time) {
        remember(&mut self.asleep, (from, to));
        self.resumed = to;
    }

    pub fn set_offline(&mut self, is_offline: bool, now: Time) {
        if is_offline {
            self.offline_since.get_or_insert(now);
        } else if let Some(from) = self.offline_since.take() {
            remember(&mut self.offline, (from, now));
            self.resumed = now;
        }
    }
}

fn remember(spans: &mut VecDeque<Span>, (from, to): Span) {
    // Those that end later are from before the clock was set back.
    spans.retain(|(_, end)| *end <= to);
    if spans.len() == REMEMBERED_SPANS {
        spans.pop_front();
    }
    spans.push_back((from, to));
}
