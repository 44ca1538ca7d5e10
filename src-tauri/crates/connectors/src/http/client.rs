use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::{Client, ClientBuilder, Method, RequestBuilder, Response, redirect};
use url::Url;
use waybill_engine::{Fault, is_loopback, timeout};

use super::lookup::Resolver;
use super::{Failure, Reply, TIMEOUT, proxy, tls};

const LONGEST_CONNECT: Duration = Duration::from_secs(15);

/// A request that is written just as the server closes an idle connection ends in doubt. So only a
/// burst reuses one: this is below the shortest idle limit of common servers (Gunicorn's 2 s).
const LONGEST_IDLE: Duration = Duration::from_secs(1);

/// Requests that agree in this share a client and its connections.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Route {
    encrypted: bool,
    loopback: bool,
    connect_timeout: Duration,
    keeps_connections: bool,
}

impl Route {
    pub(super) fn to(url: &Url, limit: Duration) -> Self {
        Self {
            encrypted: url.scheme() == "https",
            loopback: url.host_str().is_some_and(is_loopback),
            // Connecting must give up first, or a request that never left would count as a doubt.
            connect_timeout: LONGEST_CONNECT.min(limit * 3 / 4),
            keeps_connections: true,
        }
    }

    /// A new client, with whatever `adjust` adds to the usual settings.
    pub(super) fn client(self, adjust: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Result<Client, Fault> {
        let tls = if self.encrypted { tls::config(None)?.as_ref().clone() } else { tls::trusting_nobody()? };
        let builder = Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(concat!("Waybill/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .retry(reqwest::retry::never())
            .dns_resolver(Resolver)
            .connect_timeout(self.connect_timeout)
            .pool_max_idle_per_host(if self.keeps_connections { usize::MAX } else { 0 })
            .pool_idle_timeout(LONGEST_IDLE);
        let builder = if self.loopback { Ok(builder.no_proxy()) } else { proxy::configure(builder) };
        builder.map(adjust).and_then(ClientBuilder::build).map_err(|error| {
            Fault::setup("Web requests cannot be made", "Check the system's proxy settings.")
                .with_detail(error.without_url())
        })
    }

    fn shared_client(self) -> Result<Client, Fault> {
        static CLIENTS: Mutex<BTreeMap<Route, Client>> = Mutex::new(BTreeMap::new());

        if let Some(client) = CLIENTS.lock().get(&self) {
            return Ok(client.clone());
        }
        let client = self.client(|usual| usual)?;
        CLIENTS.lock().insert(self, client.clone());
        Ok(client)
    }
}

/// Starts a request that follows no redirect. `limit` covers all of it, the reply's body too.
pub fn request(method: Method, url: Url, limit: Duration) -> Result<RequestBuilder, Fault> {
    Ok(Route::to(&url, limit).shared_client()?.request(method, url).timeout(limit))
}

/// A GET whose connection closes with its reply, since hundreds of idle ones would use up the open files.
pub fn lone_request(url: Url) -> Result<RequestBuilder, Fault> {
    let route = Route { keeps_connections: false, ..Route::to(&url, TIMEOUT) };
    Ok(route.shared_client()?.get(url).timeout(TIMEOUT))
}

/// Gives any reply whose status arrived, with up to `limit` bytes of its decompressed body.
pub async fn exchange(request: RequestBuilder, limit: usize) -> Result<Reply, Failure> {
    let (client, request) = request.build_split();
    let mut request = request?;
    // reqwest's own time-out would also count time for which the process was stopped, and then
    // discard a reply that had come in time.
    let time_limit = request.timeout_mut().take().unwrap_or(TIMEOUT);
    let host = request.url().host_str().unwrap_or_default().to_owned();
    let late = || Fault::passing(format!("No whole reply came from {host} in time"));

    let (mut head, mut body) = (None, Vec::new());
    let whole = timeout(time_limit, async {
        let response = head.insert(client.execute(request).await.map_err(proxy::failure)?);
        Ok::<_, Failure>(read(response, &mut body, limit).await.err())
    });
    let incomplete = whole.await.unwrap_or_else(|_| Ok(Some(late())))?;
    let mut response = head.ok_or_else(|| Failure::InDoubt(late()))?;
    Ok(Reply { status: response.status(), headers: std::mem::take(response.headers_mut()), body, incomplete })
}

/// Gives a reply of any status. A successful one is whole, and at most `limit` bytes long.
pub async fn fetch(request: RequestBuilder, limit: usize) -> Result<Reply, Fault> {
    match exchange(request, limit).await? {
        Reply { status, incomplete: Some(fault), .. } if status.is_success() => Err(fault),
        reply => Ok(reply),
    }
}

/// Like [`fetch`], for a file of an item. One past `limit` fails as [`Fault::past_payload_limit`].
pub async fn download(request: RequestBuilder, limit: u64) -> Result<Reply, Fault> {
    fetch(request, limit as usize).await.map_err(|fault| match fault == too_long(limit as usize) {
        true => Fault::past_payload_limit(limit),
        false => fault,
    })
}

fn too_long(limit: usize) -> Fault {
    let cause = format!("The reply is larger than the limit of {} MB", limit.div_ceil(1 << 20));
    Fault::setup(cause, "Check that the address is the right one.")
}

async fn read(response: &mut Response, body: &mut Vec<u8>, limit: usize) -> Result<(), Fault> {
    while let Some(chunk) =
        response.chunk().await.map_err(|error| Failure::from(error.with_url(response.url().clone())))?
    {
        if body.len() + chunk.len() > limit {
            return Err(too_long(limit));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(())
}
