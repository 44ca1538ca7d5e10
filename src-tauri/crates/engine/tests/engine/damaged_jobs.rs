//! A row of the queue that cannot be decoded is one job's problem.

use crate::support::*;

/// "a" and "b" wait for a disabled `chat`, and then the statement spoils the first.
fn spoiled(statement: &str) -> Rig {
    let mut rig = Rig::with(|rig| rig.spec.destinations[0].enabled = false);
    rig.receive(&["a", "b"]);
    rig.stop();
    rusqlite::Connection::open(rig.path("queue.db")).unwrap().execute_batch(statement).unwrap();
    rig.spec.destinations[0].enabled = true;
    rig.start();
    rig.poll();
    rig
}

#[test]
fn the_job_is_refused_the_others_go_and_it_can_be_made_anew() {
    for statement in [
        "UPDATE jobs SET rule_copy = '{' WHERE seq = 1",
        r#"UPDATE jobs SET rule_copy = '{"version":3,"rule":{}}' WHERE seq = 1"#,
        "UPDATE jobs SET stage = 'napping' WHERE seq = 1",
        "UPDATE jobs SET role = 'other', handling = 9 WHERE seq = 1",
        "UPDATE texts SET files = 'all' WHERE job = 1",
        "UPDATE texts SET text = CAST(x'ff' AS TEXT) WHERE job = 1",
        "UPDATE contents SET content = '[' WHERE event = 1",
        "DELETE FROM contents WHERE event = 1",
    ] {
        let rig = spoiled(statement);
        assert_eq!(rig.job_states(), [JobState::Refused, JobState::Delivered], "{statement}");
        rig.assert_status(Level::NeedsYou, "1 message to chat not delivered");
        assert!(
            rig.status().problems[0].cause.contains("cannot be read")
                && rig.component("queue").reasons.is_empty()
        );
        assert_eq!(rig.wait(rig.audit()).jobs.unwrap()[&JobState::Refused], 1);

        rig.dismiss_job(0);
        rig.wait(rig.replay_to_rule(&[rig.item_id("a")], "all")).unwrap();
        rig.pass(SECOND);
        assert_eq!(rig.chat.got(), ["b", "a"], "{statement}");
        rig.assert_fine();
    }
}

#[test]
fn a_refusal_whose_cause_is_lost_still_shows_and_can_be_retried() {
    let rig = spoiled("UPDATE jobs SET stage = 'blocking', fault = '{' WHERE seq = 1");
    rig.assert_status(Level::NeedsYou, "2 messages to chat not delivered");
    rig.retry_job(0).unwrap();
    assert_eq!(rig.chat.got(), ["a", "b"]);
}

#[test]
fn a_job_whose_event_is_lost_is_refused_alone_and_its_item_can_be_replayed() {
    let rig = spoiled("DELETE FROM events WHERE seq = 1; DELETE FROM contents WHERE event = 1");
    assert_eq!(rig.stored_jobs(), ["refused", "delivered"]);
    assert_eq!(rig.stored_items(), ["a unaccounted", "b queued"]);
    rig.dismiss_job(0);
    rig.wait(rig.replay(&[rig.item_id("a")])).unwrap();
    rig.pass(SECOND);
    assert_eq!(rig.chat.got(), ["b", "a"]);
    rig.assert_fine();
}
