//! Desktop notifications.

pub(crate) const DESTINATIONS: &[crate::Kind<dyn waybill_engine::Destination>] = &[];
