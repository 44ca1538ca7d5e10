//! How a command reaches the home: through whoever owns it, or else by owning it for a while.

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use tokio::time::{sleep, timeout};
use waybill_engine::view::Status;

use crate::control::Asked;
use crate::lock::{Lock, POLL};
use crate::{Home, Hub, Reply, Request, RequestError, StartError, control, v2};

/// How long an owner may hold the lock without answering, as it does while it starts or stops.
const LOCK_WAIT: Duration = Duration::from_secs(60);
/// As long as an attempt usually may take.
const DELIVERY_WAIT: Duration = Duration::from_secs(30);

/// Finds the owner anew for each request, since hubs and other commands come and go. While it owns the
/// home itself it answers other commands, so that a slow one holds up nobody.
pub struct Client {
    home: Home,
    own: Option<Hub>,
    delivers: bool,
    was_cut_off: bool,
}

impl Client {
    pub fn new(home: Home) -> Self {
        Self { home, own: None, delivers: false, was_cut_off: false }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub async fn request<T: DeserializeOwned>(&mut self, request: Request) -> Result<T, RequestError> {
        self.ask(request).await
    }

    /// Like [`Client::request`], and also takes the newer requests.
    pub async fn ask<T: DeserializeOwned>(
        &mut self,
        request: impl Into<v2::Request>,
    ) -> Result<T, RequestError> {
        Ok(serde_json::from_value(self.route(request.into()).await?)?)
    }

    async fn route(&mut self, request: v2::Request) -> Reply {
        let deadline = Instant::now() + LOCK_WAIT;
        self.delivers |= request.makes_work();
        if matches!(request, v2::Request::Agent { .. }) {
            self.make_way_for_hub().await;
        }
        loop {
            if let Some(hub) = &self.own {
                return hub.ask(request).await;
            }
            match control::ask(&self.home, &request).await {
                Asked::Answered(reply) => return reply,
                Asked::NotTaken => {}
                Asked::CutOff(_) if request.may_be_repeated() => self.was_cut_off = true,
                Asked::CutOff(error) => {
                    let stopped =
                        RequestError::failed(format!("Waybill stopped before it answered: {error}"));
                    return Err(stopped
                        .with_remedy("It may have carried out the request. Look before you repeat it."));
                }
            }
            match Lock::for_command(&self.home) {
                Ok(lock) => self.take_over(lock, &request)?,
                Err(StartError::Locked) if Instant::now() < deadline => sleep(POLL).await,
                Err(StartError::Locked) => {
                    let silent =
                        RequestError::failed("another Waybill holds the home folder, and does not answer");
                    return Err(silent.with_remedy("Stop it, then try again."));
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// An agent can wait for a delivery at any moment, and must not keep the person from starting Waybill.
    /// The home is kept while a message is on its way.
    async fn make_way_for_hub(&mut self) {
        if let Some(own) = self.own.as_ref().filter(|_| Lock::is_wanted_by_hub(&self.home))
            && timeout(POLL, own.settled()).await.is_ok()
        {
            own.shutdown();
            self.own = None;
        }
    }

    fn take_over(&mut self, lock: Lock, next: &v2::Request) -> Result<(), StartError> {
        let hub = self.own.insert(Hub::open(self.home.clone(), lock, None)?);
        // The hub that took this client's work has stopped, so the client delivers what is left.
        if self.delivers && !next.makes_work() {
            hub.deliver();
        }
        Ok(())
    }

    /// Delivers all that is due, unless a running hub sees to that.
    pub async fn settle(&mut self) -> Result<(), RequestError> {
        while !self.request::<Status>(Request::Status).await?.running {
            match &self.own {
                Some(hub) => {
                    hub.deliver();
                    return hub.settled().await;
                }
                None => sleep(10 * POLL).await,
            }
        }
        Ok(())
    }

    /// Call it before the client is dropped. While it owned the home, it may have begun to deliver, for others
    /// too, and leaving would put those messages in doubt. It starts nothing itself.
    pub async fn finish_deliveries(&self) {
        if let Some(hub) = &self.own {
            // Whatever is left stays queued, or becomes a doubt.
            drop(timeout(DELIVERY_WAIT, hub.settled()).await);
        }
    }

    /// Whether an owner went away during a request, so that an error from the repeat does not prove that
    /// nothing was done.
    pub fn may_have_acted(&self) -> bool {
        self.was_cut_off
    }

    pub fn owns_home(&self) -> bool {
        self.own.is_some()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(hub) = &self.own {
            hub.shutdown();
        }
    }
}
