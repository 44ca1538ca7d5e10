use super::{Site, feed_at, items, listing};
use crate::rig::{NOTHING, assert_says, fired, gaps, past};
use crate::support::Mock;

#[tokio::test]
async fn a_new_subscription_is_past_and_only_later_entries_fire() {
    let server = Mock::always(listing(1..=200)).await;
    let mut rig = feed_at(&server.url);
    assert_eq!(past(&rig.sync().await), 200);
    server.answer(listing(1..=203));
    assert_eq!(rig.fired().await, ["201", "202", "203"]);
}

#[tokio::test]
async fn a_first_sync_stays_past_across_batches_and_a_restart() {
    let server = Mock::always(listing(1..=1100).header("ETag", "\"1\"")).await;
    let mut rig = feed_at(&server.url);
    assert_eq!(past(&rig.pull().await), 500);
    rig.restart();
    assert_eq!(past(&rig.sync().await), 600);
    assert_eq!(server.seen().len(), 2);
    assert!(!server.last().headers.contains_key("if-none-match"));
}

#[tokio::test]
async fn new_guids_are_recognised_by_link_and_title() {
    let mut site = Site::showing(&items(1..=50, "old")).await;
    let batch = site.show(&items(1..=51, "new")).await;
    assert_eq!(fired(&batch), ["51"]);
    assert_eq!(gaps(&batch), NOTHING);
    let retitled = items(1..=51, "new").replace("<title>7<", "<title>Seven<");
    assert_eq!(fired(&site.show(&retitled).await), NOTHING);
}

#[tokio::test]
async fn entries_without_a_date_fire_once_and_get_none() {
    let mut site = Site::showing("").await;
    let undated = "<item><title>c</title><pubDate>soon</pubDate></item>
                   <item><title>b</title><pubDate></pubDate></item><item><title>a</title></item>";
    let batch = site.show(undated).await;
    assert_eq!(fired(&batch), ["a", "b", "c"]);
    assert!(batch.offers.iter().all(|offer| offer.content.time.is_none()));
    assert_eq!(fired(&site.show(undated).await), NOTHING);
}

#[tokio::test]
async fn a_corrected_title_is_no_new_entry_even_without_an_id() {
    let mut site = Site::showing("<item><title>Teh news</title><link>/1</link></item>").await;
    assert_eq!(fired(&site.show("<item><title>The news</title><link>/1</link></item>").await), NOTHING);
}

#[tokio::test]
async fn entries_that_share_an_id_or_a_link_are_told_apart() {
    for shared in ["<guid>same</guid>", "<link>/same</link>", "<guid>same</guid><link>/same</link>"] {
        let item = |title| format!("<item>{shared}<title>{title}</title></item>");
        let mut site = Site::showing(&item("a")).await;
        assert_eq!(fired(&site.show(&(item("b") + &item("a"))).await), ["b"], "{shared}");
        assert_eq!(fired(&site.show(&(item("c") + &item("b"))).await), ["c"], "{shared}");
        assert_eq!(fired(&site.show(&item("c")).await), NOTHING, "{shared}");
    }
}

#[tokio::test]
async fn a_recurring_title_under_a_new_id_and_date_is_news() {
    let outage = |day| {
        format!(
            "<item><guid>{day}</guid><title>Outage</title><link>/</link><pubDate>{day} Jan 2026</pubDate></item>"
        )
    };
    let mut site = Site::showing(&outage(1)).await;
    assert_eq!(fired(&site.show(&outage(2)).await), ["Outage"]);
    assert_eq!(fired(&site.show(&(outage(3) + &outage(2))).await), ["Outage"]);
}

#[tokio::test]
async fn no_overlap_is_a_gap_with_both_fetch_times() {
    let mut site = Site::showing(&items(1..=10, "id")).await;
    site.rig.set_clock("2026-01-01T08:00:00Z");
    site.rig.sync().await;
    site.rig.set_clock("2026-01-09T08:00:00Z");
    let batch = site.show(&items(31..=40, "id")).await;
    assert_eq!(fired(&batch).len(), 10);
    assert_says(gaps(&batch)[0], "2026-01-01T08:00:00Z");
    assert_says(gaps(&batch)[0], "2026-01-09T08:00:00Z");
    assert_eq!(gaps(&site.show(&items(32..=41, "id")).await), NOTHING);
}

#[tokio::test]
async fn a_changed_address_fires_news_of_the_same_feed_but_not_another_feeds_past() {
    let mut site = Site::showing(&items(1..=3, "id")).await;
    site.rig.reconfigure(serde_json::json!({ "url": format!("{}/moved", site.server.url) }));
    assert_eq!(fired(&site.show(&items(1..=4, "id")).await), ["4"]);
    site.rig.reconfigure(serde_json::json!({ "url": format!("{}/other", site.server.url) }));
    assert_eq!(past(&site.show(&items(11..=14, "id")).await), 4);
}
