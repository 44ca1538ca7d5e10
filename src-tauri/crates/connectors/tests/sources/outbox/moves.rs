//! An edited `path`, and a home that is moved or restored.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use waybill_engine::{Batch, Standing};

use super::{FILE, append, having_read, lines, outbox, overwrite, rename};
use crate::fuzz::seeds;
use crate::rig::{NOTHING, Rig, assert_says, fired, gaps};
use crate::support::Home;

const OTHER: &str = "other.jsonl";

fn point_at(rig: &mut Rig, name: &str) {
    rig.reconfigure(json!({ "path": name }));
}

fn copy(rig: &Rig, from: &str, to: &str) {
    fs::copy(rig.home.path(from), rig.home.path(to)).unwrap();
}

/// Every file gets another path and identity. Returns the old home, which stays as it is.
fn copy_home(rig: &mut Rig) -> Home {
    let old = std::mem::replace(&mut rig.home, Home::new());
    for entry in fs::read_dir(old.path("")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), rig.home.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    rig.restart();
    old
}

fn held_back(batch: &Batch) -> usize {
    batch.offers.iter().filter(|offer| matches!(offer.standing, Standing::Quiet(_))).count()
}

#[tokio::test(start_paused = true)]
async fn a_copy_beside_its_original_goes_on_and_the_original_is_read_to_its_end_once() {
    let mut rig = having_read(&["a"]).await;
    append(&rig, FILE, lines(&["in both"]));
    copy(&rig, FILE, OTHER);
    append(&rig, FILE, lines(&["only old"]));
    append(&rig, OTHER, lines(&["only new"]));
    point_at(&mut rig, OTHER);
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["in both", "only old", "only new"]);
    assert_eq!((gaps(&batch).len(), rig.memory.items().len()), (0, 4));
    append(&rig, FILE, lines(&["no longer followed"]));
    assert_eq!(rig.fired().await, NOTHING);
}

#[tokio::test(start_paused = true)]
async fn another_file_fires_whole_and_the_way_back_repeats_nothing() {
    let mut rig = having_read(&["a", "done"]).await;
    append(&rig, OTHER, lines(&["done", "b"]));
    point_at(&mut rig, OTHER);
    assert_eq!(rig.fired().await, ["done", "b"]);
    append(&rig, FILE, lines(&["meanwhile"]));
    point_at(&mut rig, FILE);
    assert_eq!(rig.fired().await, ["meanwhile"]);
}

#[tokio::test(start_paused = true)]
async fn the_old_lines_of_a_trimmed_copy_are_kept_with_a_reason() {
    let mut rig = having_read(&["a", "b", "c"]).await;
    append(&rig, OTHER, lines(&["b", "c", "d"]));
    point_at(&mut rig, OTHER);
    let batch = rig.sync().await;
    assert_eq!((fired(&batch), held_back(&batch)), (vec!["d".to_owned()], 2));
    assert!(rig.sync().await.offers.is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_old_path_that_cannot_be_read_is_a_gap() {
    let mut rig = having_read(&["a"]).await;
    append(&rig, OTHER, lines(&["b"]));
    fs::remove_file(rig.home.path(FILE)).unwrap();
    point_at(&mut rig, OTHER);
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["b"]);
    assert_says(gaps(&batch)[0], "is gone or cannot be read");
}

#[tokio::test(start_paused = true)]
async fn a_removed_file_that_is_restored_fires_only_its_news() {
    let old = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
    let mut rig = having_read(&old).await;
    fs::remove_file(rig.home.path(FILE)).unwrap();
    rig.sync().await;
    overwrite(&rig, lines(&old) + &lines(&["new"]));
    let batch = rig.sync().await;
    assert_eq!((fired(&batch), held_back(&batch)), (vec!["new".to_owned()], old.len()));
}

#[tokio::test(start_paused = true)]
async fn a_few_lines_that_come_again_after_a_removal_fire_unless_their_file_kept_its_date() {
    let run = ["start", "done"];
    let mut rig = having_read(&run).await;
    for keeps_date in [false, false, true] {
        fs::remove_file(rig.home.path(FILE)).unwrap();
        rig.sync().await;
        overwrite(&rig, lines(&run));
        let file = fs::File::options().write(true).open(rig.home.path(FILE)).unwrap();
        let is_restored = keeps_date && file.metadata().unwrap().created().is_ok();
        if is_restored {
            file.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
        }
        let batch = rig.sync().await;
        assert_eq!((fired(&batch).len(), held_back(&batch)), if is_restored { (0, 2) } else { (2, 0) });
    }
}

#[tokio::test(start_paused = true)]
async fn another_file_fires_the_lines_that_a_script_writes_at_each_run() {
    let mut rig = having_read(&["start", "monday", "done"]).await;
    append(&rig, OTHER, lines(&["start", "tuesday", "done"]));
    point_at(&mut rig, OTHER);
    assert_eq!(rig.fired().await, ["start", "tuesday", "done"]);
}

#[tokio::test(start_paused = true)]
async fn a_path_that_returns_after_several_edits_repeats_nothing() {
    let mut rig = having_read(&["a", "b"]).await;
    for (round, name) in ["x", "y", "z", FILE, "y", "x", "z", FILE].into_iter().enumerate() {
        let text = format!("line {round}");
        append(&rig, name, lines(&[&text]));
        point_at(&mut rig, name);
        assert_eq!(rig.fired().await, [text]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_copied_home_takes_nothing_from_the_original_or_from_old_rotations() {
    let mut rig = having_read(&["ping", "old"]).await;
    rename(&rig, FILE, "outbox.jsonl.1");
    append(&rig, FILE, lines(&["ping"]));
    assert_eq!(rig.fired().await, ["ping"]);
    let original = copy_home(&mut rig);
    fs::write(original.path(FILE), lines(&["ping", "elsewhere"])).unwrap();
    append(&rig, FILE, lines(&["new"]));
    let batch = rig.sync().await;
    assert_eq!((fired(&batch), batch.remarks), (vec!["new".to_owned()], vec![]));
    append(&rig, "outbox.jsonl.1", lines(&["late"]));
    assert_eq!(rig.fired().await, ["late"]);
}

async fn having_read_in_the_first_release() -> Rig {
    let mut rig = outbox();
    append(&rig, FILE, lines(&["a"]));
    let batch = rig.peek().await.unwrap();
    let mut cursor: Value = serde_json::from_str(&batch.cursor).unwrap();
    cursor.as_object_mut().unwrap().remove("path_key").unwrap();
    cursor["live"].as_object_mut().unwrap().remove("is_possible_copy").unwrap();
    rig.memory.commit(&rig.source, Batch { cursor: cursor.to_string(), ..batch }).await;
    rig
}

#[tokio::test(start_paused = true)]
async fn a_cursor_of_the_first_release_follows_an_edit_to_a_copy() {
    let mut rig = having_read_in_the_first_release().await;
    copy(&rig, FILE, OTHER);
    append(&rig, OTHER, lines(&["b"]));
    point_at(&mut rig, OTHER);
    assert_eq!(rig.fired().await, ["b"]);
}

#[tokio::test(start_paused = true)]
async fn a_cursor_of_the_first_release_goes_on() {
    let mut rig = having_read_in_the_first_release().await;
    append(&rig, FILE, lines(&["a"]));
    assert_eq!(rig.fired().await, ["a"]);
    assert_eq!(rig.memory.items().len(), 2);
}

/// The model is the list of lines that were written. One move at most falls between two reads.
#[tokio::test(start_paused = true)]
async fn fuzz_each_line_fires_once_through_renamings_copies_and_moved_homes() {
    for (seed, mut rng) in seeds(40) {
        let (mut rig, mut name, mut steps) = (having_read(&["first"]).await, FILE.to_owned(), Vec::new());
        for step in 0..8 {
            let (next, mut written) = (format!("file {step}"), Vec::new());
            if rng.bool() {
                written.push("ping".to_owned());
                append(&rig, &name, lines(&written));
            }
            let (kind, reads_half_way) = (rng.u8(..6), rng.bool());
            steps.push((kind, reads_half_way));
            let mut found = Vec::new();
            match kind {
                0 => drop(copy_home(&mut rig)),
                1 => rename(&rig, &name, &next),
                2 => copy(&rig, &name, &next),
                3 => append(&rig, &next, lines(&[""; 0])),
                _ => point_at(&mut rig, &next),
            }
            if reads_half_way {
                found = rig.fired().await;
            }
            match kind {
                4 => rename(&rig, &name, &next),
                5 => copy(&rig, &name, &next),
                _ => {}
            }
            if kind != 0 {
                name = next;
                point_at(&mut rig, &name);
            }
            written.push(format!("line {step}"));
            append(&rig, &name, lines(&written[written.len() - 1..]));
            found.extend(rig.fired().await);
            assert_eq!(found, written, "seed {seed}, steps {steps:?}");
        }
    }
}

/// Whether a new source that reads `OTHER` would take over the history of the rig's.
async fn is_successor(rig: &Rig) -> bool {
    let renamed = rig.home.source("outbox", json!({ "path": OTHER }));
    renamed.is_successor(&rig.memory.cursor().unwrap()).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_renamed_file_is_recognised_whether_or_not_the_old_source_saw_it_go() {
    for has_seen_it_go in [false, true] {
        let mut rig = having_read(&["a"]).await;
        assert!(!is_successor(&rig).await, "there is no such file yet");
        rename(&rig, FILE, OTHER);
        if has_seen_it_go {
            assert_eq!(rig.fired().await, NOTHING);
        }
        append(&rig, OTHER, lines(&["b"]));
        assert!(is_successor(&rig).await);
        point_at(&mut rig, OTHER);
        assert_eq!(rig.fired().await, ["b"]);
    }
}

#[tokio::test(start_paused = true)]
async fn another_file_is_a_successor_only_if_it_begins_with_many_lines_that_were_read() {
    let many: Vec<String> = (0..10).map(|number| format!("line {number}")).collect();
    let many: Vec<&str> = many.iter().map(String::as_str).collect();
    for (read, other, expected) in [
        (&["done"][..], &["done", "new"][..], false),
        (&[], &["new"], false),
        (&many, &many[1..], false),
        (&many, &many, true),
    ] {
        let rig = having_read(read).await;
        append(&rig, OTHER, lines(other));
        fs::remove_file(rig.home.path(FILE)).unwrap();
        assert_eq!(is_successor(&rig).await, expected, "{read:?} {other:?}");
    }
}
