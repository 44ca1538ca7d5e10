//! reqwest finds the system's and the environment's proxies by itself, except for one spelling.

use reqwest::{ClientBuilder, NoProxy, Proxy};

/// What GNOME writes for a SOCKS 5 proxy. reqwest would pass over it, and connect directly.
const BARE_SOCKS: &str = "socks://";

pub(super) fn configure(mut builder: ClientBuilder) -> reqwest::Result<ClientBuilder> {
    let addresses = ["https_proxy", "http_proxy", "all_proxy"].map(variable);
    if !addresses.iter().flatten().any(|address| address.starts_with(BARE_SOCKS)) {
        return Ok(builder);
    }
    // Naming one proxy turns reqwest's own search off, so all are named. The first that fits is used.
    for (address, proxy) in addresses.into_iter().zip([Proxy::https::<String>, Proxy::http, Proxy::all]) {
        if let Some(address) = address {
            let proxy = proxy(address.replacen(BARE_SOCKS, "socks5h://", 1))?;
            builder = builder.proxy(proxy.no_proxy(NoProxy::from_env()));
        }
    }
    Ok(builder)
}

fn variable(name: &str) -> Option<String> {
    let set = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    set(&name.to_uppercase()).or_else(|| set(name))
}
