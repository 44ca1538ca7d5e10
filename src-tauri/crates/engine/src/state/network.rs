//! Whether the computer is offline: as the system reports it, or else as guessed from the connectors' failures.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::clock::{HOUR, MINUTE, Time};
use crate::view::ComponentRef;

/// If fewer hosts cannot be reached, they are taken to be down themselves.
const HOSTS_FOR_A_GUESS: usize = 3;
/// For this long, a component's last answer counts as proof that the network works. It is longer than a
/// feed's usual interval, so that a healthy feed still counts between two polls.
const ANSWER_HOLDS: Duration = MINUTE.saturating_mul(20);
const LONGEST_GUESS: Duration = HOUR;

#[derive(Default)]
pub(crate) struct Network {
    /// Since when the system has had no network.
    down_since: Option<Time>,
    guess: Guess,
    /// The last attempt of each remote component that said anything about the network.
    contacts: BTreeMap<ComponentRef, Contact>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Guess {
    #[default]
    Online,
    OfflineSince(Time),
    /// The guess has lasted an hour and no longer explains any failure. No new one is made until something answers.
    Expired,
}

enum Contact {
    Answered(Time),
    Missed {
        host: String,
        /// A host that never worked may be mistyped.
        ever_worked: bool,
        /// Another host has answered since this one began to fail, so the fault is its own.
        is_dead: bool,
    },
}

impl Network {
    pub fn offline_since(&self) -> Option<Time> {
        let guessed = match self.guess {
            Guess::OfflineSince(since) => Some(since),
            Guess::Online | Guess::Expired => None,
        };
        self.down_since.or(guessed)
    }

    /// Whether being offline is why this component cannot do its work.
    pub fn cuts_off(&self, component: &ComponentRef) -> bool {
        match (self.down_since, self.contacts.get(component)) {
            // A component that has answered since the network went down must be on this computer.
            (Some(since), Some(Contact::Answered(at))) => *at <= since,
            (Some(_), _) => true,
            (None, Some(Contact::Missed { is_dead: true, .. })) => false,
            (None, _) => self.offline_since().is_some(),
        }
    }

    pub fn set_link(&mut self, is_up: bool, now: Time) {
        self.down_since = (!is_up).then(|| self.down_since.unwrap_or(now));
        self.review(now);
    }

    /// True if this ends a guess, whether or not it had expired.
    pub fn answered(&mut self, component: &ComponentRef, at: Time) -> bool {
        self.contacts.insert(component.clone(), Contact::Answered(at));
        if self.down_since.is_some() {
            return false;
        }
        for contact in self.contacts.values_mut() {
            if let Contact::Missed { is_dead, .. } = contact {
                *is_dead = true;
            }
        }
        std::mem::take(&mut self.guess) != Guess::Online
    }

    pub fn missed(&mut self, component: &ComponentRef, host: String, ever_worked: bool, now: Time) {
        let is_dead = matches!(self.contacts.get(component), Some(Contact::Missed { is_dead: true, .. }));
        self.contacts.insert(component.clone(), Contact::Missed { host, ever_worked, is_dead });
        self.review(now);
    }

    pub fn keep_only(&mut self, is_configured: impl Fn(&ComponentRef) -> bool) {
        self.contacts.retain(|component, _| is_configured(component));
    }

    /// Begins or ends a guess as time passes.
    pub fn review(&mut self, now: Time) {
        // The clock may have been set back.
        self.down_since = self.down_since.map(|since| since.min(now));
        for contact in self.contacts.values_mut() {
            if let Contact::Answered(at) = contact {
                *at = now.min(*at);
            }
        }
        self.guess = match self.guess {
            Guess::Expired => Guess::Expired,
            _ if self.down_since.is_some() || !self.looks_offline(now) => Guess::Online,
            Guess::Online => Guess::OfflineSince(now),
            Guess::OfflineSince(since) if now.since(since) >= LONGEST_GUESS => Guess::Expired,
            Guess::OfflineSince(since) => Guess::OfflineSince(since.min(now)),
        };
    }

    fn looks_offline(&self, now: Time) -> bool {
        let mut hosts = BTreeSet::new();
        for contact in self.contacts.values() {
            match contact {
                Contact::Answered(at) if self.guess == Guess::Online && now.since(*at) < ANSWER_HOLDS => {
                    return false;
                }
                Contact::Missed { host, ever_worked: true, is_dead: false } => {
                    hosts.insert(host);
                }
                Contact::Answered(_) | Contact::Missed { .. } => {}
            }
        }
        hosts.len() >= HOSTS_FOR_A_GUESS
    }
}
