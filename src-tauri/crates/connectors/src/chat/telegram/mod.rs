mod api;
mod destination;
mod message;
mod source;

pub use destination::TelegramSettings;
pub use source::TelegramSourceSettings;
