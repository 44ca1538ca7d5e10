mod bodies;
mod files;
mod moves;
mod rows;

use rusqlite::{Connection, params};
use serde_json::json;

use crate::rig::Rig;

const SCHEMA: &str = include_str!("chat.sql");
const DAY: i64 = 24 * 3600;

/// Stands in for Messages, which keeps its database open.
struct Chat(Connection);

/// A database with one old message, after its first sync.
async fn messages() -> (Rig, Chat) {
    messages_in(SCHEMA).await
}

async fn messages_in(schema: &str) -> (Rig, Chat) {
    let mut rig = Rig::new("imessage", json!({ "path": "chat.db" }));
    rig.set_clock("2026-06-01T12:00:00Z");
    let chat = Chat::create(&rig, schema);
    chat.receive("old", date(&rig, -DAY));
    assert_eq!(crate::rig::past(&rig.sync().await), 1);
    (rig, chat)
}

/// Apple's form of the time that many seconds from now.
fn date(rig: &Rig, seconds: i64) -> i64 {
    (rig.now().as_second() + seconds - 978_307_200) * 1_000_000_000
}

impl Chat {
    fn create(rig: &Rig, schema: &str) -> Self {
        let chat = Self::open(rig);
        chat.run(schema);
        chat.run(
            "INSERT INTO handle (id, service) VALUES ('+12025550100', 'iMessage');
             INSERT INTO chat (guid) VALUES ('iMessage;-;+12025550100');",
        );
        chat
    }

    fn open(rig: &Rig) -> Self {
        let chat = Self(Connection::open(rig.home.path("chat.db")).unwrap());
        chat.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF");
        chat
    }

    fn run(&self, sql: &str) {
        self.0.execute_batch(sql).unwrap();
    }

    fn insert(&self, text: Option<&str>, body: Option<&[u8]>, date: i64) -> i64 {
        let sql = "INSERT INTO message (guid, text, attributedBody, date, handle_id)
                   VALUES (hex(randomblob(16)), ?, ?, ?, 1)";
        self.0.execute(sql, params![text, body, date]).unwrap();
        self.0.last_insert_rowid()
    }

    fn link(&self, row: i64) -> i64 {
        self.run(&format!("INSERT INTO chat_message_join (chat_id, message_id) VALUES (1, {row})"));
        row
    }

    fn receive(&self, text: &str, date: i64) -> i64 {
        self.link(self.insert(Some(text), None, date))
    }

    fn set(&self, row: i64, columns: &str) {
        self.run(&format!("UPDATE message SET {columns} WHERE ROWID = {row}"));
    }
}
