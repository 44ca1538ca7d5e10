//! Assembles Waybill: configuration, secrets, the home lock and the control socket around the engine.
//!
//! The tray app and `waybill run` hold a [`Hub`]. Every other command holds a [`Client`].

mod client;
mod config;
mod control;
mod error;
mod follow;
mod home;
mod hub;
mod lock;
pub mod log;
mod network;
mod open_files;
mod private;
mod request;
mod secrets;
mod service;
pub mod settings;
mod signal;
mod tail;
pub mod v2;

pub use client::Client;
pub use config::{Overview, check, warnings};
pub use error::StartError;
pub use home::Home;
pub use hub::Hub;
pub use request::*;
pub use signal::stop_requested;
pub use tail::{Change, ProblemState, Tail};
pub use waybill_connectors as connectors;
pub use waybill_engine as engine;
