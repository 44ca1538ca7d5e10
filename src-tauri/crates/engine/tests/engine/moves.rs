//! A source whose place is edited.

use crate::support::*;

/// `old` has fired, and `new` arrives just before the edit.
fn moved(follows_moves: bool) -> Rig {
    let mut rig = Rig::started();
    rig.receive(&["old"]);
    rig.mail.offer(ANN, "new");
    rig.move_source("elsewhere", follows_moves);
    rig
}

#[test]
fn a_source_that_follows_moves_keeps_its_cursor_and_fires_only_the_news() {
    let rig = moved(true);
    rig.poll();
    assert_eq!(rig.chat.got(), ["old", "new"]);
    assert_eq!(rig.sql("items.db", "SELECT place FROM sources WHERE name = 'mail'"), ["fake:elsewhere"]);
    assert!(rig.status().notices.is_empty());
    rig.assert_fine();
}

#[test]
fn what_another_source_finds_at_its_new_place_waits_for_a_decision_even_after_a_restart() {
    for is_replayed in [true, false] {
        let mut rig = moved(false);
        rig.mail.fail_with(Some(no_network()));
        rig.poll();
        rig.mail.fail_with(None);
        rig.restart();
        rig.poll();
        assert_eq!(rig.stored_items(), ["old queued", "new baseline"]);
        rig.assert_status(Level::Degraded, "1 item from mail saved without running rules");
        assert_eq!(rig.status().notices.iter().filter(|notice| notice.source.is_some()).count(), 1);

        let ids = [rig.all_items().remove(1).item.id];
        if is_replayed { rig.wait(rig.replay(&ids)) } else { rig.dismiss(&ids) }.unwrap();
        rig.receive(&["later"]);
        assert_eq!(
            rig.chat.got(),
            if is_replayed { &["old", "new", "later"][..] } else { &["old", "later"] }
        );
        rig.assert_fine();
    }
}

#[test]
fn a_message_that_waits_for_that_decision_keeps_its_text_if_it_cannot_be_read_again() {
    for (rereadable, text) in [(false, Some("new")), (true, None)] {
        let mut rig = Rig::with(|rig| {
            rig.replace_source(|profile| (profile.private, profile.rereadable) = (true, rereadable));
        });
        rig.receive(&["old"]);
        rig.mail.offer(ANN, "new");
        rig.move_source("elsewhere", false);
        rig.poll();
        assert_eq!(rig.all_items()[1].item.content.text.as_deref(), text);
    }
}

#[test]
fn what_waits_for_that_decision_outlasts_retention() {
    let rig = moved(false);
    rig.poll();
    rig.jump(jiff::SignedDuration::from_hours(40 * 24));
    rig.pass(2 * MINUTE);
    assert_eq!(rig.sql("items.db", "SELECT content ->> 'text' FROM contents"), ["new"]);
}

#[test]
fn a_replay_before_the_new_place_is_read_does_not_hide_the_move() {
    let mut rig = Rig::started();
    rig.allow(&[BOB]);
    rig.receive(&["rejected"]);
    rig.allow(&[ANN]);
    rig.mail.offer(ANN, "new");
    rig.mail.fail_with(Some(no_network()));
    rig.move_source("elsewhere", false);
    rig.wait(rig.replay(&[rig.all_items().remove(0).item.id])).unwrap();
    rig.restart();
    rig.mail.fail_with(None);
    rig.poll();
    rig.assert_status(Level::Degraded, "1 item from mail saved without running rules");
}
