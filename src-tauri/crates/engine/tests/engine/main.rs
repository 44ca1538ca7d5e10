//! The real engine on real SQLite, with a fake clock, sources and destinations.

#![allow(clippy::unwrap_used)]

mod delivery;
mod drain;
mod faults;
mod health;
mod ingest;
mod line;
mod routing;
mod rule_texts;
mod rules;
mod simulation;
mod stores;
mod support;
