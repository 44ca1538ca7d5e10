//! Sources on this machine.

pub(crate) const SOURCES: &[crate::Kind<dyn waybill_engine::Source>] = &[];
