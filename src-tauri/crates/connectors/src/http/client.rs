use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::{Client, Method, RequestBuilder, Response, redirect};
use url::{Host, Url};
use waybill_engine::Fault;

use super::{Failure, Reply, tls};

const LONGEST_CONNECT: Duration = Duration::from_secs(15);

/// A request that is written just as the server closes an idle connection ends in doubt. So only a
/// burst reuses one: this is below the shortest idle limit of common servers (Gunicorn's 2 s).
const LONGEST_IDLE: Duration = Duration::from_secs(1);

/// Requests that agree in this share a client and its connections.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Route {
    encrypted: bool,
    loopback: bool,
    connect_timeout: Duration,
}

/// Starts a request that follows no redirect. `timeout` covers all of it, the reply's body too.
pub fn request(method: Method, url: Url, timeout: Duration) -> Result<RequestBuilder, Fault> {
    static CLIENTS: Mutex<BTreeMap<Route, Client>> = Mutex::new(BTreeMap::new());

    let route = Route {
        encrypted: url.scheme() == "https",
        loopback: is_loopback(&url),
        // Connecting must give up first, or a request that never left would count as a doubt.
        connect_timeout: LONGEST_CONNECT.min(timeout * 3 / 4),
    };
    let known = CLIENTS.lock().get(&route).cloned();
    let client = match known {
        Some(client) => client,
        None => {
            let client = client(route)?;
            CLIENTS.lock().insert(route, client.clone());
            client
        }
    };
    Ok(client.request(method, url).timeout(timeout))
}

/// Gives any reply whose status arrived, with up to `limit` bytes of its decompressed body.
pub async fn exchange(request: RequestBuilder, limit: usize) -> Result<Reply, Failure> {
    let mut response = request.send().await?;
    let mut body = Vec::new();
    let incomplete = read(&mut response, &mut body, limit).await.err();
    Ok(Reply { status: response.status(), headers: std::mem::take(response.headers_mut()), body, incomplete })
}

/// Gives a reply of any status. A successful one is whole, and at most `limit` bytes long.
pub async fn fetch(request: RequestBuilder, limit: usize) -> Result<Reply, Fault> {
    match exchange(request, limit).await? {
        Reply { status, incomplete: Some(fault), .. } if status.is_success() => Err(fault),
        reply => Ok(reply),
    }
}

async fn read(response: &mut Response, body: &mut Vec<u8>, limit: usize) -> Result<(), Fault> {
    while let Some(chunk) =
        response.chunk().await.map_err(|error| Failure::from(error.with_url(response.url().clone())))?
    {
        if body.len() + chunk.len() > limit {
            let cause = format!("The reply is larger than the limit of {} MB", limit.div_ceil(1 << 20));
            return Err(Fault::setup(cause, "Check that the address is the right one."));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(())
}

fn client(route: Route) -> Result<Client, Fault> {
    let tls = if route.encrypted { tls::config(None)?.as_ref().clone() } else { tls::trusting_nobody()? };
    let builder = Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(concat!("Waybill/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(route.connect_timeout)
        .pool_idle_timeout(LONGEST_IDLE);
    let builder = if route.loopback { builder.no_proxy() } else { builder };
    builder.build().map_err(|error| {
        Fault::setup("Web requests cannot be made", "Check the system's proxy settings.").with_detail(error)
    })
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
