//! What each fetch and each send shows about the network. Time offline does not count towards an alarm.

use std::time::Duration;

use url::{Host, Url};

use super::Core;
use crate::clock::Time;
use crate::error::Reported;
use crate::store::queue::destinations;
use crate::view::{ComponentKind, ComponentRef};
use crate::{Fault, FaultKind, is_loopback};

/// A passing failure that took longer may be a time-out, so it does not show that the network works.
const SLOWEST_ANSWER: Duration = Duration::from_secs(10);

impl Core {
    /// How long a component's trouble has lasted while Waybill could have done something about it.
    pub fn age(&self, component: &ComponentRef, since: Time) -> Duration {
        let works_offline = self.network.offline_since().is_some() && !self.network.cuts_off(component);
        match self.is_remote(component) && !works_offline {
            true => self.uptime.time_online(since, self.now()),
            false => self.uptime.time_awake(since, self.now()),
        }
    }

    /// Takes note of an attempt that began at `began`, and that succeeded unless there is a fault.
    pub fn note_contact(&mut self, component: &ComponentRef, fault: Option<&Fault>, began: Time) {
        let now = self.now();
        if !self.is_remote(component) {
            return;
        }
        match fault {
            Some(fault) if fault.kind == FaultKind::Network => {
                let (host, ever_worked) = (self.missed_host(component, fault), self.ever_worked(component));
                self.network.missed(component, host, ever_worked, now);
            }
            Some(fault) if fault.kind == FaultKind::Passing && now.since(began) >= SLOWEST_ANSWER => {}
            _ => {
                if self.network.answered(component, now) {
                    self.retry_failed();
                }
            }
        }
        self.review_network();
    }

    /// The operating system's view of the network has changed.
    pub fn set_link(&mut self, is_up: bool) {
        self.network.set_link(is_up, self.now());
        self.review_network();
        if is_up {
            self.retry_failed();
        }
    }

    /// Since when the computer has been offline, if that is why this component cannot do its work.
    pub fn cut_off_since(&self, component: &ComponentRef) -> Option<Time> {
        self.network.offline_since().filter(|_| self.network.cuts_off(component))
    }

    /// Call it after a change of plan. A component that is gone or disabled would never correct its last result.
    pub(super) fn forget_former_contacts(&mut self) {
        let mut network = std::mem::take(&mut self.network);
        network.keep_only(|component| self.is_remote(component));
        self.network = network;
        self.review_network();
    }

    pub fn review_network(&mut self) {
        let now = self.now();
        self.network.review(now);
        self.uptime.set_offline(self.network.offline_since().is_some(), now);
    }

    /// Whether it is enabled, and needs a network to do its work.
    pub fn is_remote(&self, component: &ComponentRef) -> bool {
        let name = &component.name;
        let uses_network = match component.kind {
            ComponentKind::Source => {
                self.plan.sources.get(name).is_some_and(|it| it.enabled && it.profile.remote)
            }
            ComponentKind::Destination => {
                self.plan.destinations.get(name).is_some_and(|it| it.enabled && it.profile.remote)
            }
            ComponentKind::System => false,
        };
        uses_network && !self.host(component).is_some_and(|host| is_loopback(&host))
    }

    /// A source's host is known only if its place is a URL.
    fn host(&self, component: &ComponentRef) -> Option<String> {
        if component.kind == ComponentKind::Destination {
            return self.plan.destinations.get(&component.name)?.connector.host();
        }
        let place = &self.plan.sources.get(&component.name)?.profile.place;
        Url::parse(place).ok()?.host().as_ref().map(Host::to_string)
    }

    /// A component whose host cannot be told counts as a host of its own.
    fn missed_host(&self, component: &ComponentRef, fault: &Fault) -> String {
        fault.unreached_host().or_else(|| self.host(component)).unwrap_or_else(|| format!("{component:?}"))
    }

    fn ever_worked(&self, component: &ComponentRef) -> bool {
        let name = &component.name;
        match component.kind {
            ComponentKind::Source => self
                .sources
                .get(name)
                .is_some_and(|source| source.report().last_success.is_some() && !source.has_moved()),
            _ => self.queue.read(|db| destinations::last_delivery(db, name)).reported().flatten().is_some(),
        }
    }
}
