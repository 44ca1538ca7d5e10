//! Chat and push services.

mod control;
mod discord;
mod matrix;
mod ntfy;
mod pace;
mod parts;
mod poll;
mod reply;
mod route;
mod slack;
mod split;
mod telegram;

use waybill_engine::{Destination, Source};

use crate::Kind;

pub use matrix::{MatrixSession, is_matrix_id};

pub(crate) const SOURCES: &[Kind<dyn Source>] =
    &[Kind::of::<matrix::MatrixSourceSettings>(), Kind::of::<telegram::TelegramSourceSettings>()];

pub(crate) const DESTINATIONS: &[Kind<dyn Destination>] = &[
    Kind::of::<discord::DiscordSettings>(),
    Kind::of::<slack::SlackSettings>(),
    Kind::of::<telegram::TelegramSettings>(),
    Kind::of::<matrix::MatrixSettings>(),
    Kind::of::<ntfy::NtfySettings>(),
];
