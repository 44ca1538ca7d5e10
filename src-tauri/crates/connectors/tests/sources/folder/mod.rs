mod identity;
mod model;

use std::fs;
use std::io::Write;

use serde_json::{Value, json};
use waybill_engine::{Payload, Presence};

use crate::rig::{NOTHING, Rig, assert_says, fired, past, reference};
use crate::support::Home;

/// An empty folder after its first sync.
async fn folder(mut keys: Value) -> Rig {
    keys["path"] = "in".into();
    let mut rig = Rig::new("folder", keys);
    fs::create_dir(rig.home.path("in")).unwrap();
    rig.sync().await;
    rig
}

fn append(rig: &Rig, name: &str) {
    let path = rig.home.path("in").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::File::options().create(true).append(true).open(path).unwrap().write_all(b"page").unwrap();
}

async fn sorted(rig: &mut Rig) -> Vec<String> {
    let mut names = rig.fired().await;
    names.sort();
    names
}

#[tokio::test]
async fn a_file_fires_once_it_has_settled_and_again_as_a_new_version() {
    let mut rig = folder(json!({ "settle": "10s" })).await;
    for _ in 0..3 {
        rig.pass(4);
        append(&rig, "scan.pdf");
        assert_eq!(rig.fired().await, NOTHING);
    }
    rig.pass(9);
    let waiting = rig.sync().await;
    rig.pass(1);
    assert_eq!((waiting.offers.len(), waiting.next_check), (0, Some(rig.now())));
    let settled = rig.sync().await;
    assert_eq!(fired(&settled), ["scan.pdf"]);
    assert_eq!(settled.offers[0].content.fields["size"], 12);

    rig.pass(60);
    append(&rig, "scan.pdf");
    assert_eq!(rig.fired().await, NOTHING);
    rig.pass(10);
    assert_eq!(rig.sync().await.offers[0].content.fields["size"], 16);
}

#[tokio::test]
async fn a_download_fires_only_when_it_is_complete() {
    let mut rig = folder(json!({ "settle": "0s" })).await;
    for name in ["a.zip.crdownload", "b.zip", "b.zip.part", "c.zip.download/c.zip", ".DS_Store", "~$d.docx"] {
        append(&rig, name);
    }
    assert_eq!(rig.fired().await, NOTHING);
    for (from, to) in [("in/a.zip.crdownload", "in/a.zip"), ("in/b.zip.part", "in/b.zip")] {
        fs::rename(rig.home.path(from), rig.home.path(to)).unwrap();
    }
    assert_eq!(sorted(&mut rig).await, ["a.zip", "b.zip"]);
}

#[tokio::test]
async fn first_files_are_past_and_those_that_came_while_off_fire() {
    let mut rig = Rig::new("folder", json!({ "path": "in" }));
    for number in 0..5010 {
        append(&rig, &format!("{number}.txt"));
    }
    assert_eq!(past(&rig.sync().await), 5010);
    append(&rig, "new.txt");
    rig.pass(60);
    rig.restart();
    assert_eq!(rig.fired().await, ["new.txt"]);
    assert_eq!(rig.fired().await, NOTHING);
}

#[tokio::test]
async fn the_pattern_ignores_case_and_subfolders_are_a_choice() {
    for (keys, expected) in [
        (json!({ "glob": "*.pdf", "settle": "0s" }), &["A.PDF"][..]),
        (json!({ "glob": "*.pdf", "settle": "0s", "recursive": true }), &["A.PDF", "c.pdf"]),
        (json!({ "glob": "sub/*", "settle": "0s", "recursive": true }), &["c.pdf"]),
    ] {
        let mut rig = folder(keys).await;
        for name in ["A.PDF", "b.txt", "sub/c.pdf", ".git/d.pdf", "e.download/e.pdf"] {
            append(&rig, name);
        }
        assert_eq!(sorted(&mut rig).await, expected);
    }
    let wrong = Home::new().try_source("folder", json!({ "path": "in", "glob": "*.{pdf" }));
    assert_eq!(wrong.err().unwrap().key, "glob");
}

#[tokio::test]
async fn a_wider_pattern_does_not_fire_old_files() {
    let mut rig = folder(json!({ "glob": "*.pdf", "settle": "0s" })).await;
    append(&rig, "old.txt");
    append(&rig, "new.pdf");
    rig.reconfigure(json!({ "path": "in", "settle": "0s" }));
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["new.pdf"]);
    assert_eq!(rig.problems()[0].consequence, "1 item from tested saved without running rules");

    // Files that a mistyped pattern hid for a while have not left.
    for glob in ["*.pfd", "*"] {
        rig.reconfigure(json!({ "path": "in", "settle": "0s", "glob": glob }));
        assert!(rig.sync().await.offers.is_empty());
    }
}

#[tokio::test]
async fn a_deleted_file_is_gone_but_a_missing_folder_cannot_tell() {
    let mut rig = folder(json!({ "settle": "0s" })).await;
    append(&rig, "a");
    append(&rig, "b");
    let offers = rig.sync().await.offers;
    assert_eq!(rig.source.payload(&reference(&offers[0])).await, Ok(Payload::File(rig.home.path("in/a"))));
    fs::remove_file(rig.home.path("in/b")).unwrap();
    assert_eq!(rig.presence(&offers).await.unwrap(), [Presence::Present, Presence::Gone]);
    assert_eq!(rig.source.load(&reference(&offers[1])).await, Ok(None));

    fs::rename(rig.home.path("in"), rig.home.path("away")).unwrap();
    assert_says(rig.fault().await, "does not exist");
    assert!(rig.presence(&offers).await.is_err());
    fs::rename(rig.home.path("away"), rig.home.path("in")).unwrap();
    assert_eq!(rig.fired().await, NOTHING);
}

#[tokio::test]
async fn an_empty_folder_where_a_drive_was_mounted_is_a_fault() {
    let rig = folder(json!({})).await;
    // Mounting needs privileges, so the cursor is made to remember a mount.
    rig.memory
        .store()
        .execute("UPDATE sources SET cursor = json_set(cursor, '$.mounted', json('true'))", [])
        .unwrap();
    assert_says(rig.fault().await, "is not mounted");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn odd_names_and_links_block_nothing() {
    use std::os::unix::ffi::OsStrExt;
    let mut rig = folder(json!({ "settle": "0s", "recursive": true })).await;
    let inside = rig.home.path("in");
    fs::write(inside.join(std::ffi::OsStr::from_bytes(b"caf\xe9")), "").unwrap();
    std::os::unix::fs::symlink(&inside, inside.join("loop")).unwrap();
    std::os::unix::fs::symlink("nowhere", inside.join("dangling")).unwrap();
    append(&rig, "fine");
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["caf\u{fffd}", "fine"]);
    let odd = inside.join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    assert_eq!(rig.source.payload(&reference(&batch.offers[0])).await, Ok(Payload::File(odd)));
    rig.restart();
    assert!(rig.sync().await.offers.is_empty());
}

#[tokio::test]
async fn a_new_file_wakes_the_source() {
    let mut rig = folder(json!({ "settle": "0s" })).await;
    assert_eq!(rig.woken_by(|rig| append(rig, "a")).await, ["a"]);
}

#[tokio::test]
async fn a_pattern_matches_a_name_in_any_case_and_unicode_form() {
    for glob in ["März*", "Ma\u{308}rz*"] {
        let mut rig = folder(json!({ "glob": glob, "settle": "0s" })).await;
        for name in ["MÄRZ 1.pdf", "Ma\u{308}rz 2.pdf", "Marz 3.pdf"] {
            append(&rig, name);
        }
        assert_eq!(sorted(&mut rig).await, ["Ma\u{308}rz 2.pdf", "MÄRZ 1.pdf"]);
    }
}

#[tokio::test]
async fn a_file_servers_own_folders_hold_no_arrivals() {
    let mut rig = folder(json!({ "settle": "0s", "recursive": true })).await;
    for inside in
        ["@eaDir/a.pdf", "sub/#recycle", "$RECYCLE.BIN/S-1", "@Recycle", "#snapshot", "lost+found", "@home"]
    {
        append(&rig, &format!("{inside}/{}.jpg", inside.len()));
    }
    assert_eq!(rig.fired().await, ["5.jpg"]);
}

#[tokio::test]
async fn files_that_would_not_be_listed_wake_nothing() {
    let mut rig = folder(json!({ "settle": "0s", "recursive": true, "glob": "*.pdf" })).await;
    fs::create_dir(rig.home.path("in/@eaDir")).unwrap();
    // The first wait ends when the watch has begun.
    rig.source.changed(None).await;
    rig.sync().await;
    for name in ["movie.mkv.crdownload", "movie.mkv", ".hidden.pdf", "@eaDir/thumb.pdf"] {
        append(&rig, name);
    }
    let woke = tokio::time::timeout(std::time::Duration::from_millis(700), rig.source.changed(None)).await;
    assert!(woke.is_err());
    assert_eq!(rig.woken_by(|rig| append(rig, "new/deep/a.pdf")).await, ["a.pdf"]);
}
