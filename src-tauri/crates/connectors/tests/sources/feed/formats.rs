use serde_json::{Value, json};

use super::{Site, items, rss};
use crate::rig::{assert_says, fired};
use crate::support::Answer;

async fn entry(body: impl Into<Vec<u8>>) -> Value {
    json!(Site::showing("").await.read(body).await.unwrap().offers[0].content)
}

#[tokio::test]
async fn the_three_formats_give_the_same_item() {
    let rss = rss(r#"<item><guid>1</guid><title>A &amp; B</title><link>https://example.org/1</link>
        <description><![CDATA[<p>One</p><script>x()</script><p>T<b>w</b>o</p>]]></description>
        <dc:creator>Desk</dc:creator><pubDate>Fri, 02 Jan 2026 04:00:00 +0100</pubDate><category>news</category>
        <enclosure url="https://example.org/a.mp3?x" type="audio/mpeg" length="9"/></item>"#);
    let atom = r#"<feed xml:base="https://example.org/"><title>Blog</title><author><name>Desk</name></author>
        <entry><id>1</id><title type="html">A &amp;amp; B</title><link rel="self" href="x"/><link href="1"/>
        <content type="xhtml"><div><p>One</p><p>Two</p></div></content><updated>2026-01-02T03:00:00Z</updated>
        <category term="news"/><link rel="enclosure" href="a.mp3?x" type="audio/mpeg" length="9"/></entry></feed>"#;
    let json = json!({ "title": "Blog", "items": [{
        "id": 1, "title": "A & B", "url": "https://example.org/1", "content_html": "<p>One</p>Two",
        "authors": [{ "name": "Desk" }], "date_published": "2026-01-02T03:00:00Z", "tags": ["news"],
        "attachments": [{ "url": "https://example.org/a.mp3?x", "mime_type": "audio/mpeg", "size_in_bytes": 9 }],
    }] });
    let expected = json!({
        "sender": "Desk", "title": "A & B", "text": "One\nTwo", "url": "https://example.org/1",
        "time": "2026-01-02T03:00:00Z", "attachments": [{ "name": "a.mp3", "type": "audio/mpeg", "size": 9 }],
        "fields": { "id": "1", "feed": "Blog", "categories": ["news"], "enclosure": "https://example.org/a.mp3?x" },
    });
    for body in [rss, atom.to_owned(), json.to_string()] {
        assert_eq!(entry(body).await, expected);
    }
}

#[tokio::test]
async fn a_labelled_encoding_gives_the_same_title() {
    let site = Site::showing("").await;
    let text = rss("<item><title>Привет</title></item>");
    let legacy = encoding_rs::WINDOWS_1251.encode(&text).0;
    let declared = [b"<?xml version='1.0' encoding='windows-1251'?>", &*legacy].concat();
    let wide: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for answer in [
        Answer::new(200, declared.clone()),
        Answer::new(200, [b"\r\n", &*declared].concat()).header("Content-Type", "text/xml; charset=utf-8"),
        Answer::new(200, legacy).header("Content-Type", "text/xml;charset=\"Windows-1251\""),
        Answer::new(200, format!("\u{feff}{text}")),
        Answer::new(200, wide),
    ] {
        site.server.answer(answer);
        assert_eq!(fired(&site.rig.peek().await.unwrap()), ["Привет"]);
    }
}

#[tokio::test]
async fn faulty_markup_costs_no_entry() {
    let site = Site::showing("").await;
    for (item, title) in [
        ("<item><title>Q&A at AT&T</title></item>", "Q&A at AT&T"),
        ("<item><title>1 < 2</title></item>", "1 < 2"),
        ("<item><title>Vec&lt;T&gt;</title></item>", "Vec<T>"),
        ("<item><title>caf&eacute;&nbsp;&#8217;&amp;#33;</title></item>", "café ’!"),
        ("<item><title>a\u{1}b</title></item>", "a b"),
        ("<item><title>a <b>bold</b> move</title></item>", "a bold move"),
        ("<ITEM><Title>case</TITLE></item>", "case"),
        ("<item><description><div>open<br></description><title>tags</title></item>", "tags"),
        ("<item><title>unclosed</title>", "unclosed"),
        ("<item><title>stray</title></span></item>", "stray"),
        ("<item><media:title>other</media:title><title>own</title></item>", "own"),
        ("<!-- <item><title>no</title></item> --><item><title>yes</title></item>", "yes"),
    ] {
        let body =
            format!("<b>Warning</b>: on line 3\n{}<p>cached", rss(&format!("{item}{}", items(1..=1, ""))));
        assert_eq!(fired(&site.read(body).await.unwrap()), ["1", title]);
    }
}

#[tokio::test]
async fn dates_are_read_as_feeds_write_them() {
    for (written, expected) in [
        ("Mon, 02 Jan 2026 03:04:05 GMT", Some("2026-01-02T03:04:05Z")),
        ("2 January 26 3:04 PM EST", Some("2026-01-02T20:04:00Z")),
        ("Jan 2, 2026", Some("2026-01-02T00:00:00Z")),
        ("Fri, 02 Jan 2026 03:04:05 +01:00", Some("2026-01-02T02:04:05Z")),
        ("2026-01-02 03:04:05 +0100", Some("2026-01-02T02:04:05Z")),
        ("2026-01-02", Some("2026-01-02T00:00:00Z")),
        ("Thu, 01 Jan 1970 00:00:00 +0000", None),
        ("31 Feb 2026", None),
        ("01/02/2026", None),
    ] {
        let item = format!("<item><title>a</title><pubDate>{written}</pubDate></item>");
        assert_eq!(entry(rss(&item)).await["time"].as_str(), expected, "{written}");
    }
}

#[tokio::test]
async fn what_is_no_feed_names_its_cause() {
    let site = Site::showing("").await;
    for (body, cause) in [
        ("<!DOCTYPE html><html><body>Hello</body></html>", "an HTML page, not a feed"),
        (" \n", "the reply is empty"),
        ("Hello", "not RSS, Atom or JSON Feed"),
        ("{\"error\": 1}", "not a JSON Feed"),
        ("{\"items\": [", "not valid JSON"),
        ("<rss><channel><item><title>a", "cut off"),
    ] {
        assert_says(site.read(body).await.unwrap_err(), cause);
    }
}

#[tokio::test]
async fn a_cut_feed_gives_its_whole_entries_and_a_warning() {
    let body = format!("<rss><channel>{}<item><title>hal", items(1..=2, "id"));
    let batch = Site::showing("").await.read(body).await.unwrap();
    assert_eq!(fired(&batch), ["1", "2"]);
    assert_says(&batch.warnings[0].fault, "cut off");
}
