//! Chat and push services.

mod discord;
mod pace;
mod route;
mod split;

use waybill_engine::{Destination, Source};

use crate::Kind;

pub(crate) const SOURCES: &[Kind<dyn Source>] = &[];

pub(crate) const DESTINATIONS: &[Kind<dyn Destination>] = &[Kind::of::<discord::DiscordSettings>()];
