use std::fs;

use jiff::Timestamp;
use waybill_engine::{Attached, Fault, FaultKind, Payload};

use super::{DAY, date, messages};
use crate::rig::reference;

const PHOTO: &str = "Attachments/ab/01/GUID/IMG_1.heic";

/// The files of a message that came `age` seconds ago, whose one attachment is written to be at `path`.
async fn payload(path: &str, age: i64, size_on_disk: Option<u64>) -> Result<Payload, Fault> {
    let (mut rig, chat) = messages().await;
    rig.set_clock(&Timestamp::now().to_string());
    let row = chat.receive("look", date(&rig, -age));
    chat.run(&format!(
        "INSERT INTO attachment (transfer_name, filename, total_bytes) VALUES ('IMG_1.heic', '{path}', 99);
         INSERT INTO message_attachment_join VALUES ({row}, 1);"
    ));
    if let Some(size) = size_on_disk {
        fs::create_dir_all(rig.home.path(PHOTO).parent().unwrap()).unwrap();
        fs::File::create(rig.home.path(PHOTO)).unwrap().set_len(size).unwrap();
    }
    let offer = rig.sync().await.offers.remove(0);
    rig.source.payload(&reference(&offer)).await
}

#[tokio::test]
async fn a_file_is_read_from_beside_the_database() {
    let found = payload(&format!("~/Library/Messages/{PHOTO}"), 0, Some(3)).await;
    assert_eq!(
        found,
        Ok(Payload::Attachments(vec![Attached { name: "IMG_1.heic".into(), bytes: vec![0; 3] }]))
    );
}

#[tokio::test]
async fn a_missing_file_is_waited_for_only_while_the_message_is_new() {
    let path = format!("~/Library/Messages/{PHOTO}");
    assert_eq!(payload(&path, 0, None).await.unwrap_err().kind, FaultKind::Passing);
    assert_eq!(payload(&path, DAY / 24, None).await, Ok(Payload::Gone));
}

#[tokio::test]
async fn a_file_past_the_limit_names_it() {
    let fault = payload(&format!("~/Library/Messages/{PHOTO}"), 0, Some((100 << 20) + 1)).await.unwrap_err();
    assert_eq!(fault, Fault::past_payload_limit(100 << 20));
}

#[tokio::test]
async fn a_path_that_leaves_the_folder_is_not_followed() {
    let path = format!("~/Library/Messages/Attachments/../{PHOTO}");
    assert_eq!(payload(&path, DAY / 24, Some(3)).await, Ok(Payload::Gone));
}
