//! Tells the engine when the machine's addresses change.

use std::collections::BTreeSet;
use std::io;
use std::net::IpAddr;
use std::time::Duration;

use futures_util::TryStreamExt;
use if_watch::tokio::IfWatcher;
use tokio::time::timeout;
use waybill_engine::Engine;

/// Addresses come and go in bursts.
const QUIET: Duration = Duration::from_secs(1);

pub async fn follow(engine: Engine) {
    if let Err(error) = report_changes(&engine).await {
        // A log line is enough, since the engine still infers the network's state from its own failures.
        tracing::warn!(%error, "network changes cannot be followed");
        engine.set_network(true);
    }
}

async fn report_changes(engine: &Engine) -> io::Result<()> {
    let mut watcher = IfWatcher::new()?;
    // Only the loss of a network is reported as "down". A machine that never had one may have all that
    // it needs on loopback.
    let mut addresses = settle(&mut watcher).await?;
    while watcher.try_next().await?.is_some() {
        let before = std::mem::replace(&mut addresses, settle(&mut watcher).await?);
        // Each report makes the engine retry what has failed, so only a new address is reported.
        if !addresses.is_subset(&before) {
            engine.set_network(true);
        } else if addresses.is_empty() && !before.is_empty() {
            engine.set_network(false);
        }
    }
    Ok(())
}

/// Waits for the end of a burst, and returns the addresses that lead anywhere.
async fn settle(watcher: &mut IfWatcher) -> io::Result<BTreeSet<IpAddr>> {
    while let Ok(event) = timeout(QUIET, watcher.try_next()).await {
        if event?.is_none() {
            break;
        }
    }
    let leads_anywhere = |address: &IpAddr| match address {
        IpAddr::V4(address) => !address.is_loopback() && !address.is_link_local(),
        IpAddr::V6(address) => !address.is_loopback() && !address.is_unicast_link_local(),
    };
    Ok(watcher.iter().map(|network| network.addr()).filter(leads_anywhere).collect())
}
