//! RSS, Atom and JSON Feed.

pub(crate) const SOURCES: &[crate::Kind<dyn waybill_engine::Source>] = &[];
