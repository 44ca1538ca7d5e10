//! Waybill's engine: the stores, and the way of an item through them.
//!
//! It knows no network, desktop or file format. Connectors reach it through [`Source`] and
//! [`Destination`], and never see a store.

mod alert;
mod api;
mod away;
mod changes;
mod clock;
mod connector;
mod control;
mod cron;
mod digest_edits;
mod dispatch;
mod engine;
mod error;
mod files;
mod guard;
mod health;
mod holds;
mod ids;
mod intake;
mod item;
mod next_jobs;
mod plan;
mod recipient;
mod redact;
mod renames;
mod rules;
mod state;
mod store;
mod time_slice;
mod timeout;
mod upkeep;
pub mod view;
mod wording;

pub use alert::{Alert, Alerter};
pub use api::History;
pub use changes::{ChangeTracker, Changed};
pub use clock::{Clock, SystemClock};
pub use connector::*;
pub use cron::Cron;
pub use engine::{Engine, Options};
pub use error::Error;
pub use item::{Attachment, Content, Item, ItemRef};
pub use plan::*;
pub use redact::Redactor;
pub use rules::{Attach, BranchDefinition, ReplyCondition, RuleDefinition, RuleSpec, Template};
pub use state::Run;
pub use timeout::{TimedOut, timeout};
