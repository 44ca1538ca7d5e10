use serde_json::json;
use waybill_engine::{Payload, Presence, Remark, Standing};

use crate::proxy::{Proxy, Trouble};
use crate::servers::{Reader, Servers, changed, fired, item, letter};
use crate::support::Memory;

#[tokio::test]
async fn a_first_sync_comes_in_pages_with_progress_and_without_bodies() {
    let servers = Servers::start();
    servers.call("imap.fill", json!({ "count": 1100, "size": 64 }));
    let proxy = Proxy::before(&servers).await;
    let mut reader = Reader { source: servers.source(proxy.keys()), memory: Memory::default() };

    let first = reader.memory.pull(&reader.source).await.unwrap();
    assert_eq!(first.progress.as_deref(), Some("500 of 1,100 messages"));
    assert!(
        first.offers.iter().all(|offer| offer.standing == Standing::Past && offer.content.text.is_none())
    );
    assert_eq!(first.offers[7].content.sender.as_deref(), Some("s7@example.org"));

    servers.deliver("Meanwhile");
    reader.source = servers.source(proxy.keys());
    let rest = reader.sync().await;
    assert_eq!((rest.offers.len(), fired(&rest)), (601, vec!["Meanwhile".to_owned()]));
    assert_eq!(proxy.count("BODY.PEEK[]"), 1);
}

#[tokio::test]
async fn backfill_reads_the_bodies_of_past_mail() {
    let servers = Servers::start();
    servers.deliver("Old");
    let mut memory = Memory::default();
    memory.backfill = true;
    let batch = memory.sync(&servers.source(json!({}))).await.unwrap();
    assert_eq!(batch.offers[0].content.text.as_deref(), Some("About Old."));
}

#[tokio::test]
async fn read_and_unread_mail_fire_once_and_keep_their_flags() {
    let servers = Servers::start();
    let mut reader = servers.reader(json!({})).await;
    servers.call("imap.deliver", json!({ "raw": letter("Read"), "flags": r"(\Seen)" }));
    servers.deliver("Unread");

    assert_eq!(fired(&reader.memory.peek(&reader.source).await.unwrap()), ["Read", "Unread"]);
    assert_eq!(reader.fired().await, ["Read", "Unread"]);
    assert!(reader.memory.peek(&reader.source).await.unwrap().offers.is_empty());
    assert_eq!(servers.listing("INBOX"), [r"Read \Seen", "Unread"]);
}

#[tokio::test]
async fn equal_mails_are_separate_items() {
    let servers = Servers::start();
    let mut reader = servers.reader(json!({})).await;
    servers.deliver("Alarm");
    servers.deliver("Alarm");
    assert_eq!(reader.fired().await, ["Alarm", "Alarm"]);
    servers.deliver("Alarm");
    assert_eq!(reader.fired().await, ["Alarm"]);
    servers.ask("imap.renumber");
    assert!(reader.fired().await.is_empty());
}

#[tokio::test]
async fn after_a_reset_only_new_mail_fires_and_old_mail_is_still_found() {
    let servers = Servers::start();
    servers.deliver("Baseline");
    let mut reader = servers.reader(json!({})).await;
    servers.deliver("A");
    let a = item(&reader.sync().await.offers[0]);

    servers.call("imap.renumber", json!({ "first": letter("B") }));
    assert_eq!(servers.listing("INBOX"), ["B", "Baseline", "A"]);
    let batch = reader.sync().await;
    assert_eq!((batch.offers.len(), fired(&batch)), (1, vec!["B".to_owned()]));
    assert!(matches!(&batch.remarks[..], [Remark::Note(note)] if note.contains("UIDVALIDITY")));
    assert_eq!(reader.source.load(&a).await.unwrap().unwrap().title.as_deref(), Some("A"));
}

#[tokio::test]
async fn a_reset_during_the_first_sync_fires_nothing_old() {
    let servers = Servers::start();
    servers.call("imap.fill", json!({ "count": 600, "size": 64 }));
    let mut reader = Reader { source: servers.source(json!({})), memory: Memory::default() };
    // Mail that came in the very second of the last fetch counts as new.
    reader.memory.now = Some(jiff::Timestamp::now() + jiff::SignedDuration::from_secs(2));
    assert!(reader.memory.pull(&reader.source).await.unwrap().more);
    servers.ask("imap.renumber");
    let rest = reader.sync().await;
    assert_eq!((rest.offers.len(), fired(&rest).len()), (100, 0));
}

#[tokio::test]
async fn a_reset_that_leaves_new_mail_looking_old_is_a_gap() {
    let servers = Servers::start();
    servers.call("imap.fill", json!({ "count": 510, "size": 64 }));
    let proxy = Proxy::before(&servers).await;
    let mut reader = Reader { source: servers.source(proxy.keys()), memory: Memory::default() };
    assert!(reader.memory.pull(&reader.source).await.unwrap().more);
    servers.deliver("Meanwhile");
    servers.ask("imap.renumber");
    let mut remarks = Vec::new();
    for _page in 0..2 {
        proxy.plan("INTERNALDATE", Trouble::Omit("INTERNALDATE "));
        remarks.extend(reader.memory.pull(&reader.source).await.unwrap().remarks);
    }
    assert!(matches!(remarks.last(), Some(Remark::Gap(gap)) if gap.contains("arrival times")), "{remarks:?}");
}

#[tokio::test]
async fn a_mail_that_the_server_cannot_read_stays_owed_and_blocks_nothing() {
    for failure in ["no-after", "disconnect-immediately"] {
        let servers = Servers::with(&format!("imap_fetch_failure = {failure}"));
        let mut reader = servers.reader(json!({})).await;
        for subject in ["Eleven", "Twelve", "Thirteen"] {
            servers.deliver(subject);
        }
        servers.call("imap.readable", json!({ "containing": "Twelve", "readable": false }));
        let batch = reader.sync().await;
        assert_eq!(fired(&batch), ["Eleven", "Thirteen"], "{failure}");
        assert!(
            batch.warnings[0].consequence.starts_with("1 mail is not read") && batch.next_check.is_some()
        );

        servers.call("imap.readable", json!({ "containing": "Twelve", "readable": true }));
        reader.source = servers.source(json!({}));
        let batch = reader.sync().await;
        assert_eq!(fired(&batch), ["Twelve"]);
        assert!(batch.warnings.is_empty());
    }
}

#[tokio::test]
async fn an_owed_mail_that_is_deleted_is_a_gap() {
    let servers = Servers::start();
    let proxy = Proxy::before(&servers).await;
    let mut reader = servers.reader(proxy.keys()).await;
    let uid = servers.deliver("Lost");
    proxy.plan("BODY.PEEK[]", Trouble::Answer("NO Not now"));
    assert_eq!(reader.sync().await.warnings.len(), 1);
    servers.call("imap.remove", json!({ "uid": uid }));
    let batch = reader.sync().await;
    assert!(matches!(batch.remarks[..], [Remark::Gap(_)]) && batch.warnings.is_empty());
}

#[tokio::test]
async fn no_failed_command_loses_or_repeats_a_mail() {
    let servers = Servers::start();
    let proxy = Proxy::before(&servers).await;
    let mut reader = servers.reader(proxy.keys()).await;
    for command in ["NOOP", "EXAMINE", "SEARCH", "HEADER.FIELDS", "BODY.PEEK[]"] {
        for (n, trouble) in
            [Trouble::CutBefore, Trouble::Answer("NO Oops"), Trouble::Answer("BAD")].iter().enumerate()
        {
            let subject = format!("{command} {n}");
            servers.deliver(&subject);
            proxy.plan(command, *trouble);
            let mut all = reader.try_sync().await.map(|batch| fired(&batch)).unwrap_or_default();
            all.extend(reader.fired().await);
            assert_eq!(all, [subject]);
        }
    }
}

#[tokio::test]
async fn odd_and_oversized_mails_block_nothing() {
    let servers = Servers::start();
    let proxy = Proxy::before(&servers).await;
    let mut reader = servers.reader(proxy.keys()).await;
    servers.call("imap.fill", json!({ "count": 1, "size": 101 << 20 }));
    let odd = "From: <<@>,\r\nSubject: =?x-invented?q?Odd_=FF?=\r\n\r\nText\r\n";
    servers.call("imap.deliver", json!({ "raw": odd }));
    servers.deliver("Last");

    let batch = reader.sync().await;
    assert!(matches!(&batch.offers[0].standing, Standing::Unreadable(cause) if cause.contains("100 MB")));
    assert_eq!(batch.offers[0].content.title.as_deref(), Some("Old 0"));
    assert_eq!(fired(&batch), ["Odd \u{fffd}", "Last"]);
    assert_eq!(proxy.count("BODY.PEEK[]"), 2);
}

#[tokio::test]
async fn deleted_mail_is_gone_and_a_failure_is_not() {
    let servers = Servers::start();
    let proxy = Proxy::before(&servers).await;
    let mut reader = servers.reader(proxy.keys()).await;
    servers.deliver("Kept");
    let uid = servers.deliver("Removed");
    servers.call("imap.deliver", json!({ "raw": letter("Marked"), "flags": r"(\Deleted)" }));
    let items: Vec<_> = reader.sync().await.offers.iter().map(item).collect();
    servers.call("imap.remove", json!({ "uid": uid }));

    let expected = [Presence::Present, Presence::Gone, Presence::Gone];
    assert_eq!(reader.source.presence(&items).await.unwrap(), expected);
    assert_eq!(reader.source.payload(&items[1]).await.unwrap(), Payload::Gone);
    assert_eq!(reader.source.load(&items[1]).await.unwrap(), None);
    for trouble in [Trouble::CutBefore, Trouble::Answer("NO Oops")] {
        proxy.plan("SEARCH", trouble);
        assert!(reader.source.presence(&items).await.is_err());
    }
    servers.ask("imap.renumber");
    assert_eq!(reader.source.presence(&items).await.unwrap(), expected);
}

#[tokio::test]
async fn mailboxes_have_any_name_and_a_missing_one_needs_a_person() {
    let servers = Servers::start();
    for (name, spelled) in
        [("Entwürfe & 日本語", "Entw&APw-rfe &- &ZeVnLIqe-"), ("To do/📬", "To do/&2D3c7A-")]
    {
        let keys = json!({ "mailbox": name });
        let fault = servers.source(keys.clone()).check().await.unwrap_err();
        assert!(fault.kind.needs_human() && fault.cause.contains(name), "{fault}");

        servers.call("imap.create", json!({ "mailbox": spelled }));
        let mut reader = servers.reader(keys).await;
        servers.call("imap.deliver", json!({ "raw": letter("Draft"), "mailbox": spelled }));
        assert_eq!(reader.fired().await, ["Draft"]);
    }
}

#[tokio::test]
async fn require_auth_gives_a_sender_only_to_mail_that_passed() {
    let servers = Servers::start();
    let keys = json!({ "require_auth": true });
    let mut reader = servers.reader(keys.clone()).await;
    let mut named = servers.reader(changed(keys, json!({ "auth_server": "other.example" }))).await;
    for results in ["mx.example.test; dmarc=pass", "mx.example.test; dmarc=fail", "other.example; dmarc=pass"]
    {
        let raw = format!("Authentication-Results: {results} header.from=example.org\r\n{}", letter("Run"));
        servers.call("imap.deliver", json!({ "raw": raw }));
    }
    for (reader, expected) in [(&mut reader, [true, false, false]), (&mut named, [false, false, true])] {
        let offers = reader.sync().await.offers;
        assert_eq!(offers.iter().map(|offer| offer.content.sender.is_some()).collect::<Vec<_>>(), expected);
        assert_eq!(reader.source.load(&item(&offers[1])).await.unwrap().unwrap().sender, None);
    }
}
