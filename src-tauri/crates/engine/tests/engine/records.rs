//! What the item store keeps of each item: its verdicts, rows that cannot be decoded, and what retention leaves.

use std::fs;

use jiff::SignedDuration;

use crate::support::*;

/// Changes the item store as damage or another program would.
fn tamper(rig: &mut Rig, sql: &str) {
    rig.stop();
    rusqlite::Connection::open(rig.path("items.db")).unwrap().execute_batch(sql).unwrap();
    rig.start();
}

fn files_hold(rig: &Rig, text: &str) -> bool {
    let holds = |name: &str| {
        fs::read(rig.path(name))
            .is_ok_and(|bytes| bytes.windows(text.len()).any(|part| part == text.as_bytes()))
    };
    ["items.db", "items.db-wal", "queue.db", "queue.db-wal"].into_iter().any(holds)
}

fn pass_retention(rig: &Rig) {
    rig.jump(SignedDuration::from_hours(31 * 24));
    rig.pass(2 * MINUTE);
}

#[test]
fn the_conditions_of_200_rules_are_stored_once_and_each_item_keeps_its_own_verdicts() {
    let condition = |n| format!("sender == '{ANN}' and text == 'item {n}'");
    let rig = Rig::with(|rig| {
        let numbered = |n| RuleSpec { when: Some(condition(n)), ..rule(&format!("rule {n}"), "chat") };
        rig.spec.rules = (0..200).map(numbered).collect();
    });
    (0..20).for_each(|n| rig.mail.offer(ANN, &format!("item {n}")));
    rig.mail.offer(BOB, "from Bob");
    rig.poll();
    assert_eq!(rig.sql("items.db", "SELECT count(*) FROM verdict_lists"), ["1"]);
    assert_eq!(
        rig.sql("items.db", "SELECT max(length(verdicts)) < 100 FROM verdicts WHERE item <= 20"),
        ["1"]
    );
    assert_eq!(rig.sql("items.db", "SELECT count(*) FROM verdicts WHERE instr(verdicts, 'sender')"), ["0"]);

    for (number, view) in rig.all_items().iter().enumerate() {
        let expected = |n| v2::Verdict {
            rule: format!("rule {n}"),
            result: if n == number && n < 20 {
                v2::VerdictResult::Matched
            } else {
                v2::VerdictResult::NotMatched
            },
            detail: Some(condition(n)),
            failed_part: match number {
                20 => Some(format!("sender == '{ANN}'")),
                _ => (n != number).then(|| format!("text == 'item {n}'")),
            },
            duplicate_of: None,
        };
        assert_eq!(
            rig.history().why(&view.item.id).unwrap().rules,
            (0..200).map(expected).collect::<Vec<_>>()
        );
    }
}

#[test]
fn verdicts_keep_the_condition_that_was_in_force() {
    let mut rig = Rig::started();
    for when in ["text == 'a'", "text == 'b'"] {
        rig.reconfigure(|spec| spec.rules[0].when = Some(when.into()));
        rig.receive(&[when]);
    }
    for view in rig.all_items() {
        assert_eq!(rig.why(&view.item.id).unwrap().rules[0].detail, view.item.content.text);
    }
}

const DAMAGES: [&str; 6] = [
    "UPDATE contents SET content = '{\"other\": 1}' WHERE item = 2",
    "UPDATE contents SET content = '{\"text\": ' WHERE item = 2",
    "UPDATE contents SET version = 99 WHERE item = 2",
    "UPDATE items SET state = 'mislaid' WHERE seq = 2",
    "UPDATE items SET reason = 'mislaid' WHERE seq = 2",
    "UPDATE items SET sender = CAST(x'ff' AS TEXT) WHERE seq = 2",
];

#[test]
fn a_held_item_that_cannot_be_decoded_is_one_problem_and_the_others_are_sent() {
    for damage in DAMAGES.into_iter().chain(["DELETE FROM contents WHERE item = 2"]) {
        let mut rig = Rig::started();
        rig.set_paused(true).unwrap();
        rig.receive(&["a", "b", "c"]);
        tamper(&mut rig, damage);
        rig.set_paused(false).unwrap();
        rig.poll();
        assert_eq!((rig.chat.got(), rig.debts()), (vec!["a".into(), "c".into()], vec![]), "{damage}");
        rig.assert_status(Level::NeedsYou, "1 item from mail unaccounted for");
        let view = rig.all_items().remove(1);
        assert!(view.detail.unwrap().contains("damaged"), "{damage}");

        rig.wait(rig.replay(&[view.item.id])).unwrap();
        rig.poll();
        assert_eq!(rig.chat.got(), ["a", "c", "b"], "{damage}");
        rig.assert_fine();
    }
}

#[test]
fn the_audit_finds_a_finished_item_that_cannot_be_decoded_and_a_dismissal_lasts() {
    for damage in DAMAGES {
        let mut rig = Rig::started();
        rig.receive(&["a", "b"]);
        tamper(&mut rig, damage);
        rig.receive(&["c"]);
        rig.assert_status(Level::NeedsYou, "1 item from mail unaccounted for");
        assert_eq!(rig.stored_items(), ["a queued", "b unaccounted", "c queued"], "{damage}");
        let id = rig.all_items().remove(1).item.id;
        assert_eq!(rig.why(&id).unwrap().jobs[0].job.state, JobState::Delivered);

        rig.dismiss(&[id]).unwrap();
        assert_eq!(rig.wait(rig.audit()).unaccounted, Some(0), "{damage}");
        assert_eq!(rig.chat.got(), ["a", "b", "c"]);
        rig.assert_fine();
    }
}

#[test]
fn a_source_whose_row_cannot_be_decoded_goes_on_with_one_problem_and_repeats_nothing() {
    let damaged = ["uid", "name", "place", "cursor"].map(|column| format!("{column} = CAST(x'ff' AS TEXT)"));
    let also_renamed = format!("{}, name = 'post'", damaged[0]);
    for damage in damaged.iter().chain([&also_renamed]) {
        let mut rig = Rig::started();
        rig.receive(&["a"]);
        tamper(&mut rig, &format!("UPDATE sources SET {damage} WHERE uid = 'mail'"));
        rig.poll();
        rig.receive(&["b"]);
        assert_eq!(rig.chat.got(), ["a", "b"], "{damage}");
        assert_eq!(rig.stored_items(), ["a queued", "b queued"], "{damage}");
        assert_eq!(rig.sql("items.db", "SELECT uid FROM sources WHERE name = 'mail'"), ["mail"], "{damage}");
        rig.assert_status(Level::Degraded, "items from mail may have been missed");

        rig.dismiss(&rig.sql("items.db", "SELECT 'n' || seq FROM notices WHERE gap = 1")).unwrap();
        rig.restart();
        rig.poll();
        rig.assert_fine();
    }
}

#[test]
fn an_event_whose_id_cannot_be_decoded_leaves_one_item_unaccounted_for() {
    let mut rig = Rig::started();
    rig.receive(&["a", "b"]);
    rig.stop();
    let damage = "UPDATE events SET item = CAST(x'ff' AS TEXT), sender = CAST(x'ff' AS TEXT) WHERE seq = 2";
    rusqlite::Connection::open(rig.path("queue.db")).unwrap().execute_batch(damage).unwrap();
    rig.start();
    rig.receive(&["c"]);
    assert_eq!(rig.stored_items(), ["a queued", "b unaccounted", "c queued"]);
    rig.assert_status(Level::NeedsYou, "1 item from mail unaccounted for");
}

#[test]
fn verdicts_that_cannot_be_decoded_are_named_and_harm_nothing_else() {
    for damage in ["UPDATE verdicts SET verdicts = '[[7'", "UPDATE verdict_lists SET verdicts = '?'"] {
        let mut rig = Rig::started();
        rig.receive(&["a"]);
        tamper(&mut rig, damage);
        rig.receive(&["b"]);
        let whys: Vec<Why> = rig.all_items().iter().map(|view| rig.why(&view.item.id).unwrap()).collect();
        assert!(whys[0].item.detail.as_ref().unwrap().contains("damaged"));
        assert_eq!((whys[0].rules.len(), whys[0].jobs.len(), whys[1].rules.len()), (0, 1, 1));
        rig.assert_fine();
    }
}

#[test]
fn pruned_text_is_gone_from_the_files_while_its_neighbours_stay() {
    let rig = Rig::with(|rig| {
        rig.spec.rules.push(RuleSpec { via: Some("agent".into()), ..rule("stepped", "hook") });
    });
    // Refused messages are kept, so the pages that the others share with them stay in use.
    let replies = (0..300).map(|n| if n % 25 == 0 { Reply::RefuseMessage } else { Reply::Accept });
    rig.chat.script(replies);
    for n in 0..300 {
        let word = if n % 25 == 0 { "kept" } else { "PRIVATE ŋŋŋ" };
        let text = Some(format!("{word} {n} ").repeat(1 + n * n % 700));
        rig.mail.inbox.lock().offers.push(Offer::new(n.to_string(), Content { text, ..Content::default() }));
    }
    rig.pass(HOUR + MINUTE);
    let is_indexed =
        || rig.sql("items.db", "SELECT count(*) > 0 FROM search_data WHERE instr(block, CAST('ŋ' AS BLOB))");
    assert!(files_hold(&rig, "PRIVATE") && is_indexed() == ["1"]);

    pass_retention(&rig);
    assert_eq!(is_indexed(), ["0"]);
    assert_eq!(["PRIVATE", "ŋŋ", "kept 275"].map(|text| files_hold(&rig, text)), [false, false, true]);
    assert_eq!(
        rig.items(&ItemQuery { search: Some("kept".into()), ..ItemQuery::default() }).unwrap().len(),
        12
    );
}

#[test]
fn rows_that_sqlite_moved_while_their_neighbours_were_pruned_leave_no_copy() {
    let (rig, mut random) = (Rig::with(|rig| rig.spec.rules.clear()), fastrand::Rng::with_seed(3));
    for n in 0..3000 {
        // Unreadable items are kept until they are dismissed.
        let (word, standing) = match random.u8(..10) {
            0 => ("LATER ", Standing::Unreadable("It is garbled".into())),
            _ => ("FIRST ", Standing::default()),
        };
        let text = Some(word.repeat(random.choice([2, 2, 4, 10, 40, 120, 800]).unwrap()));
        let offer = Offer::new(n.to_string(), Content { text, ..Content::default() });
        rig.mail.inbox.lock().offers.push(Offer { standing, ..offer });
    }
    rig.poll();
    pass_retention(&rig);
    assert!(!files_hold(&rig, "FIRST"));

    let kept = rig.items(&ItemQuery { needs_review: Some(true), ..ItemQuery::default() }).unwrap();
    let (stay, go): (Vec<_>, Vec<_>) = kept.into_iter().partition(|_| random.u8(..5) == 0);
    rig.dismiss(&go.into_iter().map(|view| view.item.id).collect::<Vec<_>>()).unwrap();
    pass_retention(&rig);
    let file = fs::read(rig.path("items.db")).unwrap();
    let start = br#""text":"LATER"#;
    assert_eq!(file.windows(start.len()).filter(|part| part == start).count(), stay.len());
    assert_eq!(rig.sql("items.db", "SELECT * FROM pragma_integrity_check"), ["ok"]);
}

#[test]
fn what_a_service_or_a_source_quoted_of_an_item_is_pruned_with_it() {
    let rig = Rig::started();
    rig.chat.script([Reply::AcceptAndQuote, Reply::RefuseAndQuote]);
    let resembles = Standing::Quiet("It resembles PRIVATE".into());
    rig.mail.inbox.lock().offers.push(Offer { standing: resembles, ..Offer::new("0", Content::default()) });
    for key in ["1", "2"] {
        let content = Content { text: Some("PRIVATE".into()), ..Content::default() };
        rig.mail.inbox.lock().offers.push(Offer::new(key, content));
    }
    rig.poll();
    rig.dismiss(&[rig.all_jobs().remove(1).id]).unwrap();
    assert_eq!(rig.all_jobs()[0].receipt.as_deref(), Some("HTTP 200 OK: PRIVATE"));

    pass_retention(&rig);
    assert!(!files_hold(&rig, "PRIVATE"));
    let jobs = rig.all_jobs();
    assert_eq!((jobs[0].receipt.as_deref(), jobs[1].state), (Some("HTTP 200 OK"), JobState::Dismissed));
    rig.assert_fine();
}
