mod api;
mod control;
mod destination;
mod files;
mod message;
mod source;
mod styled;
mod target;

pub use destination::TelegramSettings;
pub use source::TelegramSourceSettings;
