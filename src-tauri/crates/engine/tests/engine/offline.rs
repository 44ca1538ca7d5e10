//! When the computer counts as offline, what that excuses, and what coming back sets off.

use std::sync::Arc;

use crate::support::*;

const OFFLINE: &str = "automations wait for the network";
const HOSTS: [&str; 3] = ["a.example", "b.example", "c.example"];

/// A feed at each host, all of which have worked.
fn with_feeds(hosts: &[&str]) -> (Rig, Vec<Arc<FakeSource>>) {
    let mut feeds = Vec::new();
    let rig = Rig::with(|rig| {
        rig.spec.sources[0].every = Some(5 * MINUTE);
        feeds.extend(hosts.iter().enumerate().map(|(n, host)| rig.add_feed(&format!("feed{n}"), host)));
    });
    rig.poll();
    (rig, feeds)
}

fn cut(feeds: &[Arc<FakeSource>], hosts: &[&str]) {
    feeds.iter().zip(hosts).for_each(|(feed, host)| feed.fail_with(Some(no_way_to(host))));
}

fn is_offline(rig: &Rig) -> bool {
    rig.status().problems.iter().any(|problem| problem.consequence == OFFLINE)
}

#[track_caller]
fn assert_never_offline(rig: &Rig, minutes: u32) {
    for minute in 0..minutes {
        rig.pass(MINUTE);
        assert!(!is_offline(rig), "after {minute} minutes");
    }
}

#[test]
fn a_day_without_a_network_is_one_quiet_reason_and_everything_resumes() {
    let (rig, feeds) = with_feeds(&HOSTS);
    cut(&feeds, &HOSTS);
    rig.chat.always(Reply::Unreachable);
    rig.set_network(false);
    rig.receive(&["a"]);
    rig.pass(DAY);
    rig.assert_status(Level::Degraded, OFFLINE);
    assert_eq!((rig.status().problems.len(), rig.alerts().len()), (1, 0));

    feeds.iter().for_each(|feed| feed.fail_with(None));
    rig.chat.always(Reply::Accept);
    rig.set_network(true);
    rig.pass(SECOND);
    assert_eq!((rig.chat.got().len(), rig.alerts().len()), (1, 0));
    rig.assert_fine();
}

#[test]
fn a_source_that_goes_on_from_its_last_copy_does_not_show_a_network() {
    let (rig, feeds) = with_feeds(&HOSTS);
    cut(&feeds[1..], &HOSTS[1..]);
    let stale = waybill_engine::Warning { fault: no_way_to(HOSTS[0]), consequence: "stale".into() };
    feeds[0].inbox.lock().warnings.push(stale);
    rig.pass(30 * MINUTE);
    assert!(is_offline(&rig));
    assert_eq!(rig.status().problems.len(), 1);
}

#[test]
fn a_guess_excuses_one_hour_and_is_not_made_again() {
    let (rig, feeds) = with_feeds(&HOSTS);
    cut(&feeds, &HOSTS);
    rig.pass(70 * MINUTE);
    rig.assert_status(Level::Degraded, OFFLINE);
    rig.pass(10 * MINUTE);
    assert_never_offline(&rig, 50);
    assert_eq!(rig.status().level, Level::Degraded);
    assert_never_offline(&rig, 10);
    assert_eq!(rig.status().level, Level::NeedsYou);
}

#[test]
fn a_clock_set_back_does_not_make_an_answer_hold_longer() {
    let (rig, feeds) = with_feeds(&HOSTS);
    rig.send("chat", "a").unwrap();
    rig.pass(SECOND);
    cut(&feeds, &HOSTS);
    rig.jump(jiff::SignedDuration::from_hours(-3));
    rig.pass(22 * MINUTE);
    assert!(is_offline(&rig));
}

#[test]
fn two_dead_hosts_or_one_host_behind_many_sources_are_not_offline() {
    for hosts in [&HOSTS[..2], &["a.example"; 4]] {
        let (rig, feeds) = with_feeds(hosts);
        cut(&feeds, hosts);
        assert_never_offline(&rig, 77);
        assert_eq!(rig.status().level, Level::NeedsYou);
    }
}

#[test]
fn hosts_that_never_worked_are_not_offline() {
    let rig = Rig::with(|rig| {
        HOSTS.iter().for_each(|host| rig.add_feed(&host[..1], host).fail_with(Some(no_way_to(host))));
    });
    assert_never_offline(&rig, 62);
    assert_eq!(rig.status().level, Level::NeedsYou);
}

#[test]
fn any_answer_shows_that_dead_feeds_are_only_dead_and_its_source_keeps_its_pace() {
    let answers =
        [None, Some(Fault::passing("It answered 500")), Some(Fault::setup("It answered 404", "Fix it."))];
    for answer in answers {
        let (rig, feeds) = with_feeds(&["a.example", "b.example", "c.example", "d.example"]);
        cut(&feeds, &HOSTS);
        feeds[3].fail_with(answer.clone());
        assert_never_offline(&rig, 80);
        assert!(feeds[3].fetches() <= if answer.is_some() { 10 } else { 6 }, "{}", feeds[3].fetches());
        assert_eq!(rig.status().level, Level::NeedsYou);
    }
}

#[test]
fn an_answer_from_this_computer_says_nothing_about_the_network() {
    for local in ["127.0.0.1:8080", "localhost", "[::1]"] {
        let (rig, feeds) = with_feeds(&["a.example", "b.example", "c.example", local]);
        cut(&feeds, &HOSTS);
        rig.pass(50 * MINUTE);
        rig.assert_status(Level::Degraded, OFFLINE);

        rig.chat.service.lock().host = Some(local.replace(":8080", ""));
        rig.send("chat", "a").unwrap();
        rig.pass(SECOND);
        assert_eq!((rig.chat.got().len(), is_offline(&rig)), (1, true));
    }
}

#[test]
fn a_refusal_ends_a_guess_and_what_had_failed_is_retried_once() {
    let (rig, feeds) = with_feeds(&HOSTS);
    cut(&feeds, &HOSTS);
    rig.pass(34 * MINUTE);
    assert!(is_offline(&rig));
    let before = feeds[0].fetches();
    rig.chat.always(Reply::RefuseMessage);
    for _ in 0..5 {
        rig.send("chat", "a").unwrap();
        rig.pass(SECOND);
    }
    assert_eq!((is_offline(&rig), feeds[0].fetches()), (false, before + 1));
    assert_never_offline(&rig, 40);
}

#[test]
fn a_new_network_retries_only_what_had_failed() {
    let (rig, feeds) = with_feeds(&HOSTS);
    cut(&feeds[..1], &HOSTS);
    feeds[1].fail_with(Some(Fault::passing("Too fast").with_wait(Some(DAY))));
    rig.pass(20 * MINUTE);
    let fetches = || [&feeds[0], &feeds[1], &feeds[2], &rig.mail].map(|source| source.fetches());
    let mut expected = fetches();
    expected[0] += 1;
    rig.set_network(false);
    rig.set_network(true);
    rig.pass(5 * SECOND);
    assert_eq!(fetches(), expected);
}

#[test]
fn local_work_keeps_its_alarms_while_offline() {
    let folder = FakeDestination::handling(Handling::None);
    let rig = Rig::with(|rig| {
        rig.add_feed("news", "a.example").fail_with(Some(no_way_to("a.example")));
        rig.spec.sources.iter_mut().for_each(|source| source.expect_every = Some(HOUR));
        rig.add_destination("folder", &folder);
    });
    rig.set_network(false);
    // The hook is remote by its type, but it answers with no network.
    for (name, destination) in [("folder", &folder), ("hook", &rig.hook)] {
        destination.always(Reply::Fail);
        rig.send(name, "a").unwrap();
    }
    rig.pass(HOUR + MINUTE);
    let urgent = rig.status().problems.into_iter().filter(|problem| problem.needs_human);
    let mut consequences: Vec<_> = urgent.map(|problem| problem.consequence).collect();
    consequences.sort();
    assert_eq!(consequences, ["1 message to folder delayed", "1 message to hook delayed", "mail is silent"]);
    assert!(rig.all_jobs().iter().all(|job| job.needs_human));
}
