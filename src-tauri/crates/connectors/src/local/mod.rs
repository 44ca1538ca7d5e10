//! Sources on this machine.

mod disk;
mod outbox;
pub(crate) mod state;
mod watch;

use waybill_engine::Source;

use crate::Kind;

pub(crate) const SOURCES: &[Kind<dyn Source>] = &[Kind::of::<outbox::OutboxSettings>()];
