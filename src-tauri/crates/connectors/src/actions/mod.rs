//! Destinations that do work: webhooks, commands, models, files and folders.

pub(crate) const DESTINATIONS: &[crate::Kind<dyn waybill_engine::Destination>] = &[];
