//! What a watcher is told to read again.

use crate::support::*;

fn taken(tracker: &mut ChangeTracker) -> Vec<&'static str> {
    let Changed { status, items, jobs, configuration, .. } = tracker.take();
    let all = [("status", status), ("items", items), ("jobs", jobs), ("configuration", configuration)];
    all.into_iter().filter_map(|(name, has_changed)| has_changed.then_some(name)).collect()
}

fn tracked(rig: &Rig) -> ChangeTracker {
    rig.poll();
    rig.track_changes()
}

#[test]
fn an_idle_tick_and_reading_change_nothing() {
    let rig = Rig::with(|rig| rig.spec.sources[0].every = Some(HOUR));
    let mut tracker = tracked(&rig);
    let wakeups = rig.changes();
    rig.pass(2 * MINUTE);
    assert_eq!((rig.all_items(), rig.all_jobs()), (vec![], vec![]));
    assert!(wakeups.has_changed().unwrap());
    assert!(!tracker.take().any());
}

#[test]
fn a_poll_that_finds_nothing_changes_only_the_status() {
    let rig = Rig::started();
    let mut tracker = tracked(&rig);
    rig.poll();
    assert_eq!(taken(&mut tracker), ["status"]);
}

#[test]
fn a_passing_status_that_somebody_read_is_a_change() {
    let rig = Rig::started();
    let (mut tracker, before) = (tracked(&rig), rig.status());
    rig.set_paused(true).unwrap();
    assert!(rig.status().paused);
    rig.set_paused(false).unwrap();
    assert_eq!(rig.status(), before);
    assert!(tracker.take().status);
}

#[test]
fn each_tracker_is_told_of_a_delivery_once() {
    let rig = Rig::started();
    let mut trackers = [tracked(&rig), tracked(&rig)];
    rig.receive(&["a"]);
    for tracker in &mut trackers {
        assert_eq!(taken(tracker), ["status", "items", "jobs"]);
        assert!(!tracker.take().any());
    }
}

#[test]
fn a_later_attempt_changes_the_jobs() {
    let rig = Rig::started();
    rig.chat.always(Reply::Unreachable);
    rig.receive(&["a"]);
    let mut tracker = tracked(&rig);
    rig.chat.always(Reply::Accept);
    rig.pass(3 * MINUTE);
    let changed = tracker.take();
    assert_eq!(rig.stored_jobs(), ["delivered"]);
    assert_eq!((changed.jobs, changed.configuration), (true, false));
}

#[test]
fn an_item_that_is_turned_away_leaves_the_jobs_alone() {
    let mut rig = Rig::started();
    rig.allow(&[BOB]);
    let mut tracker = tracked(&rig);
    rig.receive(&["a"]);
    assert_eq!(taken(&mut tracker), ["status", "items"]);
}

#[test]
fn a_new_plan_changes_the_history_too_and_an_invalid_file_does_not() {
    let mut rig = Rig::started();
    let mut tracker = tracked(&rig);
    rig.reconfigure(|spec| spec.rules.push(rule("more", "hook")));
    assert!(taken(&mut tracker).ends_with(&["items", "jobs", "configuration"]));
    for fault in [Some(Fault::passing("Line 3 is wrong")), Some(Fault::passing("Line 4 is wrong")), None] {
        rig.set_config_fault(fault);
        assert_eq!(taken(&mut tracker), ["status", "configuration"]);
    }
}

#[test]
fn a_store_that_goes_and_comes_back_is_a_change_both_times() {
    let rig = Rig::started();
    let mut tracker = tracked(&rig);
    rig.remove("queue.db");
    assert_eq!(taken(&mut tracker), ["status", "jobs"]);
    rig.pass(5 * SECOND);
    assert!(rig.jobs(&JobQuery::default()).is_ok());
    assert!(tracker.take().jobs);
}

#[test]
fn the_start_of_quiet_hours_changes_the_jobs_without_a_write() {
    let mut rig = Rig::with(|rig| rig.spec.sources[0].every = Some(HOUR));
    let clock = |later: Duration| {
        jiff::tz::TimeZone::system().to_datetime(rig.now() + later).strftime("%H:%M").to_string()
    };
    let quiet = Some(format!("{}-{}", clock(2 * MINUTE), clock(20 * MINUTE)));
    rig.options.destinations.entry("chat".into()).or_default().quiet = quiet;
    rig.reconfigure(|_| {});
    let mut tracker = tracked(&rig);
    rig.pass(MINUTE);
    assert!(!tracker.take().jobs);
    rig.pass(MINUTE);
    assert!(tracker.take().jobs);
}
