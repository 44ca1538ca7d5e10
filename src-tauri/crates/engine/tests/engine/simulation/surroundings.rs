//! The network, and feeds whose hosts come and go.

use std::sync::Arc;

use crate::support::*;

const HOSTS: [&str; 3] = ["a.example", "b.example", "c.example"];
/// What one step may ask of a source beyond its interval: a start or a recheck, and the return of the network.
const EXTRA_REQUESTS: usize = 2;
/// The first waits of a source that fails are shorter than a feed's interval.
const EARLY_RETRIES: usize = 4;

#[derive(Default)]
pub struct Surroundings {
    feeds: Vec<Arc<FakeSource>>,
    pub is_link_down: bool,
    /// At the last check: the time that had passed, and each source's requests.
    counted: (Duration, Vec<usize>),
    /// Feeds have failed since the last check.
    have_failed: bool,
}

impl Surroundings {
    pub fn add_feeds(&mut self, rig: &mut Rig) {
        self.feeds = HOSTS.iter().map(|host| rig.add_feed(&host[..1], host)).collect();
    }

    pub fn kill_feeds(&mut self, count: usize) {
        self.feeds
            .iter()
            .zip(HOSTS)
            .take(count)
            .for_each(|(feed, host)| feed.fail_with(Some(no_way_to(host))));
        self.have_failed = true;
    }

    pub fn revive_feeds(&self) {
        self.feeds.iter().for_each(|feed| feed.fail_with(None));
    }

    pub fn check_requests(&mut self, rig: &Rig) {
        let sources = || self.feeds.iter().chain([&rig.mail]);
        let present = (rig.passed.get(), sources().map(|source| source.fetches()).collect());
        let (passed, before) = std::mem::replace(&mut self.counted, present);
        for (source, before) in sources().zip(before) {
            let polls = (rig.passed.get() - passed).div_duration_f64(source.profile.every).ceil() as usize;
            let most = polls + EXTRA_REQUESTS + if self.have_failed { EARLY_RETRIES } else { 0 };
            let made = source.fetches() - before;
            assert!(made <= most, "{made} requests to {}, of {most} at most", source.profile.place);
        }
        self.have_failed = self.feeds.iter().any(|feed| feed.inbox.lock().fault.is_some());
    }

    /// While `mail` is read and answers, only the system can say that the computer is offline.
    pub fn check_offline(&self, rig: &Rig) {
        let is_read = rig.spec.sources[0].enabled && rig.component("items").reasons.is_empty();
        if is_read && rig.mail.inbox.lock().fault.is_none() && !self.is_link_down {
            assert!(!says_offline(rig), "offline although mail answers");
        }
    }

    /// Everything works, and then nothing is reached although the system still has its network.
    pub fn lose_the_way_out(&mut self, rig: &Rig, destinations: &[(&str, Arc<FakeDestination>)]) {
        let reply_with = |reply| {
            for (_, destination) in destinations.iter().filter(|(_, each)| each.profile.remote) {
                destination.service.lock().script.clear();
                destination.always(reply);
            }
        };
        rig.free_disk();
        self.is_link_down = false;
        rig.set_network(true);
        self.revive_feeds();
        rig.recheck();
        rig.pass(5 * SECOND);
        self.check_requests(rig);

        reply_with(Reply::Unreachable);
        rig.mail.fail_with(Some(no_network()));
        self.kill_feeds(HOSTS.len());
        rig.pass(21 * MINUTE);
        assert!(says_offline(rig), "not offline: {:#?}", rig.status().problems);
        reply_with(Reply::Accept);
        rig.mail.fail_with(None);
    }
}

fn says_offline(rig: &Rig) -> bool {
    rig.status().problems.iter().any(|problem| problem.cause == "This computer is offline")
}
