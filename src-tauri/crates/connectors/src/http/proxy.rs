//! reqwest finds the system's and the environment's proxies by itself, except for one spelling. Its errors do
//! not say that one was used.

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{ClientBuilder, NoProxy, Proxy};
use url::Url;
use waybill_engine::{Fault, FaultKind, is_loopback};

use super::Failure;

/// What GNOME writes for a SOCKS 5 proxy. reqwest would pass over it, and connect directly.
const BARE_SOCKS: &str = "socks://";

pub(super) fn configure(mut builder: ClientBuilder) -> reqwest::Result<ClientBuilder> {
    let Some(addresses) = respelled() else { return Ok(builder) };
    // Naming one proxy turns reqwest's own search off, so all are named. The first that fits is used.
    for (address, proxy) in addresses.into_iter().zip([Proxy::https::<String>, Proxy::http, Proxy::all]) {
        if let Some(address) = address {
            builder = builder.proxy(proxy(address)?.no_proxy(NoProxy::from_env()));
        }
    }
    Ok(builder)
}

/// Sorts a request's error. A connection that failed may have failed at the proxy, and then the address that
/// the person would check is right.
pub(super) fn failure(error: reqwest::Error) -> Failure {
    let proxied = error.url().filter(|url| error.is_connect() && is_used_for(url));
    let Some(host) = proxied.and_then(Url::host_str).map(str::to_owned) else { return error.into() };
    // The name that was not found is the proxy's, as a rule.
    let cause = error.is_dns().then(|| Fault::no_connection(FaultKind::Network, &host, "").cause);
    let fault = Fault::from(Failure::from(error));
    Failure::Later(Fault {
        cause: format!("{} through the proxy", cause.as_ref().unwrap_or(&fault.cause)),
        remedy: format!("Check the proxy's address and password, and that it is running. {}", fault.remedy),
        ..fault
    })
}

fn is_used_for(url: &Url) -> bool {
    let proxies = respelled().map_or_else(Matcher::from_system, |addresses| {
        let [https, http, all] = addresses.map(Option::unwrap_or_default);
        Matcher::builder()
            .https(https)
            .http(http)
            .all(all)
            .no(variable("no_proxy").unwrap_or_default())
            .build()
    });
    let origin = url.origin().ascii_serialization();
    !url.host_str().is_some_and(is_loopback)
        && origin.parse().is_ok_and(|origin| proxies.intercept(&origin).is_some())
}

/// The proxies for HTTPS, for HTTP and for all. `None` if reqwest understands them as they are.
fn respelled() -> Option<[Option<String>; 3]> {
    let addresses = ["https_proxy", "http_proxy", "all_proxy"].map(variable);
    let has_bare_socks = addresses.iter().flatten().any(|address| address.starts_with(BARE_SOCKS));
    has_bare_socks.then(|| addresses.map(|address| Some(address?.replacen(BARE_SOCKS, "socks5h://", 1))))
}

fn variable(name: &str) -> Option<String> {
    let set = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    set(&name.to_uppercase()).or_else(|| set(name))
}
