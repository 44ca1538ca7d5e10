use serde_json::json;
use waybill_engine::view::{Action, ItemState};
use waybill_engine::{Batch, Content, Offer};

use super::{Site, feed_at, items, listing, rss};
use crate::rig::{NOTHING, assert_says, fired, gaps, guesses, past};
use crate::support::{Answer, Mock};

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
async fn a_changed_address_fires_the_news_of_the_same_feed() {
    let mut site = Site::showing(&items(1..=3, "id")).await;
    site.rig.reconfigure(json!({ "url": format!("{}/moved", site.server.url) }));
    assert_eq!(fired(&site.show(&items(1..=5, "id")).await), ["4", "5"]);
    assert_eq!(site.rig.problems(), []);
}

#[tokio::test]
async fn another_feeds_past_waits_for_a_replay_across_batches_and_a_restart() {
    let mut site = Site::showing(&items(1..=3, "id")).await;
    site.rig.reconfigure(json!({ "url": format!("{}/other", site.server.url) }));
    site.server.answer(listing(101..=700));
    assert_eq!(past(&site.rig.pull().await), 500);
    site.rig.restart();
    assert_eq!(past(&site.rig.sync().await), 100);

    let (engine, problem) = (site.rig.memory.engine.clone(), site.rig.problems().remove(0));
    assert_eq!(problem.consequence, "600 items from tested saved without running rules");
    assert_eq!(problem.action, Some(Action::ReviewItems { source: Some("tested".into()) }));
    assert_says(&engine.status().notices[0].text, "you can replay them");
    let waiting = site.rig.memory.items().into_iter().filter(|item| item.needs_review);
    let ids: Vec<_> = waiting.map(|item| item.item.id).collect();
    engine.replay(&ids[..1]).await.unwrap();
    engine.dismiss(&ids[1..]).unwrap();
    assert_eq!(fired(&site.show(&items(101..=701, "id")).await), ["701"]);
    assert_eq!(site.rig.problems(), []);
    assert_eq!(site.rig.memory.items()[3].state, ItemState::Queued);
}

fn entry(address: &str, title: &str, day: u32, text: &str) -> String {
    format!(
        "<item>{address}<title>{title}</title><pubDate>{day} Jan 2026</pubDate><description>{text}</description></item>"
    )
}

#[tokio::test]
async fn a_used_title_with_a_new_date_and_text_is_news_unless_its_id_and_link_are_the_same() {
    let link = "<link>https://site.test/status</link>";
    for (address, expected) in [
        (String::new(), &["Outage"][..]),
        (link.to_owned(), &["Outage"]),
        ("<guid>same</guid>".to_owned(), &["Outage"]),
        (format!("<guid>N</guid>{link}"), &["Outage"]),
        ("<guid>same</guid><link>https://site.test/N</link>".to_owned(), &["Outage"]),
        (format!("<guid>same</guid>{link}"), &[]),
    ] {
        let outage =
            |day: u32| entry(&address.replace('N', &day.to_string()), "Outage", day, &format!("Note {day}"));
        let mut site = Site::showing(&outage(1)).await;
        for day in [5, 9] {
            assert_eq!(fired(&site.show(&outage(day)).await), expected, "{address}");
        }
    }
}

#[tokio::test]
async fn daily_entries_under_new_ids_fire_though_their_titles_and_links_stay() {
    let forecast = |day: u32| {
        let of = |place| {
            entry(&format!("<guid>{place}{day}</guid><link>/{place}</link>"), place, day, &format!("{day}°"))
        };
        of("north") + &of("south")
    };
    let mut site = Site::showing(&forecast(1)).await;
    assert_eq!(fired(&site.show(&forecast(2)).await), ["south", "north"]);
}

#[tokio::test]
async fn what_is_held_back_on_a_guess_is_recorded_once_and_can_be_replayed() {
    let redated =
        |day| entry("<link>/a</link>", "A", day, "Text") + &entry("<link>/b</link>", "B", day, "Text");
    let mut site = Site::showing(&redated(1)).await;
    let batch = site.show(&redated(2)).await;
    assert_eq!(guesses(&batch).len(), 2);
    assert_says(guesses(&batch)[0], "all but the date of an earlier entry");
    for day in 3..6 {
        assert!(site.show(&redated(day)).await.offers.is_empty());
    }
    let (engine, held_back) = (&site.rig.memory.engine, site.rig.memory.items().remove(3));
    engine.replay(&[held_back.item.id]).await.unwrap();
    engine.settled().await;
    assert_eq!(site.rig.memory.items()[3].state, ItemState::Queued);
}

#[tokio::test]
async fn a_token_in_each_link_does_not_fill_the_store() {
    let page = |token: u32| entry(&format!("<link>/a?t={token}</link>"), "A", 1, "Text");
    let (mut site, mut counts) = (Site::showing(&page(0)).await, Vec::<i64>::new());
    for token in 1..8 {
        assert!(site.show(&page(token)).await.offers.is_empty());
        counts.push(
            site.rig.memory.store().query_one("SELECT count(*) FROM aliases", [], |row| row.get(0)).unwrap(),
        );
    }
    assert_eq!(counts[3], counts[6]);
}

/// Shows four pages after the first, in each of which `#` is the page's number.
/// Gives how many entries fired, and how many were recorded as guesses.
async fn counts(page: &str) -> (usize, usize) {
    let mut site = Site::showing(&page.replace('#', "1")).await;
    let mut counts = (0, 0);
    for number in 2..6 {
        let batch = site.show(&page.replace('#', &number.to_string())).await;
        counts = (counts.0 + fired(&batch).len(), counts.1 + guesses(&batch).len());
    }
    counts
}

fn written(address: &str, title: &str, date: &str, text: &str) -> String {
    format!(
        "<item>{address}<title>{title}</title><pubDate>{date}</pubDate><description>{text}</description></item>"
    )
}

#[tokio::test]
async fn entries_with_the_same_words_each_fire_or_are_each_recorded() {
    let pinned = written("<guid>pin</guid><link>/pin</link>", "Pinned", "", "");
    let build = |address| written(address, "Build failed", "1 Jan 2026", "See the log");
    let bulletin = |title: &str, hour| {
        let address = format!("<guid>{title}#</guid><link>/play?id={hour}#</link>");
        written(&address, title, &format!("# Jan 2026 {hour}:00"), "The news")
    };
    let monitor = |title, hour| written("", title, &format!("# Jan 2026 {hour}:00"), "As it says");
    for (page, expected) in [
        (build("<guid>#</guid><link>/b/#</link>") + &pinned, (4, 0)),
        (build("<guid>#</guid><link>/build?id=#</link>"), (4, 0)),
        (build("<guid>#</guid><link>/show</link><enclosure url='/#.mp3'/>"), (4, 0)),
        (written("<guid>#</guid><link>/b/#</link>", "Build failed", "1 Jan 2026 10:00", ""), (0, 4)),
        (written("<link>/status</link>", "Backup done", "# Jan 2026", "All is well") + &pinned, (0, 4)),
        (bulletin("Evening", 18) + &bulletin("Morning", 10), (8, 0)),
        (monitor("Up", 11) + &monitor("Down", 10), (8, 0)),
        (written("<link>/status</link>", "Backup done", "# Jan 2026", "All is well"), (4, 0)),
    ] {
        assert_eq!(counts(&page).await, expected, "{page}");
    }
}

#[tokio::test]
async fn an_entry_that_changes_at_every_download_never_fires() {
    let other = written("<guid>other</guid><link>/other</link>", "Other", "", "");
    let (threads, date) = ("<guid>1</guid><link>/topic/1?sid=#</link>", "1 Jan 2026 10:00");
    for (entry, most_guesses) in [
        (written(threads, "Topic", "# Jan 2026 10:00", "# replies"), 0),
        (written(threads, "Topic (#)", date, "# replies"), 0),
        (written("<guid>1</guid><link>/slug-#</link>", "Title #", date, "Text #"), 4),
        (written("<link>/post</link>", "Post", date, "# comments"), 2),
    ] {
        let (fired, guessed) = counts(&(entry.clone() + &other)).await;
        assert!(fired == 0 && guessed <= most_guesses, "{fired} fired and {guessed} guessed of {entry}");
    }
}

/// The keys, aliases and cursor are those that format 1 stored for these three entries.
#[tokio::test]
async fn an_upgrade_fires_nothing_old_and_all_that_is_new() {
    let with_id = "<item><guid>g1</guid><title>With an id</title><link>https://site.test/1</link></item>";
    let untitled = "<item><description>&lt;p&gt;Only &lt;b&gt;text&lt;/b&gt;&lt;/p&gt;</description></item>";
    let outage = |day| entry("<link>https://site.test/status</link>", "Outage", day, "");
    let stored = [
        ("781a8d935e41ad793aa06697", &["3d9f469e99690301ab442c9c", "075288e7726f3fb9e36f70b0"][..]),
        (
            "9d11b56d3de28e29d3729af4",
            &["9d11b56d3de28e29d3729af4", "3e33830f679573bfccc4f973", "7fbd8421349218b8b57f6968"],
        ),
        ("11733a617b95e1bd3d41d7b3", &["11733a617b95e1bd3d41d7b3", "3b26330e6bf6e0de49089da3"]),
    ];
    let offer = |(key, aliases): (&str, &[&str])| Offer {
        aliases: aliases.iter().map(ToString::to_string).collect(),
        ..Offer::new(key, Content::default())
    };
    let server = Mock::always(Answer::new(200, rss(&(items(7..=7, "id") + with_id + &outage(1))))).await;
    let mut rig = feed_at(format!("{}/feed", server.url));
    let version = json!({ "discovered": null, "etag": "\"1\"", "modified": null });
    let cursor = json!({ "place": format!("{}/feed", server.url), "version": version, "entries": 3, "left": 0, "past": false });
    let batch = Batch { offers: stored.map(offer).into(), cursor: cursor.to_string(), ..Batch::default() };
    rig.memory.commit(&rig.source, batch).await;
    // The first release put no letters for the source before an alias.
    rig.memory.store().execute("UPDATE aliases SET id = substr(id, 5)", []).unwrap();

    let batch = rig.sync().await;
    assert_eq!((fired(&batch), batch.offers.len()), (vec!["7".to_owned()], 1));
    assert!(!server.last().headers.contains_key("if-none-match"), "its entries have no fingerprints yet");
    // One that was not listed at the upgrade is still known when it comes back.
    server.answer(Answer::new(200, rss(&(outage(5) + with_id + untitled))));
    let batch = rig.sync().await;
    assert_eq!((fired(&batch), batch.offers.len()), (vec!["Outage".to_owned()], 1));
}
