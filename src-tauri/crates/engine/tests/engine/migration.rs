//! The stores that the first release wrote, migrated while things go wrong.
//!
//! `tests/faults/migration.test.js` checks what they hold against what that release showed.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::Connection;

use crate::support::disk::{self, Mishap};
use crate::support::*;

const BOTH: [&str; 2] = ["items.db", "queue.db"];

fn fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/every-stage-1")
}

/// A stopped engine with these stores. Each of their destinations is the one that is returned, and asks.
fn rig_with(stores: &Path) -> (Rig, Arc<FakeDestination>) {
    let everywhere = FakeDestination::new(OnDoubt::Ask, true);
    let mut rig = Rig::with(|rig| {
        rig.spec.retention = Some(10_000 * DAY);
        rig.spec.sources[0].name = "relay".into();
        rig.spec.rules = vec![RuleSpec { from: vec!["relay".into()], ..rule("ok", "ok") }];
        for name in ["ok", "picky", "busy", "choosy", "thinker", "helper", "unsure", "slow", "late", "absent"]
        {
            rig.add_destination(name, &everywhere);
        }
    });
    rig.stop();
    rig.restore(stores, &BOTH);
    (rig, everywhere)
}

/// The same copy that `waybill backup` made in the first release.
fn backup_of_fixture() -> tempfile::TempDir {
    let (original, backup) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    for store in BOTH {
        fs::copy(fixture().join(store), original.path().join(store)).unwrap();
        let db = Connection::open(original.path().join(store)).unwrap();
        db.backup("main", backup.path().join(store), None::<fn(_)>).unwrap();
    }
    backup
}

fn formats(rig: &Rig) -> [String; 2] {
    BOTH.map(|store| rig.sql(store, "SELECT user_version FROM pragma_user_version").concat())
}

fn item_ids(rig: &Rig) -> Vec<String> {
    rig.all_items().into_iter().map(|view| view.item.id).collect()
}

/// Opens the stores with a mishap at each write in turn, and gives `check` the engine once the disk is well.
/// `WAYBILL_STRIDE=1` tries every write, which `make soak` does.
fn at_each_write(stores: &Path, mishap: Mishap, mut check: impl FnMut(&Rig, &FakeDestination)) {
    let stride = std::env::var("WAYBILL_STRIDE").map_or(13, |stride| stride.parse().unwrap());
    for at in (1..).step_by(stride) {
        println!("{mishap:?} at write {at}");
        let (mut rig, everywhere) = rig_with(stores);
        disk::with(|disk| disk.planned = Some((disk.operations + at, mishap)));
        rig.open();
        if disk::with(|disk| disk.planned.is_some()) {
            assert!(at > 100, "the migration made only {at} writes");
            return;
        }
        if mishap == Mishap::Crash {
            rig.kill();
            // Every other crash is a power cut, which also takes back what was not synced.
            disk::with(|disk| disk.cut_power("", |unsynced| if at % 2 == 0 { unsynced } else { 0 }));
            rig.free_disk();
            rig.open();
        }
        rig.free_disk();
        rig.wait(async { Engine::start(&rig, Run::Everything) });
        rig.pass(MINUTE);
        assert_eq!(formats(&rig), ["2", "3"]);
        check(&rig, &everywhere);
    }
}

/// What is left when all that can go by itself has gone.
fn outcome(rig: &Rig, everywhere: &FakeDestination) -> (Vec<String>, Vec<(String, JobState)>, Vec<String>) {
    let mut jobs: Vec<_> = rig.all_jobs().into_iter().map(|job| (job.text.unwrap(), job.state)).collect();
    let mut arrived = everywhere.got();
    jobs.sort();
    arrived.sort();
    assert_eq!(rig.wait(rig.audit()).unaccounted, Some(0));
    (item_ids(rig), jobs, arrived)
}

fn undisturbed() -> (Vec<String>, Vec<(String, JobState)>, Vec<String>) {
    let (mut rig, everywhere) = rig_with(&fixture());
    rig.start();
    rig.pass(MINUTE);
    let outcome = outcome(&rig, &everywhere);
    assert!(outcome.2.contains(&"gathered one;gathered two;".to_owned()), "{outcome:?}");
    outcome
}

#[test]
fn a_crash_at_any_write_of_the_migration_changes_nothing() {
    let expected = undisturbed();
    at_each_write(&fixture(), Mishap::Crash, |rig, everywhere| {
        assert_eq!(outcome(rig, everywhere), expected)
    });
}

#[test]
fn a_disk_that_fills_at_any_write_of_the_migration_changes_nothing() {
    let expected = undisturbed();
    at_each_write(&fixture(), Mishap::FullFromThenOn, |rig, everywhere| {
        assert_eq!(outcome(rig, everywhere), expected)
    });
}

#[test]
fn a_restored_backup_of_format_1_waits_for_a_go_ahead_wherever_its_migration_is_cut_short() {
    let backup = backup_of_fixture();
    at_each_write(backup.path(), Mishap::Crash, |_, everywhere| assert_eq!(everywhere.attempts(), 0));

    let (mut rig, everywhere) = rig_with(backup.path());
    rig.start();
    rig.pass(MINUTE);
    assert_eq!(everywhere.attempts(), 0);
    rig.retry(&RetryTarget::All).unwrap();
    rig.restart();
    rig.pass(MINUTE);
    assert!(everywhere.got().contains(&"ok\nheld".to_owned()));
}

#[test]
fn a_backup_of_the_items_is_still_known_after_it_was_migrated_without_the_queue() {
    let (mut rig, everywhere) = rig_with(&fixture());
    rig.restore(backup_of_fixture().path(), &["items.db"]);
    fs::write(rig.path("queue.db"), "not a database").unwrap();
    rig.open();
    assert_eq!(rig.sql("items.db", "SELECT user_version FROM pragma_user_version"), ["2"]);
    rig.stop();
    rig.restore(&fixture(), &["queue.db"]);
    rig.start();
    rig.pass(MINUTE);
    assert_eq!(everywhere.attempts(), 0);
}

#[test]
fn each_store_migrates_while_the_other_is_down() {
    let expected = undisturbed();
    for (down, other, format) in [("items.db", "queue.db", "3"), ("queue.db", "items.db", "2")] {
        let (mut rig, everywhere) = rig_with(&fixture());
        fs::write(rig.path(down), "not a database").unwrap();
        rig.start();
        rig.pass(MINUTE);
        assert_eq!(rig.sql(other, "SELECT user_version FROM pragma_user_version"), [format]);
        assert_eq!(fs::read(rig.path(down)).unwrap(), b"not a database");

        rig.restore(&fixture(), &[down]);
        rig.pass(MINUTE);
        assert_eq!(outcome(&rig, &everywhere), expected, "{down}");
    }
}

#[test]
fn with_one_store_missing_the_other_migrates_and_accounts_for_its_items() {
    let (ids, ..) = undisturbed();
    let (mut rig, everywhere) = rig_with(&fixture());
    rig.remove("queue.db");
    rig.start();
    rig.pass(MINUTE);
    assert_eq!((item_ids(&rig), everywhere.got()), (ids.clone(), vec!["ok\nheld".to_owned()]));
    assert_eq!(rig.wait(rig.audit()).unaccounted, Some(20));

    let (mut rig, everywhere) = rig_with(&fixture());
    rig.remove("items.db");
    rig.start();
    rig.pass(MINUTE);
    assert_eq!(item_ids(&rig), ids[..20]);
    assert!(everywhere.got().contains(&"gathered one;gathered two;".to_owned()));
}

#[test]
fn items_of_format_1_get_into_the_search_index() {
    let (mut rig, _) = rig_with(&fixture());
    rig.start();
    rig.pass(MINUTE);
    assert_eq!(rig.sql("items.db", "SELECT count(*) FROM unindexed"), ["0"]);
    let found = rig.items(&ItemQuery { search: Some("köln".into()), ..ItemQuery::default() }).unwrap();
    assert_eq!(found.iter().map(|view| &view.item.id).collect::<Vec<_>>(), [&item_ids(&rig)[0]]);
}

#[test]
fn text_that_format_1_left_in_unused_parts_of_its_pages_goes_with_retention() {
    let (mut rig, _) = rig_with(&fixture());
    rig.spec.retention = Some(DAY);
    rig.start();
    rig.pass(MINUTE);
    rig.stop();
    for store in BOTH {
        let text = String::from_utf8_lossy(&fs::read(rig.path(store)).unwrap()).into_owned();
        assert_eq!(["Köln", "sent one", "in doubt"].map(|words| text.contains(words)), [false, false, true]);
    }
}
