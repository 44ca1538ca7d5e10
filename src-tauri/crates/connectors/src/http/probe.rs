//! Connects exactly as a request would, through the same proxy, and hangs up before anything is sent.

use std::error::Error;
use std::time::Duration;

use hyper_util::client::legacy::connect::Connection;
use tower::BoxError;
use tower::util::MapResultLayer;
use url::Url;
use waybill_engine::Fault;

use super::client::Route;
use super::proxy;

/// Takes the place of a connection that was made, so that the client cannot write to it.
#[derive(Debug, thiserror::Error)]
#[error("the connection was closed unused")]
struct HungUp {
    /// An HTTP proxy reaches an unencrypted address only when it gets a request.
    reached_only_proxy: bool,
}

fn hang_up<C: Connection>(connected: Result<C, BoxError>) -> Result<C, BoxError> {
    Err(HungUp { reached_only_proxy: connected?.connected().is_proxied() }.into())
}

/// Says what the connection proves.
pub(super) async fn connect(url: &Url, limit: Duration) -> Result<String, Fault> {
    let client = Route::to(url, limit).client(|usual| usual.connector_layer(MapResultLayer::new(hang_up)))?;
    let host = url.host_str().unwrap_or_default();
    if let Err(error) = client.head(url.clone()).send().await {
        let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
        let Some(hung_up) = causes.find_map(|cause| cause.downcast_ref::<HungUp>()) else {
            return Err(proxy::failure(error).into());
        };
        if hung_up.reached_only_proxy {
            return Ok(format!("The proxy for {host} accepts connections, unencrypted."));
        }
    }
    Ok(match url.scheme() {
        "https" => format!("{host} accepts connections, and its certificate is valid."),
        _ => format!("{host} accepts connections, unencrypted."),
    })
}
