//! Waybill's sources and destinations, each with its typed settings.
//!
//! A connector is one module, and one line in the `SOURCES` or `DESTINATIONS` of its family.

mod actions;
mod calendar;
mod chat;
pub mod desktop;
mod download;
pub mod feed;
mod file_name;
mod http;
mod kind;
pub mod launch;
mod local;
mod mail;
mod markup;
mod outgoing;
mod path_worker;
mod pattern;
mod portions;
mod saved;
mod secret;
mod setting;
mod template_text;
mod web;

use waybill_engine::{Destination, Source};

pub use chat::{MatrixSession, is_matrix_id};
pub use http::{holds_secret, is_written_secret};
pub use kind::{Context, Kind, Preset, SettingError, Settings};
pub use path_worker::PathWorker;
pub use secret::{Secret, Secrets, TextOrSecret, wrapped_secret};
pub use setting::Interval;

pub fn sources() -> impl Iterator<Item = &'static Kind<dyn Source>> {
    [feed::SOURCES, mail::SOURCES, local::SOURCES, chat::SOURCES, web::SOURCES, calendar::SOURCES]
        .into_iter()
        .flatten()
}

pub fn destinations() -> impl Iterator<Item = &'static Kind<dyn Destination>> {
    [desktop::DESTINATIONS, chat::DESTINATIONS, mail::DESTINATIONS, actions::DESTINATIONS]
        .into_iter()
        .flatten()
}

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/extending.md")]
struct Extending;
