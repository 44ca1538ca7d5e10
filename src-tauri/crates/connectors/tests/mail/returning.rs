//! Mail that leaves its mailbox and comes back, and new mail that only looks as if it did.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use waybill_engine::{Batch, Content, Delivery, Offer, Origin, Presence, Standing};

use crate::proxy::Proxy;
use crate::servers::{Reader, Servers, assert_outcome, dated_letter, fired, hours_ago, item, letter};
use crate::support::{Memory, delivery};

fn archive_and_return(servers: &Servers, uid: Value) {
    let uid = servers.call("imap.move", json!({ "uid": uid, "to": "Archive" }));
    servers.call("imap.move", json!({ "uid": uid, "mailbox": "Archive", "to": "INBOX" }));
}

fn remove(servers: &Servers, uid: Value) {
    servers.call("imap.remove", json!({ "uid": uid }));
}

#[tokio::test]
async fn mail_that_is_moved_back_is_the_same_item_and_is_still_found() {
    let servers = Servers::start();
    let baseline = servers.deliver_at(&dated_letter("Baseline"), hours_ago(3));
    let mut reader = servers.reader(json!({})).await;
    let uids = [dated_letter("Bill"), letter("No id")].map(|raw| servers.deliver_at(&raw, hours_ago(2)));
    let items: Vec<_> = reader.sync().await.offers.iter().map(item).collect();
    for uid in uids.into_iter().chain([baseline]) {
        archive_and_return(&servers, uid);
    }
    assert_eq!(reader.source.presence(&items).await.unwrap(), [Presence::Present; 2]);
    assert!(reader.sync().await.offers.is_empty());
    assert_eq!(reader.memory.items().len(), 3);

    let origin = Origin { item: items[0].clone(), source: reader.source.clone() };
    let job = Delivery { origin: Some(origin), ..delivery("") };
    let outcome = servers.home.destination("mailbox", json!({ "move_to": "Archive" })).send(&job).await;
    assert_outcome(&outcome, "delivered", "moved");
    assert_eq!(servers.listing("Archive"), ["Bill"]);
}

#[tokio::test]
async fn snoozed_mail_with_a_new_arrival_time_is_held_back_once_and_can_be_replayed() {
    let servers = Servers::start();
    let mut reader = servers.reader(json!({})).await;
    let uid = servers.deliver_at(&dated_letter("Bill"), hours_ago(2));
    assert_eq!(reader.fired().await, ["Bill"]);
    remove(&servers, uid);
    servers.deliver_at(&dated_letter("Bill"), hours_ago(0));

    let offers = reader.sync().await.offers;
    assert!(matches!(&offers[0].standing, Standing::Quiet(why) if why.contains("that arrived on")));
    servers.ask("imap.renumber");
    assert!(reader.sync().await.offers.is_empty());
    let held_back = reader.memory.items().pop().unwrap();
    reader.memory.engine.replay(&[held_back.item.id]).await.unwrap();
    assert_eq!(reader.memory.items().pop().unwrap().item.content.text.as_deref(), Some("About Bill."));
}

#[tokio::test]
async fn a_used_id_over_another_body_is_new_and_is_not_the_first_mails_content() {
    let servers = Servers::start();
    let mut reader = servers.reader(json!({})).await;
    let mut items = Vec::new();
    for (degrees, hours) in [(21, 3), (22, 2), (23, 0)] {
        let uid = servers.deliver_at(&format!("{}{degrees}\r\n", dated_letter("Sensor")), hours_ago(hours));
        let batch = reader.sync().await;
        assert_eq!(fired(&batch), ["Sensor"]);
        items.push(item(&batch.offers[0]));
        if hours > 0 {
            remove(&servers, uid);
        }
    }
    let expected = [Presence::Gone, Presence::Gone, Presence::Present];
    assert_eq!(reader.source.presence(&items).await.unwrap(), expected);
}

#[tokio::test]
async fn a_repeated_alarm_fires_each_time() {
    let servers = Servers::start();
    let mut reader = servers.reader(json!({})).await;
    for hours in [3, 2, 1] {
        let uid = servers.deliver_at(&letter("Filed alarm"), hours_ago(hours));
        servers.deliver_at(&dated_letter("Kept alarm"), hours_ago(hours));
        assert_eq!(reader.fired().await, ["Filed alarm", "Kept alarm"]);
        remove(&servers, uid);
    }
}

#[tokio::test]
async fn a_reset_does_not_hide_one_more_of_the_same_alarm() {
    let servers = Servers::start();
    let alarms = [3, 2, 0].map(|hours| (letter("Alarm"), hours_ago(hours)));
    servers.replace("Alarms", &alarms[..2]);
    let mut reader = servers.reader(json!({ "mailbox": "Alarms" })).await;
    servers.replace("Alarms", &[2, 0, 1].map(|n| alarms[n].clone()));
    reader.source = servers.source(json!({ "mailbox": "Alarms" }));
    assert_eq!(reader.fired().await, ["Alarm"]);
    assert_eq!(reader.memory.items().len(), 3);
}

#[tokio::test]
async fn a_second_copy_of_one_delivery_is_held_back() {
    let servers = Servers::start();
    let mut reader = servers.reader(json!({})).await;
    let raw = format!("Received: by mx.example.test id 4Fq\r\n{}", dated_letter("Bill"));
    for hours in [1, 0] {
        servers.deliver_at(&raw, hours_ago(hours));
    }
    let standings: Vec<_> = reader.sync().await.offers.into_iter().map(|offer| offer.standing).collect();
    assert!(matches!(&standings[..], [Standing::New, Standing::Quiet(why)] if why.contains("a copy")));
}

fn digest(parts: &[&str]) -> String {
    let hash = Sha256::digest(parts.iter().map(|part| format!("{part}\0")).collect::<String>());
    hash[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Saves `letter(subject)` under UID 1 with the key, aliases, locator and cursor of the first release.
async fn released_store(servers: &Servers, keys: Value, subject: &str) -> Reader {
    let mut reader = Reader { source: servers.source(keys), memory: Memory::default() };
    let cursor: Value =
        serde_json::from_str(&reader.memory.peek(&reader.source).await.unwrap().cursor).unwrap();
    let (mailbox, validity) = ("reader@example.test/INBOX", &cursor["validity"]);
    let fingerprint = digest(&["", "", "Sender<sender@example.org>", "", subject, ""]);
    let key = format!("{fingerprint}-{}", letter(subject).len());
    let locator = format!("{}:1", digest(&[mailbox, &validity.to_string()]));
    let offer = Offer {
        aliases: vec![digest(&[&key, &locator]), fingerprint],
        locator: Some(locator),
        ..Offer::new(key, Content::default())
    };
    let cursor = json!({
        "host": "127.0.0.1", "mailbox": mailbox, "validity": validity, "next": 2, "owed": [],
        "start": { "below": 2, "first_sync": true, "renumbered": null },
    });
    let batch = Batch { offers: vec![offer], cursor: cursor.to_string(), ..Batch::default() };
    reader.memory.commit(&reader.source, batch).await;
    reader
}

#[tokio::test]
async fn what_the_first_release_stored_is_recognised() {
    let servers = Servers::start();
    let uid = servers.deliver_at(&letter("Old"), hours_ago(5));
    let proxy = Proxy::before(&servers).await;
    let mut upgraded = released_store(&servers, proxy.keys(), "Old").await;
    let mut reset = released_store(&servers, json!({}), "Old").await;

    servers.deliver("First");
    let batch = upgraded.sync().await;
    assert_eq!((fired(&batch), batch.offers.len(), batch.remarks.len()), (vec!["First".to_owned()], 1, 0));
    archive_and_return(&servers, uid);
    assert!(upgraded.fired().await.is_empty());

    servers.ask("imap.renumber");
    assert_eq!(reset.fired().await, ["First"]);
    assert_eq!(reset.memory.items().len(), 2);
}

#[tokio::test]
async fn mail_that_is_saved_again_without_its_attachment_is_held_back() {
    let servers = Servers::start();
    let mut reader = servers.reader(json!({})).await;
    let (raw, arrived) =
        (format!("Received: by mx.example.test id 4Fq\r\n{}", dated_letter("Bill")), hours_ago(2));
    let uid = servers.deliver_at(&format!("{raw}The attachment\r\n"), arrived);
    assert_eq!(reader.fired().await, ["Bill"]);
    servers.deliver_at(&raw, arrived);
    remove(&servers, uid);
    let standings: Vec<_> = reader.sync().await.offers.into_iter().map(|offer| offer.standing).collect();
    assert!(matches!(&standings[..], [Standing::Quiet(why)] if why.contains("saved again")));
}
