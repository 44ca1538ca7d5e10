//! Requests that other programs post to a port of this computer.
//!
//! A request's way: `port` accepts its connection, `exchange` reads it, `guard` checks who sent it, `body` makes
//! an item of it, and it waits in the `inbox` until the engine has saved that item.

mod body;
mod exchange;
mod guard;
mod inbox;
mod port;
mod refusal;
mod settings;

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use waybill_engine::{
    Access, Batch, BatchFate, Checked, Endpoint, Fault, Fetch, Refusals, Source, SourceProfile,
};

use self::guard::Guard;
use self::inbox::Inbox;
pub use self::settings::WebhookSettings;

const BIND_AGAIN_AFTER: Duration = Duration::from_secs(1);

struct Webhook {
    address: SocketAddr,
    route: Arc<Route>,
    /// Why the last try to listen failed.
    bind_fault: Mutex<Option<Fault>>,
}

/// All that a request needs of the source at its path.
struct Route {
    /// Percent-decoded, and without a slash at its end unless it is `/`.
    path: String,
    guard: Guard,
    inbox: Inbox,
}

impl Webhook {
    fn url(&self) -> String {
        format!("http://{}{}", self.address, self.route.path)
    }

    fn cannot_listen(&self, error: &io::Error) -> Fault {
        let address = self.address;
        let fault = match error.kind() {
            ErrorKind::AddrInUse => Fault::setup(
                format!("The port of {address} is taken"),
                "Stop the program that uses it, or change `listen`. Waybill keeps trying by itself.",
            ),
            ErrorKind::AddrNotAvailable => Fault::setup(
                format!("{} is not an address of this computer", address.ip()),
                "Connect its network, or change `listen`. Waybill keeps trying by itself.",
            ),
            ErrorKind::PermissionDenied => Fault::setup(
                format!("Waybill may not listen on {address}"),
                "Give `listen` a port above 1023.",
            ),
            _ => Fault::passing(format!("Waybill cannot listen on {address}")),
        };
        fault.with_detail(error)
    }

    fn set_bind_fault(&self, fault: Option<Fault>) {
        if std::mem::replace(&mut *self.bind_fault.lock(), fault.clone()) != fault {
            self.route.inbox.hint();
        }
    }
}

#[async_trait]
impl Access for Webhook {
    async fn check(&self) -> Result<Checked, Fault> {
        self.route.guard.key().await?;
        let url = self.url();
        if port::is_served(self.address, &self.route.path) {
            return Ok(Checked::new(format!("Waybill listens at {url}."), "That your sender can reach it."));
        }
        port::try_address(self.address).map_err(|error| self.cannot_listen(&error))?;
        Ok(Checked::new(
            format!("Waybill can listen at {url}."),
            "It does not listen there now, as it does so only while it runs and the source is enabled.",
        ))
    }
}

#[async_trait]
impl Source for Webhook {
    fn profile(&self) -> SourceProfile {
        SourceProfile { always_fires: true, ..SourceProfile::new(self.url(), Duration::from_secs(60)) }
    }

    fn endpoint(&self) -> Option<Endpoint> {
        Some(Endpoint { address: self.address, path: self.route.path.clone() })
    }

    async fn listen(&self) {
        loop {
            match port::serve(self.address, self.route.clone()).await {
                Ok(_served) => {
                    self.set_bind_fault(None);
                    return std::future::pending().await;
                }
                Err(error) => self.set_bind_fault(Some(self.cannot_listen(&error))),
            }
            tokio::time::sleep(BIND_AGAIN_AFTER).await;
        }
    }

    async fn fetch(&self, _fetch: Fetch<'_>) -> Result<Batch, Fault> {
        self.route.guard.key().await?;
        match self.bind_fault.lock().clone() {
            Some(fault) => Err(fault),
            None => Ok(self.route.inbox.next_batch()),
        }
    }

    async fn changed(&self, _cursor: Option<&str>) {
        self.route.inbox.changed().await;
    }

    fn refusals(&self) -> Refusals {
        self.route.inbox.refusals()
    }

    fn note_fate(&self, fate: BatchFate) {
        self.route.inbox.settle(fate);
    }
}
