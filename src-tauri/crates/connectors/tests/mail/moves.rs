//! A source whose host, port, user or mailbox is edited.

use jiff::Timestamp;
use serde_json::json;
use waybill_engine::Standing;

use crate::proxy::Proxy;
use crate::servers::{Reader, Servers, changed, dated_letter, fired, hours_ago, item, letter, migrated};

fn mail(subject: &str, hours: i64) -> (String, Timestamp) {
    (dated_letter(subject), hours_ago(hours))
}

fn offered_for_replay(reader: &Reader) -> usize {
    reader.memory.items().iter().filter(|item| item.needs_review).count()
}

#[tokio::test]
async fn mail_that_came_while_the_address_was_wrong_fires_even_if_the_mailbox_was_empty() {
    let servers = Servers::start();
    let proxy = Proxy::before(&servers).await;
    let mut reader = servers.reader(json!({})).await;
    for (keys, subject) in [(json!({ "host": "localhost" }), "Host"), (proxy.keys(), "Port")] {
        reader.source =
            servers.source(changed(keys.clone(), json!({ "ca_file": "missing.pem", "security": "tls" })));
        assert!(reader.try_sync().await.is_err());
        servers.deliver(subject);
        reader.source = servers.source(keys);
        assert_eq!(reader.fired().await, [subject]);
    }
    assert_eq!((reader.memory.items().len(), offered_for_replay(&reader)), (2, 0));
}

#[tokio::test]
async fn a_migration_with_other_uids_and_added_headers_fires_only_the_news() {
    let (old, new) = (Servers::start(), Servers::start());
    for keeps_arrival_times in [true, false] {
        let keys = json!({ "mailbox": "Work" });
        let hop = |(raw, arrived)| (format!("Received: by old.example.test id 7\r\n{raw}"), arrived);
        let mails = [hop(mail("Baseline", 9)), mail("Local", 8)];
        old.replace("Work", &mails);
        let mut reader = old.reader(keys.clone()).await;
        old.call("imap.deliver", json!({ "raw": dated_letter("Bill"), "mailbox": "Work" }));
        let bill = item(&reader.sync().await.offers[0]);

        let copy = |(raw, arrived): (String, _)| {
            (migrated(&raw), if keeps_arrival_times { arrived } else { hours_ago(0) })
        };
        let copies = mails.into_iter().chain([mail("Bill", 1)]).map(copy);
        new.replace("Work", &[mail("News", 0)].into_iter().chain(copies).collect::<Vec<_>>());
        reader.source = new.source(keys);
        assert_eq!(reader.fired().await, ["News"]);
        assert_eq!(offered_for_replay(&reader), 0);
        assert_eq!(reader.source.load(&bill).await.unwrap().unwrap().title.as_deref(), Some("Bill"));
    }
}

#[tokio::test]
async fn mail_that_went_to_the_new_place_while_the_old_one_was_still_read_fires() {
    let servers = Servers::start();
    servers.deliver_at(&dated_letter("Seen"), hours_ago(72));
    let mut reader = servers.reader(json!({})).await;
    servers.replace("New", &[mail("Ancient", 900), mail("Seen", 72), mail("Yesterday", 24)]);
    reader.source = servers.source(json!({ "mailbox": "New" }));
    assert_eq!(reader.fired().await, ["Yesterday"]);
    assert_eq!(offered_for_replay(&reader), 1);
}

#[tokio::test]
async fn a_place_with_nothing_in_common_is_offered_for_replay() {
    let servers = Servers::start();
    servers.deliver("Seen");
    servers.replace("Other", &[mail("Old", 5), mail("Fresh", 0)]);
    let mut reader = servers.reader(json!({})).await;
    reader.source = servers.source(json!({ "mailbox": "Other" }));
    assert!(reader.fired().await.is_empty());
    assert_eq!(offered_for_replay(&reader), 2);
    assert_eq!(reader.memory.engine.status().problems.len(), 1);

    servers.call("imap.deliver", json!({ "raw": dated_letter("Next"), "mailbox": "Other" }));
    assert_eq!(reader.fired().await, ["Next"]);
}

#[tokio::test]
async fn one_copied_mail_does_not_fire_an_archive_that_is_read_across_restarts() {
    let servers = Servers::start();
    servers.replace("Small", &[mail("Copied", 5)]);
    let mut reader = servers.reader(json!({ "mailbox": "Small" })).await;
    servers.call("imap.fill", json!({ "count": 600, "size": 64 }));
    servers.deliver_at(&dated_letter("Copied"), hours_ago(5));

    let (mut standings, mut is_first) = (Vec::new(), true);
    loop {
        reader.source = servers.source(json!({}));
        let batch = reader.memory.pull(&reader.source).await.unwrap();
        standings.extend(batch.offers.into_iter().map(|offer| offer.standing));
        if std::mem::take(&mut is_first) {
            servers.deliver("Meanwhile");
        }
        if !batch.more {
            break;
        }
    }
    assert_eq!(standings.iter().filter(|standing| **standing == Standing::New).count(), 1);
    assert_eq!(standings.last(), Some(&Standing::New));
    assert_eq!(offered_for_replay(&reader), 600);
}

#[tokio::test]
async fn an_edit_that_is_taken_back_half_way_loses_nothing() {
    let servers = Servers::start();
    servers.replace("Other", &[mail("Old", 5)]);
    let mut reader = servers.reader(json!({})).await;
    assert!(reader.memory.pull(&servers.source(json!({ "mailbox": "Other" }))).await.unwrap().more);
    servers.deliver("Meanwhile");
    assert_eq!(fired(&reader.sync().await), ["Meanwhile"]);
}

#[tokio::test]
async fn all_that_came_to_a_renamed_mailbox_fires_however_many_or_old() {
    let servers = Servers::start();
    servers.replace("Work", &[mail("Seen", 9)]);
    let mut reader = servers.reader(json!({ "mailbox": "Work" })).await;
    let deliver = |(raw, arrived): (String, Timestamp)| {
        servers
            .call("imap.deliver", json!({ "raw": raw, "mailbox": "Work", "arrived": arrived.as_second() }));
    };
    deliver(mail("Dragged in", 900));
    (0..51).for_each(|number| deliver(mail(&format!("New {number}"), 0)));
    servers.call("imap.rename", json!({ "mailbox": "Work", "to": "Office" }));
    reader.source = servers.source(json!({ "mailbox": "Office" }));
    assert_eq!((reader.fired().await.len(), offered_for_replay(&reader)), (52, 0));
}

#[tokio::test]
async fn older_mail_that_was_put_into_an_emptied_mailbox_fires_under_another_host_name() {
    let servers = Servers::start();
    let uid = servers.deliver("Filed");
    let mut reader = servers.reader(json!({})).await;
    servers.call("imap.remove", json!({ "uid": uid }));
    servers.deliver_at(&dated_letter("Not spam"), hours_ago(30));
    reader.source = servers.source(json!({ "host": "localhost" }));
    assert_eq!(reader.fired().await, ["Not spam"]);
}

#[tokio::test]
async fn dates_tell_news_from_an_archive_that_was_imported_with_new_arrival_times() {
    let written = |subject: &str, hours| {
        let date = hours_ago(hours).strftime("%a, %d %b %Y %T +0000");
        (format!("Date: {date}\r\n{}", letter(subject)), hours_ago(0))
    };
    for (old, new) in [(2, 60), (60, 2)] {
        let (servers, seen) = (Servers::start(), written("Seen", 5).0);
        servers.deliver_at(&seen, hours_ago(5));
        let mut reader = servers.reader(json!({})).await;
        let archive = (0..old).map(|number| written(&format!("Old {number}"), 900));
        let news = (0..new).map(|number| written(&format!("New {number}"), 0));
        servers.replace("New", &archive.chain([(seen, hours_ago(0))]).chain(news).collect::<Vec<_>>());
        reader.source = servers.source(json!({ "mailbox": "New" }));
        let fired = reader.fired().await;
        assert!(fired.iter().all(|subject| subject.starts_with("New")));
        assert_eq!((fired.len(), offered_for_replay(&reader)), (new, old));
    }
}
