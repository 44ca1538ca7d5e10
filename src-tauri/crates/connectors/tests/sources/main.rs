//! The sources on this machine, and feeds, each driven as the engine drives it.

#![allow(clippy::unwrap_used)]

mod feed;
mod folder;
mod fuzz;
mod imessage;
mod outbox;
mod rig;
mod schedule;
#[path = "../support/mod.rs"]
mod support;
