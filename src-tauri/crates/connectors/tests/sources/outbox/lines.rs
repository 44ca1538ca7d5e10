use serde_json::json;

use super::{FILE, append, lines, outbox, overwrite, rename};
use crate::rig::{NOTHING, Rig, assert_says, fired, unreadable};

const MEGABYTE: usize = 1 << 20;

#[tokio::test]
async fn a_line_gives_its_keys_and_the_file_is_left_alone() {
    let mut rig = outbox();
    let line =
        "{\"text\":\"done\",\"to\":\"team\",\"from\":\"a@example.org\",\"title\":\"Backup\",\"size\":3}\n";
    append(&rig, FILE, line);
    let offer = rig.sync().await.offers.remove(0);
    assert_eq!(offer.to.as_deref(), Some("team"));
    let content = json!(offer.content);
    assert_eq!(
        [&content["text"], &content["sender"], &content["title"]],
        ["done", "a@example.org", "Backup"]
    );
    assert_eq!(content["fields"], json!({ "size": 3 }));
    assert_eq!(std::fs::read_to_string(rig.home.path(FILE)).unwrap(), line);
}

#[tokio::test]
async fn equal_lines_are_separate_items_unless_they_share_an_id() {
    let mut rig = outbox();
    for expected in [vec!["same", "same", "once"], vec!["same", "same"]] {
        append(&rig, FILE, lines(&["same", "same"]));
        append(&rig, FILE, "{\"id\":7,\"text\":\"once\"}\n{\"id\":\"7\",\"text\":\"again\"}\n");
        assert_eq!(rig.fired().await, expected);
        rig.restart();
    }
}

#[tokio::test]
async fn a_bom_crlf_and_blank_lines_change_nothing() {
    let mut rig = outbox();
    append(
        &rig,
        FILE,
        "\u{feff}{\"text\":\"a\"}\r\n\r\n  \n\t{\"text\":\"b\"} \r\n\u{feff}{\"text\":\"c\"}\n",
    );
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["a", "b", "c"]);
    assert_eq!(batch.offers.len(), 3);
}

#[tokio::test]
async fn a_broken_line_names_its_cause_and_blocks_nothing() {
    let nested = format!("{{\"text\":\"x\",\"deep\":{}", "[".repeat(100_000));
    let cases: [(&[u8], &str); 8] = [
        (b"hello", "is not valid JSON"),
        (b"{\"text\":\"cut", "ends early"),
        (b"[1]", "is not a JSON object"),
        (b"{\"title\":\"x\"}", "has no \"text\""),
        (b"{\"text\":\"x\",\"to\":[]}", "\"to\" that is not a string"),
        (b"{\"text\":\"caf\xe9\"}", "is not UTF-8"),
        (b"\xff\xfe{\0}\0", "is UTF-16"),
        (nested.as_bytes(), "recursion limit"),
    ];
    for (line, cause) in cases {
        let mut rig = outbox();
        append(&rig, FILE, [b"\n", line, b"\n", lines(&["next"]).as_bytes()].concat());
        let batch = rig.sync().await;
        assert_says(unreadable(&batch)[0], "Line 2 of outbox.jsonl");
        assert_says(unreadable(&batch)[0], cause);
        assert!(batch.offers[0].content.text.as_ref().is_some_and(|text| !text.is_empty()));
        assert_eq!(fired(&batch), ["next"]);
    }
}

#[tokio::test]
async fn a_half_written_line_waits_and_then_says_so() {
    let mut rig = outbox();
    append(&rig, FILE, "{\"text\":\"a\"}\n{\"text\":\"b");
    assert_eq!(rig.fired().await, ["a"]);
    rig.pass(60);
    assert_says(&rig.sync().await.warnings[0].fault, "Line 2 of outbox.jsonl is half-written");
    append(&rig, FILE, "c\"}\n");
    let batch = rig.sync().await;
    assert_eq!(fired(&batch), ["bc"]);
    assert_eq!(batch.warnings, []);
}

#[tokio::test]
async fn the_limit_is_one_megabyte_a_line() {
    let mut rig = outbox();
    let fits = "x".repeat(MEGABYTE - "{\"text\":\"\"}".len());
    append(&rig, FILE, lines(&[&fits, &format!("{fits}x"), &fits.repeat(5), "next"]));
    let batch = rig.sync().await;
    assert_eq!(fired(&batch).iter().map(String::len).collect::<Vec<_>>(), [fits.len(), 4]);
    assert_eq!(
        unreadable(&batch),
        [2, 3].map(|n| format!("Line {n} of {FILE} is too long: the limit is 1 MB"))
    );
    assert!(batch.offers[2].content.text.as_ref().unwrap().len() <= 4096);
}

#[tokio::test]
async fn a_long_file_comes_in_batches_that_survive_restarts() {
    let mut rig = outbox();
    let texts: Vec<_> = (0..2500).map(|number| (number % 700).to_string()).collect();
    append(&rig, FILE, lines(&texts));
    let mut all = Vec::new();
    for more in [true, true, false] {
        rig.peek().await.unwrap();
        rig.restart();
        let batch = rig.pull().await;
        assert_eq!(batch.more, more);
        all.extend(fired(&batch));
    }
    assert_eq!(all, texts);
}

#[tokio::test]
async fn a_missing_file_is_empty_but_a_missing_folder_is_a_fault() {
    assert_eq!(outbox().fired().await, NOTHING);
    assert_says(Rig::new("outbox", json!({ "path": "none/outbox.jsonl" })).fault().await, "does not exist");
    assert_says(Rig::new("outbox", json!({ "path": "." })).fault().await, "is not a regular file");
}

#[tokio::test]
async fn the_watch_follows_creation_appending_and_replacement() {
    let mut rig = outbox();
    assert_eq!(rig.woken_by(|rig| overwrite(rig, lines(&["a"]))).await, ["a"]);
    assert_eq!(rig.woken_by(|rig| append(rig, FILE, lines(&["b"]))).await, ["b"]);
    let save = |rig: &Rig| {
        append(rig, "new", lines(&["a", "b", "c"]));
        rename(rig, "new", FILE);
    };
    assert_eq!(rig.woken_by(save).await, ["c"]);
    assert_eq!(rig.woken_by(|rig| append(rig, FILE, lines(&["d"]))).await, ["d"]);
}
