use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::json;
use waybill_engine::{Batch, Content, ItemRef, Offer, Payload, Presence};

use super::{folder, sorted};
use crate::rig::{NOTHING, Rig, assert_says, fired, guesses, reference};

/// Writes as a device without a clock does, so that only the content tells two files apart.
pub fn write_undated(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    let date = SystemTime::UNIX_EPOCH + Duration::from_secs(946_684_800);
    File::options().write(true).open(path).unwrap().set_modified(date).unwrap();
    next_file_time(path);
}

/// File times advance in steps of some milliseconds, within which two changes look like one.
pub fn next_file_time(beside: &Path) {
    let now =
        || tempfile::tempfile_in(beside.parent().unwrap()).unwrap().metadata().unwrap().modified().unwrap();
    let first = now();
    while now() == first {
        std::thread::yield_now();
    }
}

async fn watching(names: &[&str]) -> (Rig, Vec<Offer>) {
    let mut rig = folder(json!({ "settle": "0s", "recursive": true })).await;
    names.iter().for_each(|name| write(&rig, name, name));
    let offers = rig.sync().await.offers;
    (rig, offers)
}

fn write(rig: &Rig, name: &str, content: &str) {
    write_undated(&rig.home.path("in").join(name), content);
}

fn rename(rig: &Rig, from: &str, to: &str) {
    fs::rename(rig.home.path(from), rig.home.path(to)).unwrap();
}

#[tokio::test]
async fn another_file_under_a_used_name_is_new_even_with_the_same_size_and_date() {
    let (mut rig, _) = watching(&["scan"]).await;
    write(&rig, "scan", "next");
    assert_eq!(rig.fired().await, ["scan"], "written over");
    rename(&rig, "in/scan", "filed");
    write(&rig, "scan", "next");
    rig.restart();
    assert_eq!(rig.fired().await, ["scan"], "the same form again");
}

#[tokio::test]
async fn a_job_finds_its_renamed_file_and_never_takes_a_namesake() {
    let (rig, offers) = watching(&["a", "b", "c"]).await;
    rename(&rig, "in/a", "in/renamed");
    write(&rig, "a", "x");
    rename(&rig, "in/b", "filed");
    write(&rig, "b", "x");
    write(&rig, "c", "x");
    let mut payloads = Vec::new();
    for offer in &offers {
        payloads.push(rig.source.payload(&reference(offer)).await.unwrap());
    }
    assert_eq!(payloads, [Payload::File(rig.home.path("in/renamed")), Payload::Gone, Payload::Gone]);
    assert_eq!(rig.presence(&offers).await.unwrap(), [Presence::Present, Presence::Gone, Presence::Present]);
}

#[tokio::test]
async fn what_is_probably_no_arrival_is_recorded_once_with_the_reason() {
    type Change = fn(&Rig);
    let changes: [(Change, &str); 2] = [
        (|rig| write(rig, "done/a (2).pdf", "sub/a.pdf"), "a copy of sub/a.pdf"),
        (
            |rig| {
                rename(rig, "in/sub/a.pdf", "out");
                rename(rig, "out", "in/sub/a.pdf");
            },
            "may have been moved out and put back",
        ),
    ];
    for (change, reason) in changes {
        let (mut rig, _) = watching(&["sub/a.pdf"]).await;
        change(&rig);
        assert_says(guesses(&rig.sync().await)[0], reason);
        assert!(rig.sync().await.offers.is_empty());
    }
}

#[tokio::test]
async fn files_that_come_back_with_their_drive_or_from_a_backup_do_not_fire() {
    let names: Vec<_> = (0..10).map(|number| format!("drive/{number}")).collect();
    let (mut rig, _) = watching(&Vec::from_iter(names.iter().map(String::as_str))).await;
    rename(&rig, "in/drive", "unplugged");
    rig.sync().await;
    rename(&rig, "unplugged", "in/drive");
    assert_eq!(guesses(&rig.sync().await).len(), 10);

    rename(&rig, "in/drive", "lost");
    names.iter().for_each(|name| write(&rig, name, name));
    assert_eq!(guesses(&rig.sync().await).len(), 10);
}

#[tokio::test]
async fn a_mistyped_path_loses_nothing_once_it_is_fixed() {
    let (mut rig, _) = watching(&["old"]).await;
    write_undated(&rig.home.path("other/theirs"), "theirs");
    rig.reconfigure(json!({ "path": "other", "settle": "0s" }));
    assert_eq!(rig.fired().await, NOTHING);
    assert_eq!(rig.problems()[0].consequence, "1 item from tested saved without running rules");
    write(&rig, "meanwhile", "meanwhile");
    rig.reconfigure(json!({ "path": "in", "settle": "0s" }));
    assert_eq!(rig.fired().await, ["meanwhile"]);
}

#[tokio::test]
async fn a_renamed_folder_that_was_empty_fires_what_came_meanwhile() {
    let (mut rig, _) = watching(&[]).await;
    write(&rig, "meanwhile", "");
    rename(&rig, "in", "renamed");
    rig.reconfigure(json!({ "path": "renamed", "settle": "0s" }));
    assert_eq!(rig.fired().await, ["meanwhile"]);
}

#[tokio::test]
async fn an_edit_to_the_folder_above_fires_what_came_meanwhile() {
    let mut rig = Rig::new("folder", json!({ "path": "in/scans", "settle": "0s" }));
    write(&rig, "scans/old", "old");
    rig.sync().await;
    write(&rig, "scans/new", "new");
    rig.reconfigure(json!({ "path": "in", "settle": "0s", "recursive": true }));
    assert_eq!(rig.fired().await, ["new"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_change_of_permissions_beside_an_arrival_leaves_no_record() {
    let (mut rig, _) = watching(&["old"]).await;
    fs::set_permissions(rig.home.path("in/old"), std::os::unix::fs::PermissionsExt::from_mode(0o400))
        .unwrap();
    write(&rig, "new", "new");
    assert_eq!(rig.sync().await.offers.len(), 1);
}

/// The keys, locators and cursor are those that format 1 stored for three files, one of which has left.
async fn saved_by_format_1() -> Rig {
    let mut rig = Rig::new("folder", json!({ "path": "in", "settle": "0s", "recursive": true }));
    ["a.pdf", "sub/b.pdf"].iter().for_each(|name| write(&rig, name, "page"));
    let stored = [
        ("a97dca233ca0885b8361ed7e", "a.pdf"),
        ("ae4f6318189a876c7c373e69", "sub/b.pdf"),
        ("7017563277a4d58c0b1aca02", "gone.pdf"),
    ];
    let offer = |(key, path): (&str, &str)| Offer {
        locator: Some(path.into()),
        ..Offer::new(key, Content::default())
    };
    let cursor =
        json!({ "place": rig.home.path("in/"), "recursive": true, "first_sync": null, "mounted": false });
    let batch = Batch { offers: stored.map(offer).into(), cursor: cursor.to_string(), ..Batch::default() };
    rig.memory.commit(&rig.source, batch).await;
    // A file's time lags the clock by up to one step.
    (0..2).for_each(|_| next_file_time(&rig.home.path("in")));
    rig
}

#[tokio::test]
async fn an_upgrade_fires_nothing_old_and_all_that_is_new() {
    let mut rig = saved_by_format_1().await;
    rename(&rig, "in/sub", "in/renamed");
    write(&rig, "new.pdf", "a new page");
    let batch = rig.sync().await;
    assert_eq!((fired(&batch), batch.offers.len()), (vec!["new.pdf".to_owned()], 1));
    let old = ItemRef { key: "a97dca233ca0885b8361ed7e".into(), locator: Some("a.pdf".into()) };
    assert_eq!(rig.source.payload(&old).await, Ok(Payload::File(rig.home.path("in/a.pdf"))));
    rename(&rig, "in/a.pdf", "in/c.pdf");
    write(&rig, "gone.pdf", "page");
    assert_eq!(sorted(&mut rig).await, ["gone.pdf"]);
}

#[tokio::test]
async fn what_format_1_cannot_tell_is_recorded_as_a_guess() {
    let mut rig = saved_by_format_1().await;
    rename(&rig, "in/a.pdf", "in/c.pdf");
    write(&rig, "gone.pdf", "page");
    let batch = rig.sync().await;
    assert_eq!((guesses(&batch).len(), batch.offers.len()), (2, 2));

    let mut rig = saved_by_format_1().await;
    rename(&rig, "in", "on the last computer");
    fs::create_dir(rig.home.path("in")).unwrap();
    fs::write(rig.home.path("in/a.pdf"), "page").unwrap();
    assert_says(guesses(&rig.sync().await)[0], "the name of a.pdf");
    write(&rig, "gone.pdf", "another page");
    assert_eq!(rig.fired().await, ["gone.pdf"]);
}
