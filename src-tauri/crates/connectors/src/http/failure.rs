use std::error::Error;
use std::io;

use tokio_rustls::rustls;
use waybill_engine::{Fault, FaultKind, Outcome, Receipt, Scope, is_loopback};

/// An [`Outcome`] other than delivery, so that `?` can carry it.
#[derive(Debug)]
pub enum Failure {
    Later(Fault),
    Refused(Scope, Fault),
    InDoubt(Fault),
}

impl Failure {
    /// For a request that cannot have delivered the message, and so leaves no doubt about it.
    pub fn unsent(self) -> Self {
        match self {
            Self::InDoubt(fault) => Self::Later(fault),
            other => other,
        }
    }
}

pub fn outcome(attempt: Result<Receipt, Failure>) -> Outcome {
    match attempt {
        Ok(receipt) => Outcome::Delivered(receipt),
        Err(Failure::Later(fault)) => Outcome::Later(fault),
        Err(Failure::Refused(scope, fault)) => Outcome::Refused(scope, fault),
        Err(Failure::InDoubt(fault)) => {
            let remedy = "Look whether it arrived, then resend or dismiss it.".to_owned();
            Outcome::InDoubt(Fault { remedy, ..fault })
        }
    }
}

/// Names the host but never the URL, which may hold a secret.
impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let host = error.url().and_then(|url| url.host_str()).unwrap_or("the server").to_owned();
        let error = error.without_url();
        let root = root_cause(&error);

        if error.is_builder() {
            let remedy = "Check the token and the headers for line breaks and other stray characters.";
            let fault = Fault::setup("The request cannot be written", remedy).with_detail(root);
            Self::Refused(Scope::Destination, fault)
        } else if error.is_dns() {
            let remedy = "Check the network connection, and the spelling of the address.";
            Self::Later(Fault::name_not_found(&host, remedy).with_detail(root))
        } else if error.is_connect() {
            Self::Later(unconnected(&host, &error))
        } else if error.is_timeout() {
            Self::InDoubt(Fault::passing(format!("No whole reply came from {host} in time")))
        } else {
            let cause = format!("The connection to {host} broke before its reply was whole");
            Self::InDoubt(Fault::passing(cause).with_detail(root))
        }
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        let (Failure::Later(fault) | Failure::Refused(_, fault) | Failure::InDoubt(fault)) = failure;
        fault
    }
}

/// What went wrong before anything was sent, such as a secret that cannot be read.
impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Later(fault)
    }
}

pub(super) fn unconnected(host: &str, error: &(dyn Error + 'static)) -> Fault {
    let root = root_cause(error);
    let fault = if root.is::<rustls::Error>() {
        // Passing, because the sign-in page of a public network looks just like this.
        let remedy = "Check the address, the server's certificate and this computer's clock. \
                      On a public network, sign in to it first.";
        Fault::new(FaultKind::Passing, format!("No secure connection to {host}"), remedy)
    } else if got_no_answer(error) && !is_loopback(host) {
        let remedy = "Check the network connection, the address, and that the server is running.";
        Fault::no_connection(FaultKind::Network, host, remedy)
    } else {
        let remedy = "Check the address, and that the server is running.";
        Fault::no_connection(FaultKind::Passing, host, remedy)
    };
    fault.with_detail(root)
}

/// No route, or no answer in time. A connection that is refused or cut shows that there is a network.
fn got_no_answer(error: &(dyn Error + 'static)) -> bool {
    let is_late = error.downcast_ref::<reqwest::Error>().is_some_and(reqwest::Error::is_timeout);
    let mut causes = std::iter::successors(Some(error), |error| (*error).source());
    is_late || causes.any(|cause| cause.downcast_ref::<io::Error>().is_some_and(is_unreachable))
}

/// Whether a connection failed without any answer, so that the network itself may be down.
pub fn is_unreachable(error: &io::Error) -> bool {
    use io::ErrorKind::{AddrNotAvailable, HostUnreachable, NetworkDown, NetworkUnreachable, TimedOut};
    matches!(error.kind(), AddrNotAvailable | HostUnreachable | NetworkDown | NetworkUnreachable | TimedOut)
}

fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    // An `io::Error`'s `source` skips the error that it wraps.
    match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => root_cause(wrapped),
        None => error.source().map_or(error, root_cause),
    }
}

#[cfg(test)]
mod tests {
    use io::ErrorKind::*;

    use super::*;

    #[test]
    fn only_a_host_to_which_there_is_no_way_suggests_being_offline() {
        for (host, error, kind) in [
            ("example.org", NetworkUnreachable, FaultKind::Network),
            ("example.org", HostUnreachable, FaultKind::Network),
            ("example.org", TimedOut, FaultKind::Network),
            ("example.org", ConnectionRefused, FaultKind::Passing),
            ("example.org", ConnectionReset, FaultKind::Passing),
            ("127.0.0.1", TimedOut, FaultKind::Passing),
            ("[::1]", AddrNotAvailable, FaultKind::Passing),
            ("localhost", TimedOut, FaultKind::Passing),
        ] {
            let fault = unconnected(host, &io::Error::from(error));
            assert_eq!((fault.kind, fault.cause), (kind, format!("No connection to {host}")), "{error}");
        }
    }
}
