//! Time asleep or offline, which counts toward no alarm.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::clock::Time;

const REMEMBERED_SPANS: usize = 500;

#[derive(Default)]
pub(crate) struct Uptime {
    /// In order, and never overlapping.
    excused: VecDeque<(Time, Time)>,
    pub offline_since: Option<Time>,
    /// When the engine last started, woke or came online.
    pub resumed: Time,
    /// Past this time with no tick, the machine has slept, though nobody has noticed yet.
    pub awake_until: Option<Time>,
    is_link_down: bool,
    /// Who has found no network since anyone last did, and whether they ever worked.
    unreachable: BTreeMap<String, bool>,
}

impl Uptime {
    /// How long something has lasted while Waybill could have done something about it.
    pub fn age(&self, since: Time, now: Time) -> Duration {
        let now = self.awake_until.map_or(now, |until| now.min(until));
        let spans = self.excused.iter().copied().chain(self.offline_since.map(|from| (from, now)));
        let excused: Duration = spans.map(|(from, to)| to.min(now).since(from.max(since))).sum();
        now.since(since).saturating_sub(excused)
    }

    pub fn slept(&mut self, from: Time, to: Time) {
        if self.offline_since.is_none() {
            self.excuse(from, to);
        }
    }

    fn excuse(&mut self, from: Time, to: Time) {
        self.excused.retain(|(_, end)| *end <= to);
        let from = self.excused.back().map_or(from, |(_, end)| from.max(*end));
        if self.excused.len() == REMEMBERED_SPANS {
            self.excused.pop_front();
        }
        self.excused.push_back((from, to));
        self.resumed = to;
    }

    pub fn set_link(&mut self, is_up: bool, now: Time) {
        self.is_link_down = !is_up;
        if is_up {
            self.unreachable.clear();
        }
        self.judge(now);
    }

    /// True if this ends a time offline.
    pub fn reached(&mut self, now: Time) -> bool {
        let was_offline = self.offline_since.is_some();
        self.unreachable.clear();
        self.judge(now);
        was_offline
    }

    pub fn missed(&mut self, who: String, ever_worked: bool, now: Time) {
        self.unreachable.insert(who, ever_worked);
        self.judge(now);
    }

    /// A mistyped host never worked, and one service that is down is alone.
    fn judge(&mut self, now: Time) {
        let witnesses = self.unreachable.values().filter(|ever_worked| **ever_worked).count();
        let is_offline = witnesses >= 2 || (self.is_link_down && !self.unreachable.is_empty());
        match (self.offline_since, is_offline) {
            (None, true) => self.offline_since = Some(now),
            (Some(from), false) => {
                self.offline_since = None;
                self.excuse(from, now);
            }
            _ => {}
        }
    }
}
