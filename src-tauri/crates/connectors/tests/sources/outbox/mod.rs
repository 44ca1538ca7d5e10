mod fuzz;
mod lines;
mod moves;
mod rotation;

use std::fs::OpenOptions;
use std::io::Write;

use serde_json::json;

use crate::rig::Rig;

const FILE: &str = "outbox.jsonl";

fn outbox() -> Rig {
    Rig::new("outbox", json!({ "path": FILE }))
}

fn lines(texts: &[impl AsRef<str>]) -> String {
    texts.iter().map(|text| format!("{}\n", json!({ "text": text.as_ref() }))).collect()
}

fn append(rig: &Rig, name: &str, bytes: impl AsRef<[u8]>) {
    let mut file = OpenOptions::new().create(true).append(true).open(rig.home.path(name)).unwrap();
    file.write_all(bytes.as_ref()).unwrap();
}

fn overwrite(rig: &Rig, bytes: impl AsRef<[u8]>) {
    std::fs::write(rig.home.path(FILE), bytes).unwrap();
}

fn rename(rig: &Rig, from: &str, to: &str) {
    std::fs::rename(rig.home.path(from), rig.home.path(to)).unwrap();
}

async fn having_read(texts: &[&str]) -> Rig {
    let mut rig = outbox();
    append(&rig, FILE, lines(texts));
    assert_eq!(rig.fired().await, texts);
    rig
}
