mod api;
mod control;
mod destination;
mod files;
mod message;
mod settings;
mod source;
mod styled;
mod target;

pub use settings::TelegramSettings;
pub use source::TelegramSourceSettings;
