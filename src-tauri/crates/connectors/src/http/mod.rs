//! The HTTP layer that connectors share.
//!
//! Start with [`request`]. A destination then calls [`exchange`], whose failures say whether the
//! request may have arrived; a source or an access check calls [`fetch`].

mod address;
mod caller;
mod client;
mod failure;
mod ids;
mod lookup;
mod open_files;
mod probe;
mod proxy;
mod reply;
mod secrecy;
pub mod tls;
mod upload;

pub use address::{Address, join, parse_url};
pub use caller::{Caller, check_secret_url};
pub use client::{download, exchange, fetch, lone_request, request};
pub use failure::{Failure, is_unreachable, outcome};
pub use open_files::socket_share;
pub use reply::{Reply, seconds};
pub use secrecy::{holds_secret, is_written_secret};
pub use upload::{Placement, upload, upload_form};

/// Applies when a destination has no `timeout`.
pub const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(30);

/// The most that is read of an API's reply.
pub const REPLY_LIMIT: usize = 1 << 20;
