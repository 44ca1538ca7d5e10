use std::fs;
use std::time::{Duration, SystemTime};

use super::{FILE, append, having_read, lines, outbox, overwrite, rename};
use crate::rig::{NOTHING, assert_says, fired, gaps};

const ROTATED: &str = "outbox.jsonl.1";

#[tokio::test(start_paused = true)]
async fn a_rotated_file_is_read_to_its_end_and_the_new_one_from_its_start() {
    let mut rig = having_read(&["ping"]).await;
    append(&rig, FILE, lines(&["unread"]));
    rename(&rig, FILE, ROTATED);
    append(&rig, FILE, lines(&["ping", "longer than the old file was"]));
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["unread", "ping", "longer than the old file was"]);
    assert_eq!(gaps(&batch), NOTHING);

    append(&rig, ROTATED, lines(&["from a writer that kept it open"]));
    assert_eq!(rig.fired().await, ["from a writer that kept it open"]);
}

#[tokio::test(start_paused = true)]
async fn copy_and_truncate_loses_nothing() {
    let mut rig = having_read(&["a"]).await;
    append(&rig, FILE, lines(&["b"]));
    fs::copy(rig.home.path(FILE), rig.home.path(ROTATED)).unwrap();
    overwrite(&rig, lines(&["c"]));
    assert_eq!(rig.fired().await, ["b", "c"]);
}

#[tokio::test(start_paused = true)]
async fn a_rewritten_file_is_noticed_whatever_its_size() {
    for texts in [&["x"][..], &["x", "y"], &["x", "y", "z"]] {
        let mut rig = having_read(&["a", "b"]).await;
        overwrite(&rig, lines(texts));
        let batch = rig.sync().await;
        assert_eq!(fired(&batch), texts);
        assert_says(format!("{:?}", batch.remarks), "truncated or rewritten");
    }
}

#[tokio::test(start_paused = true)]
async fn editing_the_file_fires_only_the_changed_lines() {
    let mut rig = having_read(&["a", "a", "b", "c"]).await;
    overwrite(&rig, lines(&["new", "a", "a", "c"]).replace('\n', "\r\n"));
    assert_eq!(rig.fired().await, ["new"]);
    rename(&rig, FILE, "outbox.jsonl~");
    overwrite(&rig, lines(&["a", "a", "c", "newer"]));
    assert_eq!(rig.fired().await, ["newer"]);
    append(&rig, FILE, lines(&["a"]));
    assert_eq!(rig.fired().await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn a_line_fires_again_after_the_file_was_seen_empty() {
    let mut rig = having_read(&["ping"]).await;
    overwrite(&rig, "");
    assert_eq!(rig.fired().await, NOTHING);
    append(&rig, FILE, lines(&["ping"]));
    assert_eq!(rig.fired().await, ["ping"]);
}

#[tokio::test(start_paused = true)]
async fn an_edit_far_from_the_end_of_a_large_file_is_found() {
    let mut texts: Vec<_> = (0..900).map(|number| format!("{number:060}")).collect();
    let mut rig = outbox();
    append(&rig, FILE, lines(&texts));
    rig.sync().await;
    rig.sync().await;
    texts[0] = "x".repeat(60);
    overwrite(&rig, lines(&texts) + &lines(&["last"]));
    let mut all = rig.fired().await;
    tokio::time::advance(Duration::from_secs(60)).await;
    all.extend(rig.fired().await);
    all.sort();
    assert_eq!(all, ["last", &texts[0]]);
}

#[tokio::test(start_paused = true)]
async fn lines_that_may_have_been_missed_are_a_gap() {
    let mut rig = having_read(&["a"]).await;
    fs::remove_file(rig.home.path(FILE)).unwrap();
    assert_says(gaps(&rig.sync().await)[0], "removed");

    let mut rig = having_read(&["a"]).await;
    rename(&rig, FILE, "outbox.jsonl.2");
    let oldest = fs::File::options().append(true).open(rig.home.path("outbox.jsonl.2")).unwrap();
    oldest.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    append(&rig, ROTATED, lines(&["between"]));
    append(&rig, FILE, lines(&["b"]));
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["b"]);
    assert_says(gaps(&batch)[0], "outbox.jsonl.1 was not read");
}

#[tokio::test(start_paused = true)]
async fn a_file_that_is_moved_away_and_back_repeats_nothing() {
    let mut rig = having_read(&["a"]).await;
    rename(&rig, FILE, "aside");
    assert_eq!(rig.fired().await, NOTHING);
    rename(&rig, "aside", FILE);
    append(&rig, FILE, lines(&["b"]));
    assert_eq!(rig.fired().await, ["b"]);
}
