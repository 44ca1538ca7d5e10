//! The two traits that connectors implement, and the types that they report in.

mod control;
mod destination;
mod fault;
mod host;
mod message;
mod payload;
mod reply;
mod source;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use control::Control;
pub use destination::*;
pub use fault::*;
pub use host::is_loopback;
pub use message::*;
pub use payload::*;
pub(crate) use reply::DECLINED;
pub use reply::NoReply;
pub use source::*;

/// Proving and granting access, which sources and destinations have in common.
#[async_trait]
pub trait Access: Send + Sync {
    /// Tries the access without sending or changing anything.
    async fn check(&self) -> Result<Checked, Fault>;

    async fn sign_in(&self) -> Result<SignIn, Fault> {
        Err(Fault::setup("This one does not sign in through a browser", "Set its password or token instead."))
    }

    /// The keyring entry in which [`Self::sign_in`] keeps its grant.
    fn sign_in_entry(&self) -> Option<String> {
        None
    }
}

/// A passed access check, in whole sentences.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Checked {
    pub proves: String,
    pub does_not_prove: String,
}

impl Checked {
    pub fn new(proves: impl Into<String>, does_not_prove: impl Into<String>) -> Self {
        Self { proves: proves.into(), does_not_prove: does_not_prove.into() }
    }
}

/// A sign-in that waits for the person to open `url`.
pub struct SignIn {
    pub url: String,
    /// Resolves when the grant is stored.
    pub done: BoxFuture<'static, Result<(), Fault>>,
}
