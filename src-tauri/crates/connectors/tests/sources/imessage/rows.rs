use std::fs;

use serde_json::json;
use waybill_engine::Presence::{Gone, Present};
use waybill_engine::Standing;

use super::{Chat, DAY, SCHEMA, date, messages, messages_in};
use crate::rig::{NOTHING, Rig, assert_says, fired, past, reference};

#[tokio::test]
async fn a_message_gives_its_sender_time_chat_and_attachments() {
    let (mut rig, chat) = messages().await;
    let row = chat.receive("look", date(&rig, 0));
    chat.run(&format!(
        "UPDATE chat SET guid = 'any;+;chat1', display_name = 'Family';
         INSERT INTO attachment (transfer_name, mime_type, total_bytes) VALUES ('a.jpg', 'image/jpeg', 5);
         INSERT INTO message_attachment_join VALUES ({row}, 1);"
    ));
    let content = json!(rig.sync().await.offers[0].content);
    assert_eq!([&content["sender"], &content["time"]], ["+12025550100", "2026-06-01T12:00:00Z"]);
    assert_eq!(content["attachments"], json!([{ "name": "a.jpg", "type": "image/jpeg", "size": 5 }]));
    assert_eq!(
        (&content["fields"]["chat_name"], &content["fields"]["group"]),
        (&json!("Family"), &json!(true))
    );
}

#[tokio::test]
async fn the_sms_filter_s_category_is_no_part_of_the_sender() {
    let (mut rig, chat) = messages().await;
    for (handle, sender) in [
        ("+12025550100(smsft)", "+12025550100"),
        ("+12025550100(filtered)", "+12025550100"),
        ("55501(smsfp)", "55501"),
        ("55501(smsft_fi)", "55501"),
        ("55501(Bank)", "55501(Bank)"),
    ] {
        chat.run(&format!("UPDATE handle SET id = '{handle}'; UPDATE chat SET guid = 'any;-;{handle}'"));
        chat.receive(handle, date(&rig, 0));
        let content = json!(rig.sync().await.offers[0].content);
        assert_eq!([&content["sender"], &content["fields"]["group"]], [&json!(sender), &json!(false)]);
    }
}

#[tokio::test]
async fn own_messages_tapbacks_and_system_events_are_no_items() {
    let (mut rig, chat) = messages().await;
    for columns in [
        "is_from_me = 1",
        "item_type = 2",
        "associated_message_type = 2000",
        "associated_message_type = 3001",
    ] {
        chat.set(chat.receive("no", date(&rig, 0)), columns);
    }
    assert!(rig.sync().await.offers.is_empty());
    chat.receive("yes", date(&rig, 0));
    assert_eq!(rig.fired().await, ["yes"]);
}

#[tokio::test]
async fn a_row_waits_for_its_link_but_not_for_ever() {
    let (mut rig, chat) = messages().await;
    let late = chat.insert(Some("late"), None, date(&rig, 0));
    chat.insert(Some("never"), None, date(&rig, 0));
    chat.receive("linked", date(&rig, 0));
    assert_eq!(rig.fired().await, ["linked"]);
    rig.restart();
    chat.link(late);
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["late"]);
    rig.memory.now = batch.next_check;
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["never"]);
    assert_eq!(rig.presence(&batch.offers).await.unwrap(), [Present]);
    assert_eq!(rig.fired().await, NOTHING);
}

#[tokio::test]
async fn old_messages_under_new_rows_and_guids_stay_quiet() {
    let (mut rig, chat) = messages().await;
    chat.receive("recent", date(&rig, -5));
    assert_eq!(rig.fired().await, ["recent"]);
    for number in 0..100 {
        chat.receive(&format!("restored {number}"), date(&rig, -(number + 2) * DAY));
    }
    chat.receive("recent", date(&rig, -5));
    chat.receive("new", date(&rig, 0));
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["new"]);
    assert_eq!(batch.offers.iter().filter(|offer| matches!(offer.standing, Standing::Quiet(_))).count(), 101);
}

#[tokio::test]
async fn messages_of_a_long_absence_all_fire() {
    let (mut rig, chat) = messages().await;
    rig.pass(30 * DAY);
    for days in [1, 29, 15] {
        chat.receive(&days.to_string(), date(&rig, -days * DAY));
    }
    assert_eq!(rig.fired().await, ["1", "29", "15"]);
}

#[tokio::test]
async fn a_swapped_database_is_noticed_and_later_messages_fire() {
    let (mut rig, chat) = messages().await;
    chat.run("UPDATE sqlite_sequence SET seq = 8999 WHERE name = 'message'");
    assert_eq!(chat.receive("row 9000", date(&rig, 0)), 9000);
    assert_eq!(rig.fired().await, ["row 9000"]);
    drop(chat);
    fs::remove_file(rig.home.path("chat.db")).unwrap();
    let chat = Chat::create(&rig, SCHEMA);
    for number in 1..5 {
        chat.receive("restored", date(&rig, -number));
    }
    chat.receive("came meanwhile", date(&rig, 1));
    rig.pass(2);
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["came meanwhile"]);
    assert_says(format!("{:?}", batch.remarks), "replaced or rebuilt");
    chat.receive("later", date(&rig, 0));
    assert_eq!(rig.fired().await, ["later"]);
}

#[tokio::test]
async fn deleted_and_unsent_messages_are_gone() {
    let (mut rig, chat) = messages().await;
    let [edited, unsent, binned, unlinked, deleted] =
        ["a", "b", "c", "d", "e"].map(|text| chat.receive(text, date(&rig, 0)));
    let offers = rig.sync().await.offers;
    chat.set(edited, "text = 'A', date_edited = 1");
    chat.set(unsent, "text = NULL, date_edited = 1");
    chat.run(&format!(
        "INSERT INTO chat_recoverable_message_join VALUES (1, {binned});
         DELETE FROM chat_message_join WHERE message_id = {unlinked};
         DELETE FROM message WHERE ROWID = {deleted};"
    ));
    assert_eq!(rig.presence(&offers).await.unwrap(), [Present, Gone, Gone, Gone, Gone]);
    assert_eq!(rig.source.load(&reference(&offers[0])).await.unwrap().unwrap().text.unwrap(), "A");
    assert_eq!(rig.source.load(&reference(&offers[1])).await, Ok(None));

    chat.receive("next", date(&rig, 0));
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["next"]);
    assert_eq!(batch.remarks, [], "deleting the cursor's row is no swap");
}

#[tokio::test]
async fn a_poll_finds_rows_in_a_recreated_wal_and_a_write_wakes_the_source() {
    let (mut rig, chat) = messages().await;
    chat.run("PRAGMA wal_checkpoint(TRUNCATE)");
    drop(chat);
    assert!(!rig.home.path("chat.db-wal").exists());
    let chat = Chat::open(&rig);
    let before = fs::read(rig.home.path("chat.db")).unwrap();
    chat.receive("polled", date(&rig, 0));
    assert_eq!(rig.fired().await, ["polled"]);
    assert_eq!(rig.woken_by(|rig| _ = chat.receive("watched", date(rig, 0))).await, ["watched"]);
    assert_eq!(fs::read(rig.home.path("chat.db")).unwrap(), before);
}

#[tokio::test]
async fn a_long_history_is_past_in_every_batch() {
    let mut rig = Rig::new("imessage", json!({ "path": "chat.db" }));
    let chat = Chat::create(&rig, SCHEMA);
    for number in 0..1200 {
        chat.receive("old", date(&rig, number - 1200));
    }
    let first = rig.pull().await;
    assert_eq!(first.progress.as_deref(), Some("500 of 1200 messages"));
    chat.receive("new", date(&rig, 0));
    rig.restart();
    let rest = rig.sync().await;
    assert_eq!(past(&first) + past(&rest), 1200);
    assert_eq!(fired(&rest), ["new"]);
}

#[tokio::test]
async fn an_older_schema_with_dates_in_seconds_is_read() {
    let older = format!(
        "{SCHEMA} DROP TABLE chat_recoverable_message_join;
         ALTER TABLE message DROP date_edited; ALTER TABLE message DROP date_retracted;
         ALTER TABLE message DROP associated_message_type;"
    );
    let (mut rig, chat) = messages_in(&older).await;
    chat.receive("new", date(&rig, 0) / 1_000_000_000);
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["new"]);
    assert_eq!(batch.offers[0].content.time, Some(rig.now()));
}

#[tokio::test]
async fn a_missing_or_foreign_file_names_its_cause() {
    let rig = Rig::new("imessage", json!({ "path": "chat.db" }));
    assert_says(rig.fault().await, "does not exist");
    assert!(!rig.home.path("chat.db").exists());
    for content in ["", "These are not the messages."] {
        fs::write(rig.home.path("chat.db"), content).unwrap();
        assert_says(rig.fault().await, "is not a Messages database");
    }
}
