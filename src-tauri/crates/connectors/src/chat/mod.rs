//! Chat and push services.

pub(crate) const SOURCES: &[crate::Kind<dyn waybill_engine::Source>] = &[];
pub(crate) const DESTINATIONS: &[crate::Kind<dyn waybill_engine::Destination>] = &[];
