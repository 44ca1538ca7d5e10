//! Finding items by their words and by their ids, with and without the index.

use jiff::SignedDuration;
use serde_json::json;

use crate::support::*;

fn offer(rig: &Rig, key: &str, content: Content) {
    rig.mail.inbox.lock().offers.push(Offer::new(key, content));
}

fn text(text: &str) -> Content {
    Content { text: Some(text.to_owned()), ..Content::default() }
}

fn query(words: &str) -> ItemQuery {
    ItemQuery { search: Some(words.to_owned()), ..ItemQuery::default() }
}

fn ids(rig: &Rig, query: &ItemQuery) -> Vec<String> {
    rig.items(query).unwrap().into_iter().map(|view| view.item.id).collect()
}

/// The positions of the items that are found, in the order in which they came.
fn found(rig: &Rig, all: &[ItemView], words: &str) -> Vec<usize> {
    let position = |id: &String| all.iter().position(|view| view.item.id == *id).unwrap();
    ids(rig, &query(words)).iter().rev().map(position).collect()
}

fn unindexed(rig: &Rig) -> usize {
    rig.sql("items.db", "SELECT count(*) FROM unindexed")[0].parse().unwrap()
}

/// Runs `check` on what the source has to offer, first before it is indexed and then after.
fn with_and_without_index(rig: &Rig, check: impl Fn(&[ItemView])) {
    rig.poll();
    let all = rig.all_items();
    assert_eq!(unindexed(rig), all.len());
    check(&all);
    rig.pass(HOUR);
    assert_eq!(unindexed(rig), 0);
    check(&all);
}

fn rig_without_rules() -> Rig {
    let rig = Rig::with(|rig| rig.spec.rules.clear());
    rig.poll();
    rig
}

#[test]
fn a_search_finds_words_their_parts_ids_and_fields_in_any_case_and_form() {
    let rig = Rig::started();
    rig.poll();
    offer(&rig, "a", Content { sender: Some(ANN.into()), ..text("The nightly Backup finished") });
    offer(&rig, "b", Content { title: Some("Cafe\u{301} in der Straße".into()), ..text("東京タワー ΟΔΟΣ") });
    let fields = json!({"order": {"codes": ["ZX-81", 90210]}, "paid": true}).as_object().unwrap().clone();
    let attachments = vec![Attachment { name: "Invoice.pdf".into(), ..Attachment::default() }];
    offer(&rig, "id:ticket-7", Content { fields, attachments, ..text("say \"hi\" to C:\\temp at 10.0.0.1") });
    offer(&rig, "d", Content { url: Some("https://example.org/a_b".into()), ..text("back up OR NOT") });
    with_and_without_index(&rig, |all| {
        let (id, job) = (&all[1].item.id, &all[1].jobs.as_ref().unwrap()[0].id);
        for (words, expected) in [
            ("backup", &[0][..]),
            ("BACK", &[0, 3]),
            ("ack", &[0, 3]),
            ("up", &[0, 3]),
            ("finished  nightly", &[0]),
            ("up nightly", &[0]),
            ("nightly tower", &[]),
            ("orgthe", &[]),
            ("ann@example", &[0]),
            ("example.org", &[0, 3]),
            ("example_org", &[]),
            ("CAFÉ", &[1]),
            ("cafe\u{301} STRASSE", &[1]),
            ("東京", &[1]),
            ("京タワ", &[1]),
            ("οδοσ", &[1]),
            ("zx-81 90210", &[2]),
            ("codes", &[]),
            ("invoice.PDF", &[2]),
            ("ticket-7", &[2]),
            ("\"hi\" c:\\temp 10.0.0.1", &[2]),
            ("OR NOT", &[3]),
            ("back* NEAR(", &[]),
            (id, &[1]),
            (&id[..8].to_uppercase(), &[1]),
            (job, &[1]),
            (&format!("{id} strasse"), &[1]),
            (&format!("{id} backup"), &[]),
            (" ", &[0, 1, 2, 3]),
        ] {
            assert_eq!(found(&rig, all, words), expected, "{words}");
        }
    });
}

#[test]
fn the_index_changes_no_result() {
    let (rig, mut random) = (rig_without_rules(), fastrand::Rng::with_seed(1));
    let letters: Vec<char> = "aabbcé東-_\"".chars().collect();
    let mut word =
        |most| (0..random.usize(1..=most)).map(|_| random.choice(&letters).unwrap()).collect::<String>();
    let texts: Vec<String> = (0..100).map(|_| [word(12), word(12), word(3)].join(" ")).collect();
    let searches: Vec<Vec<String>> = (0..150).map(|n| (0..=n % 2).map(|_| word(5)).collect()).collect();
    texts.iter().enumerate().for_each(|(key, each)| offer(&rig, &key.to_string(), text(each)));
    with_and_without_index(&rig, |all| {
        for words in &searches {
            let expected = (0..texts.len()).filter(|n| words.iter().all(|word| texts[*n].contains(word)));
            assert_eq!(found(&rig, all, &words.join(" ")), expected.collect::<Vec<_>>(), "{words:?}");
        }
    });
}

#[test]
fn an_item_that_is_too_large_for_the_index_is_found_too() {
    let rig = rig_without_rules();
    offer(&rig, "long", text(&format!("{} needle", "hay ".repeat(100_000))));
    offer(&rig, "varied", text(&(0..20_000).map(|n| format!("w{n} ")).collect::<String>()));
    with_and_without_index(&rig, |all| {
        assert_eq!(["needle", "w19999", "absent"].map(|word| found(&rig, all, word)), [&[0][..], &[1], &[]]);
    });
}

#[test]
fn a_search_keeps_to_its_source_its_state_and_its_page() {
    let mut rig = rig_without_rules();
    let feed = rig.add_feed("feed", "example.org");
    feed.offer(ANN, "word from the feed");
    rig.allow(&[ANN]);
    for (sender, text) in [(ANN, "word 1"), (BOB, "word 2"), (ANN, "word 3"), (ANN, "other")] {
        rig.mail.offer(sender, text);
    }
    // A new configuration starts the pass that indexes everything, so this one has its index from the start.
    rig.pass(2 * HOUR);
    rig.receive(&["word 4"]);
    assert_eq!(unindexed(&rig), 1);
    let texts = |query: ItemQuery| -> Vec<String> {
        rig.items(&query).unwrap().into_iter().map(|view| view.item.content.text.unwrap()).collect()
    };
    let of_mail = ItemQuery { source: Some("mail".into()), ..query("word") };
    assert_eq!(texts(of_mail.clone()), ["word 4", "word 3", "word 2", "word 1"]);
    assert_eq!(texts(ItemQuery { source: Some("feed".into()), ..query("word") }), ["word from the feed"]);
    assert_eq!(texts(ItemQuery { state: Some(ItemState::Dropped), ..query("word") }), ["word 2"]);
    let page = ItemQuery { limit: Some(2), ..of_mail };
    assert_eq!(texts(ItemQuery { before: ids(&rig, &page).pop(), ..page }), ["word 2", "word 1"]);
}

#[test]
fn a_pruned_item_is_found_by_its_sender_and_by_its_text_again_once_that_is_read_again() {
    let rig = rig_without_rules();
    rig.receive(&["secret"]);
    rig.pass(HOUR);
    rig.jump(SignedDuration::from_hours(31 * 24));
    rig.pass(2 * MINUTE);
    let id = ids(&rig, &query(ANN));
    assert_eq!((id.len(), ids(&rig, &query("secret")), unindexed(&rig)), (1, vec![], 0));
    rig.wait(rig.replay(&id)).unwrap();
    assert_eq!(ids(&rig, &query("secret")), id);
}

#[test]
fn a_burst_is_indexed_within_seconds_and_its_ids_stay_known_as_they_move_in_the_id_index() {
    let rig = rig_without_rules();
    let offer_all = || (0..3000).for_each(|n| offer(&rig, &n.to_string(), text(&format!("line #{n}#"))));
    offer_all();
    rig.pass(POLL + 10 * SECOND);
    assert!(unindexed(&rig) < 200);
    assert_eq!(rig.sql("items.db", "SELECT DISTINCT level FROM item_ids ORDER BY 1"), ["0", "1", "2"]);
    offer_all();
    rig.poll();
    assert_eq!(rig.sql("items.db", "SELECT count(*) FROM items"), ["3000"]);
    let moved =
        rig.sql("items.db", "SELECT id FROM item_ids JOIN items ON seq = item WHERE level = 2 LIMIT 1");
    assert_eq!(ids(&rig, &query(&moved[0])), moved);
    assert_eq!(ids(&rig, &query("#1234#")).len(), 1);
}
