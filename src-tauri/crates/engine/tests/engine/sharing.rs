//! One file that goes to several folders.

use std::sync::Arc;

use crate::support::*;

fn two_folders(via: Option<&str>) -> (Rig, [Arc<FakeDestination>; 2]) {
    let folders = [(); 2].map(|()| FakeDestination::handling(Handling::Saves));
    let rig = Rig::with(|rig| {
        rig.replace_source(|profile| profile.reads = Some("scans".into()));
        rig.add_destination("left", &folders[0]);
        rig.add_destination("right", &folders[1]);
        let (to, via) = (vec!["left".into(), "right".into()], via.map(str::to_owned));
        rig.spec.rules = vec![RuleSpec { to, via, ..rule("file", "") }];
    });
    (rig, folders)
}

/// The attempts that were free to take the file away.
fn moves(folder: &FakeDestination) -> usize {
    let service = folder.service.lock();
    service.attempts.len() - service.copies
}

#[test]
fn folders_that_run_at_once_both_get_the_file_and_one_then_moves_it() {
    let (rig, [left, right]) = two_folders(None);
    rig.receive(&["a"]);
    assert_eq!(rig.stored_jobs(), ["delivered", "delivered"]);
    assert!(!left.got().is_empty() && !right.got().is_empty());
    assert_eq!(moves(&left) + moves(&right), 1);
}

#[test]
fn the_file_stays_for_a_folder_that_fails_across_a_restart() {
    let (mut rig, [left, right]) = two_folders(None);
    right.always(Reply::RefuseAccess);
    rig.receive(&["a"]);
    assert_eq!((rig.stored_jobs(), moves(&left)), (vec!["delivered".into(), "blocking".into()], 0));
    rig.restart();
    right.always(Reply::Accept);
    rig.retry(&RetryTarget::All).unwrap();
    rig.poll();
    assert_eq!((right.got().len(), moves(&right)), (1, 1));
    rig.assert_fine();
}

#[test]
fn a_folder_that_takes_nothing_gets_no_job_unless_none_does() {
    for via in [None, Some("agent")] {
        let (rig, [left, right]) = two_folders(via);
        left.service.lock().takes_only = Some("a");
        right.service.lock().takes_only = Some("b");
        rig.receive(&["a", "b", "neither"]);
        let sql = "SELECT key || ' ' || destination FROM jobs JOIN events ON event = events.seq
                   WHERE destination != 'agent' ORDER BY 1";
        assert_eq!(rig.sql("queue.db", sql), ["a left", "b right", "neither left", "neither right"]);
    }
}
