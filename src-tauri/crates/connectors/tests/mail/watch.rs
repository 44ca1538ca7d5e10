use std::time::Duration;

use serde_json::json;
use tokio::time::{pause, resume, timeout};

use crate::proxy::{Proxy, Trouble};
use crate::servers::{Reader, Servers};

async fn hint(reader: &Reader) {
    reader.source.changed(reader.memory.cursor().as_deref()).await;
}

#[tokio::test]
async fn idle_announces_new_mail_on_the_one_connection() {
    let servers = Servers::start();
    let proxy = Proxy::before(&servers).await;
    let mut reader = servers.reader(proxy.keys()).await;
    let deliver = async {
        proxy.sees("IDLE").await;
        servers.deliver("Pushed");
    };
    timeout(Duration::from_secs(60), async { tokio::join!(hint(&reader), deliver) }).await.unwrap();
    assert_eq!(reader.fired().await, ["Pushed"]);

    servers.deliver("Between a fetch and the IDLE");
    timeout(Duration::from_secs(60), hint(&reader)).await.unwrap();
    assert_eq!(reader.fired().await.len(), 1);
    assert_eq!(proxy.count("AUTHENTICATE"), 1);
}

#[tokio::test]
async fn a_connection_that_goes_silent_in_idle_is_replaced() {
    let servers = Servers::start();
    let proxy = Proxy::before(&servers).await;
    let mut reader = servers.reader(proxy.keys()).await;
    proxy.plan("IDLE", Trouble::Silence);
    let skip_the_wait = async {
        proxy.sees("IDLE").await;
        servers.deliver("Unannounced");
        pause();
    };
    timeout(Duration::from_secs(600), async { tokio::join!(hint(&reader), skip_the_wait) }).await.unwrap();
    resume();
    assert_eq!(reader.fired().await, ["Unannounced"]);
    assert_eq!(proxy.count("AUTHENTICATE"), 2);
}

#[tokio::test]
async fn a_server_without_idle_is_polled_and_a_cut_connection_is_no_fault() {
    let servers = Servers::with("imap_capability = IMAP4rev1");
    let mut reader = servers.reader(json!({})).await;
    assert!(reader.source.check().await.unwrap().proves.contains("polled"));
    pause();
    assert!(timeout(Duration::from_secs(3600), hint(&reader)).await.is_err());
    resume();
    servers.ask("imap.kick");
    servers.deliver("Polled");
    assert_eq!(reader.fired().await, ["Polled"]);
}
