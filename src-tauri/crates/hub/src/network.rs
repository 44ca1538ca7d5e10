//! Tells the engine when the machine's addresses change.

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
        // Nothing is stuck: the engine still infers the network's state from its own failures.
        tracing::warn!(%error, "network changes cannot be followed");
        engine.set_network(true);
    }
}

async fn report_changes(engine: &Engine) -> io::Result<()> {
    let mut watcher = IfWatcher::new()?;
    // Only the loss of a network is reported as "down". A machine that never had one may have all that
    // it needs on loopback.
    let mut was_ever_up = settle(&mut watcher).await?;
    while watcher.try_next().await?.is_some() {
        let up = settle(&mut watcher).await?;
        was_ever_up |= up;
        engine.set_network(up || !was_ever_up);
    }
    Ok(())
}

/// Waits for the end of a burst, and says whether an address is left that leads anywhere.
async fn settle(watcher: &mut IfWatcher) -> io::Result<bool> {
    while let Ok(event) = timeout(QUIET, watcher.try_next()).await {
        if event?.is_none() {
            break;
        }
    }
    Ok(watcher.iter().any(|network| match network.addr() {
        IpAddr::V4(address) => !address.is_loopback() && !address.is_link_local(),
        IpAddr::V6(address) => !address.is_loopback() && !address.is_unicast_link_local(),
    }))
}
