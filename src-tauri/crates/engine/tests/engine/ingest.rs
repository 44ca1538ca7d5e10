use crate::support::*;

fn cursor(rig: &Rig) -> Vec<String> {
    rig.sql("items.db", "SELECT cursor FROM sources WHERE name = 'mail' AND cursor IS NOT NULL")
}

fn with_closed_source() -> Rig {
    Rig::with(|rig| rig.replace_source(|profile| (profile.closed, profile.rereadable) = (true, true)))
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
    let mut rig = with_closed_source();
    rig.receive(&["secret"]);
    rig.assert_status(Level::Degraded, "every item from mail is rejected");
    assert_eq!(rig.sql("items.db", "SELECT count(*) FROM contents"), ["0"]);
    assert_eq!(rig.turned_away().unwrap()[0].sender.as_deref(), Some(ANN));

    rig.allow(&[ANN]);
    assert_eq!(rig.wait(rig.replay_allowed("mail", &[ANN.into()])).unwrap().len(), 1);
    rig.poll();
    assert_eq!((rig.chat.got(), rig.turned_away().unwrap()), (vec!["secret".into()], vec![]));
}

#[test]
fn polls_that_bring_nothing_write_only_the_hourly_time_of_success() {
    let rig = Rig::started();
    let saved = || rig.sql("items.db", "SELECT last_success FROM sources WHERE name = 'mail'");
    rig.receive(&["a"]);
    let first = saved();
    rig.pass(50 * MINUTE);
    assert_eq!(saved(), first);
    rig.pass(15 * MINUTE);
    let second = saved();
    assert!(second > first);
    rig.jump(jiff::SignedDuration::from_hours(-5));
    rig.pass(MINUTE);
    assert!(saved() < first);
}

#[test]
fn marks_and_remarks_are_saved_though_the_cursor_stands_still() {
    let rig = Rig::started();
    rig.mail.inbox.lock().known = [("alias", false), ("mark", false), ("other", false)].into();
    let aliased = Offer { aliases: vec!["alias".into()], ..Offer::new("a", Content::default()) };
    rig.mail.inbox.lock().offers.push(aliased);
    rig.poll();
    rig.mail.inbox.lock().marks.push("mark".into());
    rig.poll();
    rig.mail.inbox.lock().remarks.push(Remark::Note("It was renumbered".into()));
    rig.poll();
    assert_eq!(rig.mail.inbox.lock().known, [("alias", true), ("mark", true), ("other", false)].into());
    assert!(rig.status().notices[0].text.contains("It was renumbered"));
    rig.assert_fine();

    rig.mail.inbox.lock().remarks.push(Remark::Gap("Some were skipped".into()));
    rig.poll();
    assert_eq!(rig.status().level, Level::Degraded);
}

#[test]
fn past_and_quiet_items_of_a_later_batch_are_baseline_and_keep_their_text() {
    let rig = Rig::with(|rig| rig.replace_source(|profile| profile.always_fires = false));
    rig.poll();
    for (key, standing) in [("past", Standing::Past), ("quiet", Standing::Quiet("It is a draft".into()))] {
        let content = Content { text: Some(key.into()), ..Content::default() };
        rig.mail.inbox.lock().offers.push(Offer { standing, ..Offer::new(key, content) });
    }
    rig.receive(&["new"]);
    assert_eq!(rig.stored_items(), ["past baseline", "quiet baseline", "new queued"]);
    assert_eq!(rig.sql("items.db", "SELECT content ->> 'text' FROM contents"), ["past", "quiet", "new"]);
}

#[test]
fn fields_may_be_nested_64_deep_and_no_deeper() {
    use serde_json::{Value, json};
    for wrap in [|inner| json!([inner]), |inner| json!({ "in": inner })] as [fn(Value) -> Value; 2] {
        let rig = Rig::started();
        for depth in [64, 65, 200] {
            let mut content = Content::default();
            content.fields.insert("deep".into(), (0..depth).fold(json!(1), |inner, _| wrap(inner)));
            rig.mail.inbox.lock().offers.push(Offer::new(depth.to_string(), content));
        }
        rig.poll();
        assert_eq!(rig.stored_items(), ["64 queued", "65 dropped unreadable", "200 dropped unreadable"]);
        assert_eq!(rig.all_items().len(), 3);
    }
}

#[test]
fn an_unreadable_item_is_turned_away_only_when_its_sender_is_known_to_be_a_stranger() {
    let mut rig = with_closed_source();
    rig.allow(&[ANN]);
    for (key, sender) in [("ann", Some(ANN)), ("bob", Some(BOB)), ("nobody", None)] {
        let content = Content { sender: sender.map(Into::into), ..Content::default() };
        let standing = Standing::Unreadable("garbled".into());
        rig.mail.inbox.lock().offers.push(Offer { standing, ..Offer::new(key, content) });
    }
    rig.poll();
    assert_eq!(
        rig.stored_items(),
        ["ann dropped unreadable", "bob dropped not_allowed", "nobody dropped unreadable"]
    );
}

#[test]
fn a_stranger_is_turned_away_at_once_even_during_a_pause() {
    let rig = with_closed_source();
    rig.set_paused(true).unwrap();
    rig.receive(&["a"]);
    assert_eq!((rig.stored_items(), rig.debts()), (vec!["a dropped not_allowed".into()], vec![]));
}

#[test]
fn a_batch_that_follows_the_cursor_of_a_deleted_store_is_fetched_again() {
    let rig = Rig::started();
    rig.receive(&["a"]);
    rig.mail.inbox.lock().delay = 2 * MINUTE;
    rig.receive(&["b"]);
    rig.remove("items.db");
    rig.pass(MINUTE);
    rig.mail.inbox.lock().delay = Duration::ZERO;
    rig.pass(2 * MINUTE);
    assert_eq!(rig.stored_items(), ["a queued", "b queued"]);
    assert_eq!(rig.chat.got(), ["a", "b"]);
}
