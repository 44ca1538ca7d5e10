mod api;
mod destination;
mod event;
mod source;
mod sync;

pub use destination::MatrixSettings;
pub use source::MatrixSourceSettings;
