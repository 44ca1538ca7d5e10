use crate::support::*;

fn cursor(rig: &Rig) -> Vec<String> {
    rig.sql("items.db", "SELECT cursor FROM sources WHERE name = 'mail' AND cursor IS NOT NULL")
}

#[test]
fn an_item_is_saved_with_its_debt_and_cursor() {
    let rig = Rig::started();
    rig.set_paused(true).unwrap();
    rig.receive(&["a"]);
    assert_eq!(
        (rig.stored_items(), rig.debts(), cursor(&rig)),
        (vec!["a held".into()], vec!["a".into()], vec!["1".into()])
    );
}

#[test]
fn a_transaction_that_fails_at_the_debt_leaves_no_item_debt_or_cursor() {
    let mut rig = Rig::started();
    rig.poll();
    let alter = |rig: &mut Rig, sql| {
        rig.stop();
        rusqlite::Connection::open(rig.path("items.db")).unwrap().execute_batch(sql).unwrap();
        rig.start();
    };
    alter(
        &mut rig,
        "CREATE TRIGGER planted BEFORE INSERT ON debts BEGIN SELECT RAISE(ABORT, 'planted'); END",
    );
    rig.receive(&["a"]);
    assert_eq!((rig.stored_items(), rig.debts(), cursor(&rig)), (vec![], vec![], vec!["0".into()]));
    assert_ne!(rig.status().level, Level::Fine);

    alter(&mut rig, "DROP TRIGGER planted");
    rig.poll();
    assert_eq!(rig.chat.got(), ["a"]);
}

#[test]
fn a_baseline_item_owes_nothing_and_private_ones_keep_no_text() {
    let rig = Rig::with(|rig| {
        rig.replace_source(|profile| (profile.always_fires, profile.private) = (false, true));
        rig.mail.offer(ANN, "old");
    });
    rig.set_paused(true).unwrap();
    rig.poll();
    rig.receive(&["new"]);
    assert_eq!(rig.stored_items(), ["old baseline", "new held"]);
    assert_eq!(rig.debts(), ["new"]);
    assert_eq!(rig.all_items()[0].item.content.text, None);

    rig.set_paused(false).unwrap();
    rig.poll();
    rig.wait(rig.replay(&[rig.all_items()[0].item.id.clone()])).unwrap();
    rig.poll();
    assert_eq!(rig.chat.got(), ["new", "old"]);
}

#[test]
fn backfill_fires_what_was_already_there() {
    let rig = Rig::with(|rig| {
        rig.replace_source(|profile| profile.always_fires = false);
        rig.spec.sources[0].backfill = true;
    });
    rig.receive(&["old"]);
    assert_eq!(rig.chat.got(), ["old"]);
}

#[test]
fn the_same_item_again_adds_no_row() {
    let rig = Rig::started();
    rig.set_paused(true).unwrap();
    rig.receive(&["a", "a"]);
    rig.receive(&["a"]);
    assert_eq!((rig.stored_items().len(), rig.debts().len()), (1, 1));
    rig.set_paused(false).unwrap();
    rig.receive(&["a"]);
    assert_eq!((rig.debts().len(), rig.stored_jobs()), (0, vec!["delivered".into()]));
}

#[test]
fn a_renamed_source_neither_refires_nor_swallows() {
    let mut rig = Rig::with(|rig| rig.replace_source(|profile| profile.always_fires = false));
    rig.poll();
    rig.receive(&["before"]);
    rig.stop();
    rig.mail.offer(ANN, "meanwhile");
    (rig.spec.sources[0].name, rig.spec.rules[0].from) = ("post".into(), vec!["post".into()]);
    rig.start();
    rig.poll();
    assert_eq!(rig.chat.got(), ["before", "meanwhile"]);
    assert!(rig.all_items().iter().all(|view| view.item.source == "post"));
}

#[test]
fn an_unreadable_item_needs_a_person_and_blocks_nothing() {
    let rig = Rig::started();
    let broken =
        Offer { key: "x".into(), standing: Standing::Unreadable("not JSON".into()), ..Offer::default() };
    rig.mail.inbox.lock().offers.push(broken);
    rig.receive(&["a"]);
    assert_eq!(rig.stored_items(), ["x dropped unreadable", "a queued"]);
    rig.assert_status(Level::NeedsYou, "1 item from mail dropped");
    assert!(rig.component("mail").reasons[0].cause.contains("not JSON"));
    rig.dismiss(&[rig.all_items()[0].item.id.clone()]).unwrap();
    rig.assert_fine();
}

#[test]
fn a_closed_source_keeps_no_text_of_a_stranger_until_they_are_allowed() {
    let mut rig =
        Rig::with(|rig| rig.replace_source(|profile| (profile.closed, profile.rereadable) = (true, true)));
    rig.receive(&["secret"]);
    rig.assert_status(Level::Degraded, "every item from mail is turned away");
    assert_eq!(rig.sql("items.db", "SELECT count(*) FROM contents"), ["0"]);
    assert_eq!(rig.turned_away().unwrap()[0].sender.as_deref(), Some(ANN));

    rig.allow(&[ANN]);
    assert_eq!(rig.wait(rig.replay_allowed("mail", &[ANN.into()])).unwrap().len(), 1);
    rig.poll();
    assert_eq!((rig.chat.got(), rig.turned_away().unwrap()), (vec!["secret".into()], vec![]));
}
