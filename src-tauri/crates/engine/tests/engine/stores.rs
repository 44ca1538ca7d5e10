//! Stores that are full, locked, damaged, newer, deleted or restored.

use std::fs;

use jiff::SignedDuration;

use crate::support::*;

#[test]
fn on_a_full_disk_no_cursor_moves_the_status_is_true_and_all_fire_afterwards() {
    let mut rig = Rig::started();
    rig.poll();
    rig.fill_disk("items");
    rig.receive(&["a", "b", "c"]);
    rig.assert_status(Level::NeedsYou, "new items are not saved");
    assert!(rig.component("mail").reasons[0].cause.contains("the disk is full"));
    assert_eq!(rig.sql("items.db", "SELECT cursor FROM sources WHERE name = 'mail'"), ["0"]);
    rig.fill_disk("queue");
    rig.restart();
    rig.assert_status(Level::NeedsYou, "nothing is saved or sent");

    rig.free_disk();
    rig.pass(5 * SECOND);
    assert_eq!(rig.chat.got(), ["a", "b", "c"]);
    rig.assert_fine();
}

#[test]
fn a_damaged_or_newer_store_is_left_untouched() {
    let damage = |rig: &Rig| fs::write(rig.path("queue.db"), "not a database").unwrap();
    let renew = |rig: &Rig| {
        rusqlite::Connection::open(rig.path("queue.db"))
            .unwrap()
            .pragma_update(None, "user_version", 99)
            .unwrap()
    };
    for (spoil, cause) in [(&damage as &dyn Fn(&Rig), "is damaged"), (&renew, "newer Waybill")] {
        let mut rig = Rig::started();
        rig.stop();
        spoil(&rig);
        let bytes = fs::read(rig.path("queue.db")).unwrap();
        rig.start();
        rig.receive(&["a"]);
        assert!(rig.component("queue").reasons[0].cause.contains(cause));
        rig.stop();
        assert_eq!(fs::read(rig.path("queue.db")).unwrap(), bytes);

        rig.start();
        let aside = rig.set_aside(StoreName::Queue).unwrap();
        rig.poll();
        assert_eq!((fs::read(aside).unwrap(), rig.chat.got()), (bytes, vec!["a".into()]));
        assert!(rig.set_aside(StoreName::Queue).is_err());
    }
}

#[test]
fn items_of_a_deleted_queue_are_unaccounted_until_replayed_or_dismissed() {
    let rig = Rig::started();
    rig.chat.script([Reply::RefuseAccess]);
    rig.receive(&["a", "b"]);
    rig.remove("queue.db");
    rig.pass(MINUTE);
    assert_eq!(rig.stored_items(), ["a unaccounted", "b unaccounted"]);
    rig.assert_status(Level::NeedsYou, "2 items from mail unaccounted for");

    let ids: Vec<_> = rig.all_items().into_iter().map(|view| view.item.id).collect();
    rig.dismiss(&ids[..1]).unwrap();
    rig.wait(rig.replay(&ids[1..])).unwrap();
    rig.poll();
    let audit = rig.wait(rig.audit());
    assert_eq!(
        (audit.items, audit.queued, audit.dismissed, audit.unaccounted),
        (Some(2), Some(1), Some(1), Some(0))
    );
    assert_eq!(rig.chat.got(), ["b"]);
    rig.assert_fine();
}

#[test]
fn a_deleted_item_store_fires_nothing_twice() {
    let rig = Rig::started();
    rig.receive(&["a"]);
    rig.remove("items.db");
    rig.receive(&["b"]);
    rig.pass(MINUTE);
    assert_eq!(rig.chat.got(), ["a", "b"]);
    assert_eq!(rig.wait(rig.audit()).unaccounted, Some(0));
    rig.assert_status(Level::Degraded, "items may have been missed");
    let Some(Action::Dismiss { id }) = rig.status().problems.remove(0).action else {
        panic!("no way to dismiss it")
    };
    rig.dismiss(&[id]).unwrap();
    rig.assert_fine();
}

#[test]
fn after_a_restore_of_an_older_queue_ask_destinations_wait_for_a_go_ahead() {
    let (mut rig, copy) = (Rig::started(), tempfile::tempdir().unwrap());
    rig.chat.script([Reply::Fail]);
    rig.mail.offer(ANN, "a");
    rig.pass(SECOND);
    rig.backup(copy.path()).unwrap();
    rig.poll();
    rig.stop();
    rig.remove("queue.db");
    fs::copy(copy.path().join("queue.db"), rig.path("queue.db")).unwrap();
    rig.start();
    rig.receive(&["b"]);
    assert_eq!(rig.chat.got(), ["a"]);
    rig.assert_status(Level::NeedsYou, "messages to chat wait for your go-ahead");

    rig.dismiss(&[rig.all_jobs()[0].id.clone()]).unwrap();
    rig.retry(&RetryTarget::All).unwrap();
    rig.poll();
    assert_eq!(rig.chat.got(), ["a", "b"]);
    rig.assert_fine();
}

#[test]
fn retention_prunes_only_what_is_finished_and_gives_the_space_back() {
    let mut rig = Rig::started();
    rig.chat.script([Reply::RefuseMessage]);
    rig.receive(&["refused"]);
    for n in 0..20 {
        let content = Content { text: Some("x".repeat(100_000)), ..Content::default() };
        rig.mail.inbox.lock().offers.push(Offer::new(n.to_string(), content));
    }
    let size = |rig: &Rig| ["items.db", "queue.db"].map(|name| fs::metadata(rig.path(name)).unwrap().len());
    rig.pass(MINUTE);
    assert!(size(&rig).iter().all(|bytes| *bytes > 2_000_000));
    rig.jump(SignedDuration::from_hours(29 * 24));
    rig.pass(MINUTE);
    assert_eq!(rig.sql("items.db", "SELECT count(*) FROM contents"), ["21"]);
    rig.jump(SignedDuration::from_hours(2 * 24));
    rig.pass(2 * MINUTE);
    for store in ["items.db", "queue.db"] {
        assert_eq!(rig.sql(store, "SELECT content ->> 'text' FROM contents"), ["refused"]);
    }
    assert!(size(&rig).iter().all(|bytes| *bytes < 200_000), "{:?}", size(&rig));

    rig.restart();
    rig.receive(&["7"]);
    assert_eq!((rig.all_jobs().len(), rig.all_jobs()[1].receipt.as_deref()), (21, Some("receipt")));
}

#[test]
fn reading_the_history_neither_creates_nor_touches_a_file_that_has_gone_or_was_replaced() {
    for replacement in [None, Some("not a database")] {
        let (rig, copy) = (Rig::started(), tempfile::tempdir().unwrap());
        rig.receive(&["a"]);
        let history = rig.history();
        rig.remove("items.db");
        replacement.into_iter().for_each(|text| fs::write(rig.path("items.db"), text).unwrap());

        let error = history.items(&v2::ItemQuery::default()).unwrap_err();
        assert!(error.to_string().contains("was replaced"), "{error}");
        assert!(history.backup(copy.path()).is_err());
        assert_eq!(fs::read_to_string(rig.path("items.db")).ok().as_deref(), replacement);
        assert!(!rig.path("items.db-wal").exists() && fs::read_dir(copy.path()).unwrap().next().is_none());
        assert_eq!(history.jobs(&v2::JobQuery::default()).unwrap().len(), 1);
    }
}

#[test]
fn a_failed_read_of_the_history_reaches_the_status() {
    let mut rig = Rig::started();
    rig.stop();
    rusqlite::Connection::open(rig.path("items.db"))
        .unwrap()
        .execute_batch("DROP INDEX items_turned_away")
        .unwrap();
    rig.start();
    rig.poll();
    rig.assert_fine();
    assert!(rig.turned_away().is_err());
    assert!(rig.component("items").reasons[0].cause.contains("is damaged"));
}

#[test]
fn a_backup_that_cannot_be_finished_leaves_no_copy_and_harms_no_store() {
    let (rig, copy) = (Rig::started(), tempfile::tempdir().unwrap());
    rig.receive(&["a"]);
    rig.fill_disk("queue");
    let error = rig.backup(copy.path()).unwrap_err();
    assert!(error.to_string().contains("queue.db was not written"), "{error}");
    assert_eq!(fs::read_dir(copy.path()).unwrap().count(), 0);
    rig.assert_fine();
}
