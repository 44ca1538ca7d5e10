//! Assembles Waybill: configuration, secrets, the home lock and the control socket around the engine.

mod request;

pub use request::*;
pub use waybill_connectors as connectors;
pub use waybill_engine as engine;
