use std::error::Error;
use std::io;

use tokio_rustls::rustls;
use waybill_engine::{Fault, FaultKind, Outcome, Scope};

/// A request that got no reply. Its words name the host but never the URL, which may hold a secret.
#[derive(Debug)]
pub enum Failure {
    /// The settings do not make a valid request.
    Invalid(Fault),
    /// Nothing was written.
    Unsent(Fault),
    /// The request may have been written.
    Unanswered(Fault),
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let host = error.url().and_then(|url| url.host_str()).unwrap_or("the server").to_owned();
        let error = error.without_url();
        let root = root_cause(&error);
        let fault = |kind, cause: String, remedy| Fault::new(kind, cause, remedy).with_detail(root);

        if error.is_builder() {
            let remedy = "Check the token and the headers for line breaks and other stray characters.";
            Self::Invalid(fault(FaultKind::Setup, "The request cannot be written".to_owned(), remedy))
        } else if error.is_dns() {
            let remedy = "Check the network connection, and the spelling of the address.";
            Self::Unsent(fault(FaultKind::Network, format!("The name {host} cannot be looked up"), remedy))
        } else if error.is_connect() && root.is::<rustls::Error>() {
            // Passing, because a sign-in page of a public network looks just like this.
            let remedy = "Check the address, the server's certificate and this computer's clock. \
                          On a public network, sign in to it first.";
            Self::Unsent(fault(FaultKind::Passing, format!("No secure connection to {host}"), remedy))
        } else if error.is_connect() {
            let remedy = "Check the network connection, the address, and that the server is running.";
            Self::Unsent(fault(FaultKind::Network, format!("No connection to {host}"), remedy))
        } else if error.is_timeout() {
            Self::Unanswered(Fault::passing(format!("No whole reply came from {host} in time")))
        } else {
            let cause = format!("The connection to {host} broke before its reply was whole");
            Self::Unanswered(Fault::passing(cause).with_detail(root))
        }
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        let (Failure::Invalid(fault) | Failure::Unsent(fault) | Failure::Unanswered(fault)) = failure;
        fault
    }
}

/// What went wrong while a request was being prepared, such as a secret that cannot be read.
impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Unsent(fault)
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Invalid(fault) => Self::Refused(Scope::Destination, fault),
            Failure::Unsent(fault) => Self::Later(fault),
            Failure::Unanswered(fault) => Self::InDoubt(super::reply::doubtful(fault)),
        }
    }
}

fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    // An `io::Error`'s `source` skips the error that it wraps.
    match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => root_cause(wrapped),
        None => error.source().map_or(error, root_cause),
    }
}
