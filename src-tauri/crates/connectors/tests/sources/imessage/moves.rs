//! A chat.db that is copied, restored, renumbered or exchanged for another.

use std::fs;

use serde_json::{Value, json};
use waybill_engine::Batch;

use super::{Chat, SCHEMA, date, messages};
use crate::rig::{NOTHING, Rig, fired, past};

fn copy_to(rig: &Rig, chat: &Chat, name: &str) {
    chat.0.execute("VACUUM INTO ?", [rig.home.path(name).to_str().unwrap()]).unwrap();
}

#[tokio::test]
async fn a_copy_at_an_edited_path_fires_what_came_meanwhile() {
    let (mut rig, chat) = messages().await;
    chat.receive("meanwhile", date(&rig, 0));
    copy_to(&rig, &chat, "copy.db");
    rig.reconfigure(json!({ "path": "copy.db" }));
    assert_eq!(rig.fired().await, ["meanwhile"]);
    assert_eq!(rig.memory.items().len(), 2);
}

#[tokio::test]
async fn a_cursor_of_the_first_release_follows_a_copy() {
    let (mut rig, chat) = messages().await;
    let mut cursor: Value = serde_json::from_str(&rig.memory.cursor().unwrap()).unwrap();
    cursor.as_object_mut().unwrap().remove("place").unwrap();
    rig.memory.commit(&rig.source, Batch { cursor: cursor.to_string(), ..Batch::default() }).await;
    chat.receive("meanwhile", date(&rig, 0));
    copy_to(&rig, &chat, "copy.db");
    rig.reconfigure(json!({ "path": "copy.db" }));
    assert_eq!(rig.fired().await, ["meanwhile"]);
}

#[tokio::test]
async fn an_unrelated_database_at_an_edited_path_waits_for_a_decision() {
    let (mut rig, chat) = messages().await;
    drop(chat);
    fs::remove_file(rig.home.path("chat.db")).unwrap();
    let other = Chat::create(&rig, SCHEMA);
    for number in 0..600 {
        other.receive("of another account", date(&rig, number - 600));
    }
    copy_to(&rig, &other, "other.db");
    rig.reconfigure(json!({ "path": "other.db" }));
    let batch = rig.sync().await;
    assert_eq!((fired(&batch).len(), past(&batch)), (0, 600));
    assert_eq!(rig.memory.items().iter().filter(|item| item.needs_review).count(), 600);

    let other = Chat(rusqlite::Connection::open(rig.home.path("other.db")).unwrap());
    other.receive("new", date(&rig, 0));
    assert_eq!(rig.fired().await, ["new"]);
}

#[tokio::test]
async fn a_renumbering_that_leaves_the_last_read_message_in_place_loses_nothing() {
    let (mut rig, chat) = messages().await;
    chat.receive("read", date(&rig, -5));
    assert_eq!(rig.fired().await, ["read"]);
    chat.receive("unread", date(&rig, 0));
    for (from, to) in [(1, 9), (3, 1), (9, 3)] {
        chat.run(&format!(
            "UPDATE message SET ROWID = {to} WHERE ROWID = {from};
             UPDATE chat_message_join SET message_id = {to} WHERE message_id = {from};"
        ));
    }
    assert_eq!(rig.fired().await, ["unread"]);
    let again = rig.sync().await;
    assert!(again.offers.is_empty() && again.remarks.is_empty());
}

#[tokio::test]
async fn a_restored_backup_repeats_nothing_and_its_reused_rows_fire() {
    let (mut rig, chat) = messages().await;
    copy_to(&rig, &chat, "backup.db");
    chat.receive("after the backup", date(&rig, -5));
    assert_eq!(rig.fired().await, ["after the backup"]);
    drop(chat);
    fs::rename(rig.home.path("backup.db"), rig.home.path("chat.db")).unwrap();
    let chat = Chat::open(&rig);
    chat.receive("after the restore", date(&rig, 0));
    assert_eq!(rig.fired().await, ["after the restore"]);
    chat.receive("after the backup", date(&rig, -5));
    assert_eq!(rig.fired().await, NOTHING);
}
