//! Waybill's engine: the stores, and the way of an item through them.
//!
//! It knows no network, desktop or file format. Connectors reach it through [`Source`] and
//! [`Destination`], and never see a store.

mod alert;
mod clock;
mod connector;
mod cron;
mod error;
mod item;
mod plan;
mod redact;
mod rules;
pub mod view;

pub use alert::{Alert, Alerter};
pub use clock::{Clock, SystemClock};
pub use connector::*;
pub use cron::Cron;
pub use error::Error;
pub use item::{Attachment, Content, Item, ItemRef};
pub use plan::*;
pub use redact::Redactor;
pub use rules::Template;
