//! Destinations that do work: webhooks, commands, models, files and folders.

mod disk;
mod envelope;
mod file;
mod webhook;

use waybill_engine::Destination;

use crate::Kind;

pub(crate) const DESTINATIONS: &[Kind<dyn Destination>] =
    &[Kind::of::<webhook::WebhookSettings>(), Kind::of::<file::FileSettings>()];
