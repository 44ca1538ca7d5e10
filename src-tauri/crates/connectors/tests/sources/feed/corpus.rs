use std::fs;

use serde_json::{Map, Value, json};
use waybill_connectors::feed::opml;

use super::Site;
use crate::support::{Answer, corpus};

fn samples(kind: &str) -> Vec<(String, Vec<u8>, Value)> {
    let folder = corpus().join(kind);
    let expected: Map<_, _> =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    expected
        .into_iter()
        .map(|(name, values)| (name.clone(), fs::read(folder.join(name)).unwrap(), values))
        .collect()
}

fn words(text: &Value) -> Vec<&str> {
    text.as_str().unwrap_or_default().split_whitespace().collect()
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn corpus_feeds_give_their_entries() {
    let mut wrong = Vec::new();
    for (name, bytes, expected) in samples("feeds") {
        let mut site = Site::showing("").await;
        site.server.answer(Answer::new(200, bytes));
        let checked = site.rig.source.check().await.unwrap_or_else(|fault| panic!("{name}: {fault}"));
        if expected["feed_title"].as_str().is_some_and(|title| !checked.proves.contains(title)) {
            wrong.push(format!("{name}: {}", checked.proves));
        }
        let contents = site.rig.sync().await.offers.into_iter().map(|offer| offer.content);
        let mut found: Vec<_> = contents
            .map(|it| json!({ "title": it.title, "link": it.url, "id": it.fields.get("id") }))
            .collect();
        if expected["entry_count"] != found.len() {
            wrong.push(format!("{name}: {} entries, not {}", found.len(), expected["entry_count"]));
        }
        // Offers come oldest first, so each expected entry takes whichever one matches it.
        let mut entries: Vec<_> =
            expected["entries"].as_array().unwrap().iter().flat_map(Value::as_object).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.len()));
        for entry in entries {
            match found.iter().position(|it| entry.iter().all(|(key, value)| words(&it[key]) == words(value)))
            {
                Some(index) => _ = found.remove(index),
                None => wrong.push(format!("{name}: no {}", json!(entry))),
            }
        }
        assert!(site.rig.sync().await.offers.is_empty(), "{name} fires twice");
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_subscription_lists_give_their_feeds() {
    for (name, bytes, expected) in samples("opml") {
        let urls: Vec<_> = opml::read(&bytes).unwrap().into_iter().map(|feed| feed.url).collect();
        assert_eq!(json!(urls), expected["feed_urls"], "{name}");
    }
}
