//! Stores that come back from a backup.

use tempfile::TempDir;

use crate::support::*;

const BOTH: [&str; 2] = ["items.db", "queue.db"];
const HELD: &str = "messages to chat wait for your go-ahead";

fn backed_up(rig: &Rig) -> TempDir {
    let backup = tempfile::tempdir().unwrap();
    rig.backup(backup.path()).unwrap();
    backup
}

fn go_ahead(rig: &Rig, name: &str) {
    rig.retry(&RetryTarget::Destination { name: name.into() }).unwrap();
    rig.poll();
}

#[test]
fn each_restore_of_both_stores_waits_for_one_go_ahead_even_if_a_reading_command_comes_first() {
    let mut rig = Rig::with(|rig| rig.spec.rules.push(rule("also", "hook")));
    rig.receive(&["before"]);
    let backup = backed_up(&rig);
    rig.receive(&["after"]);
    rig.assert_fine();
    let schemas = |rig: &Rig| BOTH.map(|store| rig.sql(store, "SELECT name FROM sqlite_schema"));
    let schema = schemas(&rig);
    for (sent, is_read_first) in [(2, false), (3, true)] {
        rig.stop();
        rig.restore(backup.path(), &BOTH);
        if is_read_first {
            rig.open();
            rig.assert_status(Level::NeedsYou, &format!("Waybill is not running: {HELD}"));
            rig.stop();
        }
        rig.start();
        rig.poll();
        rig.assert_status(Level::NeedsYou, HELD);
        assert_eq!((rig.chat.got().len(), rig.hook.got().len()), (sent, sent + 1));
        assert_eq!(rig.stored_jobs()[2..], ["waiting", "delivered"]);

        go_ahead(&rig, "chat");
        rig.restart();
        rig.poll();
        assert_eq!(rig.chat.got().len(), sent + 1);
        rig.assert_fine();
    }
    assert_eq!(schemas(&rig), schema);
}

#[test]
fn one_store_from_a_backup_is_enough_even_beside_a_new_one() {
    for (restored, deleted) in [(0, None), (1, None), (0, Some(1)), (1, Some(0))] {
        let mut rig = Rig::started();
        rig.poll();
        let backup = backed_up(&rig);
        rig.stop();
        rig.restore(backup.path(), &[BOTH[restored]]);
        deleted.into_iter().for_each(|store| rig.remove(BOTH[store]));
        rig.start();
        rig.receive(&["a"]);
        assert_eq!((rig.job_states(), rig.chat.attempts()), (vec![JobState::Blocked], 0));
    }
}

#[test]
fn a_restored_queue_sends_nothing_while_the_item_store_is_damaged() {
    let mut rig = Rig::started();
    rig.chat.script([Reply::Fail]);
    rig.mail.offer(ANN, "a");
    rig.pass(SECOND);
    let backup = backed_up(&rig);
    rig.poll();
    rig.stop();
    rig.restore(backup.path(), &["queue.db"]);
    std::fs::write(rig.path("items.db"), "not a database").unwrap();
    rig.start();
    rig.pass(MINUTE);
    assert_eq!(rig.chat.got(), ["a"]);
}

#[test]
fn a_destination_that_the_backup_does_not_know_waits_too_but_not_one_added_after_the_go_ahead() {
    let [since, readded, later] = [(); 3].map(|()| FakeDestination::new(OnDoubt::Ask, false));
    let mut rig = Rig::started();
    rig.poll();
    let backup = backed_up(&rig);
    rig.stop();
    rig.restore(backup.path(), &BOTH);
    rig.add_destination("since", &since);
    rig.start();
    let add = |rig: &mut Rig, name, destination| {
        rig.add_destination(name, destination);
        rig.reconfigure(|_| {});
    };
    add(&mut rig, "readded", &readded);
    go_ahead(&rig, "chat");
    add(&mut rig, "later", &later);
    for name in ["since", "readded", "later"] {
        rig.send(name, "a").unwrap();
    }
    rig.poll();
    assert_eq!(rig.job_states(), [JobState::Blocked, JobState::Blocked, JobState::Delivered]);
    rig.retry(&RetryTarget::All).unwrap();
    rig.poll();
    assert_eq!([since, readded, later].map(|each| each.attempts()), [1; 3]);
    rig.assert_fine();
}
