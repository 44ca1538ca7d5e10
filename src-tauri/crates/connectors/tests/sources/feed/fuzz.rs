use waybill_connectors::feed::opml;

use super::{Site, items, rss};
use crate::fuzz::{mutate, seeds};
use crate::rig::fired;
use crate::support::Memory;

const ITEM: &str = r#"<item><title>é &amp; <b>b</b></title><link>/a?b=1</link><guid isPermaLink="false">x</guid>
<description><![CDATA[<p>Text</p>]]></description><pubDate>Fri, 02 Jan 2026 3:04:05 pm +0100</pubDate>
<enclosure url="a.mp3" length="1"/></item>"#;
const ATOM: &str = r#"<?xml version="1.0" encoding="iso-8859-1"?><!DOCTYPE feed [<!ENTITY a "b">]><feed xml:base="/x/">
<entry><id>1</id><title type="html">&lt;i&gt;é</title><link href="1"/><author><name>a</name></author>
<content type="xhtml"><div><pre>a</pre></div></content><updated>2026-01-02T03:04:05+01:00</updated></entry></feed>"#;
const JSON: &str =
    r#"{"items":[{"id":1,"url":"a","content_html":"<p>é&#33;","date_published":"2026-01-02"}]}"#;
const WORDS: &[&[u8]] = &[
    b"<",
    b">",
    b"/>",
    b"&",
    b"&#",
    b"&#xd800;",
    b"\"",
    b"'",
    b"<![CDATA[",
    b"]]>",
    b"<!--",
    b"<item>",
    b"</item>",
    b"<entry>",
    b"</title>",
    b"<channel>",
    b"<?x",
    b"\0",
    b"\xf0\x9f\x8e\x89",
    b"99",
];

#[tokio::test]
async fn fuzz_a_damaged_feed_gives_a_cause_or_entries_that_fire_once() {
    let mut site = Site::showing("").await;
    let samples = [rss(&ITEM.repeat(2)), ATOM.into(), JSON.into()];
    for (seed, mut rng) in seeds(300) {
        site.rig.memory = Memory::default();
        site.show("").await;
        let sample = &samples[rng.usize(..samples.len())];
        match site.read(mutate(&mut rng, sample.as_bytes(), WORDS)).await {
            Err(fault) => assert!(!fault.cause.contains("panicked"), "seed {seed}: {fault}"),
            Ok(first) => {
                assert_eq!(site.rig.sync().await.offers.len(), first.offers.len(), "seed {seed}");
                assert!(site.rig.sync().await.offers.is_empty(), "seed {seed}");
            }
        }
    }
}

#[tokio::test]
async fn fuzz_damage_in_one_entry_costs_no_other_without_a_warning() {
    let site = Site::showing("").await;
    for (seed, mut rng) in seeds(300) {
        let whole = rss(&format!("{}|{}", items(2..=2, "id"), items(1..=1, "id")));
        let (before, after) = whole.split_once('|').unwrap();
        let body = [before.as_bytes(), &mutate(&mut rng, ITEM.as_bytes(), WORDS), after.as_bytes()].concat();
        let batch = site.read(body.clone()).await.unwrap();
        let has = |title: &str| fired(&batch).iter().any(|fired| fired == title);
        let warned = !batch.warnings.is_empty();
        assert!(has("2") && (has("1") || warned), "seed {seed}: {}", String::from_utf8_lossy(&body));
    }
}

#[test]
fn fuzz_a_damaged_subscription_list_keeps_its_other_feeds() {
    for (seed, mut rng) in seeds(300) {
        let damaged = mutate(&mut rng, super::opml::SAMPLE.as_bytes(), WORDS);
        let feeds = opml::read(&[b"<outline xmlUrl='https://example.org/first'/>", &*damaged].concat());
        assert_eq!(feeds.unwrap()[0].url, "https://example.org/first", "seed {seed}");
    }
}
