mod corpus;
mod formats;
mod fuzz;
mod identity;
mod limits;
mod opml;
mod publisher;
mod web;

use serde_json::json;
use waybill_engine::{Batch, Fault};

use crate::rig::Rig;
use crate::support::{Answer, Mock};

fn rss(items: &str) -> String {
    format!("<rss version=\"2.0\"><channel><title>Blog</title>{items}</channel></rss>")
}

fn items(numbers: impl DoubleEndedIterator<Item = u32>, guid: &str) -> String {
    let item = |n| format!("<item><guid>{guid}{n}</guid><title>{n}</title><link>/posts/{n}</link></item>");
    numbers.rev().map(item).collect()
}

fn listing(numbers: impl DoubleEndedIterator<Item = u32>) -> Answer {
    Answer::new(200, rss(&items(numbers, "id")))
}

fn feed_at(url: impl AsRef<str>) -> Rig {
    Rig::new("feed", json!({ "url": url.as_ref() }))
}

/// A feed after its first sync. From then on the source follows no link that a reply holds.
struct Site {
    server: Mock,
    rig: Rig,
}

impl Site {
    async fn showing(items: &str) -> Self {
        let server = Mock::always(Answer::new(200, rss(items))).await;
        let mut rig = feed_at(format!("{}/feed", server.url));
        rig.sync().await;
        Self { server, rig }
    }

    async fn show(&mut self, items: &str) -> Batch {
        self.server.answer(Answer::new(200, rss(items)));
        self.rig.sync().await
    }

    /// What the reply gives, without remembering it.
    async fn read(&self, body: impl Into<Vec<u8>>) -> Result<Batch, Fault> {
        self.server.answer(Answer::new(200, body));
        self.rig.peek().await
    }
}
