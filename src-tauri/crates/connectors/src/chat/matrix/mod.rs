mod api;
mod catch_up;
mod content;
mod cursor;
mod destination;
mod event;
mod media;
mod open_room;
mod original;
mod overlap;
mod rooms;
mod settings;
mod sign_in;
mod source;
mod sync;

pub use settings::MatrixSettings;
pub use sign_in::MatrixSession;
pub use source::MatrixSourceSettings;
