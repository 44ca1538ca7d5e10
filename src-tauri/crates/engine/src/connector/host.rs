//! Hosts in faults. The engine counts the hosts that cannot be reached to guess whether it is offline.

use std::net::IpAddr;

use super::{Fault, FaultKind};

// A `Fault` has no field for a host, so its cause carries it, after one of these.
const NO_CONNECTION: &str = "No connection to ";
const NAME: &str = "The name ";

impl Fault {
    /// Use [`FaultKind::Network`] for no route or no answer, and [`FaultKind::Passing`] for a refusal.
    pub fn no_connection(kind: FaultKind, host: &str, remedy: impl Into<String>) -> Self {
        Self::new(kind, format!("{NO_CONNECTION}{host}"), remedy)
    }

    pub fn name_not_found(host: &str, remedy: impl Into<String>) -> Self {
        Self::new(FaultKind::Network, format!("{NAME}{host} cannot be looked up"), remedy)
    }

    /// The host that was given to [`Self::no_connection`] or [`Self::name_not_found`].
    pub(crate) fn unreached_host(&self) -> Option<String> {
        let rest = [NO_CONNECTION, NAME].iter().find_map(|start| self.cause.strip_prefix(start))?;
        rest.split(' ').next().map(str::to_lowercase)
    }
}

/// Whether a name or an IP address means this computer. An IPv6 address may be in brackets, as in a URL.
pub fn is_loopback(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.is_loopback(),
        Err(_) => host.rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case("localhost")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_gives_back_its_host() {
        let unconnected = Fault::no_connection(FaultKind::Network, "Mail.example", "Wait.");
        assert_eq!(unconnected.unreached_host().unwrap(), "mail.example");
        assert_eq!(Fault::name_not_found("a.example", "Wait.").unreached_host().unwrap(), "a.example");
        assert_eq!(Fault::passing("The service failed").unreached_host(), None);
    }

    #[test]
    fn only_this_computer_is_loopback() {
        for host in ["localhost", "App.LOCALHOST", "127.0.0.1", "127.8.0.2", "::1", "[::1]"] {
            assert!(is_loopback(host), "{host}");
        }
        for host in ["notlocalhost", "localhost.example", "127.0.0.1.example", "192.0.2.1", ""] {
            assert!(!is_loopback(host), "{host}");
        }
    }
}
