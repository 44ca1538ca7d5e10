use std::fs;

use crate::support::*;

/// The queue cannot be opened, and Ann's "a" and Bob's "b" are held.
fn held() -> Rig {
    let rig = Rig::with(|rig| fs::create_dir(rig.path("queue.db")).unwrap());
    rig.mail.offer(ANN, "a");
    rig.mail.offer(BOB, "b");
    rig.poll();
    assert_eq!(rig.debts(), ["a", "b"]);
    rig
}

fn fix(rig: &Rig) {
    fs::remove_dir(rig.path("queue.db")).unwrap();
    rig.pass(5 * SECOND);
}

#[test]
fn with_no_queue_the_debt_is_recorded_and_later_delivered_once() {
    let mut rig = held();
    rig.assert_status(Level::NeedsYou, "items saved, automations held");
    let mail = rig.component("mail");
    assert_eq!(
        (mail.state, mail.reasons[0].consequence.as_str()),
        (ComponentState::Degraded, "items saved, automations held")
    );
    fix(&rig);
    assert_eq!(rig.chat.got(), ["a", "b"]);
    rig.restart();
    rig.poll();
    assert_eq!(
        (rig.debts(), rig.stored_jobs(), rig.chat.attempts()),
        (vec![], vec!["delivered".into(); 2], 2)
    );
    rig.assert_fine();
}

#[test]
fn debt_whose_item_is_gone_is_dropped_and_can_be_replayed() {
    let rig = held();
    rig.mail.inbox.lock().gone.insert("a".into());
    fix(&rig);
    assert_eq!(rig.stored_items(), ["a dropped gone", "b queued"]);
    assert_eq!((rig.debts(), rig.chat.got()), (vec![], vec!["b".into()]));
    rig.assert_status(Level::NeedsYou, "1 item from mail dropped");

    rig.wait(rig.replay(&[rig.all_items()[0].item.id.clone()])).unwrap();
    rig.poll();
    assert_eq!(rig.chat.got(), ["b", "a"]);
    rig.assert_fine();
}

#[test]
fn debt_stays_held_while_its_source_cannot_be_reached() {
    let rig = held();
    rig.mail.inbox.lock().fault = Some(no_network());
    fix(&rig);
    rig.pass(MINUTE);
    assert_eq!((rig.debts().len(), rig.stored_jobs().len()), (2, 0));
    assert!(
        rig.component("mail").reasons.iter().any(|reason| reason.consequence == "2 items from mail held")
    );

    rig.mail.inbox.lock().fault = None;
    rig.poll();
    assert_eq!(rig.chat.got(), ["a", "b"]);
}

#[test]
fn a_source_that_is_never_quiet_still_tries_its_held_items_again() {
    let rig = held();
    rig.mail.inbox.lock().cannot_tell_presence = true;
    fix(&rig);
    assert_eq!(rig.debts(), ["a", "b"]);

    rig.mail.inbox.lock().cannot_tell_presence = false;
    for _ in 0..4 {
        rig.mail.inbox.lock().hint.notify_one();
        rig.pass(POLL / 2);
    }
    assert_eq!((rig.debts(), rig.chat.got()), (vec![], vec!["a".into(), "b".into()]));
    rig.assert_fine();
}

#[test]
fn debt_whose_sender_has_left_the_allowlist_is_dropped() {
    let mut rig = held();
    rig.allow(&[ANN, BOB]);
    assert_eq!(rig.removal_effect("mail", &[BOB.into()]).unwrap(), RemovalEffect { held: 1, jobs: None });
    rig.allow(&[ANN]);
    fix(&rig);
    assert_eq!(rig.stored_items(), ["a queued", "b dropped not_allowed"]);
    assert_eq!((rig.debts(), rig.chat.got()), (vec![], vec!["a".into()]));
    let refusal = rig.wait(rig.replay(&[rig.all_items()[1].item.id.clone()])).unwrap_err();
    assert!(refusal.to_string().contains("bob@example.org is not allowed"));
    rig.assert_fine();
}

#[test]
fn past_max_held_the_oldest_debts_overflow() {
    let mut rig = held();
    rig.reconfigure(|spec| spec.sources[0].max_held = Some(2));
    rig.receive(&["c"]);
    assert_eq!(rig.stored_items(), ["a dropped overflow", "b held", "c held"]);
    fix(&rig);
    rig.assert_status(Level::NeedsYou, "1 item from mail dropped");
}

#[test]
fn items_held_for_a_removed_source_are_a_reason_until_dismissed() {
    let mut rig = held();
    rig.reconfigure(|spec| (spec.sources, spec.rules) = Default::default());
    fix(&rig);
    rig.assert_status(Level::NeedsYou, "2 items from mail held");
    rig.dismiss(&rig.all_items().into_iter().map(|view| view.item.id).collect::<Vec<_>>()).unwrap();
    assert_eq!((rig.debts(), rig.chat.attempts()), (vec![], 0));
    rig.assert_fine();
}

#[test]
fn a_pause_outlasts_a_restart_and_holds_everything() {
    let mut rig = Rig::started();
    rig.set_paused(true).unwrap();
    rig.set_paused(true).unwrap();
    rig.restart();
    rig.receive(&["a"]);
    rig.pass(2 * HOUR);
    rig.assert_status(Level::Paused, "automations are paused");
    assert_eq!(rig.debts(), ["a"]);
    rig.set_paused(false).unwrap();
    rig.pass(SECOND);
    assert_eq!(rig.chat.got(), ["a"]);
}

#[test]
fn the_source_is_asked_only_about_allowed_items_that_have_waited() {
    let mut rig = held();
    rig.allow(&[ANN]);
    fix(&rig);
    rig.receive(&["fresh"]);
    assert_eq!(rig.mail.inbox.lock().asked, [["a"]]);
    assert_eq!(rig.chat.got(), ["a", "fresh"]);
}

#[test]
fn a_long_backlog_asks_an_unreachable_source_once_and_then_drains_in_order() {
    let rig = Rig::started();
    rig.set_paused(true).unwrap();
    let texts: Vec<_> = (0..501).map(|number| number.to_string()).collect();
    rig.receive(&texts.iter().map(String::as_str).collect::<Vec<_>>());
    rig.mail.inbox.lock().fault = Some(no_network());
    rig.set_paused(false).unwrap();
    rig.pass(SECOND);
    assert_eq!((rig.mail.inbox.lock().asked.len(), rig.debts().len()), (1, 501));
    assert!(rig.component("mail").reasons[0].cause.contains("The host was not found"));

    rig.mail.inbox.lock().fault = None;
    rig.pass(MINUTE);
    assert_eq!(rig.chat.got(), texts);
}

#[test]
fn a_pause_or_a_removal_while_the_source_is_being_asked_still_counts() {
    let mut rig = held();
    rig.mail.inbox.lock().delay = 8 * SECOND;
    fix(&rig);
    rig.set_paused(true).unwrap();
    rig.pass(MINUTE);
    assert_eq!((rig.debts().len(), rig.stored_jobs().len()), (2, 0));

    rig.mail.inbox.lock().asked.clear();
    rig.set_paused(false).unwrap();
    while rig.mail.inbox.lock().asked.is_empty() {
        rig.pass(SECOND);
    }
    rig.allow(&[ANN]);
    rig.pass(MINUTE);
    assert_eq!(rig.stored_items(), ["a queued", "b dropped not_allowed"]);
}

#[test]
fn only_a_closed_source_forgets_the_held_text_of_a_sender_who_left() {
    for (closed, kept) in [(true, &["a"][..]), (false, &["a", "b"])] {
        let mut rig = Rig::with(|rig| {
            rig.replace_source(|profile| (profile.closed, profile.rereadable) = (closed, true))
        });
        rig.allow(&[ANN, BOB]);
        rig.set_paused(true).unwrap();
        rig.mail.offer(ANN, "a");
        rig.mail.offer(BOB, "b");
        rig.poll();
        rig.allow(&[ANN]);
        rig.set_paused(false).unwrap();
        rig.poll();
        assert_eq!(rig.sql("items.db", "SELECT content ->> 'text' FROM contents"), kept);
    }
}

#[test]
fn debts_that_cannot_move_cost_no_writes() {
    let rig = held();
    rig.mail.inbox.lock().fault = Some(no_network());
    fix(&rig);
    // Ends well before the sign of life that is written every five minutes.
    rig.pass(2 * MINUTE);
    let bytes = || {
        ["items.db", "items.db-wal", "queue.db", "queue.db-wal"].map(|name| fs::read(rig.path(name)).unwrap())
    };
    let before = bytes();
    rig.mail.inbox.lock().asked.clear();
    rig.pass(MINUTE);
    assert!(!rig.mail.inbox.lock().asked.is_empty());
    assert!(bytes() == before);
}

#[test]
fn an_overflow_too_large_for_one_commit_still_leaves_only_the_newest() {
    let mut rig = held();
    (0..5000).for_each(|number| rig.mail.offer(ANN, &number.to_string()));
    rig.reconfigure(|spec| spec.sources[0].max_held = Some(1));
    rig.recheck();
    rig.pass(SECOND);
    assert_eq!(rig.debts(), ["4999"]);
}
